/* Tensors in scratch that stand in for arguments while a kernel works. */
#ifndef TENON_KERNELS_COMMON_WORKING_H
#define TENON_KERNELS_COMMON_WORKING_H

#include "tenon/kernel.h"

/* Points a dense `tensor` at uninitialised scratch. Plan for it with tn_plan_scratch(). */
bool tn_give_scratch(TnKernelContext *ctx, TnTensor *tensor);

/* The same for a new, contiguous tensor. */
bool tn_scratch_tensor(TnKernelContext *ctx, TnTensor *tensor, TnDtype dtype, TnIntList sizes);

/* The same for a view that keeps its shape. `order` is as for tn_tensor_set_dim_order(). */
bool tn_move_to_scratch(TnKernelContext *ctx, TnTensor *view, TnDtype dtype, const uint8_t *order);

/* The same, and the values come along. */
bool tn_stage(TnKernelContext *ctx, TnTensor *view, TnDtype dtype, const uint8_t *order);

/*
 * Makes `usable` show `input` as `dtype`, safe from writes to `out`, which may be NULL: the input
 * itself if that will do, or else a copy.
 */
bool tn_usable_input(TnKernelContext *ctx, const TnTensor *input, TnDtype dtype,
                     const TnTensor *out, TnTensor *usable);
void tn_plan_usable_input(TnPlan *plan, const TnTensor *input, TnDtype dtype, const TnTensor *out);

/* Makes `dense` show `input` as `dtype`, broadcast to `sizes` and contiguous. */
bool tn_dense_input(TnKernelContext *ctx, const TnTensor *input, TnDtype dtype, TnIntList sizes,
                    TnTensor *dense);
void tn_plan_dense_input(TnPlan *plan, const TnTensor *input, TnDtype dtype, int64_t numel);

/* The elements of `input` as an array of `dtype`: NULL if `input` is, and after a failure. */
const void *tn_dense_data(TnKernelContext *ctx, const TnTensor *input, TnDtype dtype);
void tn_plan_dense_data(TnPlan *plan, const TnTensor *input, TnDtype dtype);

/* The out if it has this shape. Otherwise one without data, laid out as resizing will leave it. */
bool tn_expected_out(TnKernelContext *ctx, const TnTensor *out, const TnOutSpec *spec,
                     TnTensor *expected);

#endif
