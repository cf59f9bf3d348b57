/* One step of a softmax over scale * cosine + bias. reference.py states the same in numpy. */

/* C = A B, where A[i, k] is a[i * down + k * across]. C's rows and columns are whole lines. */
TARGET static void PATH(multiply)(float *c, const float *a, int64_t down, int64_t across,
                                  const float *b, int64_t rows, int64_t inner, int64_t columns) {
    for (int64_t i = 0; i < rows; i += TILE)
        for (int64_t j = 0; j < columns; j += LANES) {
            floats sum[TILE] = {{0}};
            for (int64_t k = 0; k < inner; k++) {
                const floats line = *(const floats *)(b + k * columns + j);
                for (int t = 0; t < TILE; t++) sum[t] += a[(i + t) * down + k * across] * line;
            }
            for (int t = 0; t < TILE; t++) *(floats *)(c + (i + t) * columns + j) = sum[t];
        }
}

TARGET INLINE float PATH(total)(floats lanes) {
    float total = 0;
    for (int i = 0; i < LANES; i++) total += lanes[i];
    return total;
}

TARGET INLINE float PATH(dot)(const floats *a, const floats *b, int64_t chunks) {
    floats sum = {0};
    for (int64_t c = 0; c < chunks; c++) sum += a[c] * b[c];
    return PATH(total)(sum);
}

TARGET INLINE void PATH(prefetch)(const Bags *bags, int32_t at, int64_t stride) {
    if (at + TILE < bags->starts[bags->n_bags])
        for (int64_t i = 0; i < stride; i += LINE_FLOATS)
            __builtin_prefetch(bags->table + bags->rows[at + TILE] * stride + i, 0, 2);
}

TARGET static void PATH(gather)(const Bags *bags, int64_t stride) {
    const int64_t chunks = stride / LANES;
    for (int32_t b = 0; b < bags->n_bags; b++) {
        floats *sum = (floats *)(bags->vectors + b * stride);
        for (int64_t c = 0; c < chunks; c++) sum[c] = -((const floats *)bags->centre)[c];
        for (int32_t at = bags->starts[b]; at < bags->starts[b + 1]; at++) {
            const floats *row = (const floats *)(bags->table + bags->rows[at] * stride);
            const float weight = bags->weights[at];
            PATH(prefetch)(bags, at, stride);
            for (int64_t c = 0; c < chunks; c++) sum[c] += weight * row[c];
        }
        const float length = bags->lengths[b] = sqrtf(PATH(dot)(sum, sum, chunks));
        const float shrink = 1 / (length > bags->shortest ? length : bags->shortest);
        for (int64_t c = 0; c < chunks; c++) sum[c] *= shrink;
    }
}

/* Only the part of a gradient that is at right angles to its bag turns the bag. */
TARGET static void PATH(scatter)(const Bags *bags, int64_t stride) {
    const int64_t chunks = stride / LANES;
    for (int32_t b = 0; b < bags->n_bags; b++) {
        const float length = bags->lengths[b] > bags->shortest ? bags->lengths[b] : 1;
        const floats *own = (const floats *)(bags->vectors + b * stride);
        floats *pull = (floats *)(bags->gradients + b * stride);
        const float along = PATH(dot)(own, pull, chunks), shrink = 1 / length;
        for (int64_t c = 0; c < chunks; c++) pull[c] = shrink * (pull[c] - along * own[c]);
        for (int32_t at = bags->starts[b]; at < bags->starts[b + 1]; at++) {
            floats *row = (floats *)(bags->table + bags->rows[at] * stride);
            const float rate = bags->rates[at];
            if (rate == 0) continue; /* so that its page stays clean */
            PATH(prefetch)(bags, at, stride);
            for (int64_t c = 0; c < chunks; c++) row[c] += rate * pull[c];
        }
    }
}

TARGET static void PATH(update)(Step *step) {
    const Bags *queries = &step->queries, *keys = &step->keys;
    const int64_t stride = step->stride, n = in_lines(queries->n_bags), m = in_lines(keys->n_bags);
    const int64_t chunks = n / LANES;
    floats *sums = (floats *)step->sums;
    PATH(gather)(queries, stride);
    PATH(gather)(keys, stride);

    /* The odds of each key (down) for each query (across). Padding gets none. */
    for (int64_t q = 0; q < n; q++)
        for (int64_t d = 0; d < stride; d++)
            step->transposed[d * n + q] = step->scale * queries->vectors[q * stride + d];
    PATH(multiply)(step->errors, keys->vectors, stride, 1, step->transposed, m, stride, n);
    for (int64_t k = 0; k < keys->n_bags; k++) {
        floats *odds = (floats *)(step->errors + k * n);
        for (int64_t c = 0; c < chunks; c++) odds[c] = PATH(exp)(odds[c] + step->bias[k]);
        for (int64_t q = queries->n_bags; q < n; q++) step->errors[k * n + q] = 0;
        for (int64_t c = 0; c < chunks; c++) sums[c] += odds[c];
    }
    for (int64_t q = 0; q < queries->n_bags; q++) step->sums[q] = 1 / step->sums[q];
    for (int32_t t = 0; t < step->n_targets; t++) {
        const int32_t q = step->target_queries[t];
        const float chance = step->errors[step->target_keys[t] * n + q] * step->sums[q];
        step->loss -= step->target_shares[t] * logf(chance);
    }

    /* An error is a target's share, less its chance. */
    for (int64_t k = 0; k < keys->n_bags; k++) {
        floats *odds = (floats *)(step->errors + k * n), total = {0};
        for (int64_t c = 0; c < chunks; c++) total += odds[c];
        const float other_way = step->both_ways ? 1 / PATH(total)(total) : 0;
        for (int64_t c = 0; c < chunks; c++) odds[c] *= -sums[c] - other_way;
    }
    for (int32_t t = 0; t < step->n_targets; t++)
        step->errors[step->target_keys[t] * n + step->target_queries[t]] +=
            (1 + step->both_ways) * step->target_shares[t];

    PATH(multiply)(queries->gradients, step->errors, 1, n, keys->vectors, n, m, stride);
    PATH(multiply)(keys->gradients, step->errors, n, 1, queries->vectors, m, n, stride);
    PATH(scatter)(queries, stride);
    PATH(scatter)(keys, stride);
}
