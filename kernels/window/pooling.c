/* The windows of pooling, and the checks on the arguments that give them. */
#include "kernels/window/pooling.h"

#include "runtime/arithmetic.h"
#include "runtime/tile.h"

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

static bool read_sliding_axis(TnKernelContext *ctx, const TnSliding *sliding, int axes, int index,
                              TnAxis *axis) {
    TnIntList stride = sliding->stride.count ? sliding->stride : sliding->kernel;
    TnIntList dilation = sliding->dilation.count ? sliding->dilation : TN_INTS(1);
    TN_TRY(read_item(ctx, "kernel_size", sliding->kernel, axes, index, 1, &axis->kernel) &&
           read_item(ctx, "stride", stride, axes, index, 1, &axis->stride) &&
           read_item(ctx, "padding", sliding->padding, axes, index, 0, &axis->padding) &&
           read_item(ctx, "dilation", dilation, axes, index, 1, &axis->step));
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

bool tn_sliding_pooling(TnKernelContext *ctx, TnWindowing *pooling, TnWindowKind kind,
                        const TnTensor *self, int axes, const TnSliding *sliding) {
    TN_TRY(begin_pooling(ctx, pooling, kind, self, axes, axes + 1));
    TN_CHECK(ctx, kind == TN_WINDOW_MEAN || sliding->dilation.count,
             "'dilation' must not be empty");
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

bool tn_adaptive_pooling(TnKernelContext *ctx, TnWindowing *pooling, TnWindowKind kind,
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

/* Some columns of a pooled image, and their windows' divisors along the width. */
typedef struct Columns {
    const TnWindowing *pooling;
    const TnTensor *image;
    int64_t first, count;
    int64_t divisors[TN_BLOCK];
} Columns;

/* A divisor beyond int64 leaves nothing. */
static void divide_rows(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Columns *columns = argument;
    const TnWindowing *pooling = columns->pooling;
    const TnTensor *image = columns->image;
    const int64_t first = columns->first, count = columns->count, *divisors = columns->divisors;
    int last = image->rank - 1;
    for (int64_t row = begin; row < end; row++) {
        int64_t index[TN_MAX_RANK], *values = image->data, row_divisor = 1, divisor;
        tn_offset_to_index((TnIntList){image->sizes, (size_t)last}, row, index);
        for (int dim = 0, i = pooling->axis_count - image->rank; dim < last; dim++, i++) {
            values += index[dim] * image->strides[dim];
            if (i >= 0)
                row_divisor *= pooling->axes[i].rule(&pooling->axes[i], index[dim], NULL).divisor;
        }
        for (int64_t i = 0; i < count; i++) {
            int64_t *value = &values[(first + i) * image->strides[last]];
            if (__builtin_mul_overflow(row_divisor, divisors[i], &divisor))
                *value = 0;
            else
                *value = divisor == -1 ? (int64_t)(0 - (uint64_t)*value) : *value / divisor;
        }
    }
}

void tn_divide_pooled_integers(const TnKernelContext *ctx, const TnWindowing *pooling,
                               const TnTensor *image) {
    enum { GRAIN = 2048 };
    const TnAxis *width = &pooling->axes[pooling->axis_count - 1];
    Columns columns = {pooling, image};
    for (; columns.first < width->out_size && tn_numel(image) > 0; columns.first += TN_BLOCK) {
        columns.count = tn_min(TN_BLOCK, width->out_size - columns.first);
        for (int64_t i = 0; i < columns.count; i++)
            columns.divisors[i] = width->rule(width, columns.first + i, NULL).divisor;
        tn_parallel_for(ctx, tn_size_between(image, 0, image->rank - 1), GRAIN / columns.count,
                        divide_rows, &columns);
    }
}

TnSliding tn_max_pool_arguments(const TnValue *kernel) {
    return (TnSliding){kernel[0].ints, kernel[1].ints, kernel[2].ints, kernel[3].ints,
                       kernel[4].boolean};
}

TnSliding tn_avg_pool_arguments(const TnValue *kernel, bool has_divisor) {
    return (TnSliding){kernel[0].ints,
                       kernel[1].ints,
                       kernel[2].ints,
                       TN_NO_INTS,
                       kernel[3].boolean,
                       kernel[4].boolean,
                       has_divisor ? tn_optional_int(&kernel[5]) : NULL};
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

TnWindowing tn_pooling_gradient(const TnWindowing *pooling) {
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
