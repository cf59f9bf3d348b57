/* The update for vectors of LANES floats. reference.py states the same steps in numpy.
 *
 * A group's inputs V and shared negatives N make a small matrix product. The pairs of a run have
 * the same input and the same negatives, so that gradient is computed once and weighted.
 */

TARGET INLINE floats PATH(sigmoid)(floats x) { return 1.f / (1.f + PATH(exp)(-x)); }

/* label - sigmoid(score), where the lanes from `first_positive` on have the label 1. */
TARGET INLINE floats PATH(errors)(floats scores, int first_positive) {
    ints sane = (scores < LARGEST_SCORE) & (scores > -LARGEST_SCORE);
    ints is_positive = (ints){EVEN} >= 2 * first_positive;
    floats labels = (floats)(is_positive & (ints)((floats){0} + 1.f));
    return (floats)(sane & (ints)(labels - PATH(sigmoid)((floats)(sane & (ints)scores))));
}

/* The sum of each of LANES vectors, side by side in one. */
TARGET INLINE floats PATH(sums)(const floats *partial) {
    floats level[LANES];
    for (int i = 0; i < LANES; i++) level[i] = partial[i];
#pragma GCC unroll 4
    for (int n = LANES / 2; n; n /= 2)
#pragma GCC unroll 8
        for (int i = 0; i < n; i++)
            level[i] = SHUFFLE(level[2 * i], level[2 * i + 1], EVEN) +
                       SHUFFLE(level[2 * i], level[2 * i + 1], ODD);
    return level[0];
}

TARGET INLINE void PATH(update_group)(const Runs *runs, const Step *step, int first, int n_runs,
                                      const int32_t *negatives, int64_t dimension) {
    enum { MAX_PAIRS = LARGEST_GROUP * LONGEST_RUN };
    enum { MAX_SCORES = LARGEST_GROUP * NEGATIVES + MAX_PAIRS + LANES };
    const int64_t chunks = (dimension + LANES - 1) / LANES;
    const int64_t stride = (dimension + LINE_FLOATS - 1) / LINE_FLOATS * LINE_FLOATS;
    const Table inputs = step->inputs, outputs = step->outputs;
    const float rate = step->rate;
    const int frozen = step->frozen;
    const int32_t *starts = runs->starts + first, *positives = runs->outputs + starts[0];
    const int n_pairs = starts[n_runs] - starts[0], n_scores = n_runs * NEGATIVES + n_pairs;
    floats *v[LARGEST_GROUP], *negative[NEGATIVES], *pull = (floats *)step->scratch;
    floats partial[MAX_SCORES], gradients[MAX_SCORES / LANES + 1];
    float *g_negative = (float *)gradients, *g_positive = g_negative + n_runs * NEGATIVES;
    uint8_t run_of[MAX_PAIRS + LONGEST_RUN]; /* flat loops over pairs mispredict less */

    /* Scores, all taken before any update. */
    for (int k = 0; k < NEGATIVES; k++)
        negative[k] = (floats *)(outputs.rows + negatives[k] * stride);
    for (int r = 0; r < n_runs; r++) {
        v[r] = (floats *)(inputs.rows + runs->inputs[first + r] * stride);
        memset(run_of + starts[r] - starts[0], r, LONGEST_RUN);
        prefetch_row(inputs, runs->inputs[first + n_runs + r], stride);
        if (step->held) __builtin_prefetch(step->held + runs->inputs[first + r], 0, 2);
        floats dot[NEGATIVES] = {{0}};
        for (int64_t c = 0; c < chunks; c++)
            for (int k = 0; k < NEGATIVES; k++) dot[k] += v[r][c] * negative[k][c];
        for (int k = 0; k < NEGATIVES; k++) partial[r * NEGATIVES + k] = dot[k];
    }
    for (int p = 0; p < n_pairs; p++) {
        const floats *u = (floats *)(outputs.rows + positives[p] * stride), *own = v[run_of[p]];
        floats dot = {0};
        for (int64_t c = 0; c < chunks; c++) dot += own[c] * u[c];
        partial[n_runs * NEGATIVES + p] = dot;
    }
    for (int i = 0; i < LANES; i++) partial[n_scores + i] = (floats){0};
    for (int i = 0; i * LANES < n_scores; i++)
        gradients[i] =
            rate * PATH(errors)(PATH(sums)(partial + i * LANES), n_runs * NEGATIVES - i * LANES);
    for (int r = 0; r < n_runs; r++)
        for (int k = 0; k < NEGATIVES; k++)
            g_negative[r * NEGATIVES + k] *= (float)(starts[r + 1] - starts[r]);

    /* Negatives: pull = G N and N += G'V, a column of registers at a time. */
    float keep[NEGATIVES];
    for (int k = 0; k < NEGATIVES; k++) {
        keep[k] = kept(outputs, negatives[k], rate, n_pairs);
        prefetch_row(outputs, negatives[NEGATIVES + k], stride);
    }
    for (int64_t c = 0; c < chunks; c++) {
        floats column[NEGATIVES], push[NEGATIVES] = {{0}};
        for (int k = 0; k < NEGATIVES; k++) column[k] = negative[k][c];
        for (int r = 0; r < n_runs; r++) {
            floats own = v[r][c], sum = {0};
            for (int k = 0; k < NEGATIVES; k++) {
                sum += g_negative[r * NEGATIVES + k] * column[k];
                push[k] += g_negative[r * NEGATIVES + k] * own;
            }
            pull[r * chunks + c] = sum;
        }
        if (!frozen)
            for (int k = 0; k < NEGATIVES; k++) negative[k][c] = keep[k] * negative[k][c] + push[k];
    }

    /* Positives, then the inputs. */
    for (int p = 0; p < n_pairs; p++) {
        floats *u = (floats *)(outputs.rows + positives[p] * stride);
        floats *own = v[run_of[p]], *own_pull = pull + run_of[p] * chunks;
        const float g = g_positive[p], keep = kept(outputs, positives[p], rate, 1);
        prefetch_row(outputs, positives[p + LOOK_AHEAD], stride);
        for (int64_t c = 0; c < chunks; c++) {
            floats before = u[c];
            own_pull[c] += g * before;
            if (!frozen) u[c] = keep * before + g * own[c];
        }
    }
    for (int r = 0; r < n_runs; r++) {
        const int32_t row = runs->inputs[first + r];
        const float share = step->held ? 1 - step->held[row] : 1;
        if (share == 0) continue; /* so that its page stays clean */
        const float keep = kept(inputs, row, share * rate, starts[r + 1] - starts[r]);
        for (int64_t c = 0; c < chunks; c++)
            v[r][c] = keep * v[r][c] + share * pull[r * chunks + c];
    }
}

TARGET static void PATH(update)(Step *step) {
    const Runs *runs = step->runs;
    const int32_t *negatives = runs->negatives;
    for (int first = 0; first < runs->n_runs; first += step->group, negatives += NEGATIVES) {
        int left = runs->n_runs - first, n_runs = left < step->group ? left : step->group;
        if (step->dimension == USUAL_DIMENSION) /* a constant lets the compiler unroll */
            PATH(update_group)(runs, step, first, n_runs, negatives, USUAL_DIMENSION);
        else
            PATH(update_group)(runs, step, first, n_runs, negatives, step->dimension);
    }
}
