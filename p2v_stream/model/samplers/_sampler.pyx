"""What every source of pairs does."""

import numpy as np

from libc.string cimport memset

from p2v_stream.model.kernel.runs cimport MAX_RUNS


cdef class Sampler:
    cdef void fill(self, Runs* runs, uint64_t* random) noexcept nogil:
        """Replaces the roots in `runs.inputs` by at most as many runs, none of them empty."""
        runs.n_runs = 0

    def sample(self, const int32_t[::1] roots, uint64_t seed):
        """Pairs from these roots, with shape (n_pairs, 2)."""
        cdef Runs runs
        cdef Py_ssize_t first, r, p
        memset(&runs, 0, sizeof(Runs))
        pairs = []
        for first in range(0, roots.shape[0], MAX_RUNS):
            runs.n_runs = min(<int>MAX_RUNS, roots.shape[0] - first)
            for r in range(runs.n_runs):
                runs.inputs[r] = roots[first + r]
            self.fill(&runs, &seed)
            for r in range(runs.n_runs):
                for p in range(runs.starts[r], runs.starts[r + 1]):
                    pairs.append((runs.inputs[r], runs.outputs[p]))
        return np.array(pairs, np.int32).reshape(-1, 2)
