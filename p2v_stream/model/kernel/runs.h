/* What samplers hand to the kernel. A run is one input row with several positive outputs. */
#pragma once
#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))

enum { MAX_RUNS = 256, LONGEST_RUN = 32, LARGEST_GROUP = 8, NEGATIVES = 5, LOOK_AHEAD = 32 };
enum { LINE_FLOATS = 16 }; /* in a cache line, to which rows are padded */

/* The arrays end in slack, so that prefetching may read past the last run. */
typedef struct {
    int32_t n_runs;
    int32_t inputs[MAX_RUNS + LARGEST_GROUP];
    int32_t starts[MAX_RUNS + 1]; /* run r has outputs[starts[r]] up to outputs[starts[r + 1]] */
    int32_t outputs[MAX_RUNS * LONGEST_RUN + LOOK_AHEAD];
    int32_t negatives[(MAX_RUNS + 1) * NEGATIVES]; /* one set for each group of runs */
} Runs;
