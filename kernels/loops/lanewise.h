/* Loops over the bundles of the lanes driver. */
#ifndef TENON_KERNELS_LOOPS_LANEWISE_H
#define TENON_KERNELS_LOOPS_LANEWISE_H

#include "tenon/base.h"

/* Two matrices with contiguous rows. Lanes are the rows, or the columns if `across`. */
typedef struct TnLaneMatrix {
    const void *input;
    void *out;
    int64_t input_stride, out_stride, rows, cols;
    bool across;

} TnLaneMatrix;

/* The out may be the input. */
typedef void TnSoftmaxLoop(const TnLaneMatrix *matrix, bool logarithm);

#define TN_SHORT_SCAN 8

/* Running sums or products, of floats or int64. */
typedef struct TnScanLoops {
    /* `carries` has whole vectors of the lanes' totals so far, unless this `starts` them. */
    void (*scan)(const TnLaneMatrix *matrix, bool multiplies, bool starts, void *carries);
    /* For whole rows of up to TN_SHORT_SCAN, end to end. It reads that far before the input. */
    void (*short_rows)(const TnLaneMatrix *matrix, bool multiplies);
} TnScanLoops;

#endif
