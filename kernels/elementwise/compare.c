/* Comparisons. */
#include "kernels/elementwise/map.h"
#include "kernels/elementwise/promote.h"
#include "tenon/ops.h"

TN_NUMBER_LOOPS(TnMapLoop, map_eq);
TN_NUMBER_LOOPS(TnMapLoop, map_ne);
TN_NUMBER_LOOPS(TnMapLoop, map_lt);
TN_NUMBER_LOOPS(TnMapLoop, map_le);

bool tn_compare_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(tn_plan_promoted(ctx, args, 2, TN_REAL_DTYPES, plan));
    tn_plan_result(plan, TN_BOOL);
    return true;
}

static bool compare(TnKernelContext *ctx, TnMapLoops loops, const TnTensor *left,
                    const TnTensor *right, TnTensor *out) {
    TnDtype dtype = tn_common_dtype(left, right);
    TnMap map = TN_BYTEWISE_MAP(loops, ctx, dtype);
    map.result = TN_BOOL;
    return tn_map(ctx, &map, out, TN_INPUTS(left, right));
}

bool tn_eq_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                  TnTensor *out) {
    return compare(ctx, map_eq_loops, self, other, out);
}

bool tn_ne_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                  TnTensor *out) {
    return compare(ctx, map_ne_loops, self, other, out);
}

bool tn_lt_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                  TnTensor *out) {
    return compare(ctx, map_lt_loops, self, other, out);
}

bool tn_le_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                  TnTensor *out) {
    return compare(ctx, map_le_loops, self, other, out);
}

bool tn_gt_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                  TnTensor *out) {
    return compare(ctx, map_lt_loops, other, self, out);
}

bool tn_ge_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                  TnTensor *out) {
    return compare(ctx, map_le_loops, other, self, out);
}

bool tn_eq_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                         TnTensor *out) {
    return tn_eq_kernel(ctx, self, TN_NUMBER(other), out);
}

bool tn_ne_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                         TnTensor *out) {
    return tn_ne_kernel(ctx, self, TN_NUMBER(other), out);
}

bool tn_lt_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                         TnTensor *out) {
    return tn_lt_kernel(ctx, self, TN_NUMBER(other), out);
}

bool tn_le_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                         TnTensor *out) {
    return tn_le_kernel(ctx, self, TN_NUMBER(other), out);
}

bool tn_gt_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                         TnTensor *out) {
    return tn_gt_kernel(ctx, self, TN_NUMBER(other), out);
}

bool tn_ge_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                         TnTensor *out) {
    return tn_ge_kernel(ctx, self, TN_NUMBER(other), out);
}
