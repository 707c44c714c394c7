/* What the normalising operators and their gradients share. */
#ifndef TENON_KERNELS_NORM_NORM_H
#define TENON_KERNELS_NORM_NORM_H

#include <math.h>

#include "tenon/kernel.h"

/*
 * Checks that the tensors among arguments [begin, end) have `sizes` and one dtype: the input's, or
 * float32 if that is a half. `*dtype` becomes theirs, and is left alone if all are None.
 */
bool tn_check_norm_parameters(TnKernelContext *ctx, const TnSchema *schema, const TnValue *args,
                              int begin, int end, const TnTensor *input, TnIntList sizes,
                              TnDtype *dtype);

bool tn_check_normalized_shape(TnKernelContext *ctx, const TnTensor *input, TnIntList shape);

/* `counts` are the arguments N, C, HxW and group. */
bool tn_check_groups(TnKernelContext *ctx, const TnTensor *input, const TnValue *counts);

/* What PyTorch gives as the mean and rstd of no elements. */
static inline bool tn_fill_empty_statistics(TnKernelContext *ctx, TnTensor *means,
                                            TnTensor *rstds) {
    return tn_tensor_fill(ctx, means, tn_float(0)) && tn_tensor_fill(ctx, rstds, tn_float(NAN));
}

/* The first of the dimensions that a layer norm covers. */
static inline int tn_first_normalized_dim(const TnTensor *input, TnIntList normalized_shape) {
    return input->rank - (int)normalized_shape.count;
}

#endif
