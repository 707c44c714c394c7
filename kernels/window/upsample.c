/* Resizing images: nearest, and bilinear or bicubic with or without antialiasing. */
#include <math.h>

#include "kernels/common/share.h"
#include "kernels/window/nearest_loops.h"
#include "kernels/window/window.h"
#include "runtime/arithmetic.h"
#include "runtime/layout.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_SIZED_LOOPS(TnNearestLoop, nearest);

/* The height and width of the result, and the caller's own ratios to the input's, or zeros. */
typedef struct Target {
    int64_t sizes[2];
    double factors[2];
} Target;

static bool check_target(TnKernelContext *ctx, const TnTensor *input, const Target *target) {
    TN_CHECK(ctx, target->sizes[0] > 0 && target->sizes[1] > 0,
             "expected a positive height and width for the result, found %s",
             tn_ints_text((TnIntList){target->sizes, 2}).chars);
    /* This bounds the result, and any image between the input and it. */
    TnIntList largest =
        TN_INTS(input->sizes[0], input->sizes[1], tn_max(input->sizes[2], target->sizes[0]),
                tn_max(input->sizes[3], target->sizes[1]));
    return tn_check_shape(ctx, input->dtype, largest);
}

static bool check_input(TnKernelContext *ctx, const TnTensor *input) {
    TN_CHECK(ctx, input->rank == 4 && tn_size_between(input, 1, 4) > 0,
             "expected 4 dimensions, of which only the first may be empty, found shape %s",
             TN_SIZES_TEXT(input));
    return true;
}

static bool sized_target(TnKernelContext *ctx, const TnTensor *input, TnIntList sizes,
                         const double *height_factor, const double *width_factor, Target *target) {
    TN_TRY(check_input(ctx, input));
    TN_CHECK(ctx, sizes.count == 2, "expected 'output_size' to have 2 items, found %s",
             tn_ints_text(sizes).chars);
    *target = (Target){{sizes.items[0], sizes.items[1]},
                       {height_factor ? *height_factor : 0, width_factor ? *width_factor : 0}};
    return check_target(ctx, input, target);
}

static bool sized_or_scaled_target(TnKernelContext *ctx, const TnTensor *input,
                                   const TnIntList *sizes, const TnFloatList *factors,
                                   Target *target) {
    TN_CHECK(ctx, !sizes != !factors, "expected exactly one of 'output_size' and 'scale_factors'");
    if (sizes)
        return sized_target(ctx, input, *sizes, NULL, NULL, target);
    TN_TRY(check_input(ctx, input));
    TN_CHECK(ctx, factors->count == 2, "expected 'scale_factors' to have 2 items, found %zu",
             factors->count);
    for (int i = 0; i < 2; i++) {
        target->factors[i] = factors->items[i];
        target->sizes[i] =
            tn_scalar_integer(tn_float((double)input->sizes[2 + i] * factors->items[i]));
    }
    return check_target(ctx, input, target);
}

/* Input pixels for each output pixel, kept finite. */
static double scale_of(const TnTensor *input, const Target *target, int axis) {
    double in_size = (double)input->sizes[2 + axis], factor = target->factors[axis];
    return factor > 0 ? fmin(1 / factor, 0x1p62) : in_size / (double)target->sizes[axis];
}

/* Nearest */

typedef struct NearestJob {
    TnNearestLoop *loop;
    TnNearest nearest;
    TnTensor from, to;
} NearestJob;

/* PyTorch's choice, which is made in float32. */
static int64_t nearest_source(const TnTensor *input, const Target *target, int axis, float scale,
                              int64_t index) {
    int64_t in_size = input->sizes[2 + axis], out_size = target->sizes[axis];
    if (out_size == in_size || out_size - in_size == in_size)
        return out_size == in_size ? index : index / 2;
    return tn_min((int64_t)((float)index * scale), in_size - 1);
}

static int64_t starts_per_pixel(int64_t pixel, TnDtype dtype) {
    return pixel * (int64_t)tn_dtype_size(dtype) < TN_LONG_PIXEL_BYTES ? pixel : 1;
}

bool tn_upsample_nearest2d_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[UPSAMPLE_NEAREST2D_VEC_INPUT].tensor;
    Target target;
    TN_TRY(sized_or_scaled_target(
        ctx, input, tn_optional_ints(&args[UPSAMPLE_NEAREST2D_VEC_OUTPUT_SIZE]),
        tn_optional_floats(&args[UPSAMPLE_NEAREST2D_VEC_SCALE_FACTORS]), &target));
    TnImageLayout layout = tn_image_layout(input, 2);
    int64_t starts =
        target.sizes[1] * starts_per_pixel(tn_pixel_length(input, layout), input->dtype);
    tn_plan_image(plan, input, input->dtype, layout);
    tn_plan_scratch(plan, target.sizes[0], sizeof(int64_t));
    tn_plan_scratch(plan, starts, 3 * sizeof(int64_t));
    TnIntList sizes = TN_INTS(input->sizes[0], input->sizes[1], target.sizes[0], target.sizes[1]);
    return tn_plan_image_out(ctx, args, plan, 0, input->dtype, sizes, layout);
}

static bool tabulate_nearest(TnKernelContext *ctx, const TnTensor *input, const Target *target,
                             TnNearest *nearest) {
    static const TnDtype integer_of_size[] = {
        [1] = TN_UINT8, [2] = TN_INT16, [4] = TN_INT32, [8] = TN_INT64};
    int64_t repeats = starts_per_pixel(nearest->pixel, input->dtype);
    int64_t count = target->sizes[1] * repeats;
    int64_t *rows = tn_scratch(ctx, tn_saturating_bytes(target->sizes[0], sizeof *rows));
    int64_t *starts = tn_scratch(ctx, tn_saturating_bytes(count, 3 * sizeof *starts));
    TN_TRY(rows && starts);
    int64_t *sources = starts + count, *picks = sources + count;
    float y_scale = (float)scale_of(input, target, 0), x_scale = (float)scale_of(input, target, 1);
    for (int64_t y = 0; y < target->sizes[0]; y++)
        rows[y] = nearest_source(input, target, 0, y_scale, y) * nearest->in_row;
    for (int64_t x = 0; x < target->sizes[1]; x++) {
        int64_t start = nearest_source(input, target, 1, x_scale, x) * nearest->pixel;
        for (int64_t i = 0; i < repeats; i++) {
            starts[x * repeats + i] = start;
            sources[x * repeats + i] = start + i;
        }
    }
    tn_cast(ctx->isa, picks, integer_of_size[tn_dtype_size(input->dtype)], sources, TN_INT64,
            count);
    nearest->rows = rows;
    nearest->starts = starts;
    nearest->sources = sources;
    nearest->picks = picks;
    return true;
}

static void copy_nearest_rows(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const NearestJob *job = argument;
    int64_t height = job->to.sizes[2], size = (int64_t)tn_dtype_size(job->to.dtype);
    int64_t plane_size = job->from.sizes[2] * job->nearest.in_row * size;
    for (int64_t plane = begin / height; begin < end; begin = ++plane * height)
        job->loop(&job->nearest, (char *)job->to.data + begin * job->nearest.out_row * size,
                  (char *)job->from.data + plane * plane_size, begin - plane * height,
                  tn_min(end - plane * height, height));
}

bool tn_upsample_nearest2d_kernel(TnKernelContext *ctx, const TnTensor *input,
                                  const TnIntList *output_size, const TnFloatList *scale_factors,
                                  TnTensor *out) {
    Target target;
    TN_TRY(sized_or_scaled_target(ctx, input, output_size, scale_factors, &target));
    if (tn_numel(out) == 0)
        return true;
    TnImageLayout layout = tn_image_layout(input, 2);
    int64_t pixel = tn_pixel_length(input, layout), size = (int64_t)tn_dtype_size(input->dtype);
    NearestJob job = {TN_PICK_SIZED(nearest_loops, ctx->isa, size),
                      {input->sizes[3] * pixel, out->sizes[3] * pixel, pixel}};
    TN_TRY(tn_read_image(ctx, input, input->dtype, layout, &job.from) &&
           tn_write_image(ctx, out, out->dtype, layout, &job.to) &&
           tabulate_nearest(ctx, input, &target, &job.nearest));
    tn_share_items(ctx, tn_image_planes(out, layout) * out->sizes[2], job.nearest.out_row * size,
                   copy_nearest_rows, &job);
    tn_copy(ctx, out, &job.to);
    return true;
}

/* Interpolation */

static double clamped(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

static double rounded(const TnAxis *axis, double place) {
    return axis->places_in_float32 ? (float)place : place;
}

/* Splits an output's place in the input into a pixel, and returns the fraction beyond it. */
static double locate(const TnAxis *axis, int64_t index, double lowest, int64_t *pixel) {
    double place = axis->aligns_corners ? axis->scale * (double)index
                                        : fma(axis->scale, (double)index + 0.5, -0.5);
    place = clamped(rounded(axis, place), lowest, (double)axis->in_size);
    *pixel = tn_min((int64_t)place - (place < 0), axis->in_size - 1);
    return place - (double)*pixel;
}

/* The window of `count` taps from `start`. Those beyond an edge add to the pixel at the edge. */
static TnWindow clamp_taps(const TnAxis *axis, int64_t start, const double *taps, int count,
                           double *weights) {
    int64_t first = tn_max(start, 0), last = tn_min(start + count, axis->in_size) - 1;
    for (int i = 0; i < count; i++)
        weights[tn_min(tn_max(start + i, first), last) - first] += taps[i];
    return (TnWindow){first, last - first + 1};
}

static TnWindow linear_window(const TnAxis *axis, int64_t index, double *weights) {
    int64_t pixel;
    double fraction = locate(axis, index, 0, &pixel);
    return clamp_taps(axis, pixel, (double[]){1 - fraction, fraction}, 2, weights);
}

/* Keys' kernel, at a distance of up to 2. */
static double cubic(double a, double x) {
    return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : ((a * x - 5 * a) * x + 8 * a) * x - 4 * a;
}

static TnWindow cubic_window(const TnAxis *axis, int64_t index, double *weights) {
    int64_t pixel;
    double t = locate(axis, index, -0.5, &pixel);
    const double a = -0.75;
    double taps[] = {cubic(a, t + 1), cubic(a, t), cubic(a, 1 - t), cubic(a, 2 - t)};
    return clamp_taps(axis, pixel - 1, taps, 4, weights);
}

/*
 * A filter that reaches `support` output pixels each way, so that shrinking leaves no input out: 1
 * for a triangle, and 2 for a cubic.
 */
static TnWindow antialiased_window(const TnAxis *axis, int64_t index, int support,
                                   double *weights) {
    double centre = rounded(axis, axis->scale * ((double)index + 0.5)),
           radius = support * fmax(axis->scale, 1);
    double size = (double)axis->in_size, slope = support / radius, total = 0;
    int64_t first = (int64_t)clamped(rounded(axis, centre - radius) + 0.5, 0, size);
    int64_t count = (int64_t)clamped(rounded(axis, centre + radius) + 0.5, 0, size) - first;
    count = tn_min(count, axis->reach);
    for (int64_t i = 0; i < count; i++) {
        double distance = fmin(fabs(((double)(first + i) - centre + 0.5) * slope), support);
        total += weights[i] = support == 1 ? 1 - distance : cubic(-0.5, distance);
    }
    for (int64_t i = 0; i < count && total != 0; i++)
        weights[i] /= total;
    return (TnWindow){first, count};
}

static TnWindow antialiased_linear_window(const TnAxis *axis, int64_t index, double *weights) {
    return antialiased_window(axis, index, 1, weights);
}

static TnWindow antialiased_cubic_window(const TnAxis *axis, int64_t index, double *weights) {
    return antialiased_window(axis, index, 2, weights);
}

static TnAxis interpolated_axis(const TnTensor *input, const Target *target, int index,
                                TnWindowRule *rule, bool align_corners) {
    TnAxis axis = {
        rule,      input->sizes[2 + index],         target->sizes[index],
        .step = 1, .aligns_corners = align_corners, .scale = scale_of(input, target, index)};
    if (align_corners)
        axis.scale =
            axis.out_size > 1 ? (double)(axis.in_size - 1) / (double)(axis.out_size - 1) : 0;
    /* As in PyTorch, unless float32 could no longer tell quarters of a pixel. */
    axis.places_in_float32 = tn_compute_dtype(input->dtype) == TN_FLOAT32 &&
                             tn_max(axis.in_size, axis.out_size) < 1 << 22;
    axis.scale = rounded(&axis, axis.scale);
    /* PyTorch heeds a caller's factor between equal sizes only for bicubic floats. */
    if (axis.in_size == axis.out_size &&
        (axis.scale == 1 || rule != cubic_window || input->dtype == TN_UINT8))
        axis.rule = NULL;
    axis.advance = (int64_t)fmin(axis.scale, fmin((double)axis.in_size, 0x1p60)) + 1;
    /* One more than the taps, for rounding. */
    int64_t support = rule == linear_window || rule == antialiased_linear_window ? 1 : 2;
    axis.reach = rule == linear_window || rule == cubic_window ? 2 * support + 1
                                                               : 2 * support * axis.advance + 2;
    return axis;
}

static TnWindowing interpolation(const TnTensor *input, const Target *target, TnWindowRule *rule,
                                 bool align_corners) {
    TnDtype compute = tn_is_float(input->dtype) ? tn_compute_dtype(input->dtype) : TN_FLOAT64;
    return (TnWindowing){TN_WINDOW_WEIGHTED,
                         input->dtype == TN_UINT8 ? TN_UINT8 : compute,
                         2,
                         {interpolated_axis(input, target, 0, rule, align_corners),
                          interpolated_axis(input, target, 1, rule, align_corners)}};
}

bool tn_upsample_bilinear2d_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[UPSAMPLE_BILINEAR2D_VEC_INPUT].tensor;
    Target target;
    TN_TRY(sized_or_scaled_target(
        ctx, input, tn_optional_ints(&args[UPSAMPLE_BILINEAR2D_VEC_OUTPUT_SIZE]),
        tn_optional_floats(&args[UPSAMPLE_BILINEAR2D_VEC_SCALE_FACTORS]), &target));
    TnWindowing windowing = interpolation(input, &target, linear_window,
                                          args[UPSAMPLE_BILINEAR2D_VEC_ALIGN_CORNERS].boolean);
    return tn_plan_windows(ctx, args, plan, &windowing, input);
}

bool tn_upsample_bilinear2d_kernel(TnKernelContext *ctx, const TnTensor *input,
                                   const TnIntList *output_size, bool align_corners,
                                   const TnFloatList *scale_factors, TnTensor *out) {
    Target target;
    TN_TRY(sized_or_scaled_target(ctx, input, output_size, scale_factors, &target));
    TnWindowing windowing = interpolation(input, &target, linear_window, align_corners);
    return tn_run_windows(ctx, &windowing, input, out, NULL);
}

static bool plan_sized(TnKernelContext *ctx, const TnValue *args, TnPlan *plan,
                       TnWindowRule *rule) {
    const TnTensor *self = args[UPSAMPLE_BILINEAR2D_AA_SELF].tensor;
    Target target;
    TN_TRY(sized_target(ctx, self, args[UPSAMPLE_BILINEAR2D_AA_OUTPUT_SIZE].ints,
                        tn_optional_float(&args[UPSAMPLE_BILINEAR2D_AA_SCALES_H]),
                        tn_optional_float(&args[UPSAMPLE_BILINEAR2D_AA_SCALES_W]), &target));
    TnWindowing windowing =
        interpolation(self, &target, rule, args[UPSAMPLE_BILINEAR2D_AA_ALIGN_CORNERS].boolean);
    return tn_plan_windows(ctx, args, plan, &windowing, self);
}

static bool run_sized(TnKernelContext *ctx, const TnTensor *self, TnIntList output_size,
                      bool align_corners, const double *scales_h, const double *scales_w,
                      TnTensor *out, TnWindowRule *rule) {
    Target target;
    TN_TRY(sized_target(ctx, self, output_size, scales_h, scales_w, &target));
    TnWindowing windowing = interpolation(self, &target, rule, align_corners);
    return tn_run_windows(ctx, &windowing, self, out, NULL);
}

bool tn_upsample_bilinear2d_aa_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_sized(ctx, args, plan, antialiased_linear_window);
}

bool tn_upsample_bilinear2d_aa_kernel(TnKernelContext *ctx, const TnTensor *self,
                                      TnIntList output_size, bool align_corners,
                                      const double *scales_h, const double *scales_w,
                                      TnTensor *out) {
    return run_sized(ctx, self, output_size, align_corners, scales_h, scales_w, out,
                     antialiased_linear_window);
}

bool tn_upsample_bicubic2d_aa_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_sized(ctx, args, plan, antialiased_cubic_window);
}

bool tn_upsample_bicubic2d_aa_kernel(TnKernelContext *ctx, const TnTensor *self,
                                     TnIntList output_size, bool align_corners,
                                     const double *scales_h, const double *scales_w,
                                     TnTensor *out) {
    return run_sized(ctx, self, output_size, align_corners, scales_h, scales_w, out,
                     antialiased_cubic_window);
}

bool tn_upsample_bicubic2d_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_sized(ctx, args, plan, cubic_window);
}

bool tn_upsample_bicubic2d_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList output_size,
                                  bool align_corners, const double *scales_h,
                                  const double *scales_w, TnTensor *out) {
    return run_sized(ctx, self, output_size, align_corners, scales_h, scales_w, out, cubic_window);
}
