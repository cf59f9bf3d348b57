"""The mean of each row's neighbours."""

import numpy as np

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t

from p2v_stream.library._ragged cimport Ragged, Span
from p2v_stream.model.kernel.runs cimport LINE_FLOATS
from p2v_stream.model.samplers.chance cimport prefetch


def neighbours_mean(sides, const int32_t[::1] rows, table, centre=None):
    """Over the rows that any of `sides` lists. Shape (n_rows, dimension), and zero for none.

    With a `centre`, each neighbour counts as its direction from there, at unit length.
    """
    cdef const float[:, ::1] vectors = table.padded
    cdef int64_t i, width = vectors.shape[1]
    sums, origin = np.zeros((rows.shape[0], width), np.float32), np.zeros(width, np.float32)
    cdef bint as_directions = centre is not None
    if as_directions:
        origin[: table.dimension] = centre
    cdef float[:, ::1] out = sums
    cdef const float[::1] start = origin
    cdef Ragged lists
    cdef Span span
    degrees = np.zeros(rows.shape[0], np.float32)
    cdef float[::1] counted = degrees
    for lists in sides:
        for i in range(rows.shape[0]):
            counted[i] += lists._span(rows[i]).length  # which checks the row
        with nogil:
            for i in range(rows.shape[0]):
                span = lists.spans[rows[i]]
                if span.length:
                    _add(&out[i, 0], lists.arena + span.start, span.length,
                         &vectors[0, 0], width, &start[0], as_directions)
    return sums[:, : table.dimension] / np.maximum(degrees, 1)[:, None]


cdef void _add(
    float* total, const int32_t* rows, int64_t n_rows,
    const float* vectors, int64_t width, const float* origin, bint as_directions,
) noexcept nogil:
    cdef const float* vector
    cdef float scale
    cdef int64_t i, c
    for i in range(n_rows):
        for c in range(width // LINE_FLOATS):
            prefetch(vectors + rows[min(i + 4, n_rows - 1)] * width + c * LINE_FLOATS)
        vector = vectors + rows[i] * width
        scale = 1 / max(_distance(vector, origin, width), 1e-12) if as_directions else 1
        for c in range(width):
            total[c] += scale * (vector[c] - origin[c])


cdef inline float _distance(const float* a, const float* b, int64_t width) noexcept nogil:
    cdef float[LINE_FLOATS] lanes  # separate sums let the compiler use vector instructions
    cdef float gap, total = 0
    cdef int64_t line, lane
    for lane in range(LINE_FLOATS):
        lanes[lane] = 0
    for line in range(width // LINE_FLOATS):
        for lane in range(LINE_FLOATS):
            gap = a[line * LINE_FLOATS + lane] - b[line * LINE_FLOATS + lane]
            lanes[lane] += gap * gap
    for lane in range(LINE_FLOATS):
        total += lanes[lane]
    return sqrtf(total)
