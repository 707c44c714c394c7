/* Softmax and its logarithm. */
#include "kernels/drivers/lanes.h"
#include "kernels/loops/lanewise.h"
#include "runtime/loops.h"
#include "tenon/ops.h"

TN_FLOAT_LOOPS(TnSoftmaxLoop, softmax);

static bool find_lanes(TnKernelContext *ctx, const TnTensor *self, int64_t dim, const TnTensor *out,
                       TnLanes *lanes) {
    *lanes = (TnLanes){{self, out},        .count = 2,
                       .dense = 2,         .dtype = tn_compute_dtype(self->dtype),
                       .fewest_across = 8, .cost = 2};
    return tn_wrap_dim(ctx, dim, self->rank, &lanes->dim);
}

bool tn_softmax_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[0].tensor;
    TnLanes lanes;
    TN_TRY(find_lanes(ctx, self, args[1].integer, tn_optional_tensor(&args[3]), &lanes));
    TN_CHECK(ctx, !args[2].boolean, "half_to_float must be false on a CPU");
    tn_plan_out(plan, 0, self->dtype, tn_sizes(self));
    tn_plan_lanes(ctx, plan, &lanes);
    return true;
}

static void run_bundle(const void *logarithm, const TnBundle *bundle) {
    TnTile input = bundle->tiles[0], out = bundle->tiles[1];
    TnLaneMatrix matrix = {input.data,     out.data,      input.row_stride,
                           out.row_stride, bundle->count, bundle->length};
    if (bundle->across)
        matrix = (TnLaneMatrix){input.data,     out.data,      input.col_stride, out.col_stride,
                                bundle->length, bundle->count, .across = true};
    TN_PICK(softmax_loops, bundle->isa, input.dtype)(&matrix, *(const bool *)logarithm);
}

static bool softmax(TnKernelContext *ctx, const TnTensor *self, int64_t dim, bool logarithm,
                    TnTensor *out) {
    TnLanes lanes;
    return find_lanes(ctx, self, dim, out, &lanes) &&
           tn_for_lanes(ctx, &lanes, run_bundle, &logarithm);
}

bool tn_softmax_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, bool half_to_float,
                       TnTensor *out) {
    (void)half_to_float;
    return softmax(ctx, self, dim, false, out);
}

bool tn_log_softmax_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                           bool half_to_float, TnTensor *out) {
    (void)half_to_float;
    return softmax(ctx, self, dim, true, out);
}
