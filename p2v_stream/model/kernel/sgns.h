/* Compiles sgns_path.h once for each instruction set, and says which of them can run here. */
#pragma once
#include <string.h>

#include "runs.h"

enum { USUAL_DIMENSION = 100 };
#define LARGEST_SCORE 20.f /* see reference.py */

/* Rows start on a cache line, and are padded with zeros to the next. */
typedef struct {
    float *rows;
    const float *decay;
} Table;

typedef struct {
    Table inputs, outputs;
    const float *held; /* the share of its step that each input does not take, or NULL */
    float *scratch; /* LARGEST_GROUP rows */
    int64_t dimension;
    int group;  /* how many consecutive runs share their negatives */
    int frozen; /* leaves the outputs as they are */
    float rate;
} Step;

typedef void (*Update)(const Runs *, const Step *);

#define INLINE static inline __attribute__((always_inline))
#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ints){__VA_ARGS__})
#endif

INLINE void prefetch_row(Table table, int64_t row, int64_t stride) {
    for (int64_t i = 0; i < stride; i += LINE_FLOATS)
        __builtin_prefetch(table.rows + row * stride + i, 0, 2);
    __builtin_prefetch(table.decay + row, 0, 2);
}

/* What is left of a row after `touches` steps of decay. It never overshoots zero. */
INLINE float kept(Table table, int64_t row, float rate, float touches) {
    float share = 1 - rate * touches * table.decay[row];
    return share > 0 ? share : 0;
}

#define PATH(name) name##_portable /* SSE2 on x86, NEON on ARM */
#define TARGET
#define LANES 4
#define EVEN 0, 2, 4, 6
#define ODD 1, 3, 5, 7
#include "sgns_path.h"

#if defined(__x86_64__)
#include <xmmintrin.h>

#define PATH(name) name##_avx2
#define TARGET __attribute__((target("avx2,fma")))
#define LANES 8
#define EVEN 0, 2, 4, 6, 8, 10, 12, 14
#define ODD 1, 3, 5, 7, 9, 11, 13, 15
#include "sgns_path.h"

#define PATH(name) name##_avx512
#define TARGET __attribute__((target("avx512f")))
#define LANES 16
#define EVEN 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
#define ODD 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31
#include "sgns_path.h"
#endif

/* NULL where the processor lacks the instructions. */
static Update find_path(const char *name) {
#if defined(__x86_64__)
    if (!strcmp(name, "avx512") && __builtin_cpu_supports("avx512f")) return update_avx512;
    if (!strcmp(name, "avx2") && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return update_avx2;
#endif
    return strcmp(name, "portable") ? NULL : update_portable;
}

/* Decay drives unused weights toward denormals, which are slow on x86. */
static void run_path(Update update, const Runs *runs, const Step *step) {
#if defined(__x86_64__)
    unsigned int before = _mm_getcsr();
    _mm_setcsr(before | 0x8040); /* flush to zero, denormals are zero */
    update(runs, step);
    _mm_setcsr(before);
#else
    update(runs, step);
#endif
}
