/* Holding values within bounds: maximum, minimum, clamp, and the activations that only clamp. */
#include <math.h>

#include "kernels/elementwise/map.h"
#include "kernels/elementwise/promote.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_NUMBER_LOOPS(TnMapLoop, map_maximum);
TN_NUMBER_LOOPS(TnMapLoop, map_minimum);
TN_NUMBER_LOOPS(TnMapLoop, map_clamp);
TN_NUMBER_LOOPS(TnMapLoop, map_clamp_constant);

enum { MIN = 1, MAX = 2 };

bool tn_extremum_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return tn_plan_promoted(ctx, args, 2, TN_REAL_DTYPES, plan);
}

bool tn_maximum_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                       TnTensor *out) {
    return tn_map_pair(ctx, map_maximum_loops, self, other, out);
}

bool tn_minimum_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                       TnTensor *out) {
    return tn_map_pair(ctx, map_minimum_loops, self, other, out);
}

static bool check_some_bound(TnKernelContext *ctx, const TnValue *args) {
    TN_CHECK(ctx, args[MIN].tag != TN_TAG_NONE || args[MAX].tag != TN_TAG_NONE,
             "expected 'min', 'max' or both, found neither");
    return true;
}

bool tn_clamp_tensor_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    bool has_both = args[MIN].tag == args[MAX].tag;
    TnDtypeSet dtypes = has_both ? TN_INTEGER_DTYPES | TN_FLOAT_DTYPES : TN_REAL_DTYPES;
    return check_some_bound(ctx, args) && tn_plan_promoted(ctx, args, 3, dtypes, plan);
}

bool tn_clamp_tensor_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *min,
                            const TnTensor *max, TnTensor *out) {
    if (!min || !max)
        return min ? tn_maximum_kernel(ctx, self, min, out)
                   : tn_minimum_kernel(ctx, self, max, out);
    TnDtype dtype = tn_result_dtype((const TnTensor *[]){self, min, max}, 3);
    return tn_map(ctx, &TN_BYTEWISE_MAP(map_clamp_loops, ctx, dtype), out,
                  TN_INPUTS(self, min, max));
}

/* The least or the greatest value. */
static TnScalar extreme(TnDtype dtype, bool is_upper) {
    if (tn_is_float(dtype))
        return tn_float(is_upper ? INFINITY : -INFINITY);
    int64_t greatest = INT64_MAX >> (64 - 8 * tn_dtype_size(dtype));
    if (dtype == TN_UINT8)
        return tn_int(is_upper ? UINT8_MAX : 0);
    return tn_int(is_upper ? greatest : -greatest - 1);
}

/* A bound as the loop takes it. One that is missing, or beyond every integer, bounds nothing. */
static TnScalar loop_bound(TnScalar bound, bool is_upper, TnDtype dtype) {
    TnScalar farthest = extreme(dtype, is_upper);
    if (bound.tag == TN_TAG_NONE || tn_is_float(dtype))
        return bound.tag == TN_TAG_NONE ? farthest : bound;
    double real = tn_scalar_real(bound), limit = tn_scalar_real(farthest);
    return (is_upper ? real > limit : real < limit) ? farthest : tn_int(tn_scalar_integer(bound));
}

static bool check_bounds_fit(TnKernelContext *ctx, const TnValue *args, const TnPlan *plan) {
    const TnDtype dtype = plan->outs->dtype;
    TnValue bounded[] = {args[CLAMP_SELF], args[MIN], args[MAX]};
    for (int i = MIN; i <= MAX; i++) {
        bounded[i] = tn_box_scalar(loop_bound(tn_unbox_scalar(&args[i]), i == MAX, dtype));
        TN_CHECK(ctx, dtype != TN_UINT8 || bounded[i].integer >= 0,
                 "argument '%s': expected a value that fits uint8, found %" PRId64,
                 plan->schema->args[i].name, bounded[i].integer);
        TN_TRY(tn_check_scalar_fits(ctx, bounded, i, dtype, plan));
    }
    return true;
}

bool tn_clamp_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(check_some_bound(ctx, args) &&
           tn_plan_promoted(ctx, args, 3, TN_INTEGER_DTYPES | TN_FLOAT_DTYPES, plan));
    plan->outs->accepts = TN_ONLY(plan->outs->dtype);
    return check_bounds_fit(ctx, args, plan);
}

static bool is_nan(TnScalar scalar) {
    return scalar.tag == TN_TAG_FLOAT && isnan(scalar.real);
}

bool tn_clamp_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar min, TnScalar max,
                     TnTensor *out) {
    if (is_nan(min) || is_nan(max))
        return tn_tensor_fill(ctx, out, tn_float(NAN));
    TnScalar bounds[] = {loop_bound(min, false, out->dtype), loop_bound(max, true, out->dtype)};
    TnMap map = TN_BYTEWISE_MAP(map_clamp_constant_loops, ctx, out->dtype);
    map.constants = bounds;
    return tn_map(ctx, &map, out, TN_INPUTS(self));
}

/* Unlike clamp it never promotes: the bounds of integers are truncated. */
bool tn_hardtanh_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return tn_same_shape(ctx, args, plan) && check_bounds_fit(ctx, args, plan);
}

bool tn_relu_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return tn_clamp_kernel(ctx, self, tn_int(0), tn_no_scalar(), out);
}
