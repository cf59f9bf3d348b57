/* What sgns_path.h works on. */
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
    const Runs *runs;
    Table inputs, outputs;
    const float *held; /* the share of its step that each input does not take, or NULL */
    float *scratch; /* LARGEST_GROUP rows */
    int64_t dimension;
    int group;  /* how many consecutive runs share their negatives */
    int frozen; /* leaves the outputs as they are */
    float rate;
} Step;

typedef void (*Update)(Step *);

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

#define PATH_FILE "sgns_path.h"
#include "paths.h"
