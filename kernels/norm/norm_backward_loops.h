/* The loops for the gradients of layer norm and group norm. All their arrays are dense. */
#ifndef TENON_KERNELS_NORM_NORM_BACKWARD_LOOPS_H
#define TENON_KERNELS_NORM_NORM_BACKWARD_LOOPS_H

#include "tenon/dtype.h"
#include "tenon/threads.h"

/* Rows of a layer norm that add up to one part of the parameters' gradients. */
#define TN_ROWS_PER_PART 32

/* Each of `rows` was normalised as a whole, and is `channels` runs of `area` elements. */
typedef struct TnNormGradients {
    int64_t rows, channels, area;
    int64_t groups; /* rows after which the weights repeat */
    TnDtype dtype;  /* of `grad`, `input` and `input_grad`; the rest hold the compute type */
    const void *grad, *input, *means, *rstds;
    const void *weight; /* may be NULL */
    void *input_grad;   /* may be NULL */
    /* Matrices whose columns add up to the parameters' gradients. */
    void *weight_parts, *bias_parts;
} TnNormGradients;

/* Both take a TnNormGradients. */
typedef struct TnNormBackwardLoops {
    TnRangeTask *layer; /* over parts; the area is 1 */
    TnRangeTask *group; /* over rows */
    bool takes_halves;
} TnNormBackwardLoops;

#endif
