/* The loops that measure and normalise rows of floats. Strides are in elements. */
#ifndef TENON_KERNELS_LOOPS_NORM_H
#define TENON_KERNELS_LOOPS_NORM_H

#include "kernels/loops/map.h"
#include "kernels/loops/reduce.h"

/* out = (input - mean) * rstd * weight + bias, row by row. The out may be the input. */
typedef struct TnNormRows {
    const void *input;
    void *out;
    int64_t input_stride, out_stride, rows, cols;
    const void *weight, *bias; /* one for each column, or NULL */
    void *means, *rstds;       /* one for each row */
    double eps;
    bool centers; /* if not, the mean is taken to be zero */
} TnNormRows;

typedef struct TnNormLoops {
    TnReducer moments;
    void (*normalize)(const TnNormRows *rows);
    TnMapLoop *affine; /* (input - center) * scale + shift; the last three have the same strides */
} TnNormLoops;

#endif
