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

typedef struct TnScan {
    bool multiplies;
    bool is_short;   /* the rows are whole lanes, too short for vectors, and need no carries */
    bool is_float32; /* the rows are lanes of float32, for the loop of float64 */
    bool starts;     /* there are no totals yet */
    void *carries;   /* whole vectors of the lanes' totals so far */
} TnScan;

/* Running sums or products, of floats or int64. The out may be the input. */
typedef struct TnScanLoops {
    void (*scan)(const TnLaneMatrix *matrix, const TnScan *scan); /* NULL for other types */
} TnScanLoops;

/* These take one contiguous lane, and an out that is apart from it. */
typedef struct TnRunningLoops {
    /* The greatest or least so far, or the latest NaN, and the index of the last such element. */
    void (*extremes)(void *values, int64_t *indices, int64_t index_stride, const void *input,
                     int64_t length, bool greatest);
    /* The logarithm of the sum of the exponentials so far. NULL for integers. */
    void (*log_sums)(void *out, const void *input, int64_t length);
} TnRunningLoops;

#endif
