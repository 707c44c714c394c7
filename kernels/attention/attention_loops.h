/* The loops around attention's two products. */
#ifndef TENON_KERNELS_ATTENTION_ATTENTION_LOOPS_H
#define TENON_KERNELS_ATTENTION_ATTENTION_LOOPS_H

#include "runtime/tile.h"

/* Rows are `stride` apart, and have room for whole vectors. */
typedef struct TnScores {
    float *data;
    int64_t stride, rows, cols;
} TnScores;

/* What a softmax divided by: `sum` is that of exp(score - largest). */
typedef struct TnSoftmaxTotal {
    float largest, sum;
} TnSoftmaxTotal;

/* A tile of scales or zero points has one in each row. */
typedef struct TnAttentionLoops {
    /* Writes contiguous rows of int8 codes less their zero point, times any scale. */
    void (*dequantize)(float *to, const TnTile *codes, int64_t rows, int64_t cols,
                       const TnTile *zero_points, const TnTile *scales);
    /* Multiplies each score by the scales of its query and its key. */
    void (*rescale)(const TnScores *scores, const TnTile *query_scales, const TnTile *key_scales);
    /*
     * Zeroes the scores that are hidden, and then adds the mask. Either may have no data. Their
     * column strides are 0 or 1.
     */
    void (*hide)(const TnScores *scores, const TnTile *hidden, const TnTile *mask);
    /* Softmax, with each row's total. A row of nothing but -infinity becomes zeros. */
    void (*weigh)(const TnScores *scores, TnSoftmaxTotal *totals);
    /* Turns the attention to some keys into the attention to those and to the keys of `part`. */
    void (*merge)(const TnTile *whole, TnSoftmaxTotal *totals, const TnTile *part,
                  const TnSoftmaxTotal *part_totals, int64_t rows, int64_t cols);
    /* The sum of the squares of some contiguous rows of float32 or halves. */
    float (*sum_squares)(const TnTile *tile, int64_t rows, int64_t cols);
} TnAttentionLoops;

#endif
