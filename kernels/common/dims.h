/* Sets of dimensions, and the outs that reducing them gives. */
#ifndef TENON_KERNELS_COMMON_DIMS_H
#define TENON_KERNELS_COMMON_DIMS_H

#include "tenon/kernel.h"

/* One bit for each dimension. */
typedef uint32_t TnDimSet;

static inline TnDimSet tn_every_dim(const TnTensor *tensor) {
    return ((TnDimSet)1 << tensor->rank) - 1;
}

/* Wraps `dims`, none of which may repeat. An empty list means all of them. */
bool tn_dim_set(TnKernelContext *ctx, const TnTensor *tensor, TnIntList dims, TnDimSet *set);

/* The product of the sizes of `dims`. */
int64_t tn_size_of_dims(const TnTensor *tensor, TnDimSet dims);

/* Describes out number `index` as `input` without `dims`, or with a size of 1 for each. */
TnOutSpec *tn_plan_reduced_out(TnPlan *plan, size_t index, TnDtype dtype, const TnTensor *input,
                               TnDimSet dims, bool keepdim);

/*
 * Sets the dtype of a sum or a product, whose out is described with the input's. It is `dtype`
 * if that is given, or else the out's own if that is among `choices`. By default integers
 * widen to int64.
 */
static inline void tn_choose_total_dtype(TnOutSpec *out, TnDtype dtype, TnDtypeSet choices) {
    out->accepts = dtype == TN_NO_DTYPE ? choices : TN_ONLY(dtype);
    if (dtype != TN_NO_DTYPE)
        out->dtype = dtype;
    else if (out->dtype == TN_BOOL || tn_is_integer(out->dtype))
        out->dtype = TN_INT64;
}

#endif
