/* Bitwise and logical operators, and shifts. */
#include "kernels/elementwise/map.h"
#include "kernels/elementwise/promote.h"
#include "tenon/ops.h"

TN_INTEGER_LOOPS(TnMapLoop, map_and);
TN_INTEGER_LOOPS(TnMapLoop, map_or);
TN_INTEGER_LOOPS(TnMapLoop, map_xor);
TN_INTEGER_LOOPS(TnMapLoop, map_shift_left);
TN_INTEGER_LOOPS(TnMapLoop, map_shift_right);

static bool combine_as(TnKernelContext *ctx, TnMapLoops loops, TnDtype dtype, const TnTensor *self,
                       const TnTensor *other, TnTensor *out) {
    return tn_map(ctx, &TN_BYTEWISE_MAP(loops, ctx, dtype), out, TN_INPUTS(self, other));
}

bool tn_logical_not_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(tn_same_shape(ctx, args, plan));
    tn_plan_result(plan, TN_BOOL);
    return true;
}

bool tn_logical_not_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return tn_eq_scalar_kernel(ctx, self, tn_bool(false), out);
}

bool tn_logical_and_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                           TnTensor *out) {
    return combine_as(ctx, map_and_loops, TN_BOOL, self, other, out);
}

bool tn_logical_or_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                          TnTensor *out) {
    return combine_as(ctx, map_or_loops, TN_BOOL, self, other, out);
}

bool tn_logical_xor_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                           TnTensor *out) {
    return combine_as(ctx, map_xor_loops, TN_BOOL, self, other, out);
}

bool tn_bitwise_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return tn_plan_promoted(ctx, args, 2, TN_INTEGER_DTYPES | TN_ONLY(TN_BOOL), plan);
}

bool tn_bitwise_and_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                           TnTensor *out) {
    return tn_map_pair(ctx, map_and_loops, self, other, out);
}

bool tn_bitwise_and_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                                  TnTensor *out) {
    return tn_bitwise_and_kernel(ctx, self, TN_NUMBER(other), out);
}

bool tn_bitwise_or_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                          TnTensor *out) {
    return tn_map_pair(ctx, map_or_loops, self, other, out);
}

bool tn_bitwise_or_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                                 TnTensor *out) {
    return tn_bitwise_or_kernel(ctx, self, TN_NUMBER(other), out);
}

bool tn_bitwise_xor_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                           TnTensor *out) {
    return tn_map_pair(ctx, map_xor_loops, self, other, out);
}

bool tn_bitwise_xor_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                                  TnTensor *out) {
    return tn_bitwise_xor_kernel(ctx, self, TN_NUMBER(other), out);
}

bool tn_bitwise_not_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    TnScalar ones = tn_int(-1);
    return combine_as(ctx, map_xor_loops, self->dtype, self, TN_NUMBER(ones), out);
}

bool tn_shift_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return tn_plan_promoted(ctx, args, 2, TN_INTEGER_DTYPES, plan);
}

bool tn_left_shift_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                          TnTensor *out) {
    return tn_map_pair(ctx, map_shift_left_loops, self, other, out);
}

bool tn_right_shift_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                           TnTensor *out) {
    TnDtype dtype = tn_common_dtype(self, other);
    return tn_map(ctx, &TN_MAP(map_shift_right_loops, ctx, dtype), out, TN_INPUTS(self, other));
}

bool tn_left_shift_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                                 TnTensor *out) {
    return tn_left_shift_kernel(ctx, self, TN_NUMBER(other), out);
}

bool tn_right_shift_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                                  TnTensor *out) {
    return tn_right_shift_kernel(ctx, self, TN_NUMBER(other), out);
}
