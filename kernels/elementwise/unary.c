/* Signs, rounding and the kinds of float: operators of one tensor that keep or test its values. */
#include <math.h>

#include "kernels/elementwise/map.h"
#include "kernels/elementwise/promote.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_NUMBER_LOOPS(TnMapLoop, map_abs);
TN_NUMBER_LOOPS(TnMapLoop, map_neg);
TN_NUMBER_LOOPS(TnMapLoop, map_sign);
TN_FLOAT_LOOPS(TnMapLoop, map_magnitude);
TN_FLOAT_LOOPS(TnMapLoop, map_conjugate);
TN_FLOAT_LOOPS(TnMapLoop, map_ceil);
TN_FLOAT_LOOPS(TnMapLoop, map_floor);
TN_FLOAT_LOOPS(TnMapLoop, map_round);
TN_FLOAT_LOOPS(TnMapLoop, map_trunc);
TN_FLOAT_LOOPS(TnMapLoop, map_round_to_place);
TN_FLOAT_LOOPS(TnMapLoop, map_isinf);
TN_FLOAT_LOOPS(TnMapLoop, map_ne);

bool tn_abs_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(tn_same_shape(ctx, args, plan));
    if (tn_is_complex(plan->outs->dtype))
        tn_plan_result(plan, tn_real_dtype(plan->outs->dtype));
    return true;
}

bool tn_abs_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    if (self->dtype == TN_UINT8)
        return tn_tensor_copy(ctx, out, self);
    TnMap map = tn_is_complex(self->dtype) ? TN_MAP(map_magnitude_loops, ctx, self->dtype)
                                           : TN_BYTEWISE_MAP(map_abs_loops, ctx, self->dtype);
    map.result = tn_real_dtype(self->dtype);
    return tn_map(ctx, &map, out, TN_INPUTS(self));
}

bool tn_neg_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return tn_map(ctx, &TN_BYTEWISE_MAP(map_neg_loops, ctx, self->dtype), out, TN_INPUTS(self));
}

bool tn_sign_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return tn_map(ctx, &TN_MAP(map_sign_loops, ctx, self->dtype), out, TN_INPUTS(self));
}

bool tn_conj_physical_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    if (!tn_is_complex(self->dtype))
        return tn_tensor_copy(ctx, out, self);
    return tn_map(ctx, &TN_MAP(map_conjugate_loops, ctx, self->dtype), out, TN_INPUTS(self));
}

static bool make_whole(TnKernelContext *ctx, TnFloatMapLoops loops, const TnTensor *self,
                       TnTensor *out) {
    if (!tn_is_float(self->dtype))
        return tn_tensor_copy(ctx, out, self);
    return tn_map(ctx, &TN_MAP(loops, ctx, self->dtype), out, TN_INPUTS(self));
}

bool tn_ceil_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return make_whole(ctx, map_ceil_loops, self, out);
}

bool tn_floor_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return make_whole(ctx, map_floor_loops, self, out);
}

bool tn_round_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return make_whole(ctx, map_round_loops, self, out);
}

bool tn_trunc_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return make_whole(ctx, map_trunc_loops, self, out);
}

bool tn_round_decimals_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t decimals,
                              TnTensor *out) {
    if (decimals == 0)
        return tn_round_kernel(ctx, self, out);
    TnScalar powers[] = {tn_float(1), tn_float(1)};
    powers[decimals < 0] = tn_float(pow(10, fabs((double)decimals)));
    TnMap map = TN_MAP(map_round_to_place_loops, ctx, self->dtype);
    map.constants = powers;
    return tn_map(ctx, &map, out, TN_INPUTS(self));
}

bool tn_classify_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    (void)ctx;
    tn_plan_out(plan, 0, TN_BOOL, tn_sizes(args[ISINF_SELF].tensor));
    return true;
}

/* The loop gets `self` as each of its `count` inputs. Only floats can pass. */
static bool classify(TnKernelContext *ctx, TnFloatMapLoops loops, int count, const TnTensor *self,
                     TnTensor *out) {
    if (!tn_is_float(self->dtype))
        return tn_tensor_fill(ctx, out, tn_bool(false));
    TnMap map = TN_MAP(loops, ctx, self->dtype);
    map.result = TN_BOOL;
    return tn_map(ctx, &map, out, (const TnTensor *[]){self, self}, count);
}

bool tn_isinf_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return classify(ctx, map_isinf_loops, 1, self, out);
}

bool tn_isnan_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return classify(ctx, map_ne_loops, 2, self, out);
}
