/* The contract of the loop between attention's two products. */
#ifndef TENON_KERNELS_LOOPS_ATTENTION_H
#define TENON_KERNELS_LOOPS_ATTENTION_H

#include "tenon/base.h"

/*
 * Turns rows of `cols` scores into weights by softmax. Rows are `stride` apart, and have room for
 * whole vectors. A row of nothing but -infinity becomes NaN, or zeros if `zero_masked_rows`.
 */
typedef void TnAttentionLoop(float *scores, int64_t stride, int64_t rows, int64_t cols,
                             bool zero_masked_rows);

#endif
