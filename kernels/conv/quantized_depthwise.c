/*
 * Depthwise convolution of codes, by the float loops, a piece that fits in the cache at a time.
 * Less the zero point, codes are small whole numbers, and their sums in float32 are exact.
 */
#include "kernels/conv/methods.h"
#include "kernels/quantize/quantize_loops.h"
#include "runtime/cpu/caches.h"
#include "tenon/threads.h"
#include "tenon/view.h"

TN_FLOAT_LOOPS(const TnQuantizeLoops, quantize);

enum { GROUP = TN_GROUP_DIM, IMAGE = TN_IMAGE_DIM, PIXEL = TN_PIXEL_DIM };

/* A piece is some channels of some rows of one image, in all its planes. */
enum {
    PIECE_CHANNELS = TN_SMALL ? 16 : 64,
    PIECE_SIZE = TN_SMALL ? TN_L1_SIZE / 8 : TN_L2_SIZE / 4
};

typedef struct Job {
    const TnConvolution *convolution;
    const float *taps;
    int64_t row_pieces, channel_pieces;
    char *scratch;
} Job;

static int64_t input_rows(const TnKernelAxis *axis, int64_t out_rows) {
    return tn_min((out_rows - 1) * axis->stride + (axis->taps - 1) * axis->dilation + 1, axis->in);
}

static int64_t piece_channels(const TnConvolution *convolution) {
    return tn_min(convolution->packing->depthwise_stride, PIECE_CHANNELS);
}

/* Bytes in a row of a piece's input, or of its sums. */
static size_t row_size(const TnConvolution *convolution, bool of_input) {
    const TnKernelAxis *axes = convolution->axes;
    const int64_t pixels = of_input ? axes[0].in * axes[2].in : axes[0].out * axes[2].out;
    return tn_saturating_bytes(pixels, (size_t)piece_channels(convolution) * sizeof(float));
}

/* Rows go in pairs, and enough of them that those which pieces share are the lesser part. */
static int64_t fewest_rows(const TnKernelAxis *axis) {
    return tn_min(tn_round_up(tn_max((axis->taps - 1) * axis->dilation, 1), 2), axis->out);
}

static size_t piece_size(const TnConvolution *convolution, int64_t rows) {
    return tn_saturating_add(
        tn_saturating_bytes(input_rows(&convolution->axes[1], rows), row_size(convolution, true)),
        tn_saturating_bytes(rows, row_size(convolution, false)));
}

static size_t worker_size(const TnConvolution *convolution) {
    const size_t least = piece_size(convolution, fewest_rows(&convolution->axes[1]));
    return tn_saturating_align(least > PIECE_SIZE ? least : PIECE_SIZE, TN_ALIGNMENT);
}

/* One row of pixels, or all of a plane's if they are evenly spaced. */
static TnTile pixels_at(const TnTensor *view, int64_t plane, int64_t row) {
    const int64_t offset = plane * view->strides[PIXEL] + row * view->strides[PIXEL + 1];
    return (TnTile){view->data ? (char *)view->data + offset * (int64_t)tn_dtype_size(view->dtype)
                               : NULL,
                    view->dtype, 1, view->strides[PIXEL + 2]};
}

/* Points a view at dense channels-last floats, whose pixels are `width` apart. Returns their end.
 */
static float *move_to_floats(TnTensor *view, float *data, int64_t width) {
    view->data = data;
    view->dtype = TN_FLOAT32;
    for (int dim = TN_CONVOLUTION_RANK - 1; dim >= PIXEL; width *= view->sizes[dim--])
        view->strides[dim] = width;
    return data + width;
}

static void widen_input(const TnConvolution *piece, const TnTensor *codes) {
    const TnQuantization *quantization = piece->epilogue.quantization;
    const float one = 1, zero_point = (float)quantization->zero_points[0];
    TnMapWork work = {codes->sizes[PIXEL + 2], codes->sizes[GROUP], &(TnQuantizing){0},
                      .tiles[2] = {(char *)&one}, .tiles[3] = {(char *)&zero_point}};
    for (int64_t plane = 0; plane < codes->sizes[PIXEL]; plane++)
        for (int64_t row = 0; row < codes->sizes[PIXEL + 1]; row++) {
            work.tiles[0] = pixels_at(&piece->input, plane, row);
            work.tiles[1] = pixels_at(codes, plane, row);
            work.tiles[1].dtype = quantization->is_unsigned ? TN_UINT8 : TN_INT8;
            TN_PICK(quantize_loops, piece->kernel->isa, TN_FLOAT32)->dequantize(&work);
        }
}

static bool has_even_pixels(const TnTensor *view) {
    return !view->rank ||
           view->strides[PIXEL + 1] == view->sizes[PIXEL + 2] * view->strides[PIXEL + 2];
}

static void requantize(const TnConvolution *piece, const TnTensor *sums, int64_t channel) {
    const int64_t height = sums->sizes[PIXEL + 1], width = sums->sizes[PIXEL + 2];
    const int64_t rows =
        has_even_pixels(&piece->out) && has_even_pixels(&piece->residual) ? height : 1;
    TnRequantizing work = {rows * width, sums->sizes[GROUP],
                           .scales = (const float *)piece->weight.data + channel,
                           .epilogue = piece->epilogue};
    work.epilogue.bias = piece->bias ? (const float *)piece->bias->data + channel : NULL;
    for (int64_t plane = 0; plane < sums->sizes[PIXEL]; plane++)
        for (int64_t row = 0; row < height; row += rows) {
            work.sums = pixels_at(sums, plane, row);
            work.residual = pixels_at(&piece->residual, plane, row);
            work.out = pixels_at(&piece->out, plane, row);
            piece->kernel->integer.requantize(&work);
        }
}

static void convolve_piece(const Job *job, int64_t number, float *room) {
    const TnConvolution *whole = job->convolution;
    const int64_t channel = number % job->channel_pieces * PIECE_CHANNELS;
    const int64_t band = number / job->channel_pieces, part = band % job->row_pieces;
    const int64_t row = tn_part_start(whole->axes[1].out, job->row_pieces, part, 2),
                  end = tn_part_start(whole->axes[1].out, job->row_pieces, part + 1, 2);
    if (row == end)
        return;
    TnConvolution piece = *whole;
    tn_keep_band(&piece, band / job->row_pieces, row, end - row);
    const int64_t channels = tn_min(PIECE_CHANNELS, whole->out.sizes[GROUP] - channel);
    TnTensor *views[] = {&piece.input, &piece.out, &piece.weight, &piece.residual};
    for (size_t i = 0; i < TN_COUNT(views) && views[i]->rank; i++)
        tn_view_narrow(views[i], GROUP, channel, channels);
    piece.weight.data = whole->weight.data;

    TnConvolution floats = piece;
    const int64_t width = tn_padded_cols(whole->kernel, channels);
    room = move_to_floats(&floats.out, room, width);
    if (!tn_depthwise_reads_codes(&piece)) {
        move_to_floats(&floats.input, room, width);
        widen_input(&floats, &piece.input);
    }
    floats.weight.data = (void *)(job->taps + channel);
    floats.residual = (TnTensor){0};
    floats.bias = NULL;
    floats.epilogue = (TnEpilogue){.quantization = piece.epilogue.quantization};
    tn_depthwise_method.run(&(TnKernelContext){.isa = whole->kernel->isa}, &floats);
    requantize(&piece, &floats.out, channel);
}

static void convolve_pieces(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    for (int64_t number = begin; number < end; number++)
        convolve_piece(job, number,
                       (float *)(job->scratch + (size_t)worker * worker_size(job->convolution)));
}

static int64_t tap_count(const TnConvolution *convolution) {
    return convolution->packing->taps * convolution->packing->depthwise_stride;
}

static bool run(TnKernelContext *ctx, const TnConvolution *convolution) {
    const TnKernelAxis *axis = &convolution->axes[1];
    const int threads = tn_thread_count(ctx);
    const size_t room = worker_size(convolution);
    float *taps = tn_scratch(ctx, (size_t)tap_count(convolution) * sizeof(float));
    Job job = {convolution, taps, .scratch = tn_scratch(ctx, tn_saturating_bytes(threads, room))};
    TN_TRY(tn_ok(ctx));
    tn_cast(ctx->isa, taps, TN_FLOAT32,
            (const float *)convolution->weight.data + convolution->packing->depthwise_stride,
            TN_INT8, tap_count(convolution));
    int64_t rows = fewest_rows(axis);
    while (rows < axis->out && piece_size(convolution, rows + 2) <= room)
        rows += 2;
    const int64_t images = convolution->out.sizes[IMAGE];
    const int64_t workers = tn_workers_for(
        (double)tn_numel(&convolution->out) * 8 * (double)convolution->packing->taps, threads);
    job.row_pieces = tn_ceil_div(axis->out, rows);
    /* The layers around this one share their rows between threads in the same way. */
    if (images < workers && tn_splits_by_rows(tn_pixel_count(&convolution->out), workers))
        job.row_pieces = tn_min(tn_round_up(job.row_pieces, workers), axis->out);
    job.channel_pieces = tn_ceil_div(convolution->out.sizes[GROUP], PIECE_CHANNELS);
    const int64_t pieces = images * job.row_pieces * job.channel_pieces;
    tn_parallel_for(ctx, pieces, pieces / workers, convolve_pieces, &job);
    return true;
}

static void plan(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution) {
    tn_plan_scratch(plan, tap_count(convolution), sizeof(float));
    tn_plan_scratch(plan, tn_thread_count(ctx), worker_size(convolution));
}

static TnCopies copies(const TnConvolution *convolution) {
    const TnTensor *input = &convolution->input, *residual = &convolution->residual;
    return (TnCopies){
        .input = tn_copy_if(!tn_has_channels_last(input) || tn_overwrites_input(convolution),
                            tn_channels_last),
        .residual = tn_copy_if(residual->rank && !tn_has_channels_last(residual), tn_channels_last),
        .out = tn_copy_if(!tn_has_channels_last(&convolution->out), tn_channels_last),
        .dtype = input->dtype};
}

const TnConvolutionMethod tn_quantized_depthwise_method = {"quantized depthwise", .copies = copies,
                                                           .plan = plan, .run = run};
