/* cummax, cummin and logcumsumexp. */
#include "kernels/common/line_loops.h"
#include "kernels/common/lines.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_NUMBER_LOOPS(const TnRunningLoops, running);

enum { SELF, VALUES, INDICES };

/* The outs may be NULL. */
static bool find_lines(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                       const TnTensor *values, const TnTensor *indices, TnLines *lines) {
    *lines = (TnLines){{self, values, indices},
                       .count = indices ? 3 : 2,
                       .dense = 2,
                       .dtype = tn_compute_dtype(self->dtype),
                       .cost = 8};
    return tn_wrap_dim(ctx, dim, self->rank, &lines->dim);
}

bool tn_running_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[CUMMAX_SELF].tensor;
    TnLines lines;
    TN_TRY(find_lines(ctx, self, args[CUMMAX_DIM].integer, tn_optional_tensor(&args[CUMMAX_VALUES]),
                      NULL, &lines));
    tn_plan_out(plan, 0, self->dtype, tn_sizes(self));
    if (plan->count > 1)
        tn_plan_out(plan, 1, TN_INT64, tn_sizes(self));
    tn_plan_lines(ctx, plan, &lines);
    return true;
}

static void *line_of(const TnBundle *bundle, int operand, int64_t line) {
    return tn_tile_at(bundle->tiles[operand], line, 0).data;
}

static void find_extremes(const void *greatest, const TnBundle *bundle) {
    const TnRunningLoops *loops = TN_PICK(running_loops, bundle->isa, bundle->tiles[SELF].dtype);
    for (int64_t line = 0; line < bundle->count; line++)
        loops->extremes(line_of(bundle, VALUES, line), line_of(bundle, INDICES, line),
                        bundle->tiles[INDICES].col_stride, line_of(bundle, SELF, line),
                        bundle->length, *(const bool *)greatest);
}

bool tn_cummax_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, TnTensor *values,
                      TnTensor *indices) {
    TnLines lines;
    return find_lines(ctx, self, dim, values, indices, &lines) &&
           tn_for_lines(ctx, &lines, find_extremes, &(bool){true});
}

bool tn_cummin_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, TnTensor *values,
                      TnTensor *indices) {
    TnLines lines;
    return find_lines(ctx, self, dim, values, indices, &lines) &&
           tn_for_lines(ctx, &lines, find_extremes, &(bool){false});
}

static void find_log_sums(const void *argument, const TnBundle *bundle) {
    (void)argument;
    const TnRunningLoops *loops = TN_PICK(running_loops, bundle->isa, bundle->tiles[SELF].dtype);
    for (int64_t line = 0; line < bundle->count; line++)
        loops->log_sums(line_of(bundle, VALUES, line), line_of(bundle, SELF, line), bundle->length);
}

bool tn_logcumsumexp_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                            TnTensor *out) {
    TnLines lines;
    return find_lines(ctx, self, dim, out, NULL, &lines) &&
           tn_for_lines(ctx, &lines, find_log_sums, NULL);
}
