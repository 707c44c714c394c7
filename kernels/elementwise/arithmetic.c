/* Sums, differences, products and true quotients. */
#include "kernels/elementwise/map.h"
#include "kernels/elementwise/promote.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_NUMBER_LOOPS(TnMapLoop, map_add);
TN_NUMBER_LOOPS(TnMapLoop, map_sub);
TN_NUMBER_LOOPS(TnMapLoop, map_add_scaled);
TN_NUMBER_LOOPS(TnMapLoop, map_mul);
TN_INTEGER_LOOPS(TnMapLoop, map_or);
TN_FLOAT_LOOPS(TnMapLoop, map_mul_constant);
TN_FLOAT_LOOPS(TnMapLoop, map_div);
TN_FLOAT_LOOPS(TnMapLoop, map_div_constant);
TN_FLOAT_LOOPS(TnMapLoop, map_complex_add);
TN_FLOAT_LOOPS(TnMapLoop, map_complex_mul);
TN_FLOAT_LOOPS(TnMapLoop, map_complex_div);

static bool is_one(TnScalar alpha) {
    return alpha.tag == TN_TAG_INT && alpha.integer == 1;
}

static TnScalar negated(TnScalar alpha) {
    return alpha.tag == TN_TAG_FLOAT ? tn_float(-alpha.real)
                                     : tn_int((int64_t)(0 - (uint64_t)alpha.integer));
}

static bool check_alpha(TnKernelContext *ctx, TnScalar alpha, bool subtracts, TnDtype dtype) {
    bool suits = alpha.tag == TN_TAG_BOOL
                     ? dtype == TN_BOOL
                     : alpha.tag == TN_TAG_INT || tn_inexact_dtype(dtype) == dtype;
    TN_CHECK(ctx, suits, "argument 'alpha': a %s result cannot be scaled by a %s",
             tn_dtype_name(dtype), tn_tag_name(alpha.tag));
    TN_CHECK(ctx, tn_scalar_fits(subtracts ? negated(alpha) : alpha, dtype),
             "argument 'alpha': expected a value that fits %s, found %g", tn_dtype_name(dtype),
             tn_scalar_real(alpha));
    return true;
}

bool tn_add_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    if (is_one(tn_unbox_scalar(&args[ADD_ALPHA])))
        return tn_mul_shape(ctx, args, plan);
    return tn_mul_shape(ctx, args, plan) &&
           check_alpha(ctx, tn_unbox_scalar(&args[ADD_ALPHA]), false, plan->outs->dtype);
}

bool tn_sub_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_CHECK(ctx, tn_operand_dtype(&args[SUB_OTHER]) != TN_BOOL,
             "argument 'other': expected numbers to subtract, found bool");
    TnScalar alpha = tn_unbox_scalar(&args[ADD_ALPHA]);
    return tn_mul_shape(ctx, args, plan) &&
           (is_one(alpha) || check_alpha(ctx, alpha, true, plan->outs->dtype));
}

__attribute__((noinline)) static bool add_scaled(TnKernelContext *ctx, const TnTensor *self,
                                                 const TnTensor *other, TnScalar alpha,
                                                 TnTensor *out) {
    TnDtype dtype = tn_common_dtype(self, other);
    TnMap map = TN_BYTEWISE_MAP(map_add_scaled_loops, ctx, dtype);
    alpha = tn_scalar_as(alpha, dtype);
    if (tn_is_complex(dtype))
        map = TN_MAP(map_complex_add_loops, ctx, dtype);
    else if (dtype == TN_BOOL && alpha.boolean)
        map = TN_MAP(map_or_loops, ctx, dtype);
    map.constants = &alpha;
    return tn_map(ctx, &map, out, TN_INPUTS(self, other));
}

/* Whether neither is bool or complex. */
static bool are_numeric(const TnTensor *a, const TnTensor *b) {
    return !((TN_ONLY(a->dtype) | TN_ONLY(b->dtype)) & (TN_ONLY(TN_BOOL) | TN_COMPLEX_DTYPES));
}

bool tn_add_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                   TnScalar alpha, TnTensor *out) {
    if (is_one(alpha) && are_numeric(self, other))
        return tn_map_pair(ctx, map_add_loops, self, other, out);
    return add_scaled(ctx, self, other, alpha, out);
}

bool tn_sub_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                   TnScalar alpha, TnTensor *out) {
    if (is_one(alpha) && are_numeric(self, other))
        return tn_map_pair(ctx, map_sub_loops, self, other, out);
    return add_scaled(ctx, self, other, negated(alpha), out);
}

bool tn_add_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                          TnScalar alpha, TnTensor *out) {
    return tn_add_kernel(ctx, self, TN_NUMBER(other), alpha, out);
}

bool tn_sub_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                          TnScalar alpha, TnTensor *out) {
    return tn_sub_kernel(ctx, self, TN_NUMBER(other), alpha, out);
}

bool tn_rsub_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                           TnScalar alpha, TnTensor *out) {
    return tn_sub_kernel(ctx, TN_NUMBER(other), self, alpha, out);
}

bool tn_mul_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return tn_plan_promoted(ctx, args, 2, TN_EVERY_DTYPE, plan);
}

/* A half is multiplied or divided by a single number without first rounding that to a half. */
static bool scale_halves(TnKernelContext *ctx, TnFloatMapLoops loops, TnDtype dtype,
                         const TnTensor *self, const TnTensor *other, TnTensor *out) {
    TnScalar factor = tn_scalar_load(other->dtype, other->data);
    TnMap map = TN_MAP(loops, ctx, dtype);
    map.constants = &factor;
    return tn_map(ctx, &map, out, TN_INPUTS(self));
}

bool tn_mul_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                   TnTensor *out) {
    TnDtype dtype = tn_common_dtype(self, other);
    if (tn_is_half(dtype) && tn_numel(other) == 1)
        return scale_halves(ctx, map_mul_constant_loops, dtype, self, other, out);
    if (tn_is_complex(dtype))
        return tn_map(ctx, &TN_MAP(map_complex_mul_loops, ctx, dtype), out, TN_INPUTS(self, other));
    return tn_map_pair(ctx, map_mul_loops, self, other, out);
}

bool tn_div_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(tn_mul_shape(ctx, args, plan));
    tn_plan_result(plan, tn_inexact_dtype(plan->outs->dtype));
    return true;
}

bool tn_div_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                   TnTensor *out) {
    TnDtype dtype = tn_inexact_dtype(tn_common_dtype(self, other));
    if (tn_is_half(dtype) && tn_numel(other) == 1)
        return scale_halves(ctx, map_div_constant_loops, dtype, self, other, out);
    TnMap map = TN_MAP(tn_is_complex(dtype) ? map_complex_div_loops : map_div_loops, ctx, dtype);
    return tn_map(ctx, &map, out, TN_INPUTS(self, other));
}

bool tn_mul_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                          TnTensor *out) {
    return tn_mul_kernel(ctx, self, TN_NUMBER(other), out);
}

bool tn_div_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                          TnTensor *out) {
    return tn_div_kernel(ctx, self, TN_NUMBER(other), out);
}
