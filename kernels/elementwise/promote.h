/* The dtypes and shapes that elementwise operators give, and the Scalars that they take. */
#ifndef TENON_KERNELS_ELEMENTWISE_PROMOTE_H
#define TENON_KERNELS_ELEMENTWISE_PROMOTE_H

#include "tenon/kernel.h"

/* torch.result_type of two tensors. */
static inline TnDtype tn_common_dtype(const TnTensor *a, const TnTensor *b) {
    if (a->dtype == b->dtype && !a->is_number)
        return a->dtype;
    return tn_result_dtype((const TnTensor *[]){a, b}, 2);
}

/* What true division and its kin give for operands of `dtype`. */
static inline TnDtype tn_inexact_dtype(TnDtype dtype) {
    return tn_dtype_in(dtype, TN_FLOAT_DTYPES | TN_COMPLEX_DTYPES) ? dtype : TN_FLOAT32;
}

/* The dtype of a boxed tensor or Scalar. */
static inline TnDtype tn_operand_dtype(const TnValue *operand) {
    return operand->tag == TN_TAG_TENSOR ? operand->tensor->dtype
                                         : tn_scalar_dtype(tn_unbox_scalar(operand));
}

/*
 * Plans the one out of the first `count` arguments, at most three, which are tensors, Scalars or
 * None. It has their common shape and promoted dtype, which must be among `dtypes`, and accepts
 * any dtype that it can be cast to.
 */
bool tn_plan_promoted(TnKernelContext *ctx, const TnValue *args, int count, TnDtypeSet dtypes,
                      TnPlan *plan);

/* Changes the planned out's dtype, and what it accepts to match. */
static inline void tn_plan_result(TnPlan *plan, TnDtype dtype) {
    plan->outs->dtype = dtype;
    plan->outs->accepts = tn_castable_dtypes(dtype);
}

/* Fails if the Scalar argument `index` would overflow `dtype`. None fits. */
bool tn_check_scalar_fits(TnKernelContext *ctx, const TnValue *args, int index, TnDtype dtype,
                          const TnPlan *plan);

/* What `scalar` becomes as an element of `dtype`. */
TnScalar tn_scalar_as(TnScalar scalar, TnDtype dtype);

#endif
