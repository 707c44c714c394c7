/* The contract of the loop that turns int8 weights into float32. */
#ifndef TENON_KERNELS_GEMM_WEIGHTS_LOOPS_H
#define TENON_KERNELS_GEMM_WEIGHTS_LOOPS_H

#include "runtime/tile.h"

/* A contiguous matrix. In a row, each `group_size` weights share a scale and a zero point. */
typedef struct TnQuantizedWeight {
    const int8_t *weights;
    const float *scales, *zero_points; /* the latter may be NULL */
    int64_t row_length, groups, group_size;
} TnQuantizedWeight;

/* Writes (weight - zero point) * scale for a block of the matrix, to contiguous rows. */
typedef void TnWeightLoop(const TnQuantizedWeight *weight, const TnTile *to, int64_t row,
                          int64_t col, int64_t rows, int64_t cols);

#endif
