/* Max and average pooling, with sliding or adaptive windows, and their gradients. */
#include <string.h>

#include "kernels/drivers/window.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"

/* The arguments of a sliding window. A list of one item serves every axis. */
typedef struct Sliding {
    TnIntList kernel, stride, padding, dilation;
    bool ceil_mode, counts_padding;
    const int64_t *divisor;
} Sliding;

static const int64_t ONE = 1;
#define NO_DILATION ((TnIntList){&ONE, 1})

static TnWindow sliding_window(const TnAxis *axis, int64_t index, double *weights) {
    (void)weights;
    int64_t start = index * axis->stride - axis->padding, first = start;
    if (first < 0)
        first += tn_round_up(-first, axis->step);
    int64_t count = tn_max(tn_min(start + axis->reach, axis->in_size) - first, 0);
    if (axis->step > 1)
        count = tn_ceil_div(count, axis->step);
    int64_t padded = tn_min(axis->kernel, axis->in_size + axis->padding - start);
    return (TnWindow){first, count,
                      axis->divisor          ? axis->divisor
                      : axis->counts_padding ? padded
                                             : count};
}

/* From floor(index * in / out) to ceil((index + 1) * in / out). */
static TnWindow adaptive_window(const TnAxis *axis, int64_t index, double *weights) {
    (void)weights;
    int64_t first = index * axis->in_size / axis->out_size;
    int64_t count = tn_ceil_div((index + 1) * axis->in_size, axis->out_size) - first;
    return (TnWindow){first, count, count};
}

/* The axis that a gradient's axis reverses. */
static TnAxis forward_axis(const TnAxis *axis) {
    TnAxis forward = *axis;
    forward.rule = axis->forward;
    forward.in_size = axis->out_size;
    forward.out_size = axis->in_size;
    forward.reach = axis->kernel;
    return forward;
}

/* The forward windows that hold input `index`, each weighted by its share. */
static TnWindow gradient_window(const TnAxis *axis, int64_t index, double *weights) {
    TnAxis forward = forward_axis(axis);
    TnWindow window;
    if (forward.rule == adaptive_window) {
        window = adaptive_window(axis, index, NULL);
    } else {
        int64_t at = index + axis->padding;
        window.first = at < axis->kernel ? 0 : (at - axis->kernel) / axis->stride + 1;
        window.count = tn_max(tn_min(at / axis->stride + 1, axis->in_size) - window.first, 0);
    }
    for (int64_t i = 0; weights && i < window.count; i++)
        weights[i] = 1.0 / (double)forward.rule(&forward, window.first + i, NULL).divisor;
    return window;
}

/* Begins to describe the pooling of `self`, whose last `solid_dims` sizes must not be 0. */
static bool begin_pooling(TnKernelContext *ctx, TnWindowing *pooling, TnWindowKind kind,
                          const TnTensor *self, int axes, int solid_dims) {
    TN_CHECK(ctx, self->rank == axes + 1 || self->rank == axes + 2,
             "expected 'self' to have %d or %d dimensions, found shape %s", axes + 1, axes + 2,
             TN_SIZES_TEXT(self));
    TN_CHECK(ctx, tn_size_between(self, self->rank - solid_dims, self->rank) > 0,
             "expected the last %d sizes of 'self' to be positive, found shape %s", solid_dims,
             TN_SIZES_TEXT(self));
    /* Positions travel in lanes as wide as the values. */
    bool wide = tn_dtype_size(self->dtype) == 8 ||
                tn_size_between(self, self->rank - axes, self->rank) > INT32_MAX;
    pooling->kind = kind;
    pooling->axis_count = axes;
    pooling->compute =
        tn_is_float(self->dtype) ? (wide ? TN_FLOAT64 : TN_FLOAT32) : (wide ? TN_INT64 : TN_INT32);
    return true;
}

static bool read_item(TnKernelContext *ctx, const char *name, TnIntList list, int axes, int axis,
                      int64_t least, int64_t *item) {
    TN_CHECK(ctx, list.count == 1 || list.count == (size_t)axes,
             "expected '%s' to have 1 or %d items, found %s", name, axes, tn_ints_text(list).chars);
    *item = list.items[list.count == 1 ? 0 : axis];
    TN_CHECK(ctx, *item >= least && *item <= INT32_MAX,
             "expected '%s' to be from %" PRId64 " to 2^31 - 1, found %s", name, least,
             tn_ints_text(list).chars);
    return true;
}

static bool read_sliding_axis(TnKernelContext *ctx, const Sliding *sliding, int axes, int index,
                              TnAxis *axis) {
    TnIntList stride = sliding->stride.count ? sliding->stride : sliding->kernel;
    TN_TRY(read_item(ctx, "kernel_size", sliding->kernel, axes, index, 1, &axis->kernel) &&
           read_item(ctx, "stride", stride, axes, index, 1, &axis->stride) &&
           read_item(ctx, "padding", sliding->padding, axes, index, 0, &axis->padding) &&
           read_item(ctx, "dilation", sliding->dilation, axes, index, 1, &axis->step));
    TN_CHECK(ctx, axis->padding <= axis->kernel / 2,
             "expected 'padding' to be at most half of 'kernel_size' %s, found %s",
             tn_ints_text(sliding->kernel).chars, tn_ints_text(sliding->padding).chars);
    axis->advance = axis->stride;
    axis->reach = (axis->kernel - 1) * axis->step + 1;
    int64_t slack = 2 * axis->padding - axis->reach + (sliding->ceil_mode ? axis->stride - 1 : 0);
    TN_CHECK(ctx, axis->in_size <= INT64_MAX / 4 && axis->in_size + slack >= 0,
             "a window of %" PRId64 " does not fit a padded size of %" PRId64 " + 2 * %" PRId64,
             axis->reach, axis->in_size, axis->padding);
    axis->out_size = (axis->in_size + slack) / axis->stride + 1;
    /* No window starts in the far padding. */
    if (sliding->ceil_mode && (axis->out_size - 1) * axis->stride >= axis->in_size + axis->padding)
        axis->out_size--;
    if (sliding->divisor)
        axis->divisor = index == axes - 1 ? *sliding->divisor : 1;
    return true;
}

static bool sliding_pooling(TnKernelContext *ctx, TnWindowing *pooling, TnWindowKind kind,
                            const TnTensor *self, int axes, const Sliding *sliding) {
    TN_TRY(begin_pooling(ctx, pooling, kind, self, axes, axes + 1));
    TN_CHECK(ctx, !sliding->divisor || *sliding->divisor != 0, "'divisor_override' must not be 0");
    for (int i = 0; i < axes; i++) {
        TnAxis *axis = &pooling->axes[i];
        *axis = (TnAxis){sliding_window, self->sizes[self->rank - axes + i],
                         .counts_padding = sliding->counts_padding};
        TN_TRY(read_sliding_axis(ctx, sliding, axes, i, axis));
        TN_CHECK(ctx, axes < 3 || kind != TN_WINDOW_MEAN || axis->in_size >= axis->kernel,
                 "'self' of shape %s is smaller than 'kernel_size' %s", TN_SIZES_TEXT(self),
                 tn_ints_text(sliding->kernel).chars);
    }
    return true;
}

static void set_adaptive_bounds(TnAxis *axis) {
    axis->advance = tn_ceil_div(axis->in_size, tn_max(axis->out_size, 1));
    axis->reach = axis->advance + 1;
}

static bool adaptive_pooling(TnKernelContext *ctx, TnWindowing *pooling, TnWindowKind kind,
                             const TnTensor *self, int axes, TnIntList sizes) {
    bool needs_channels = self->rank == axes + 2 && (axes == 3 || kind != TN_WINDOW_MEAN);
    TN_TRY(begin_pooling(ctx, pooling, kind, self, axes, axes + needs_channels));
    TN_CHECK(ctx, sizes.count == (size_t)axes, "expected 'output_size' to have %d items, found %s",
             axes, tn_ints_text(sizes).chars);
    for (int i = 0; i < axes; i++) {
        TnAxis *axis = &pooling->axes[i];
        *axis = (TnAxis){adaptive_window, self->sizes[self->rank - axes + i], sizes.items[i], 1};
        TN_CHECK(ctx, axis->out_size >= 0 && axis->out_size < INT64_MAX / axis->in_size,
                 "'output_size' %s is negative or too large", tn_ints_text(sizes).chars);
        set_adaptive_bounds(axis);
    }
    return true;
}

/* Truncates each element of a pooled int64 image by its window's divisor. */
static void divide_integers(const TnWindowing *pooling, const TnTensor *image) {
    int64_t index[TN_MAX_RANK], length = image->sizes[image->rank - 1];
    TnIntList outer = {image->sizes, (size_t)image->rank - 1};
    const TnAxis *last = &pooling->axes[pooling->axis_count - 1];
    for (int64_t row = 0; row * length < tn_numel(image); row++) {
        int64_t *values = image->data, outer_divisor = 1;
        tn_offset_to_index(outer, row, index);
        for (int dim = 0, i = pooling->axis_count - image->rank; dim < image->rank - 1;
             dim++, i++) {
            values += index[dim] * image->strides[dim];
            if (i >= 0 && outer_divisor <= INT32_MAX)
                outer_divisor *= pooling->axes[i].rule(&pooling->axes[i], index[dim], NULL).divisor;
        }
        for (int64_t i = 0; i < length; i++) {
            int64_t *value = &values[i * image->strides[image->rank - 1]], divisor;
            if (__builtin_mul_overflow(outer_divisor, last->rule(last, i, NULL).divisor, &divisor))
                *value = 0;
            else
                *value = divisor == -1 ? (int64_t)(0 - (uint64_t)*value) : *value / divisor;
        }
    }
}

static bool average(TnKernelContext *ctx, const TnWindowing *pooling, const TnTensor *self,
                    TnTensor *out) {
    TN_TRY(tn_run_windows(ctx, pooling, self, out, NULL));
    if (self->dtype == TN_INT64)
        divide_integers(pooling, out);
    return true;
}

/* The 2 of `int[2] kernel_size` or `int[2] output_size`, which follows `self`. */
static int axes_of(const TnPlan *plan) {
    return plan->schema->args[1].list_size;
}

/* Max pooling */

static Sliding max_pool_arguments(const TnValue *kernel) {
    return (Sliding){kernel[0].ints, kernel[1].ints, kernel[2].ints, kernel[3].ints,
                     kernel[4].boolean};
}

bool tn_max_pool_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnWindowing pooling;
    Sliding sliding = max_pool_arguments(&args[1]);
    TnWindowKind kind = plan->count == 2 ? TN_WINDOW_ARGMAX : TN_WINDOW_MAX;
    return sliding_pooling(ctx, &pooling, kind, args[0].tensor, axes_of(plan), &sliding) &&
           tn_plan_windows(ctx, args, plan, &pooling, args[0].tensor);
}

static bool max_pool(TnKernelContext *ctx, const TnTensor *self, int axes, Sliding sliding,
                     TnTensor *out, TnTensor *indices) {
    TnWindowing pooling;
    TnWindowKind kind = indices ? TN_WINDOW_ARGMAX : TN_WINDOW_MAX;
    return sliding_pooling(ctx, &pooling, kind, self, axes, &sliding) &&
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
    Sliding sliding = {kernel_size, stride, padding, dilation, ceil_mode};
    return max_pool(ctx, self, 2, sliding, out, indices);
}

bool tn_max_pool3d_with_indices_kernel(TnKernelContext *ctx, const TnTensor *self,
                                       TnIntList kernel_size, TnIntList stride, TnIntList padding,
                                       TnIntList dilation, bool ceil_mode, TnTensor *out,
                                       TnTensor *indices) {
    Sliding sliding = {kernel_size, stride, padding, dilation, ceil_mode};
    return max_pool(ctx, self, 3, sliding, out, indices);
}

/* Average pooling */

static Sliding avg_pool_arguments(const TnValue *kernel, bool has_divisor) {
    return (Sliding){kernel[0].ints,
                     kernel[1].ints,
                     kernel[2].ints,
                     NO_DILATION,
                     kernel[3].boolean,
                     kernel[4].boolean,
                     has_divisor ? tn_optional_int(&kernel[5]) : NULL};
}

bool tn_avg_pool_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnWindowing pooling;
    Sliding sliding = avg_pool_arguments(&args[1], axes_of(plan) > 1);
    return sliding_pooling(ctx, &pooling, TN_WINDOW_MEAN, args[0].tensor, axes_of(plan),
                           &sliding) &&
           tn_plan_windows(ctx, args, plan, &pooling, args[0].tensor);
}

static bool avg_pool(TnKernelContext *ctx, const TnTensor *self, int axes, Sliding sliding,
                     TnTensor *out) {
    TnWindowing pooling;
    return sliding_pooling(ctx, &pooling, TN_WINDOW_MEAN, self, axes, &sliding) &&
           average(ctx, &pooling, self, out);
}

bool tn_avg_pool1d_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList kernel_size,
                          TnIntList stride, TnIntList padding, bool ceil_mode,
                          bool count_include_pad, TnTensor *out) {
    Sliding sliding = {kernel_size, stride, padding, NO_DILATION, ceil_mode, count_include_pad};
    return avg_pool(ctx, self, 1, sliding, out);
}

bool tn_avg_pool2d_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList kernel_size,
                          TnIntList stride, TnIntList padding, bool ceil_mode,
                          bool count_include_pad, const int64_t *divisor_override, TnTensor *out) {
    Sliding sliding = {kernel_size,       stride,          padding, NO_DILATION, ceil_mode,
                       count_include_pad, divisor_override};
    return avg_pool(ctx, self, 2, sliding, out);
}

bool tn_avg_pool3d_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList kernel_size,
                          TnIntList stride, TnIntList padding, bool ceil_mode,
                          bool count_include_pad, const int64_t *divisor_override, TnTensor *out) {
    Sliding sliding = {kernel_size,       stride,          padding, NO_DILATION, ceil_mode,
                       count_include_pad, divisor_override};
    return avg_pool(ctx, self, 3, sliding, out);
}

/* Adaptive pooling */

bool tn_adaptive_pool_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnWindowing pooling;
    TnWindowKind kind = plan->count == 2 ? TN_WINDOW_ARGMAX : TN_WINDOW_MEAN;
    return adaptive_pooling(ctx, &pooling, kind, args[0].tensor, axes_of(plan), args[1].ints) &&
           tn_plan_windows(ctx, args, plan, &pooling, args[0].tensor);
}

bool tn_adaptive_avg_pool_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList output_size,
                                 TnTensor *out) {
    TnWindowing pooling;
    int axes = (int)output_size.count;
    return adaptive_pooling(ctx, &pooling, TN_WINDOW_MEAN, self, axes, output_size) &&
           average(ctx, &pooling, self, out);
}

bool tn_adaptive_max_pool2d_kernel(TnKernelContext *ctx, const TnTensor *self,
                                   TnIntList output_size, TnTensor *out, TnTensor *indices) {
    TnWindowing pooling;
    return adaptive_pooling(ctx, &pooling, TN_WINDOW_ARGMAX, self, 2, output_size) &&
           tn_run_windows(ctx, &pooling, self, out, indices);
}

/* Gradients */

static bool check_pooled(TnKernelContext *ctx, const char *name, const TnTensor *pooled,
                         const TnWindowing *pooling, const TnTensor *self) {
    TnShape shape = tn_windowed_shape(pooling, self);
    TN_CHECK(ctx, tn_has_sizes(pooled, tn_shape_sizes(&shape)),
             "expected '%s' to have shape %s, found %s", name,
             tn_ints_text(tn_shape_sizes(&shape)).chars, TN_SIZES_TEXT(pooled));
    return true;
}

/* Spreads a gradient back over the windows. Integers must have been divided already. */
static TnWindowing reversed(const TnWindowing *pooling) {
    TnWindowing spreading = *pooling;
    spreading.kind = pooling->compute == TN_INT64 ? TN_WINDOW_MEAN : TN_WINDOW_WEIGHTED;
    for (int i = 0; i < pooling->axis_count; i++) {
        TnAxis *axis = &spreading.axes[i];
        axis->forward = axis->rule;
        axis->rule = gradient_window;
        axis->in_size = pooling->axes[i].out_size;
        axis->out_size = pooling->axes[i].in_size;
        if (axis->forward == adaptive_window) {
            set_adaptive_bounds(axis);
        } else {
            axis->advance = 1;
            axis->reach = tn_ceil_div(axis->kernel, axis->stride);
        }
    }
    return spreading;
}

static bool plan_spreading(TnKernelContext *ctx, const TnValue *args, TnPlan *plan,
                           const TnWindowing *pooling) {
    const TnTensor *grad = args[0].tensor;
    TN_TRY(check_pooled(ctx, "grad_output", grad, pooling, args[1].tensor));
    if (grad->dtype == TN_INT64)
        tn_plan_scratch(plan, tn_numel(grad), sizeof(int64_t));
    TnWindowing spreading = reversed(pooling);
    return tn_plan_windows(ctx, args, plan, &spreading, grad);
}

static bool spread(TnKernelContext *ctx, const TnWindowing *pooling, const TnTensor *grad,
                   TnTensor *out) {
    TnTensor shares;
    if (grad->dtype == TN_INT64 && tn_numel(grad) > 0) {
        TN_TRY(tn_scratch_image(ctx, grad, TN_INT64, tn_image_layout(grad, 2), &shares));
        tn_copy(ctx, &shares, grad);
        divide_integers(pooling, &shares);
        grad = &shares;
    }
    TnWindowing spreading = reversed(pooling);
    return tn_run_windows(ctx, &spreading, grad, out, NULL);
}

bool tn_avg_pool2d_backward_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnWindowing pooling;
    Sliding sliding = avg_pool_arguments(&args[2], true);
    return sliding_pooling(ctx, &pooling, TN_WINDOW_MEAN, args[1].tensor, 2, &sliding) &&
           plan_spreading(ctx, args, plan, &pooling);
}

bool tn_avg_pool2d_backward_kernel(TnKernelContext *ctx, const TnTensor *grad_output,
                                   const TnTensor *self, TnIntList kernel_size, TnIntList stride,
                                   TnIntList padding, bool ceil_mode, bool count_include_pad,
                                   const int64_t *divisor_override, TnTensor *grad_input) {
    TnWindowing pooling;
    Sliding sliding = {kernel_size,       stride,          padding, NO_DILATION, ceil_mode,
                       count_include_pad, divisor_override};
    return sliding_pooling(ctx, &pooling, TN_WINDOW_MEAN, self, 2, &sliding) &&
           spread(ctx, &pooling, grad_output, grad_input);
}

static bool adaptive_pooling_to(TnKernelContext *ctx, TnWindowing *pooling, const TnTensor *self,
                                const TnTensor *grad) {
    TN_CHECK(ctx, grad->rank >= 3 && tn_size_between(grad, 1, grad->rank) > 0,
             "expected 'grad_output' to be a batch of images or one that is not empty, found %s",
             TN_SIZES_TEXT(grad));
    TnIntList sizes = {&grad->sizes[grad->rank - 2], 2};
    return adaptive_pooling(ctx, pooling, TN_WINDOW_MEAN, self, 2, sizes);
}

bool tn_adaptive_avg_pool2d_backward_shape(TnKernelContext *ctx, const TnValue *args,
                                           TnPlan *plan) {
    TnWindowing pooling;
    return adaptive_pooling_to(ctx, &pooling, args[1].tensor, args[0].tensor) &&
           plan_spreading(ctx, args, plan, &pooling);
}

bool tn_adaptive_avg_pool2d_backward_kernel(TnKernelContext *ctx, const TnTensor *grad_output,
                                            const TnTensor *self, TnTensor *out) {
    TnWindowing pooling;
    return adaptive_pooling_to(ctx, &pooling, self, grad_output) &&
           spread(ctx, &pooling, grad_output, out);
}
