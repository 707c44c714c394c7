/* Operators that find, take or replace the elements where a mask is true. */
#include "kernels/common/working.h"
#include "kernels/index/masks.h"
#include "kernels/index/picks.h"
#include "runtime/arithmetic.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

bool tn_nonzero_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[NONZERO_SELF].tensor;
    tn_plan_out(plan, 0, TN_INT64, TN_INTS(tn_count_true(ctx, self), self->rank));
    tn_plan_dense_input(plan, self, TN_BOOL, tn_numel(self));
    return true;
}

typedef struct Coordinates {
    const TnTensor *self, *out;
    double reciprocals[TN_MAX_RANK];
} Coordinates;

static void write_coordinates(void *argument, const int64_t *positions, int64_t count,
                              int64_t earlier) {
    const Coordinates *job = argument;
    count = tn_min(count, job->out->sizes[0] - earlier);
    if (count <= 0)
        return;
    const int64_t row_stride = job->out->strides[0], col_stride = job->out->strides[1];
    int64_t *first = (int64_t *)job->out->data + earlier * row_stride;
    /* The first column holds what is left of each position as dimensions are peeled off it. */
    for (int64_t i = 0; i < count; i++)
        first[i * row_stride] = positions[i];
    for (int dim = job->self->rank - 1; dim > 0; dim--) {
        const int64_t size = job->self->sizes[dim];
        const double reciprocal = job->reciprocals[dim];
        for (int64_t i = 0; i < count; i++) {
            int64_t *row = first + i * row_stride, rest = tn_position_quotient(*row, reciprocal);
            row[dim * col_stride] = *row - rest * size;
            *row = rest;
        }
    }
}

bool tn_nonzero_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    if (tn_numel(out) == 0)
        return true;
    TnTensor mask;
    TN_TRY(tn_dense_input(ctx, self, TN_BOOL, tn_sizes(self), &mask));
    Coordinates job = {self, out};
    for (int dim = 0; dim < self->rank; dim++)
        job.reciprocals[dim] = 1.0 / (double)self->sizes[dim];
    tn_for_each_true(ctx, &mask, write_coordinates, &job);
    return true;
}

bool tn_nonzero_static_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[NONZERO_STATIC_SELF].tensor;
    TN_CHECK(ctx, args[NONZERO_STATIC_SIZE].integer >= 0,
             "expected 'size' not to be negative, found %" PRId64,
             args[NONZERO_STATIC_SIZE].integer);
    tn_plan_out(plan, 0, TN_INT64, TN_INTS(args[NONZERO_STATIC_SIZE].integer, self->rank));
    tn_plan_dense_input(plan, self, TN_BOOL, tn_numel(self));
    return true;
}

bool tn_nonzero_static_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t size,
                              int64_t fill_value, TnTensor *out) {
    const int64_t found = tn_min(tn_count_true(ctx, self), size);
    TnTensor rest = tn_view(out);
    tn_view_narrow(&rest, 0, found, size - found);
    tn_fill(ctx, &rest, tn_int(fill_value));
    return found == 0 || tn_nonzero_kernel(ctx, self, out);
}

/* Pairs the masked elements of `whole`, in order, with those of `packed`. Both are contiguous. */
typedef struct Packing {
    TnIsa isa;
    bool packs;
    const TnTensor *whole, *packed;
} Packing;

static void move_masked(void *argument, const int64_t *positions, int64_t count, int64_t earlier) {
    const Packing *job = argument;
    TnDtype dtype = job->whole->dtype;
    TnPickTiles tiles = {tn_tile_at(tn_dense_tile(job->packed->data, dtype, 0), 0, earlier),
                         {job->whole->data, dtype, 0, 0},
                         tn_dense_tile(positions, TN_INT64, 0),
                         .stride = 1};
    tn_move_picked(job->isa, &tiles, 1, count, job->packs);
}

/* A tensor without data, of the shape that self and the mask broadcast to. */
static bool common_shape(TnKernelContext *ctx, const TnTensor *self, const TnTensor *mask,
                         TnTensor *common) {
    TnShape shape;
    return tn_broadcast_sizes(ctx, tn_sizes(self), tn_sizes(mask), &shape) &&
           tn_tensor_wrap(ctx, common, self->dtype, tn_shape_sizes(&shape), NULL);
}

/* Each element of the mask stands for equally many of the common shape. */
static int64_t count_masked(TnKernelContext *ctx, const TnTensor *mask, const TnTensor *common) {
    int64_t numel = tn_numel(common);
    return numel > 0 ? tn_count_true(ctx, mask) * (numel / tn_numel(mask)) : 0;
}

bool tn_masked_select_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[MASKED_SELECT_SELF].tensor, *mask = args[MASKED_SELECT_MASK].tensor;
    TnTensor common;
    TN_TRY(common_shape(ctx, self, mask, &common));
    tn_plan_out(plan, 0, self->dtype, TN_INTS(count_masked(ctx, mask, &common)));
    tn_plan_dense_input(plan, self, self->dtype, tn_numel(&common));
    tn_plan_dense_input(plan, mask, TN_BOOL, tn_numel(&common));
    return true;
}

bool tn_masked_select_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *mask,
                             TnTensor *out) {
    TnTensor common, whole, dense_mask;
    TN_TRY(common_shape(ctx, self, mask, &common) &&
           tn_dense_input(ctx, self, self->dtype, tn_sizes(&common), &whole) &&
           tn_dense_input(ctx, mask, TN_BOOL, tn_sizes(&common), &dense_mask));
    tn_for_each_true(ctx, &dense_mask, move_masked, &(Packing){ctx->isa, true, &whole, out});
    return true;
}

bool tn_masked_scatter_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[MASKED_SCATTER_SELF].tensor,
                   *mask = args[MASKED_SCATTER_MASK].tensor;
    TnTensor common;
    TN_TRY(common_shape(ctx, self, mask, &common));
    tn_plan_out(plan, 0, self->dtype, tn_sizes(&common));
    tn_plan_dense_input(plan, mask, TN_BOOL, tn_numel(&common));
    return true;
}

bool tn_masked_scatter_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *mask,
                              const TnTensor *source, TnTensor *out) {
    int64_t needed = count_masked(ctx, mask, out);
    TN_CHECK(ctx, needed <= tn_numel(source),
             "expected source to have at least %" PRId64 " elements, found %" PRId64, needed,
             tn_numel(source));
    TnTensor dense_mask;
    TN_TRY(tn_dense_input(ctx, mask, TN_BOOL, tn_sizes(out), &dense_mask));
    tn_copy(ctx, out, self);
    tn_for_each_true(ctx, &dense_mask, move_masked, &(Packing){ctx->isa, false, out, source});
    return true;
}
