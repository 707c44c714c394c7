/* Tensors in scratch that stand in for arguments. */
#include "kernels/common/working.h"

#include "runtime/arithmetic.h"
#include "runtime/walk.h"

bool tn_give_scratch(TnKernelContext *ctx, TnTensor *tensor) {
    tensor->data =
        tn_scratch(ctx, tn_saturating_bytes(tn_numel(tensor), tn_dtype_size(tensor->dtype)));
    return tensor->data != NULL;
}

bool tn_scratch_tensor(TnKernelContext *ctx, TnTensor *tensor, TnDtype dtype, TnIntList sizes) {
    return tn_tensor_wrap(ctx, tensor, dtype, sizes, NULL) && tn_give_scratch(ctx, tensor);
}

bool tn_move_to_scratch(TnKernelContext *ctx, TnTensor *view, TnDtype dtype, const uint8_t *order) {
    view->dtype = dtype;
    tn_tensor_set_dim_order(view, order);
    return tn_give_scratch(ctx, view);
}

bool tn_stage(TnKernelContext *ctx, TnTensor *view, TnDtype dtype, const uint8_t *order) {
    const TnTensor original = *view;
    TN_TRY(tn_move_to_scratch(ctx, view, dtype, order));
    tn_copy(ctx, view, &original);
    return true;
}

static bool copy_to_scratch(TnKernelContext *ctx, const TnTensor *input, TnDtype dtype,
                            TnIntList sizes, TnTensor *copy) {
    TN_TRY(tn_scratch_tensor(ctx, copy, dtype, sizes));
    tn_copy(ctx, copy, input);
    return true;
}

/* The only overlap that reaches a kernel is an out that is exactly one of its inputs. */
static bool is_usable(const TnTensor *input, TnDtype dtype, const TnTensor *out) {
    return input->dtype == dtype && input != out && !(out && out->data && out->data == input->data);
}

bool tn_usable_input(TnKernelContext *ctx, const TnTensor *input, TnDtype dtype,
                     const TnTensor *out, TnTensor *usable) {
    if (!is_usable(input, dtype, out))
        return copy_to_scratch(ctx, input, dtype, tn_sizes(input), usable);
    *usable = *input;
    return true;
}

void tn_plan_usable_input(TnPlan *plan, const TnTensor *input, TnDtype dtype, const TnTensor *out) {
    if (!is_usable(input, dtype, out))
        tn_plan_scratch(plan, tn_numel(input), tn_dtype_size(dtype));
}

static bool is_dense(const TnTensor *input, TnDtype dtype, int64_t numel) {
    return input->dtype == dtype && tn_numel(input) == numel && tn_is_contiguous(input);
}

bool tn_dense_input(TnKernelContext *ctx, const TnTensor *input, TnDtype dtype, TnIntList sizes,
                    TnTensor *dense) {
    TN_TRY(tn_tensor_wrap(ctx, dense, dtype, sizes, input->data));
    return is_dense(input, dtype, tn_numel(dense)) ||
           copy_to_scratch(ctx, input, dtype, sizes, dense);
}

void tn_plan_dense_input(TnPlan *plan, const TnTensor *input, TnDtype dtype, int64_t numel) {
    if (!is_dense(input, dtype, numel))
        tn_plan_scratch(plan, numel, tn_dtype_size(dtype));
}

const void *tn_dense_data(TnKernelContext *ctx, const TnTensor *input, TnDtype dtype) {
    if (!input || is_dense(input, dtype, tn_numel(input)))
        return input ? input->data : NULL;
    TnTensor copy;
    return copy_to_scratch(ctx, input, dtype, tn_sizes(input), &copy) ? copy.data : NULL;
}

void tn_plan_dense_data(TnPlan *plan, const TnTensor *input, TnDtype dtype) {
    if (input)
        tn_plan_dense_input(plan, input, dtype, tn_numel(input));
}

bool tn_expected_out(TnKernelContext *ctx, const TnTensor *out, const TnOutSpec *spec,
                     TnTensor *expected) {
    if (out && tn_has_sizes(out, tn_shape_sizes(&spec->shape))) {
        *expected = *out;
        return true;
    }
    TN_TRY(tn_tensor_wrap(ctx, expected, spec->dtype, tn_shape_sizes(&spec->shape), NULL));
    if (out && out->rank == expected->rank) {
        uint8_t order[TN_MAX_RANK];
        tn_tensor_dim_order(out, order);
        tn_tensor_set_dim_order(expected, order);
    }
    return true;
}
