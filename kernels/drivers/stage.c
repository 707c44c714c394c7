/* Dense stand-ins in scratch. */
#include "kernels/drivers/stage.h"

#include "runtime/arithmetic.h"
#include "runtime/walk.h"

bool tn_move_to_scratch(TnKernelContext *ctx, TnTensor *view, TnDtype dtype, const uint8_t *order) {
    view->dtype = dtype;
    tn_tensor_set_dim_order(view, order);
    view->data = tn_scratch(ctx, tn_saturating_bytes(tn_numel(view), tn_dtype_size(dtype)));
    return view->data != NULL;
}

bool tn_stage(TnKernelContext *ctx, TnTensor *view, TnDtype dtype, const uint8_t *order) {
    const TnTensor original = *view;
    TN_TRY(tn_move_to_scratch(ctx, view, dtype, order));
    tn_copy(ctx, view, &original);
    return true;
}
