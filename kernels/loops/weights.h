/* The contract of the loop that turns int8 weights into float32. */
#ifndef TENON_KERNELS_LOOPS_WEIGHTS_H
#define TENON_KERNELS_LOOPS_WEIGHTS_H

#include "tenon/base.h"

/* One row of weights, in which each `group_size` share a scale and a zero point. */
typedef struct TnQuantizedRow {
    const int8_t *weights;
    const float *scales, *zero_points; /* the latter may be NULL */
    int64_t group_size;
} TnQuantizedRow;

/* Writes (weight - zero point) * scale for the `count` weights from `first`. */
typedef void TnWeightLoop(float *to, const TnQuantizedRow *row, int64_t first, int64_t count);

#endif
