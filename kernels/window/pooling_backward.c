/* The gradients of pooling. */
#include <string.h>

#include "kernels/common/accumulate_loops.h"
#include "kernels/common/share.h"
#include "kernels/window/pooling.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_FLOAT_LOOPS(TnRouteLoop, route);

static bool check_pooled(TnKernelContext *ctx, const char *name, const TnTensor *pooled,
                         const TnWindowing *pooling, const TnTensor *self) {
    TnShape shape = tn_windowed_shape(pooling, self);
    TN_CHECK(ctx, tn_has_sizes(pooled, tn_shape_sizes(&shape)),
             "expected '%s' to have shape %s, found %s", name,
             tn_ints_text(tn_shape_sizes(&shape)).chars, TN_SIZES_TEXT(pooled));
    return true;
}

static bool plan_spreading(TnKernelContext *ctx, const TnValue *args, TnPlan *plan,
                           const TnWindowing *pooling) {
    const TnTensor *grad = args[AVG_POOL2D_BACKWARD_GRAD_INPUT_GRAD_OUTPUT].tensor;
    TN_TRY(check_pooled(ctx, "grad_output", grad, pooling,
                        args[AVG_POOL2D_BACKWARD_GRAD_INPUT_SELF].tensor));
    if (grad->dtype == TN_INT64)
        tn_plan_scratch(plan, tn_numel(grad), sizeof(int64_t));
    TnWindowing spreading = tn_pooling_gradient(pooling);
    return tn_plan_windows(ctx, args, plan, &spreading, grad);
}

static bool spread(TnKernelContext *ctx, const TnWindowing *pooling, const TnTensor *grad,
                   TnTensor *out) {
    TnTensor shares;
    if (grad->dtype == TN_INT64 && tn_numel(grad) > 0) {
        shares = tn_dense_image(TN_INT64, tn_sizes(grad), tn_image_layout(grad, 2));
        TN_TRY(tn_give_scratch(ctx, &shares));
        tn_copy(ctx, &shares, grad);
        tn_divide_pooled_integers(ctx, pooling, &shares);
        grad = &shares;
    }
    TnWindowing spreading = tn_pooling_gradient(pooling);
    return tn_run_windows(ctx, &spreading, grad, out, NULL);
}

bool tn_avg_pool2d_backward_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnWindowing pooling;
    TnSliding sliding =
        tn_avg_pool_arguments(&args[AVG_POOL2D_BACKWARD_GRAD_INPUT_KERNEL_SIZE], true);
    return tn_sliding_pooling(ctx, &pooling, TN_WINDOW_MEAN,
                              args[AVG_POOL2D_BACKWARD_GRAD_INPUT_SELF].tensor, 2, &sliding) &&
           plan_spreading(ctx, args, plan, &pooling);
}

bool tn_avg_pool2d_backward_kernel(TnKernelContext *ctx, const TnTensor *grad_output,
                                   const TnTensor *self, TnIntList kernel_size, TnIntList stride,
                                   TnIntList padding, bool ceil_mode, bool count_include_pad,
                                   const int64_t *divisor_override, TnTensor *grad_input) {
    TnWindowing pooling;
    TnSliding sliding = {kernel_size,       stride,          padding, TN_NO_INTS, ceil_mode,
                         count_include_pad, divisor_override};
    return tn_sliding_pooling(ctx, &pooling, TN_WINDOW_MEAN, self, 2, &sliding) &&
           spread(ctx, &pooling, grad_output, grad_input);
}

static bool adaptive_pooling_to(TnKernelContext *ctx, TnWindowing *pooling, const TnTensor *self,
                                const TnTensor *grad) {
    TN_CHECK(ctx, grad->rank >= 3 && tn_size_between(grad, 1, grad->rank) > 0,
             "expected 'grad_output' to be a batch of images or one that is not empty, found %s",
             TN_SIZES_TEXT(grad));
    TnIntList sizes = {&grad->sizes[grad->rank - 2], 2};
    return tn_adaptive_pooling(ctx, pooling, TN_WINDOW_MEAN, self, 2, sizes);
}

bool tn_adaptive_avg_pool2d_backward_shape(TnKernelContext *ctx, const TnValue *args,
                                           TnPlan *plan) {
    TnWindowing pooling;
    return adaptive_pooling_to(ctx, &pooling, args[ADAPTIVE_AVG_POOL2D_BACKWARD_SELF].tensor,
                               args[ADAPTIVE_AVG_POOL2D_BACKWARD_GRAD_OUTPUT].tensor) &&
           plan_spreading(ctx, args, plan, &pooling);
}

bool tn_adaptive_avg_pool2d_backward_kernel(TnKernelContext *ctx, const TnTensor *grad_output,
                                            const TnTensor *self, TnTensor *out) {
    TnWindowing pooling;
    return adaptive_pooling_to(ctx, &pooling, self, grad_output) &&
           spread(ctx, &pooling, grad_output, out);
}

bool tn_max_pool2d_backward_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *grad = args[MAX_POOL2D_WITH_INDICES_BACKWARD_GRAD_INPUT_GRAD_OUTPUT].tensor,
                   *self = args[MAX_POOL2D_WITH_INDICES_BACKWARD_GRAD_INPUT_SELF].tensor,
                   *indices = args[MAX_POOL2D_WITH_INDICES_BACKWARD_GRAD_INPUT_INDICES].tensor;
    TnWindowing pooling;
    TnSliding sliding =
        tn_max_pool_arguments(&args[MAX_POOL2D_WITH_INDICES_BACKWARD_GRAD_INPUT_KERNEL_SIZE]);
    TN_TRY(tn_sliding_pooling(ctx, &pooling, TN_WINDOW_MAX, self, 2, &sliding) &&
           check_pooled(ctx, "grad_output", grad, &pooling, self) &&
           check_pooled(ctx, "indices", indices, &pooling, self));
    TnImageLayout layout = tn_image_layout(self, 2);
    TnDtype compute = tn_compute_dtype(self->dtype);
    tn_plan_image(plan, grad, compute, layout);
    tn_plan_image(plan, indices, TN_INT64, layout);
    if (compute != self->dtype)
        tn_plan_image(plan, self, compute, layout);
    return tn_plan_image_out(ctx, args, plan, 0, self->dtype, tn_sizes(self), layout);
}

typedef struct Routing {
    TnRouteLoop *loop;
    TnTensor grad, indices, out;
    int64_t pooled_plane, plane, pixel; /* in elements */
    const int64_t *stray;               /* an index that is out of range, if any worker met one */
} Routing;

static void route_planes(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    Routing *routing = argument;
    size_t size = tn_dtype_size(routing->out.dtype);
    for (int64_t i = begin; i < end; i++) {
        char *plane = (char *)routing->out.data + i * routing->plane * size;
        memset(plane, 0, (size_t)routing->plane * size);
        const int64_t *stray = routing->loop(
            plane, routing->plane / routing->pixel, routing->pixel,
            (char *)routing->grad.data + i * routing->pooled_plane * size,
            (int64_t *)routing->indices.data + i * routing->pooled_plane, routing->pooled_plane);
        if (stray)
            __atomic_store_n(&routing->stray, stray, __ATOMIC_RELAXED);
    }
}

bool tn_max_pool2d_backward_kernel(TnKernelContext *ctx, const TnTensor *grad_output,
                                   const TnTensor *self, TnIntList kernel_size, TnIntList stride,
                                   TnIntList padding, TnIntList dilation, bool ceil_mode,
                                   const TnTensor *indices, TnTensor *grad_input) {
    (void)kernel_size, (void)stride, (void)padding, (void)dilation, (void)ceil_mode;
    if (tn_numel(self) == 0)
        return true;
    TnImageLayout layout = tn_image_layout(self, 2);
    TnDtype compute = tn_compute_dtype(self->dtype);
    int64_t planes = tn_image_planes(self, layout);
    Routing routing = {TN_PICK(route_loops, ctx->isa, compute),
                       .pooled_plane = tn_numel(indices) / planes, .plane = tn_numel(self) / planes,
                       .pixel = tn_pixel_length(self, layout)};
    TN_TRY(tn_read_image(ctx, grad_output, compute, layout, &routing.grad) &&
           tn_read_image(ctx, indices, TN_INT64, layout, &routing.indices) &&
           tn_write_image(ctx, grad_input, compute, layout, &routing.out));
    tn_share_items(ctx, planes, routing.plane, route_planes, &routing);
    TN_CHECK(ctx, !routing.stray, "index %" PRId64 " is out of range for %" PRId64 " pixels",
             *routing.stray, routing.plane / routing.pixel);
    tn_copy(ctx, grad_input, &routing.out);
    return true;
}
