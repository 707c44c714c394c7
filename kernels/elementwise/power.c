/* Powers, and the angle of a point. */
#include "kernels/elementwise/map.h"
#include "kernels/elementwise/promote.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_NUMBER_LOOPS(TnMapLoop, map_pow);
TN_FLOAT_LOOPS(TnMapLoop, map_mul);
TN_FLOAT_LOOPS(TnMapLoop, map_cube);
TN_FLOAT_LOOPS(TnMapLoop, map_sqrt);
TN_FLOAT_LOOPS(TnMapLoop, map_rsqrt);
TN_FLOAT_LOOPS(TnMapLoop, map_reciprocal);
TN_FLOAT_LOOPS(TnMapLoop, map_reciprocal_square);
TN_FLOAT_LOOPS(TnMapLoop, map_atan2);

bool tn_pow_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *exponent,
                   TnTensor *out) {
    TnDtype dtype = tn_common_dtype(self, exponent);
    TnMap map = TN_MAP(map_pow_loops, ctx, dtype);
    map.is_costly = true;
    return tn_map(ctx, &map, out, TN_INPUTS(self, exponent));
}

bool tn_pow_scalar_base_kernel(TnKernelContext *ctx, TnScalar self, const TnTensor *exponent,
                               TnTensor *out) {
    return tn_pow_kernel(ctx, TN_NUMBER(self), exponent, out);
}

bool tn_pow_scalar_exponent_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(tn_plan_promoted(ctx, args, 2, TN_REAL_DTYPES, plan));
    TnDtype dtype = plan->outs->dtype;
    TN_CHECK(ctx,
             tn_is_float(dtype) || args[POW_TENSOR_SCALAR_EXPONENT].tag != TN_TAG_INT ||
                 args[POW_TENSOR_SCALAR_EXPONENT].integer >= 0,
             "argument 'exponent': expected no negative power of integers, found %" PRId64,
             args[POW_TENSOR_SCALAR_EXPONENT].integer);
    return dtype == TN_FLOAT32 || tn_check_scalar_fits(ctx, args, 1, dtype, plan);
}

/* Each takes the base as its one input or as both. */
static const struct {
    double exponent;
    TnFloatMapLoops *loops;
} shortcuts[] = {{2, &map_mul_loops},         {3, &map_cube_loops},
                 {0.5, &map_sqrt_loops},      {-0.5, &map_rsqrt_loops},
                 {-1, &map_reciprocal_loops}, {-2, &map_reciprocal_square_loops}};

bool tn_pow_scalar_exponent_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar exponent,
                                   TnTensor *out) {
    const TnTensor *number = TN_NUMBER(exponent);
    TnDtype dtype = tn_common_dtype(self, number);
    for (size_t i = 0; i < TN_COUNT(shortcuts) && tn_is_float(dtype); i++)
        if (tn_scalar_real(exponent) == shortcuts[i].exponent)
            return tn_map(ctx, &TN_MAP(*shortcuts[i].loops, ctx, dtype), out,
                          (const TnTensor *[]){self, self}, i == 0 ? 2 : 1);
    return tn_pow_kernel(ctx, self, number, out);
}

bool tn_atan2_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(tn_plan_promoted(ctx, args, 2, TN_REAL_DTYPES, plan));
    tn_plan_result(plan, tn_inexact_dtype(plan->outs->dtype));
    return true;
}

bool tn_atan2_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                     TnTensor *out) {
    TnDtype dtype = tn_inexact_dtype(tn_common_dtype(self, other));
    TnMap map = TN_MAP(map_atan2_loops, ctx, dtype);
    map.is_costly = true;
    return tn_map(ctx, &map, out, TN_INPUTS(self, other));
}
