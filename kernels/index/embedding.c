/* Looking up rows of a table, and the gradient of that. */
#include "kernels/common/working.h"
#include "kernels/index/picks.h"
#include "runtime/layout.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

static bool read_indices(TnKernelContext *ctx, const TnTensor *indices, const TnTensor *table,
                         TnTensor *usable) {
    return tn_usable_input(ctx, indices, TN_INT64, NULL, usable) &&
           tn_check_indices(ctx, usable, table->sizes[0], NULL);
}

bool tn_embedding_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *weight = args[EMBEDDING_WEIGHT].tensor,
                   *indices = args[EMBEDDING_INDICES].tensor;
    TN_CHECK(ctx, weight->rank == 2, "expected weight to be a matrix, found shape %s",
             TN_SIZES_TEXT(weight));
    TN_CHECK(ctx, indices->rank < TN_MAX_RANK, "a tensor has at most %d dimensions", TN_MAX_RANK);
    TnShape *shape = &tn_plan_out(plan, 0, weight->dtype, tn_sizes(indices))->shape;
    shape->sizes[shape->rank++] = weight->sizes[1];
    tn_plan_usable_input(plan, indices, TN_INT64, NULL);
    return true;
}

bool tn_embedding_kernel(TnKernelContext *ctx, const TnTensor *weight, const TnTensor *indices,
                         int64_t padding_idx, bool scale_grad_by_freq, bool sparse, TnTensor *out) {
    (void)padding_idx, (void)scale_grad_by_freq, (void)sparse; /* these shape the gradient */
    TnTensor usable;
    TnPicks rows;
    TN_TRY(read_indices(ctx, indices, weight, &usable));
    tn_pick_slices(&rows, weight, 0, &usable);
    tn_gather(ctx, out, &rows);
    return true;
}

bool tn_embedding_dense_backward_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *grad = args[EMBEDDING_DENSE_BACKWARD_GRAD_OUTPUT].tensor,
                   *indices = args[EMBEDDING_DENSE_BACKWARD_INDICES].tensor;
    TN_CHECK(ctx, grad->rank > 0 && tn_size_between(grad, 0, grad->rank - 1) == tn_numel(indices),
             "expected grad_output to have a row for each of %" PRId64 " indices, found shape %s",
             tn_numel(indices), TN_SIZES_TEXT(grad));
    TnIntList sizes =
        TN_INTS(args[EMBEDDING_DENSE_BACKWARD_NUM_WEIGHTS].integer, grad->sizes[grad->rank - 1]);
    TN_TRY(tn_check_shape(ctx, grad->dtype, sizes));
    tn_plan_out(plan, 0, grad->dtype, sizes);
    TnDtype dtype = tn_merge_dtype(grad->dtype, TN_MERGE_SUM);
    tn_plan_usable_input(plan, indices, TN_INT64, NULL);
    tn_plan_usable_input(plan, grad, dtype, NULL);
    tn_plan_merge_target(plan, grad->dtype, sizes.items[0] * sizes.items[1], TN_MERGE_SUM);
    tn_plan_scratch(plan,
                    args[EMBEDDING_DENSE_BACKWARD_SCALE_GRAD_BY_FREQ].boolean ? sizes.items[0] : 0,
                    tn_dtype_size(dtype));
    return true;
}

static void sum_rows(TnKernelContext *ctx, const TnTensor *sums, const TnTensor *indices,
                     const TnTensor *rows) {
    TnPicks picks;
    tn_fill(ctx, sums, tn_int(0));
    tn_pick_slices(&picks, sums, 0, indices);
    tn_scatter(ctx, &picks, rows, TN_MERGE_SUM);
}

bool tn_embedding_dense_backward_kernel(TnKernelContext *ctx, const TnTensor *grad_output,
                                        const TnTensor *indices, int64_t num_weights,
                                        int64_t padding_idx, bool scale_grad_by_freq,
                                        TnTensor *out) {
    TnTensor usable, sums, rows, counts;
    TN_TRY(read_indices(ctx, indices, out, &usable) &&
           tn_merge_target(ctx, out, TN_MERGE_SUM, &sums) &&
           tn_usable_input(ctx, grad_output, sums.dtype, NULL, &rows));
    TN_TRY(!scale_grad_by_freq ||
           tn_scratch_tensor(ctx, &counts, sums.dtype, TN_INTS(num_weights, 1)));
    tn_view_try_reshape(&usable, TN_INTS(tn_numel(indices)));
    tn_view_try_reshape(&rows, TN_INTS(tn_numel(indices), out->sizes[1]));
    sum_rows(ctx, &sums, &usable, &rows);
    if (scale_grad_by_freq) {
        TnTensor one;
        TnElement element;
        sum_rows(ctx, &counts, &usable, tn_element_tensor(&one, &element, tn_int(1), sums.dtype));
        tn_average(ctx, &sums, &counts);
    }
    tn_copy(ctx, out, &sums);
    if (padding_idx >= 0 && padding_idx < num_weights) {
        TnTensor padding = tn_view(out);
        tn_view_narrow(&padding, 0, padding_idx, 1);
        tn_fill(ctx, &padding, tn_int(0));
    }
    return true;
}
