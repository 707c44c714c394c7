/* Softmax and its logarithm. */
#include "kernels/common/line_loops.h"
#include "kernels/common/lines.h"
#include "runtime/loops.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_FLOAT_LOOPS(TnSoftmaxLoop, softmax);

static bool find_lines(TnKernelContext *ctx, const TnTensor *self, int64_t dim, const TnTensor *out,
                       TnLines *lines) {
    *lines = (TnLines){{self, out},        .count = 2,
                       .dense = 2,         .dtype = tn_compute_dtype(self->dtype),
                       .fewest_across = 8, .cost = 2};
    return tn_wrap_dim(ctx, dim, self->rank, &lines->dim);
}

bool tn_softmax_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[SOFTMAX_SELF].tensor;
    TnLines lines;
    TN_TRY(find_lines(ctx, self, args[SOFTMAX_DIM].integer, tn_optional_tensor(&args[SOFTMAX_OUT]),
                      &lines));
    TN_CHECK(ctx, !args[SOFTMAX_HALF_TO_FLOAT].boolean, "half_to_float must be false on a CPU");
    tn_plan_out(plan, 0, self->dtype, tn_sizes(self));
    tn_plan_lines(ctx, plan, &lines);
    return true;
}

static void run_bundle(const void *logarithm, const TnBundle *bundle) {
    TnTile input = bundle->tiles[0], out = bundle->tiles[1];
    TnLineMatrix matrix = {input.data,     out.data,      input.row_stride,
                           out.row_stride, bundle->count, bundle->length};
    if (bundle->across)
        matrix = (TnLineMatrix){input.data,     out.data,      input.col_stride, out.col_stride,
                                bundle->length, bundle->count, .across = true};
    TN_PICK(softmax_loops, bundle->isa, input.dtype)(&matrix, *(const bool *)logarithm);
}

static bool softmax(TnKernelContext *ctx, const TnTensor *self, int64_t dim, bool logarithm,
                    TnTensor *out) {
    TnLines lines;
    return find_lines(ctx, self, dim, out, &lines) &&
           tn_for_lines(ctx, &lines, run_bundle, &logarithm);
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
