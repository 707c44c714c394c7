/* Whole tensors as plain arrays of a chosen dtype, through scratch where they are not already. */
#ifndef TENON_KERNELS_DRIVERS_DENSE_H
#define TENON_KERNELS_DRIVERS_DENSE_H

#include "tenon/kernel.h"

/* Makes `dense` a contiguous tensor of `dtype` with the elements of `tensor`. */
bool tn_dense_view(TnKernelContext *ctx, const TnTensor *tensor, TnDtype dtype, TnTensor *dense);

/* The same for an out: nothing is read, and tn_copy() from `dense` completes it. */
bool tn_dense_room(TnKernelContext *ctx, const TnTensor *tensor, TnDtype dtype, TnTensor *dense);

/* The data of such a view. It is NULL if `tensor` is, and after a failure. */
const void *tn_dense_data(TnKernelContext *ctx, const TnTensor *tensor, TnDtype dtype);

/* Accounts for the scratch of any of those. `tensor` may be NULL. */
void tn_plan_dense(TnPlan *plan, const TnTensor *tensor, TnDtype dtype);

#endif
