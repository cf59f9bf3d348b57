/* What softmax_path.h works on. */
#pragma once
#include <math.h>
#include <string.h>

#include "runs.h"

enum { TILE = 8 }; /* rows of a product that are summed together */

/* Each bag is a weighted sum of a table's rows, less `centre`, at unit length. */
typedef struct {
    float *table;
    const float *centre;
    float shortest; /* a shorter sum is not stretched, and learns nothing */
    int32_t n_bags;
    const int32_t *starts, *rows;
    const float *weights, *rates; /* for each of `rows` */
    float *vectors, *gradients, *lengths; /* zeroed scratch, for n_bags padded to whole lines */
} Bags;

typedef struct {
    Bags queries, keys;
    const float *bias; /* for each key */
    int32_t n_targets;
    const int32_t *target_queries, *target_keys;
    const float *target_shares; /* a query's add up to 1 */
    float scale;
    int both_ways; /* key i also picks query i, and those are the only targets */
    int64_t stride;
    float *transposed, *errors, *sums; /* scratch: stride by queries, keys by queries, queries */
    double loss;
} Step;

typedef void (*Update)(Step *);

INLINE int64_t in_lines(int64_t n) { return (n + LINE_FLOATS - 1) / LINE_FLOATS * LINE_FLOATS; }

#define PATH_FILE "softmax_path.h"
#include "paths.h"
