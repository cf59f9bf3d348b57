from libc.stdint cimport int32_t, uint64_t

from p2v_stream.model.kernel.runs cimport Runs


cdef class Sampler:
    cdef void fill(self, Runs* runs, uint64_t* random) noexcept nogil


cdef inline void close_run(Runs* runs, int32_t input, int32_t end) noexcept nogil:
    """Ends the next run at outputs[end]. An empty one is dropped."""
    runs.inputs[runs.n_runs] = input
    runs.starts[runs.n_runs + 1] = end
    runs.n_runs += end > runs.starts[runs.n_runs]
