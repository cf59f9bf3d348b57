from libc.stdint cimport int32_t


cdef extern from "runs.h" nogil:
    enum:
        MAX_RUNS
        LONGEST_RUN
        LARGEST_GROUP
        NEGATIVES
        LINE_FLOATS

    ctypedef struct Runs:
        int32_t n_runs
        int32_t* inputs
        int32_t* starts
        int32_t* outputs
        int32_t* negatives
