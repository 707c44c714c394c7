/* Operators that copy a whole tensor, perhaps into another dtype or layout. */
#include "kernels/common/formats.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

static TnOutSpec *plan_copy(TnPlan *plan, const TnTensor *self) {
    return tn_plan_out(plan, 0, self->dtype, tn_sizes(self));
}

static TnOutSpec *plan_cast(TnPlan *plan, const TnTensor *self) {
    TnOutSpec *out = plan_copy(plan, self);
    out->accepts = TN_EVERY_DTYPE;
    return out;
}

bool tn_clone_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[CLONE_SELF].tensor;
    return tn_plan_format(ctx, plan_copy(plan, self),
                          tn_optional_format(&args[CLONE_MEMORY_FORMAT]), self);
}

bool tn_clone_kernel(TnKernelContext *ctx, const TnTensor *self, TnMemoryFormat memory_format,
                     TnTensor *out) {
    (void)memory_format;
    tn_copy(ctx, out, self);
    return true;
}

bool tn_to_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[TO_COPY_SELF].tensor;
    return tn_plan_format(ctx, plan_cast(plan, self),
                          tn_optional_format(&args[TO_COPY_MEMORY_FORMAT]), self);
}

bool tn_to_copy_kernel(TnKernelContext *ctx, const TnTensor *self, bool non_blocking,
                       TnMemoryFormat memory_format, TnTensor *out) {
    (void)non_blocking;
    return tn_clone_kernel(ctx, self, memory_format, out);
}

bool tn_clone_dim_order_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[DIM_CLONE_DIM_ORDER_SELF].tensor;
    return tn_plan_dim_order(ctx, plan_copy(plan, self),
                             tn_optional_ints(&args[DIM_CLONE_DIM_ORDER_DIM_ORDER]), self);
}

bool tn_to_dim_order_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[DIM_TO_DIM_ORDER_COPY_SELF].tensor;
    return tn_plan_dim_order(ctx, plan_cast(plan, self),
                             tn_optional_ints(&args[DIM_TO_DIM_ORDER_COPY_DIM_ORDER]), self);
}

bool tn_dim_order_copy_kernel(TnKernelContext *ctx, const TnTensor *self, bool non_blocking,
                              const TnIntList *dim_order, TnTensor *out) {
    (void)non_blocking, (void)dim_order;
    tn_copy(ctx, out, self);
    return true;
}

/* The in-place form has no out to describe. */
bool tn_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[COPY_SELF].tensor, *src = args[COPY_SRC].tensor;
    TN_CHECK(ctx, tn_broadcastable_to(tn_sizes(src), tn_sizes(self)),
             "src of shape %s cannot be broadcast to %s", TN_SIZES_TEXT(src), TN_SIZES_TEXT(self));
    if (plan->count > 0)
        plan_copy(plan, self);
    return true;
}

bool tn_copy_in_place_kernel(TnKernelContext *ctx, TnTensor *self, const TnTensor *src,
                             bool non_blocking) {
    (void)non_blocking;
    tn_copy(ctx, self, src);
    return true;
}

bool tn_copy_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *src,
                    bool non_blocking, TnTensor *out) {
    (void)self;
    return tn_copy_in_place_kernel(ctx, out, src, non_blocking);
}
