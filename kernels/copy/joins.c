/* Operators that join tensors into one, or cut one into several. */
#include "kernels/copy/join.h"
#include "runtime/arithmetic.h"
#include "runtime/match.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

static bool plan_joined(TnPlan *plan, TnTensorList tensors, const TnTensor *joined) {
    TnDtype dtype = tn_result_dtype((const TnTensor *const *)tensors.items, tensors.count);
    tn_plan_out(plan, 0, dtype, tn_sizes(joined))->accepts = tn_castable_dtypes(dtype);
    return true;
}

/* PyTorch lets a tensor of shape [0] stand among tensors of any shape. */
static bool is_placeholder(const TnTensor *tensor) {
    return tensor->rank == 1 && tensor->sizes[0] == 0;
}

static bool agree_but_in(const TnTensor *a, const TnTensor *b, int free_dim) {
    TN_ONLY_IF(a->rank == b->rank);
    for (int dim = 0; dim < a->rank; dim++)
        TN_ONLY_IF(dim == free_dim || a->sizes[dim] == b->sizes[dim]);
    return true;
}

bool tn_cat_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensorList tensors = args[CAT_TENSORS].tensors;
    TN_CHECK(ctx, tensors.count > 0, "expected at least one tensor, found an empty list");
    const TnTensor *model = tensors.items[0];
    for (size_t i = 0; i < tensors.count; i++) {
        TN_CHECK(ctx, tensors.items[i]->rank > 0, "tensors[%zu] is 0-d, and cannot be joined", i);
        model = is_placeholder(model) ? tensors.items[i] : model;
    }
    if (is_placeholder(model))
        return plan_joined(plan, tensors, model);

    int dim;
    TN_TRY(tn_wrap_dim(ctx, args[CAT_DIM].integer, model->rank, &dim) &&
           plan_joined(plan, tensors, model));
    int64_t *total = &plan->outs[0].shape.sizes[dim];
    *total = 0;
    for (size_t i = 0; i < tensors.count; i++) {
        const TnTensor *tensor = tensors.items[i];
        if (is_placeholder(tensor))
            continue;
        TN_CHECK(ctx, agree_but_in(tensor, model, dim),
                 "expected tensors[%zu] to have shape %s but for dim %d, found %s", i,
                 TN_SIZES_TEXT(model), dim, TN_SIZES_TEXT(tensor));
        TN_CHECK(ctx, !__builtin_add_overflow(*total, tensor->sizes[dim], total),
                 "the sizes of dim %d add up to too many", dim);
    }
    return true;
}

bool tn_stack_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensorList tensors = args[STACK_TENSORS].tensors;
    TN_CHECK(ctx, tensors.count > 0, "expected at least one tensor, found an empty list");
    TnTensor stacked = tn_view(tensors.items[0]);
    for (size_t i = 1; i < tensors.count; i++)
        TN_CHECK(ctx, tn_has_sizes(tensors.items[i], tn_sizes(&stacked)),
                 "expected tensors[%zu] to have shape %s like the first, found %s", i,
                 TN_SIZES_TEXT(&stacked), TN_SIZES_TEXT(tensors.items[i]));
    int dim;
    TN_TRY(tn_view_unsqueeze(ctx, &stacked, args[STACK_DIM].integer) &&
           tn_wrap_dim(ctx, args[STACK_DIM].integer, stacked.rank, &dim));
    stacked.sizes[dim] = (int64_t)tensors.count;
    return plan_joined(plan, tensors, &stacked);
}

/* Concatenating and stacking differ only in their shapes. */
bool tn_join_kernel(TnKernelContext *ctx, TnTensorList tensors, int64_t dim, TnTensor *out) {
    tn_join(ctx, out, (int)(dim < 0 ? dim + out->rank : dim), tensors);
    return true;
}

static bool wrap_cut_dim(TnKernelContext *ctx, const TnTensor *self, int64_t dim, int *wrapped) {
    TN_CHECK(ctx, self->rank > 0, "cannot cut up a 0-d tensor");
    return tn_wrap_dim(ctx, dim, self->rank, wrapped);
}

/* Returns how many pieces to describe: all, or none if the plan has no room. */
static size_t count_pieces(TnPlan *plan, int64_t count) {
    plan->count = tn_saturating_bytes(count, 1);
    return plan->count <= plan->capacity ? plan->count : 0;
}

static void plan_piece(TnPlan *plan, size_t index, const TnTensor *self, int dim, int64_t size) {
    tn_plan_out(plan, index, self->dtype, tn_sizes(self))->shape.sizes[dim] = size;
}

bool tn_split_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[SPLIT_COPY_TENSOR_SELF].tensor;
    int dim;
    TN_TRY(wrap_cut_dim(ctx, self, args[SPLIT_COPY_TENSOR_DIM].integer, &dim));
    int64_t size = self->sizes[dim], piece = args[SPLIT_COPY_TENSOR_SPLIT_SIZE].integer;
    TN_CHECK(ctx, piece > 0 || (piece == 0 && size == 0),
             "expected a positive split_size, found %" PRId64, piece);
    size_t count = count_pieces(plan, size == 0 ? 1 : tn_ceil_div(size, piece));
    for (size_t i = 0; i < count; i++)
        plan_piece(plan, i, self, dim, tn_min(piece, size - (int64_t)i * piece));
    return true;
}

static bool add_up_to(TnIntList sizes, int64_t total) {
    for (size_t i = 0; i < sizes.count; total -= sizes.items[i++])
        TN_ONLY_IF(sizes.items[i] >= 0 && sizes.items[i] <= total);
    return total == 0;
}

bool tn_split_with_sizes_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[SPLIT_WITH_SIZES_COPY_SELF].tensor;
    TnIntList sizes = args[SPLIT_WITH_SIZES_COPY_SPLIT_SIZES].ints;
    int dim;
    TN_TRY(wrap_cut_dim(ctx, self, args[SPLIT_WITH_SIZES_COPY_DIM].integer, &dim));
    TN_CHECK(ctx, add_up_to(sizes, self->sizes[dim]),
             "expected split_sizes that are not negative and add up to %" PRId64 ", found %s",
             self->sizes[dim], tn_ints_text(sizes).chars);
    size_t count = count_pieces(plan, (int64_t)sizes.count);
    for (size_t i = 0; i < count; i++)
        plan_piece(plan, i, self, dim, sizes.items[i]);
    return true;
}

bool tn_unbind_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor piece = tn_view(args[UNBIND_COPY_INT_SELF].tensor);
    int dim;
    TN_TRY(wrap_cut_dim(ctx, &piece, args[UNBIND_COPY_INT_DIM].integer, &dim));
    size_t count = count_pieces(plan, piece.sizes[dim]);
    TN_TRY(count == 0 || tn_view_select(ctx, &piece, dim, 0));
    for (size_t i = 0; i < count; i++)
        tn_plan_out(plan, i, piece.dtype, tn_sizes(&piece));
    return true;
}

bool tn_unbind_copy_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                           TnTensorList out) {
    tn_separate(ctx, self, (int)(dim < 0 ? dim + self->rank : dim), out);
    return true;
}

bool tn_split_copy_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t split_size,
                          int64_t dim, TnTensorList out) {
    (void)split_size;
    return tn_unbind_copy_kernel(ctx, self, dim, out);
}

bool tn_split_with_sizes_copy_kernel(TnKernelContext *ctx, const TnTensor *self,
                                     TnIntList split_sizes, int64_t dim, TnTensorList out) {
    (void)split_sizes;
    return tn_unbind_copy_kernel(ctx, self, dim, out);
}
