/* Making complex numbers, and the functions of one that have loops of their own. */
#include "kernels/elementwise/map.h"
#include "kernels/elementwise/promote.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_FLOAT_LOOPS(TnMapLoop, map_from_parts);
TN_FLOAT_LOOPS(TnMapLoop, map_from_polar);
TN_FLOAT_LOOPS(TnMapLoop, map_complex_neg);
TN_FLOAT_LOOPS(TnMapLoop, map_complex_exp);
TN_FLOAT_LOOPS(TnMapLoop, map_complex_angle);
TN_FLOAT_LOOPS(TnMapLoop, map_real_angle);

bool tn_complex_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(tn_broadcast_shape(ctx, args, plan));
    plan->outs->dtype = tn_promote_dtypes(args[COMPLEX_REAL].tensor->dtype, TN_COMPLEX64);
    plan->outs->accepts = TN_ONLY(plan->outs->dtype);
    return true;
}

bool tn_complex_kernel(TnKernelContext *ctx, const TnTensor *real, const TnTensor *imag,
                       TnTensor *out) {
    TnMap map = TN_MAP(map_from_parts_loops, ctx, real->dtype);
    map.result = out->dtype;
    return tn_map(ctx, &map, out, TN_INPUTS(real, imag));
}

bool tn_polar_kernel(TnKernelContext *ctx, const TnTensor *abs, const TnTensor *angle,
                     TnTensor *out) {
    TnMap map = TN_MAP(map_from_polar_loops, ctx, abs->dtype);
    map.result = out->dtype;
    map.is_costly = true;
    return tn_map(ctx, &map, out, TN_INPUTS(abs, angle));
}

bool tn_angle_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(tn_same_shape(ctx, args, plan));
    tn_plan_result(plan, tn_real_dtype(tn_inexact_dtype(plan->outs->dtype)));
    return true;
}

bool tn_angle_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    const TnDtype dtype = tn_inexact_dtype(self->dtype);
    TnMap map =
        TN_MAP(tn_is_complex(dtype) ? map_complex_angle_loops : map_real_angle_loops, ctx, dtype);
    map.result = tn_real_dtype(dtype);
    map.is_costly = tn_is_complex(dtype);
    return tn_map(ctx, &map, out, TN_INPUTS(self));
}

bool tn_complex_neg_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return tn_map(ctx, &TN_MAP(map_complex_neg_loops, ctx, self->dtype), out, TN_INPUTS(self));
}

/* tn_unary_float_shape(), for an operator that also takes complex numbers. */
bool tn_unary_inexact_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    if (!tn_is_complex(args[EXP_SELF].tensor->dtype))
        return tn_unary_float_shape(ctx, args, plan);
    TN_TRY(tn_same_shape(ctx, args, plan));
    tn_plan_result(plan, plan->outs->dtype);
    return true;
}

bool tn_complex_exp_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    TnMap map = TN_MAP(map_complex_exp_loops, ctx, self->dtype);
    map.is_costly = true;
    return tn_map(ctx, &map, out, TN_INPUTS(self));
}

bool tn_complex_reciprocal_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    TnScalar one = tn_int(1);
    return tn_div_kernel(ctx, TN_NUMBER(one), self, out);
}
