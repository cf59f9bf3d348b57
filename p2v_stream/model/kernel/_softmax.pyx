"""Runs the update in softmax.h, without the GIL and without locks."""

import numpy as np

from p2v_stream.storage.arrays import CACHE_LINE

from libc.stdint cimport int32_t, int64_t


cdef extern from "softmax.h" nogil:
    ctypedef struct Bags:
        float* table
        const float* centre
        float shortest
        int32_t n_bags
        const int32_t* starts
        const int32_t* rows
        const float* weights
        const float* rates
        float* vectors
        float* gradients
        float* lengths

    ctypedef struct Step:
        Bags queries, keys
        const float* bias
        int32_t n_targets
        const int32_t* target_queries
        const int32_t* target_keys
        const float* target_shares
        float scale
        int both_ways
        int64_t stride
        float* transposed
        float* errors
        float* sums
        double loss

    ctypedef void (*Update)(Step*) noexcept nogil
    Update find_path(const char* name)
    void run_path(Update update, Step* step)
    int64_t in_lines(int64_t n)


PATHS = [name for name in ("avx512", "avx2", "portable") if find_path(name.encode())]


def softmax_update(queries, keys, targets, const float[::1] bias, float scale, str path=PATHS[0]):
    """Trains each query to pick its targets among the keys, and returns the summed loss.

    Without `targets`, query i and key i pick each other.
    """
    cdef Update update = find_path(path.encode())
    if update == NULL:
        raise ValueError(f"this processor has no {path} path")
    cdef Step step
    cdef int64_t n = in_lines(len(queries)), m = in_lines(len(keys))
    step.stride, step.scale, step.loss = queries.table.padded.shape[1], scale, 0
    step.both_ways = targets is None
    if targets is None:
        each = np.arange(len(queries), dtype=np.int32)
        targets = each, each, np.ones(len(each), np.float32)
    size = (2 * (n + m + 1) + n) * step.stride + (m + 2) * n + m
    scratch = np.zeros(size + CACHE_LINE, np.float32)  # a huge page would cost more than the step
    cdef float* free = <float*><size_t>(scratch.ctypes.data + -scratch.ctypes.data % CACHE_LINE)
    _describe(&step.queries, queries, step.stride, &free)
    _describe(&step.keys, keys, step.stride, &free)
    step.transposed, step.errors = _take(&free, step.stride * n), _take(&free, m * n)
    step.sums, step.bias, step.n_targets = _take(&free, n), &bias[0], len(targets[0])
    step.target_queries, step.target_keys = _ints(targets[0]), _ints(targets[1])
    step.target_shares = _floats(targets[2])
    with nogil:
        run_path(update, &step)
    return step.loss


cdef int _describe(Bags* out, bags, int64_t stride, float** free) except -1:
    cdef int64_t d, n = in_lines(len(bags))
    cdef float* centre = _take(free, stride)
    cdef const float[::1] given = bags.centre
    for d in range(given.shape[0]):
        centre[d] = given[d]
    out.table, out.centre = <float*><size_t>bags.table.padded.ctypes.data, centre
    out.shortest, out.n_bags = bags.shortest, len(bags)
    out.starts, out.rows = _ints(bags.starts), _ints(bags.rows)
    out.weights, out.rates = _floats(bags.weights), _floats(bags.rates)
    out.vectors, out.gradients = _take(free, n * stride), _take(free, n * stride)
    out.lengths = _take(free, n)
    return 0


cdef inline float* _take(float** free, int64_t count) noexcept:
    free[0] += count
    return free[0] - count


cdef const int32_t* _ints(const int32_t[::1] values) except? NULL:
    return &values[0] if values.shape[0] else NULL


cdef const float* _floats(const float[::1] values) except? NULL:
    return &values[0] if values.shape[0] else NULL
