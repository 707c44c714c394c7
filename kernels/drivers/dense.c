/* Whole tensors as plain arrays. */
#include "kernels/drivers/dense.h"

#include "runtime/arithmetic.h"
#include "runtime/walk.h"

static bool is_dense(const TnTensor *tensor, TnDtype dtype) {
    return tensor->dtype == dtype && tn_is_contiguous(tensor);
}

bool tn_dense_room(TnKernelContext *ctx, const TnTensor *tensor, TnDtype dtype, TnTensor *dense) {
    void *data = tensor->data;
    if (!is_dense(tensor, dtype))
        TN_TRY(data = tn_scratch(ctx, tn_saturating_bytes(tn_numel(tensor), tn_dtype_size(dtype))));
    return tn_tensor_wrap(ctx, dense, dtype, tn_sizes(tensor), data);
}

bool tn_dense_view(TnKernelContext *ctx, const TnTensor *tensor, TnDtype dtype, TnTensor *dense) {
    TN_TRY(tn_dense_room(ctx, tensor, dtype, dense));
    if (dense->data != tensor->data)
        tn_copy(ctx, dense, tensor);
    return true;
}

const void *tn_dense_data(TnKernelContext *ctx, const TnTensor *tensor, TnDtype dtype) {
    if (!tensor || is_dense(tensor, dtype))
        return tensor ? tensor->data : NULL;
    TnTensor dense;
    return tn_dense_view(ctx, tensor, dtype, &dense) ? dense.data : NULL;
}

void tn_plan_dense(TnPlan *plan, const TnTensor *tensor, TnDtype dtype) {
    if (tensor && !is_dense(tensor, dtype))
        tn_plan_scratch(plan, tn_numel(tensor), tn_dtype_size(dtype));
}
