/* The smooth and leaky activations. Those that only clamp are in clamp.c. */
#include <string.h>

#include "kernels/elementwise/map.h"
#include "kernels/elementwise/promote.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_FLOAT_LOOPS(TnMapLoop, map_leaky_relu);
TN_FLOAT_LOOPS(TnMapLoop, map_elu);
TN_FLOAT_LOOPS(TnMapLoop, map_gelu);
TN_FLOAT_LOOPS(TnMapLoop, map_gelu_tanh);
TN_FLOAT_LOOPS(TnMapLoop, map_silu);
TN_FLOAT_LOOPS(TnMapLoop, map_glu);

static bool activate(TnKernelContext *ctx, TnFloatMapLoops loops, const TnScalar *constants,
                     const TnTensor *self, TnTensor *out) {
    TnMap map = TN_MAP(loops, ctx, self->dtype);
    map.constants = constants;
    map.is_costly = true;
    return tn_map(ctx, &map, out, TN_INPUTS(self));
}

/* For a tensor followed by Scalars. */
bool tn_activation_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnDtype compute = tn_compute_dtype(args[LEAKY_RELU_SELF].tensor->dtype);
    for (int i = 1; i < plan->schema->arg_count - 1; i++)
        TN_TRY(tn_check_scalar_fits(ctx, args, i, compute, plan));
    return tn_same_shape(ctx, args, plan);
}

bool tn_leaky_relu_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar negative_slope,
                          TnTensor *out) {
    return activate(ctx, map_leaky_relu_loops, &negative_slope, self, out);
}

bool tn_elu_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar alpha, TnScalar scale,
                   TnScalar input_scale, TnTensor *out) {
    TnScalar negative_scale = tn_float(tn_scalar_real(alpha) * tn_scalar_real(scale));
    return activate(ctx, map_elu_loops, (TnScalar[]){negative_scale, scale, input_scale}, self,
                    out);
}

bool tn_silu_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return activate(ctx, map_silu_loops, NULL, self, out);
}

bool tn_gelu_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const char *approximate = args[GELU_APPROXIMATE].string;
    TN_CHECK(ctx, strcmp(approximate, "none") == 0 || strcmp(approximate, "tanh") == 0,
             "argument 'approximate': expected 'none' or 'tanh', found '%s'", approximate);
    return tn_same_shape(ctx, args, plan);
}

bool tn_gelu_kernel(TnKernelContext *ctx, const TnTensor *self, const char *approximate,
                    TnTensor *out) {
    bool is_exact = strcmp(approximate, "none") == 0;
    return activate(ctx, is_exact ? map_gelu_loops : map_gelu_tanh_loops, NULL, self, out);
}

bool tn_glu_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[GLU_SELF].tensor;
    int dim;
    TN_CHECK(ctx, self->rank > 0,
             "argument 'self': expected a dimension to halve, found a 0-d tensor");
    TN_TRY(tn_wrap_dim(ctx, args[GLU_DIM].integer, self->rank, &dim));
    TN_CHECK(ctx, self->sizes[dim] % 2 == 0,
             "argument 'self': expected an even size in dimension %d, found shape %s", dim,
             TN_SIZES_TEXT(self));
    tn_plan_out(plan, 0, self->dtype, tn_sizes(self))->shape.sizes[dim] /= 2;
    tn_plan_result(plan, self->dtype);
    return true;
}

bool tn_glu_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, TnTensor *out) {
    int halved = (int)(dim < 0 ? dim + self->rank : dim);
    TnTensor values = tn_view(self), gates = tn_view(self);
    tn_view_narrow(&values, halved, 0, out->sizes[halved]);
    tn_view_narrow(&gates, halved, out->sizes[halved], out->sizes[halved]);
    TnMap map = TN_MAP(map_glu_loops, ctx, self->dtype);
    map.is_costly = true;
    return tn_map(ctx, &map, out, TN_INPUTS(&values, &gates));
}
