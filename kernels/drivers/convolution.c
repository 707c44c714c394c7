/* Running a convolution by its route: staging, and going by images and bands to stay cached. */
#include "kernels/drivers/convolution_route.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/threads.h"
#include "tenon/view.h"

enum { GROUP = TN_GROUP_DIM, IMAGE = TN_IMAGE_DIM, CHANNEL = TN_CHANNEL_DIM, PIXEL = TN_PIXEL_DIM };
enum { RANK = TN_CONVOLUTION_RANK, WIDTH = RANK - 1 };

/* Elements of an image that is worth a pass of its own. */
enum { LARGE_IMAGE = 64 * 1024 };

TnPixelsOut tn_pixels_out(const TnConvolution *convolution, const int64_t at[1 + TN_AXES],
                          int64_t channel) {
    const TnTensor *tensors[] = {&convolution->out, &convolution->residual};
    const int64_t size = (int64_t)tn_dtype_size(convolution->out.dtype);
    char *pixels[] = {NULL, NULL};
    for (int i = 0; i < 2 && tensors[i]->data; i++) {
        const int64_t *strides = tensors[i]->strides;
        int64_t offset = at[0] * strides[IMAGE] + at[1] * strides[PIXEL] +
                         at[2] * strides[PIXEL + 1] + at[3] * strides[WIDTH] + channel;
        pixels[i] = (char *)tensors[i]->data + offset * size;
    }
    const TnTensor *bias = convolution->bias;
    return (TnPixelsOut){.out = pixels[0],
                         .residual = pixels[1],
                         .bias = bias ? (const char *)bias->data + channel * size : NULL,
                         .clamp = convolution->clamp,
                         .out_stride = convolution->out.strides[WIDTH],
                         .residual_stride = convolution->residual.strides[WIDTH]};
}

static bool run_method(TnKernelContext *ctx, const TnConvolution *convolution, TnRoute route) {
    if (route.method == TN_WINOGRAD)
        return convolution->winograd->convolve(ctx, convolution);
    if (route.method != TN_DEPTHWISE)
        return tn_multiply_patches(ctx, convolution, route);
    tn_convolve_depthwise(ctx, convolution);
    return true;
}

static bool stage_inputs(TnKernelContext *ctx, TnConvolution *convolution, TnRoute route,
                         const uint8_t *order) {
    const uint8_t *weight_order = route.method == TN_DEPTHWISE ? order : tn_channels_first;
    if (route.taps_first)
        weight_order = convolution->weight.strides[IMAGE] == 1 ? tn_filters_last : tn_filters_first;
    if (route.copies_input)
        TN_TRY(tn_stage(ctx, &convolution->input, route.factor_dtype,
                        route.direct ? tn_filters_first : order));
    if (route.copies_weight)
        TN_TRY(tn_stage(ctx, &convolution->weight, route.factor_dtype, weight_order));
    return !route.copies_residual || tn_stage(ctx, &convolution->residual, TN_FLOAT32, order);
}

static bool stage_and_run(TnKernelContext *ctx, const TnConvolution *convolution, TnRoute route) {
    TnConvolution staged = *convolution;
    const uint8_t *order = route.method == TN_PIXEL_COLUMNS ? tn_channels_first : tn_channels_last;
    TnDtype sum_dtype = tn_compute_dtype(staged.input.dtype);
    size_t mark = ctx->scratch.used;

    TnTensor bias;
    if (staged.bias && (staged.bias->dtype != sum_dtype || !tn_is_contiguous(staged.bias))) {
        bias = *staged.bias;
        staged.bias = &bias;
        TN_TRY(tn_stage(ctx, &bias, sum_dtype, NULL));
    }
    TN_TRY(stage_inputs(ctx, &staged, route, order));
    if (route.copies_out)
        TN_TRY(tn_move_to_scratch(ctx, &staged.out, sum_dtype, order));
    TN_TRY(run_method(ctx, &staged, route));
    if (route.copies_out)
        tn_copy(ctx, &convolution->out, &staged.out);
    tn_scratch_rewind(ctx, mark);
    return true;
}

/* The route that takes the most scratch. */
static const TnRoute any_route = {TN_PIXEL_ROWS, .copies_input = true, .copies_weight = true,
                                  .copies_out = true};

static void plan_route(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution,
                       TnRoute route) {
    const TnTensor *out = &convolution->out;
    const int64_t copied[] = {convolution->bias ? tn_numel(convolution->bias) : 0,
                              route.copies_input ? tn_numel(&convolution->input) : 0,
                              route.copies_weight ? tn_numel(&convolution->weight) : 0,
                              route.copies_residual ? tn_numel(out) : 0,
                              route.copies_out ? tn_numel(out) : 0};
    for (size_t i = 0; i < TN_COUNT(copied); i++)
        tn_plan_scratch(plan, copied[i], tn_dtype_size(tn_compute_dtype(convolution->input.dtype)));
    if (route.method == TN_WINOGRAD)
        convolution->winograd->plan(ctx, plan, convolution);
    else if (route.method != TN_DEPTHWISE)
        tn_plan_patches(ctx, plan, convolution, route.method);
}

/*
 * Copies, and one group after another, pass over the images again: best while they are cached.
 * Returns how many rows of one image to do at a time, or 0 to do everything at once.
 */
static int64_t rows_at_a_time(const TnConvolution *convolution, TnRoute route, int threads) {
    const TnTensor *input = &convolution->input;
    const TnKernelAxis *axes = convolution->axes;
    const int64_t image_size = input->sizes[GROUP] * tn_size_between(input, CHANNEL, RANK);
    if (convolution->packing || image_size < LARGE_IMAGE)
        return 0;
    if (route.method != TN_DEPTHWISE && !route.direct)
        return route.method == TN_PIXEL_ROWS && input->sizes[GROUP] > 1 ? axes[1].out : 0;
    if (!route.copies_input && !route.copies_out)
        return 0;
    /* A band must not overwrite the next one's input, nor its height choose the order of sums. */
    if (route.direct || input->data == convolution->out.data || axes[2].dilation > 1)
        return axes[1].out;
    int64_t shared = (axes[1].taps - 1) * axes[1].dilation / axes[1].stride;
    int64_t fitting = axes[1].out / tn_max(image_size / LARGE_IMAGE / threads, 1);
    return tn_even_piece(axes[1].out, tn_max(fitting, 3 * shared + 2), 2);
}

/* Narrows a convolution to `count` rows of one image's out, and the input under them. */
static void keep_band(TnConvolution *part, int64_t image, int64_t first, int64_t count) {
    TnKernelAxis *axis = &part->axes[1];
    tn_view_narrow(&part->input, IMAGE, image, 1);
    tn_view_narrow(&part->out, IMAGE, image, 1);
    if (count == axis->out)
        return;
    int64_t top = first * axis->stride - axis->padding;
    int64_t bottom = top + (count - 1) * axis->stride + (axis->taps - 1) * axis->dilation + 1;
    int64_t begin = tn_min(tn_max(top, 0), axis->in - 1);
    axis->in = tn_min(tn_max(bottom, begin + 1), axis->in) - begin;
    axis->out = count;
    axis->padding = begin - top;
    tn_view_narrow(&part->input, PIXEL + 1, begin, axis->in);
    tn_view_narrow(&part->out, PIXEL + 1, first, count);
}

static bool convolve_images(TnKernelContext *ctx, const TnConvolution *whole, TnRoute route,
                            TnIndexRange images) {
    const int64_t height = whole->axes[1].out,
                  rows = rows_at_a_time(whole, route, tn_thread_count(ctx));
    for (int64_t image = images.begin; image < images.end; image++) {
        for (int64_t row = 0; row < height; row += rows) {
            TnConvolution part = *whole;
            keep_band(&part, image, row, tn_min(rows, height - row));
            TN_TRY(stage_and_run(ctx, &part, route));
        }
    }
    return true;
}

/* Threads that each have their own images, and so keep their copies in their own caches. */
typedef struct Batch {
    const TnConvolution *convolution;
    TnRoute route;
    TnIsa isa;
    char *scratch;
    size_t worker_size;
    _Atomic bool failed;
} Batch;

static void convolve_alone(void *argument, int64_t begin, int64_t end, int worker) {
    Batch *batch = argument;
    TnKernelContext alone = {.isa = batch->isa};
    tn_context_set_scratch(&alone, batch->scratch + (size_t)worker * batch->worker_size,
                           batch->worker_size);
    if (!convolve_images(&alone, batch->convolution, batch->route, (TnIndexRange){begin, end}))
        batch->failed = true;
}

static size_t scratch_for_one_image(TnIsa isa, const TnConvolution *convolution) {
    TnConvolution first = *convolution;
    TnPlan plan = {0};
    keep_band(&first, 0, 0, first.axes[1].out);
    plan_route(&(TnKernelContext){.isa = isa}, &plan, &first, any_route);
    return plan.scratch;
}

static bool share_images(TnKernelContext *ctx, const TnConvolution *convolution, TnRoute route) {
    Batch batch = {convolution, route, ctx->isa,
                   .worker_size = scratch_for_one_image(ctx->isa, convolution)};
    const size_t mark = ctx->scratch.used;
    TN_TRY(batch.scratch =
               tn_scratch(ctx, tn_saturating_bytes(tn_thread_count(ctx), batch.worker_size)));
    tn_parallel_for(ctx, convolution->out.sizes[IMAGE], 1, convolve_alone, &batch);
    tn_scratch_rewind(ctx, mark);
    return !batch.failed || tn_fail(ctx, TN_OUT_OF_MEMORY, "a thread ran out of scratch");
}

bool tn_convolve(TnKernelContext *ctx, const TnConvolution *convolution) {
    if (tn_numel(&convolution->out) == 0)
        return true;
    TnConvolution whole = *convolution;
    tn_measure_axes(&whole);
    const TnRoute route = tn_choose_route(ctx->isa, &whole, true);
    const int64_t images = whole.out.sizes[IMAGE];
    const int threads = tn_thread_count(ctx);
    if (TN_ISA_ROWS == 1 || rows_at_a_time(&whole, route, threads) == 0)
        return stage_and_run(ctx, &whole, route);
    const int64_t shared = threads > 1 ? images / threads * threads : 0;
    if (shared > 0) {
        TnConvolution part = whole;
        tn_view_narrow(&part.out, IMAGE, 0, shared);
        TN_TRY(share_images(ctx, &part, route));
    }
    return convolve_images(ctx, &whole, route, (TnIndexRange){shared, images});
}

void tn_plan_convolution(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution,
                         bool any_layout) {
    if (tn_numel(&convolution->out) == 0)
        return;
    TnConvolution whole = *convolution;
    tn_measure_axes(&whole);
    /* The route may change as the images shrink. */
    TnRoute route = tn_choose_route(ctx->isa, &whole, true);
    const bool is_batch = whole.out.sizes[IMAGE] > 1;
    if (any_layout ||
        (!whole.packing && (is_batch || route.direct ||
                            (route.method == TN_DEPTHWISE && tn_is_half(whole.input.dtype))))) {
        route = any_route;
    } else if (TN_HAS_SEGMENTS && route.direct) {
        const TnRoute smaller = tn_choose_route(ctx->isa, &whole, false);
        route.copies_input |= smaller.copies_input;
        route.copies_residual |= smaller.copies_residual;
        route.copies_out |= smaller.copies_out;
    }
    TnPlan together = {0};
    plan_route(ctx, &together, &whole, route);
    size_t apart = 0;
    if (TN_ISA_ROWS > 1 && !whole.packing && is_batch &&
        whole.out.sizes[IMAGE] >= tn_thread_count(ctx))
        apart = tn_saturating_bytes(tn_thread_count(ctx), scratch_for_one_image(ctx->isa, &whole));
    tn_plan_scratch(plan, 1, apart > together.scratch ? apart : together.scratch);
}
