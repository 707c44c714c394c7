/* Loops over the bundles of the lanes driver. In each, the out may be the input. */
#ifndef TENON_KERNELS_LOOPS_LANEWISE_H
#define TENON_KERNELS_LOOPS_LANEWISE_H

#include "tenon/base.h"

/* Two matrices with contiguous rows. Lanes are the rows, or the columns if `across`. */
typedef struct TnLaneMatrix {
    const void *input;
    void *out;
    int64_t input_stride, out_stride, rows, cols;
    bool across;
    bool starts; /* for a scan: nothing is carried in */
} TnLaneMatrix;

typedef void TnSoftmaxLoop(const TnLaneMatrix *matrix, bool logarithm);

/* Running sums or products of floats or int64. `carries` has whole vectors of the totals so far. */
typedef void (*const TnScanLoop)(const TnLaneMatrix *matrix, bool multiplies, void *carries);

#endif
