/* cummax, cummin and logcumsumexp. */
#include "kernels/drivers/lanes.h"
#include "kernels/loops/lanewise.h"
#include "tenon/ops.h"

TN_NUMBER_LOOPS(const TnRunningLoops, running);

enum { SELF, VALUES, INDICES };

/* The outs may be NULL. */
static bool find_lanes(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                       const TnTensor *values, const TnTensor *indices, TnLanes *lanes) {
    *lanes = (TnLanes){{self, values, indices},
                       .count = indices ? 3 : 2,
                       .dense = 2,
                       .dtype = tn_compute_dtype(self->dtype),
                       .cost = 8};
    return tn_wrap_dim(ctx, dim, self->rank, &lanes->dim);
}

bool tn_running_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[0].tensor;
    TnLanes lanes;
    TN_TRY(find_lanes(ctx, self, args[1].integer, tn_optional_tensor(&args[2]), NULL, &lanes));
    tn_plan_out(plan, 0, self->dtype, tn_sizes(self));
    if (plan->count > 1)
        tn_plan_out(plan, 1, TN_INT64, tn_sizes(self));
    tn_plan_lanes(ctx, plan, &lanes);
    return true;
}

static void *lane_of(const TnBundle *bundle, int operand, int64_t lane) {
    return tn_tile_at(bundle->tiles[operand], lane, 0).data;
}

static void find_extremes(const void *greatest, const TnBundle *bundle) {
    const TnRunningLoops *loops = TN_PICK(running_loops, bundle->isa, bundle->tiles[SELF].dtype);
    for (int64_t lane = 0; lane < bundle->count; lane++)
        loops->extremes(lane_of(bundle, VALUES, lane), lane_of(bundle, INDICES, lane),
                        bundle->tiles[INDICES].col_stride, lane_of(bundle, SELF, lane),
                        bundle->length, *(const bool *)greatest);
}

bool tn_cummax_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, TnTensor *values,
                      TnTensor *indices) {
    TnLanes lanes;
    return find_lanes(ctx, self, dim, values, indices, &lanes) &&
           tn_for_lanes(ctx, &lanes, find_extremes, &(bool){true});
}

bool tn_cummin_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, TnTensor *values,
                      TnTensor *indices) {
    TnLanes lanes;
    return find_lanes(ctx, self, dim, values, indices, &lanes) &&
           tn_for_lanes(ctx, &lanes, find_extremes, &(bool){false});
}

static void find_log_sums(const void *argument, const TnBundle *bundle) {
    (void)argument;
    const TnRunningLoops *loops = TN_PICK(running_loops, bundle->isa, bundle->tiles[SELF].dtype);
    for (int64_t lane = 0; lane < bundle->count; lane++)
        loops->log_sums(lane_of(bundle, VALUES, lane), lane_of(bundle, SELF, lane), bundle->length);
}

bool tn_logcumsumexp_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                            TnTensor *out) {
    TnLanes lanes;
    return find_lanes(ctx, self, dim, out, NULL, &lanes) &&
           tn_for_lanes(ctx, &lanes, find_log_sums, NULL);
}
