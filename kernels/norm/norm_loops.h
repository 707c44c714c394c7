/* The loops that measure and normalise rows of floats. Strides are in elements. */
#ifndef TENON_KERNELS_NORM_NORM_LOOPS_H
#define TENON_KERNELS_NORM_NORM_LOOPS_H

#include "kernels/elementwise/map_loops.h"
#include "kernels/reduce/reduce_loops.h"

/* out = (input - mean) * rstd * weight + bias, row by row. The out may be the input. */
typedef struct TnNormRows {
    const void *input;
    void *out;
    TnDtype dtype; /* of those two; the other arrays hold the compute type */
    int64_t input_stride, out_stride, rows, cols;
    const void *weight, *bias; /* one for each column, or NULL */
    void *means, *rstds;       /* one for each row */
    double eps;
    bool centers; /* if not, the mean is taken to be zero */
    /*
     * If not 0, a row is a group of channels of `area` columns, and the parameters have one item
     * for each channel of all the `groups`. The first row is group number `group`.
     */
    int64_t area, groups, group;
} TnNormRows;

/* From statistics and parameters to the coefficients of an affine map, in the compute type. */
typedef struct TnCoefficients {
    int64_t count;
    const double *means, *variances, *weights, *biases;
    double eps;
    bool zero_for_flat; /* the rstd is 0, not infinite, where variance and eps are both 0 */
    double *rstds;
    void *centers, *scales, *shifts;
} TnCoefficients;

/* If `moments` takes halves, so do `normalize` and `affine`, as their input and out. */
typedef struct TnNormLoops {
    TnReducer moments;
    void (*normalize)(const TnNormRows *rows);
    void (*coefficients)(const TnCoefficients *job);
    /* (input - center) * scale + shift. The last three have the same strides, and only they repeat.
     */
    TnMapLoop *affine;
} TnNormLoops;

#endif
