/* Running a convolution by its method: staging, and going by images and bands to stay cached. */
#include "kernels/conv/methods.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/threads.h"
#include "tenon/view.h"

enum { IMAGE = TN_IMAGE_DIM, PIXEL = TN_PIXEL_DIM };

static bool stage_and_run(TnKernelContext *ctx, const TnConvolution *convolution) {
    const TnCopies copies = convolution->method->copies(convolution);
    const bool has_codes = tn_is_integer_kernel(convolution->kernel);
    const TnDtype sum_dtype = has_codes ? TN_FLOAT32 : convolution->kernel->sum_dtype;
    const size_t mark = ctx->scratch.used;
    TnConvolution staged = *convolution;
    TnTensor bias;
    if (staged.bias && (staged.bias->dtype != sum_dtype || !tn_is_contiguous(staged.bias))) {
        bias = *staged.bias;
        staged.bias = &bias;
        TN_TRY(tn_stage(ctx, &bias, sum_dtype, NULL));
    }
    TN_TRY(!copies.input || tn_stage(ctx, &staged.input, copies.dtype, copies.input));
    TN_TRY(!copies.weight || tn_stage(ctx, &staged.weight, copies.dtype, copies.weight));
    TN_TRY(!copies.residual ||
           tn_stage(ctx, &staged.residual, has_codes ? staged.residual.dtype : sum_dtype,
                    copies.residual));
    TN_TRY(!copies.out || tn_move_to_scratch(ctx, &staged.out,
                                             has_codes ? staged.out.dtype : sum_dtype, copies.out));
    TN_TRY(staged.method->run(ctx, &staged));
    if (copies.out)
        tn_copy(ctx, &convolution->out, &staged.out);
    tn_scratch_rewind(ctx, mark);
    return true;
}

/* What stage_and_run() takes with a method: for these strides, or with `any_layout` for any. */
static size_t scratch_for(const TnKernelContext *ctx, const TnConvolution *convolution,
                          const TnConvolutionMethod *method, bool any_layout) {
    const TnCopies copies = method->copies(convolution);
    const int64_t copied[] = {convolution->bias ? tn_numel(convolution->bias) : 0,
                              any_layout || copies.input ? tn_numel(&convolution->input) : 0,
                              any_layout || copies.weight ? tn_numel(&convolution->weight) : 0,
                              copies.residual ? tn_numel(&convolution->out) : 0,
                              any_layout || copies.out ? tn_numel(&convolution->out) : 0};
    TnPlan plan = {0};
    for (size_t i = 0; i < TN_COUNT(copied); i++)
        tn_plan_scratch(&plan, copied[i], tn_dtype_size(convolution->kernel->sum_dtype));
    if (method->plan)
        method->plan(ctx, &plan, convolution);
    return plan.scratch;
}

static size_t scratch_for_any_method(const TnKernelContext *ctx, const TnConvolution *convolution) {
    size_t most = 0;
    for (const TnConvolutionMethod *const *method = tn_convolution_methods; *method; method++) {
        size_t scratch = (*method)->supports(convolution)
                             ? scratch_for(ctx, convolution, *method, !convolution->packing)
                             : 0;
        most = scratch > most ? scratch : most;
    }
    return most;
}

/* Copies, and one group after another, pass over the images again: best while they are cached. */
static int64_t band_height(const TnConvolution *convolution, int threads) {
    const TnConvolutionMethod *method = convolution->method;
    if (TN_SMALL || !method->band_height || convolution->packing ||
        tn_image_size(&convolution->input) < TN_LARGE_IMAGE)
        return 0;
    return method->band_height(convolution, method->copies(convolution), threads);
}

static bool convolve_images(TnKernelContext *ctx, const TnConvolution *whole, TnIndexRange images) {
    const int64_t height = whole->axes[1].out, rows = band_height(whole, tn_thread_count(ctx));
    for (int64_t image = images.begin; image < images.end; image++) {
        for (int64_t row = 0; row < height; row += rows) {
            TnConvolution part = *whole;
            tn_keep_band(&part, image, row, tn_min(rows, height - row));
            TN_TRY(stage_and_run(ctx, &part));
        }
    }
    return true;
}

/* Threads that each have their own images, and so keep their copies in their own caches. */
typedef struct Batch {
    const TnConvolution *convolution;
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
    if (!convolve_images(&alone, batch->convolution, (TnIndexRange){begin, end}))
        batch->failed = true;
}

static size_t scratch_for_one_image(TnIsa isa, const TnConvolution *convolution) {
    TnConvolution first = *convolution;
    tn_keep_band(&first, 0, 0, first.axes[1].out);
    return scratch_for_any_method(&(TnKernelContext){.isa = isa}, &first);
}

static bool share_images(TnKernelContext *ctx, const TnConvolution *convolution) {
    Batch batch = {convolution, ctx->isa,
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
    tn_prepare_convolution(ctx->isa, &whole);
    const int64_t images = whole.out.sizes[IMAGE];
    const int threads = tn_thread_count(ctx);
    if (band_height(&whole, threads) == 0)
        return stage_and_run(ctx, &whole);
    const int64_t shared = threads > 1 ? images / threads * threads : 0;
    if (shared > 0) {
        TnConvolution part = whole;
        tn_view_narrow(&part.out, IMAGE, 0, shared);
        TN_TRY(share_images(ctx, &part));
    }
    return convolve_images(ctx, &whole, (TnIndexRange){shared, images});
}

void tn_plan_convolution(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution,
                         bool any_layout) {
    if (tn_numel(&convolution->out) == 0)
        return;
    TnConvolution whole = *convolution;
    tn_prepare_convolution(ctx->isa, &whole);
    /* The bound must also hold for smaller inputs, whose method or copies may differ. */
    const int64_t images = whole.packing ? 1 : whole.out.sizes[IMAGE];
    const bool may_differ = any_layout || images > 1 || whole.method->needs_large_images ||
                            tn_is_half(whole.input.dtype);
    const size_t together = may_differ ? scratch_for_any_method(ctx, &whole)
                                       : scratch_for(ctx, &whole, whole.method, false);
    size_t apart = 0;
    if (!TN_SMALL && images > 1 && images >= tn_thread_count(ctx))
        apart = tn_saturating_bytes(tn_thread_count(ctx), scratch_for_one_image(ctx->isa, &whole));
    tn_plan_scratch(plan, 1, apart > together ? apart : together);
}
