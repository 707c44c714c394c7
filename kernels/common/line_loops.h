/* Loops over the bundles of the lines driver. */
#ifndef TENON_KERNELS_COMMON_LINE_LOOPS_H
#define TENON_KERNELS_COMMON_LINE_LOOPS_H

#include "tenon/base.h"

/* Two matrices with contiguous rows. Lines are the rows, or the columns if `across`. */
typedef struct TnLineMatrix {
    const void *input;
    void *out;
    int64_t input_stride, out_stride, rows, cols;
    bool across;
} TnLineMatrix;

/* The out may be the input. */
typedef void TnSoftmaxLoop(const TnLineMatrix *matrix, bool logarithm);

typedef struct TnScan {
    bool multiplies;
    bool is_short;   /* the rows are whole lines, too short for vectors, and need no carries */
    bool is_float32; /* the rows are lines of float32, for the loop of float64 */
    bool starts;     /* there are no totals yet */
    void *carries;   /* whole vectors of the lines' totals so far */
} TnScan;

/* Running sums or products, of floats or int64. The out may be the input. */
typedef struct TnScanLoops {
    void (*scan)(const TnLineMatrix *matrix, const TnScan *scan); /* NULL for other types */
} TnScanLoops;

/* These take one contiguous line, and an out that is apart from it. */
typedef struct TnRunningLoops {
    /* The greatest or least so far, or the latest NaN, and the index of the last such element. */
    void (*extremes)(void *values, int64_t *indices, int64_t index_stride, const void *input,
                     int64_t length, bool greatest);
    /* The logarithm of the sum of the exponentials so far. NULL for integers. */
    void (*log_sums)(void *out, const void *input, int64_t length);
} TnRunningLoops;

#endif
