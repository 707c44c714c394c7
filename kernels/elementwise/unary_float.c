/* Functions of one real number, from any real or bool dtype to any float dtype. */
#include <math.h>

#include "kernels/elementwise/map.h"
#include "kernels/elementwise/promote.h"
#include "tenon/ops.h"

TN_FLOAT_LOOPS(TnMapLoop, map_acos);
TN_FLOAT_LOOPS(TnMapLoop, map_acosh);
TN_FLOAT_LOOPS(TnMapLoop, map_asin);
TN_FLOAT_LOOPS(TnMapLoop, map_asinh);
TN_FLOAT_LOOPS(TnMapLoop, map_atan);
TN_FLOAT_LOOPS(TnMapLoop, map_atanh);
TN_FLOAT_LOOPS(TnMapLoop, map_cos);
TN_FLOAT_LOOPS(TnMapLoop, map_cosh);
TN_FLOAT_LOOPS(TnMapLoop, map_erf);
TN_FLOAT_LOOPS(TnMapLoop, map_exp);
TN_FLOAT_LOOPS(TnMapLoop, map_expm1);
TN_FLOAT_LOOPS(TnMapLoop, map_log);
TN_FLOAT_LOOPS(TnMapLoop, map_log10);
TN_FLOAT_LOOPS(TnMapLoop, map_log1p);
TN_FLOAT_LOOPS(TnMapLoop, map_log2);
TN_FLOAT_LOOPS(TnMapLoop, map_reciprocal);
TN_FLOAT_LOOPS(TnMapLoop, map_rsqrt);
TN_FLOAT_LOOPS(TnMapLoop, map_sigmoid);
TN_FLOAT_LOOPS(TnMapLoop, map_sin);
TN_FLOAT_LOOPS(TnMapLoop, map_sinh);
TN_FLOAT_LOOPS(TnMapLoop, map_sqrt);
TN_FLOAT_LOOPS(TnMapLoop, map_tan);
TN_FLOAT_LOOPS(TnMapLoop, map_tanh);
TN_FLOAT_LOOPS(TnMapLoop, map_logit);

/* Computes in a dtype that holds both sides, so that the result is rounded once. */
static bool apply_with(TnKernelContext *ctx, TnFloatMapLoops loops, const TnScalar *constants,
                       const TnTensor *self, TnTensor *out) {
    TnDtype dtype = tn_promote_dtypes(tn_inexact_dtype(self->dtype), out->dtype);
    TnMap map = TN_MAP(loops, ctx, dtype);
    map.constants = constants;
    map.is_costly = true;
    return tn_map(ctx, &map, out, TN_INPUTS(self));
}

static bool apply(TnKernelContext *ctx, TnFloatMapLoops loops, const TnTensor *self,
                  TnTensor *out) {
    return apply_with(ctx, loops, NULL, self, out);
}

bool tn_acos_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_acos_loops, self, out);
}

bool tn_acosh_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_acosh_loops, self, out);
}

bool tn_asin_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_asin_loops, self, out);
}

bool tn_asinh_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_asinh_loops, self, out);
}

bool tn_atan_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_atan_loops, self, out);
}

bool tn_atanh_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_atanh_loops, self, out);
}

bool tn_cos_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_cos_loops, self, out);
}

bool tn_cosh_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_cosh_loops, self, out);
}

bool tn_erf_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_erf_loops, self, out);
}

bool tn_exp_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_exp_loops, self, out);
}

bool tn_expm1_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_expm1_loops, self, out);
}

bool tn_log_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_log_loops, self, out);
}

bool tn_log10_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_log10_loops, self, out);
}

bool tn_log1p_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_log1p_loops, self, out);
}

bool tn_log2_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_log2_loops, self, out);
}

bool tn_reciprocal_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_reciprocal_loops, self, out);
}

bool tn_rsqrt_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_rsqrt_loops, self, out);
}

bool tn_sigmoid_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_sigmoid_loops, self, out);
}

bool tn_sin_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_sin_loops, self, out);
}

bool tn_sinh_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_sinh_loops, self, out);
}

bool tn_sqrt_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_sqrt_loops, self, out);
}

bool tn_tan_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_tan_loops, self, out);
}

bool tn_tanh_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return apply(ctx, map_tanh_loops, self, out);
}

bool tn_logit_kernel(TnKernelContext *ctx, const TnTensor *self, const double *eps, TnTensor *out) {
    TnScalar bounds[] = {tn_float(-INFINITY), tn_float(INFINITY)};
    if (eps && *eps >= 0) {
        TnDtype compute = self->dtype == TN_FLOAT64 ? TN_FLOAT64 : TN_FLOAT32;
        bounds[0] = tn_scalar_as(tn_float(*eps), compute);
        bounds[1] = tn_scalar_as(tn_float(1 - bounds[0].real), compute);
    }
    return apply_with(ctx, map_logit_loops, bounds, self, out);
}
