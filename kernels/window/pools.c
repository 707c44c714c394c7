/* Max and average pooling, with sliding or adaptive windows. */
#include "kernels/window/pooling.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

static bool average(TnKernelContext *ctx, const TnWindowing *pooling, const TnTensor *self,
                    TnTensor *out) {
    TN_TRY(tn_run_windows(ctx, pooling, self, out, NULL));
    if (self->dtype == TN_INT64)
        tn_divide_pooled_integers(ctx, pooling, out);
    return true;
}

/* The 2 of `int[2] kernel_size` or `int[2] output_size`, which follows `self`. */
static int axes_of(const TnPlan *plan) {
    return plan->schema->args[1].list_size;
}

/* Max pooling */

bool tn_max_pool_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnWindowing pooling;
    TnSliding sliding = tn_max_pool_arguments(&args[MAX_POOL2D_WITH_INDICES_KERNEL_SIZE]);
    TnWindowKind kind = plan->count == 2 ? TN_WINDOW_ARGMAX : TN_WINDOW_MAX;
    return tn_sliding_pooling(ctx, &pooling, kind, args[MAX_POOL2D_WITH_INDICES_SELF].tensor,
                              axes_of(plan), &sliding) &&
           tn_plan_windows(ctx, args, plan, &pooling, args[MAX_POOL2D_WITH_INDICES_SELF].tensor);
}

static bool max_pool(TnKernelContext *ctx, const TnTensor *self, int axes, TnSliding sliding,
                     TnTensor *out, TnTensor *indices) {
    TnWindowing pooling;
    TnWindowKind kind = indices ? TN_WINDOW_ARGMAX : TN_WINDOW_MAX;
    return tn_sliding_pooling(ctx, &pooling, kind, self, axes, &sliding) &&
           tn_run_windows(ctx, &pooling, self, out, indices);
}

bool tn_max_pool2d_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList kernel_size,
                          TnIntList stride, TnIntList padding, TnIntList dilation, bool ceil_mode,
                          TnTensor *out) {
    return tn_max_pool2d_with_indices_kernel(ctx, self, kernel_size, stride, padding, dilation,
                                             ceil_mode, out, NULL);
}

bool tn_max_pool2d_with_indices_kernel(TnKernelContext *ctx, const TnTensor *self,
                                       TnIntList kernel_size, TnIntList stride, TnIntList padding,
                                       TnIntList dilation, bool ceil_mode, TnTensor *out,
                                       TnTensor *indices) {
    TnSliding sliding = {kernel_size, stride, padding, dilation, ceil_mode};
    return max_pool(ctx, self, 2, sliding, out, indices);
}

bool tn_max_pool3d_with_indices_kernel(TnKernelContext *ctx, const TnTensor *self,
                                       TnIntList kernel_size, TnIntList stride, TnIntList padding,
                                       TnIntList dilation, bool ceil_mode, TnTensor *out,
                                       TnTensor *indices) {
    TnSliding sliding = {kernel_size, stride, padding, dilation, ceil_mode};
    return max_pool(ctx, self, 3, sliding, out, indices);
}

/* Average pooling */

bool tn_avg_pool_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnWindowing pooling;
    TnSliding sliding = tn_avg_pool_arguments(&args[AVG_POOL1D_KERNEL_SIZE], axes_of(plan) > 1);
    return tn_sliding_pooling(ctx, &pooling, TN_WINDOW_MEAN, args[AVG_POOL1D_SELF].tensor,
                              axes_of(plan), &sliding) &&
           tn_plan_windows(ctx, args, plan, &pooling, args[AVG_POOL1D_SELF].tensor);
}

static bool avg_pool(TnKernelContext *ctx, const TnTensor *self, int axes, TnSliding sliding,
                     TnTensor *out) {
    TnWindowing pooling;
    return tn_sliding_pooling(ctx, &pooling, TN_WINDOW_MEAN, self, axes, &sliding) &&
           average(ctx, &pooling, self, out);
}

bool tn_avg_pool1d_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList kernel_size,
                          TnIntList stride, TnIntList padding, bool ceil_mode,
                          bool count_include_pad, TnTensor *out) {
    TnSliding sliding = {kernel_size, stride, padding, TN_NO_INTS, ceil_mode, count_include_pad};
    return avg_pool(ctx, self, 1, sliding, out);
}

bool tn_avg_pool2d_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList kernel_size,
                          TnIntList stride, TnIntList padding, bool ceil_mode,
                          bool count_include_pad, const int64_t *divisor_override, TnTensor *out) {
    TnSliding sliding = {kernel_size,       stride,          padding, TN_NO_INTS, ceil_mode,
                         count_include_pad, divisor_override};
    return avg_pool(ctx, self, 2, sliding, out);
}

bool tn_avg_pool3d_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList kernel_size,
                          TnIntList stride, TnIntList padding, bool ceil_mode,
                          bool count_include_pad, const int64_t *divisor_override, TnTensor *out) {
    TnSliding sliding = {kernel_size,       stride,          padding, TN_NO_INTS, ceil_mode,
                         count_include_pad, divisor_override};
    return avg_pool(ctx, self, 3, sliding, out);
}

/* Adaptive pooling */

bool tn_adaptive_pool_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnWindowing pooling;
    TnWindowKind kind = plan->count == 2 ? TN_WINDOW_ARGMAX : TN_WINDOW_MEAN;
    return tn_adaptive_pooling(ctx, &pooling, kind, args[ADAPTIVE_MAX_POOL2D_SELF].tensor,
                               axes_of(plan), args[ADAPTIVE_MAX_POOL2D_OUTPUT_SIZE].ints) &&
           tn_plan_windows(ctx, args, plan, &pooling, args[ADAPTIVE_MAX_POOL2D_SELF].tensor);
}

bool tn_adaptive_avg_pool_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList output_size,
                                 TnTensor *out) {
    TnWindowing pooling;
    int axes = (int)output_size.count;
    return tn_adaptive_pooling(ctx, &pooling, TN_WINDOW_MEAN, self, axes, output_size) &&
           average(ctx, &pooling, self, out);
}

bool tn_adaptive_max_pool2d_kernel(TnKernelContext *ctx, const TnTensor *self,
                                   TnIntList output_size, TnTensor *out, TnTensor *indices) {
    TnWindowing pooling;
    return tn_adaptive_pooling(ctx, &pooling, TN_WINDOW_ARGMAX, self, 2, output_size) &&
           tn_run_windows(ctx, &pooling, self, out, indices);
}
