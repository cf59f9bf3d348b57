"""Feeds a source's pairs to the update in sgns.h, without the GIL and without locks."""

import numpy as np

from p2v_stream.storage.arrays import aligned_zeros

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from p2v_stream.model.kernel.runs cimport LARGEST_GROUP, LONGEST_RUN, MAX_RUNS, NEGATIVES, Runs
from p2v_stream.model.samplers._distribution cimport Distribution
from p2v_stream.model.samplers._sampler cimport Sampler, close_run


cdef extern from "sgns.h" nogil:
    ctypedef struct Table:
        float* rows
        const float* decay

    ctypedef struct Step:
        const Runs* runs
        Table inputs, outputs
        const float* held
        float* scratch
        int64_t dimension
        int group, frozen
        float rate

    ctypedef void (*Update)(Step*) noexcept nogil
    Update find_path(const char* name)
    void run_path(Update update, Step* step)


cdef enum:
    ROWS_PER_SHARED_RUN = 32
    PATIENCE = 16  # fills in a row that may give no pairs

N_NEGATIVES = <int>NEGATIVES
PATHS = [name for name in ("avx512", "avx2", "portable") if find_path(name.encode())]


cdef class Kernel:
    """Trains one table's vectors toward another's. Each thread needs its own, and the tables
    must not grow while it lives.
    """

    cdef Runs _runs
    cdef Step _step
    cdef Update _update
    cdef object _memory

    def __init__(self, inputs, outputs, bint frozen=False, str path=PATHS[0]):
        if path not in PATHS:
            raise ValueError(f"this processor has no {path} path")
        scratch = aligned_zeros((LARGEST_GROUP, inputs.padded.shape[1]), np.float32)
        held = inputs.held
        self._memory = inputs.padded, inputs.decay, outputs.padded, outputs.decay, held, scratch
        self._step.held = _floats(held) if len(held) else NULL
        self._step.inputs = Table(_floats(inputs.padded), _floats(inputs.decay))
        self._step.outputs = Table(_floats(outputs.padded), _floats(outputs.decay))
        self._step.runs, self._step.scratch = &self._runs, _floats(scratch)
        self._step.dimension, self._step.frozen = inputs.dimension, frozen
        self._update = find_path(path.encode())

    def train(
        self, Sampler sampler, Distribution roots, Distribution noise,
        int64_t n_pairs, float rate, uint64_t seed,
    ):
        """Applies about `n_pairs` pairs, and returns how many."""
        cdef int64_t done = 0, added
        cdef int idle = 0
        if not roots.total or not noise.total:
            return 0
        # Among few rows, or around a hub, a group would hold one row often, and overshoot.
        group = int(min(roots.spread, noise.spread)) // ROWS_PER_SHARED_RUN
        self._step.group, self._step.rate = min(max(group, 1), <int>LARGEST_GROUP), rate
        with nogil:
            while done < n_pairs and idle < PATIENCE:
                self._runs.n_runs = min(<int64_t>MAX_RUNS, (n_pairs - done) // 4 + 1)
                roots.draw(self._runs.inputs, self._runs.n_runs, &seed)
                added = self._apply(sampler, noise, &seed)
                done += added
                idle = 0 if added else idle + 1
        return done

    def fit_each(
        self, Sampler sampler, const int32_t[::1] n_runs, Distribution noise,
        float rate, uint64_t seed,
    ):
        """Trains every input row alone, from itself as the root, on its own count of runs.

        All rows get the same random numbers, so none depends on what came before it.
        """
        cdef uint64_t random
        cdef int32_t row, i
        if not noise.total:
            return
        self._step.group, self._step.rate = 1, rate
        with nogil:
            for row in range(n_runs.shape[0]):
                random = seed
                self._runs.n_runs = min(n_runs[row], <int>MAX_RUNS)
                for i in range(self._runs.n_runs):
                    self._runs.inputs[i] = row
                self._apply(sampler, noise, &random)

    def update(self, list runs, list negatives, float rate):
        """One step on a given group, as `reference.update` takes it."""
        cdef int32_t end = 0
        if len(runs) > LARGEST_GROUP or any([len(outputs) > LONGEST_RUN for _, outputs in runs]):
            raise ValueError("the group is too large")
        memset(&self._runs, 0, sizeof(Runs))
        for row, positives in runs:
            for positive in positives:
                self._runs.outputs[end] = positive
                end += 1
            close_run(&self._runs, row, end)
        for k in range(NEGATIVES):
            self._runs.negatives[k] = negatives[k]
        self._step.group, self._step.rate = LARGEST_GROUP, rate
        run_path(self._update, &self._step)

    cdef int32_t _apply(self, Sampler sampler, Distribution noise, uint64_t* random) noexcept nogil:
        """Turns the roots into runs, and trains on them."""
        sampler.fill(&self._runs, random)
        cdef int n_groups = (self._runs.n_runs + self._step.group - 1) // self._step.group
        noise.draw(self._runs.negatives, n_groups * NEGATIVES, random)
        run_path(self._update, &self._step)
        return self._runs.starts[self._runs.n_runs]


cdef float* _floats(array) except? NULL:
    return <float*><size_t>array.ctypes.data
