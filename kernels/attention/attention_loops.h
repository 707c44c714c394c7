/* The loops between attention's two products. */
#ifndef TENON_KERNELS_ATTENTION_ATTENTION_LOOPS_H
#define TENON_KERNELS_ATTENTION_ATTENTION_LOOPS_H

#include "runtime/tile.h"

/* Rows of scores are `stride` apart, and have room for whole vectors. */
typedef struct TnAttentionLoops {
    /*
     * Zeroes the scores that are hidden, and then adds the mask if it has data. The column strides
     * of both are 0 or 1.
     */
    void (*hide)(float *scores, int64_t stride, int64_t rows, int64_t cols, const TnTile *hidden,
                 const TnTile *mask);
    /* Softmax. A row of nothing but -infinity becomes NaN, or zeros if `zero_masked_rows`. */
    void (*weigh)(float *scores, int64_t stride, int64_t rows, int64_t cols, bool zero_masked_rows);
    /* The sum of the squares of some contiguous rows. */
    float (*sum_squares)(const float *values, int64_t stride, int64_t rows, int64_t cols);
} TnAttentionLoops;

#endif
