"""Turns texts, or random parts of them, into weighted bags of words."""

import numpy as np

from libc.math cimport logf, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from p2v_stream.storage._ragged cimport Ragged, Span
from p2v_stream.model.samplers.rng cimport below, fraction, prefetch, random_bits

cdef enum:
    MOST_TOKENS = 400  # of a text, from its start
    SLOTS = 1024
    QUARTERS = 4
    IN_TITLE = 2

cdef float IDF_FLOOR = 1
LONGEST_TEXT = <int>MOST_TOKENS


def bags_of_words(
    Ragged tokens, const int32_t[::1] texts, const int32_t[::1] title_lengths,
    const uint8_t[::1] parts, const int64_t[::1] counts, double n_texts,
    float dropout=0, uint64_t seed=0,
):
    """Each text's distinct words, as the starts, rows, weights and rates of `Bags`.

    Bit 0 of a text's `parts` takes its title, and the next four take the quarters of the rest.
    The weights are TF-IDF at unit length. A word's rate falls with the root of its count, as
    AdaGrad's would, but needs no state that shards would have to merge.
    """
    cdef int64_t i, size = 1
    for i in range(texts.shape[0]):
        size += min(tokens._span(texts[i]).length, <int>MOST_TOKENS)
    arrays = (
        np.zeros(texts.shape[0] + 1, np.int32), np.empty(size, np.int32),
        np.empty(size, np.float32), np.empty(size, np.float32),
    )
    cdef int32_t[::1] starts = arrays[0], rows = arrays[1]
    cdef float[::1] weights = arrays[2], rates = arrays[3]
    cdef int32_t at, end = 0
    cdef float count, squares, top = logf(n_texts + 1)
    with nogil:
        for i in range(texts.shape[0]):
            if i + 1 < texts.shape[0]:
                prefetch(tokens.arena + tokens.spans[texts[i + 1]].start)
            end += _count_words(
                tokens, texts[i], title_lengths[i], parts[i], dropout, &seed,
                &rows[end], &weights[end],
            )
            starts[i + 1], squares = end, 0
            for at in range(starts[i], end):
                count = max(counts[rows[at]], 1)
                rates[at] = sqrtf(weights[at] / count)
                weights[at] = sqrtf(weights[at]) * (max(top - logf(count), 0) + IDF_FLOOR)
                squares += weights[at] * weights[at]
            for at in range(starts[i], end):
                weights[at] /= sqrtf(squares)
    return arrays[0], arrays[1][:end], arrays[2][:end], arrays[3][:end]


def weighted_sums(
    table, const int32_t[::1] starts, const int32_t[::1] rows, const float[::1] weights
):
    """Of each bag. Shape (n_bags, dimension)."""
    cdef const float[:, ::1] source = table.padded
    sums = np.zeros((starts.shape[0] - 1, source.shape[1]), np.float32)
    cdef float[:, ::1] out = sums
    cdef int64_t bag, at
    for bag in range(out.shape[0]):
        for at in range(starts[bag], starts[bag + 1]):
            _add(&out[bag, 0], &source[rows[at], 0], weights[at], out.shape[1])
    return sums[:, : table.dimension]


def some_items(Ragged lists, const int32_t[::1] rows, int most, uint64_t seed):
    """Up to `most` of each row's items in a row, from a random place, and how many each gave."""
    lengths, items = np.empty(rows.shape[0], np.int32), np.empty(rows.shape[0] * most, np.int32)
    cdef int32_t[::1] counted = lengths, out = items
    cdef int64_t i, at, first, end = 0
    cdef Span span
    for i in range(rows.shape[0]):
        span = lists._span(rows[i])[0]
        counted[i], first = min(span.length, most), below(random_bits(&seed), span.length)
        for at in range(counted[i]):
            out[end + at] = lists.arena[span.start + (first + at) % span.length]
        end += counted[i]
    return items[:end], lengths


cdef int _count_words(
    Ragged tokens, int32_t text, int title_length, int parts, float dropout, uint64_t* random,
    int32_t* words, float* counts,
) noexcept nogil:
    cdef Span span = tokens.spans[text]
    cdef int i, part, slot, n = 0, length = min(span.length, <int>MOST_TOKENS)
    cdef float to_quarter = QUARTERS / <float>max(length - title_length, 1)
    cdef short places[SLOTS]  # open addressing: a word's place plus one
    cdef int32_t word
    memset(places, 0, sizeof(places))
    for i in range(length):
        word = tokens.arena[span.start + i]
        part = 0 if i < title_length else 1 + <int>((i - title_length) * to_quarter)
        if word < 0 or not (parts >> part) & 1:
            continue
        if dropout and fraction(random_bits(random)) < dropout:
            continue
        slot = word % SLOTS
        while places[slot] and words[places[slot] - 1] != word:
            slot = (slot + 1) % SLOTS
        if not places[slot]:
            words[n], counts[n] = word, 0
            n += 1
            places[slot] = n
        counts[places[slot] - 1] += 1 if part else IN_TITLE
    return n


cdef inline void _add(float* total, const float* row, float weight, int64_t width) noexcept nogil:
    cdef int64_t c
    for c in range(width):
        total[c] += weight * row[c]
