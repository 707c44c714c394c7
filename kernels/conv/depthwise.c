/* Depthwise convolution: finds the input under each row, or band of rows, of the out. */
#include "kernels/conv/methods.h"
#include "runtime/loops.h"
#include "runtime/match.h"
#include "tenon/threads.h"

TN_FLOAT_LOOPS(TnDepthwiseLoop, depthwise);
TN_SINGLE_LOOPS(TnBandLoopFinder, depthwise_band);

/* A multiply-add here takes as long as this many in a matrix product. */
enum { RELATIVE_COST = 4 };

typedef struct Job {
    const TnConvolution *convolution;
    TnDepthwiseLoop *row_loop;
    TnBandLoop *band_loop; /* or NULL */
    int64_t weight_stride, rows, parts;
    bool by_rows; /* threads share the rows, and not the channels */
} Job;

/* Points `row` at the taps that lie within the input, for the output row at `at`. */
static void find_taps(TnDepthwiseRow *row, const TnConvolution *convolution, const int64_t *at,
                      int64_t channel) {
    const TnTensor *input = &convolution->input;
    int64_t input_offset = at[0] * input->strides[TN_IMAGE_DIM] + channel, weight_offset = channel;
    for (int i = 0; i < 2; i++) {
        const TnKernelAxis *axis = &convolution->axes[i];
        int64_t start = at[1 + i] * axis->stride - axis->padding;
        int64_t stride = input->strides[TN_PIXEL_DIM + i];
        TnIndexRange taps = tn_indices_within(start, axis->dilation, axis->taps, axis->in);
        row->counts[i] = taps.end - taps.begin;
        row->input_steps[i] = row->counts[i] > 1 ? axis->dilation * stride : 0;
        if (row->counts[i] > 0) {
            input_offset += (start + taps.begin * axis->dilation) * stride;
            weight_offset += taps.begin * row->weight_steps[i];
        }
    }
    int64_t size = (int64_t)tn_dtype_size(input->dtype);
    row->input = (const char *)input->data + input_offset * size;
    row->weights = (const char *)convolution->weight.data + weight_offset * size;
}

static void convolve_row(const Job *job, const int64_t *at, TnIndexRange channels) {
    const TnConvolution *convolution = job->convolution;
    const TnKernelAxis *axes = convolution->axes;
    const int64_t stride = job->weight_stride;
    TnDepthwiseRow row = {
        .axis = axes[2],
        .channels = channels.end - channels.begin,
        .input_stride = convolution->input.strides[TN_PIXEL_DIM + 2],
        .weight_stride = stride,
        .weight_steps = {axes[1].taps * axes[2].taps * stride, axes[2].taps * stride},
        .to = tn_pixels_out(convolution, at, channels.begin)};
    find_taps(&row, convolution, at, channels.begin);
    job->row_loop(&row);
    tn_activate(&convolution->epilogue, row.to.out, row.to.out_stride, axes[2].out, row.channels);
}

static void convolve_band(const Job *job, const int64_t *at, int64_t rows, TnIndexRange channels) {
    const TnConvolution *convolution = job->convolution;
    const int64_t *strides = convolution->input.strides;
    const TnQuantization *codes = convolution->epilogue.quantization;
    TnDepthwiseBand band = {.axes = convolution->axes + 1,
                            .channels = channels.end - channels.begin,
                            .dtype = convolution->input.dtype,
                            .zero_point = (int8_t)(codes ? codes->zero_points[0] : 0),
                            .image = (const char *)convolution->input.data +
                                     (at[0] * strides[TN_IMAGE_DIM] + channels.begin) *
                                         (int64_t)tn_dtype_size(convolution->input.dtype),
                            .weights = (const float *)convolution->weight.data + channels.begin,
                            .row_stride = strides[TN_PIXEL_DIM + 1],
                            .pixel_stride = strides[TN_PIXEL_DIM + 2],
                            .weight_stride = job->weight_stride,
                            .first_row = at[2],
                            .rows = rows,
                            .prefetches = tn_numel(&convolution->input) > TN_UNCACHED_ELEMENTS,
                            .to = tn_pixels_out(convolution, at, channels.begin),
                            .out_row_stride = convolution->out.strides[TN_PIXEL_DIM + 1],
                            .residual_row_stride = convolution->residual.strides[TN_PIXEL_DIM + 1]};
    job->band_loop(&band);
    for (int64_t row = 0; convolution->epilogue.activate && row < rows; row++)
        tn_activate(&convolution->epilogue, (float *)band.to.out + row * band.out_row_stride,
                    band.to.out_stride, band.axes[1].out, band.channels);
}

static void convolve_part(const Job *job, TnIndexRange rows, TnIndexRange channels) {
    const TnKernelAxis *axes = job->convolution->axes;
    for (int64_t number = rows.begin, count = 1; number < rows.end; number += count) {
        int64_t plane = number / axes[1].out;
        int64_t at[] = {plane / axes[0].out, plane % axes[0].out, number % axes[1].out, 0};
        if (!TN_SMALL && job->band_loop) {
            count = tn_min(TN_BAND_ROWS, tn_min(rows.end - number, axes[1].out - at[2]));
            convolve_band(job, at, count, channels);
        } else {
            convolve_row(job, at, channels);
        }
    }
}

static void convolve_parts(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Job *job = argument;
    TnIndexRange rows = {0, job->rows}, channels = {0, job->convolution->out.sizes[TN_GROUP_DIM]};
    TnIndexRange *split = job->by_rows ? &rows : &channels;
    /* The last part takes what does not fill a unit. */
    int64_t unit = job->by_rows ? 1 : TN_WIDEST_VECTOR, units = split->end / unit;
    split->begin = tn_part_start(units, job->parts, begin, 1) * unit;
    if (end < job->parts)
        split->end = tn_part_start(units, job->parts, end, 1) * unit;
    if (split->begin < split->end)
        convolve_part(job, rows, channels);
}

/* The loop for a square kernel, or NULL. If there is one, it also takes halves. */
static TnBandLoop *find_band_loop(TnIsa isa, const TnConvolution *convolution) {
    const TnKernelAxis *axes = convolution->axes;
    bool is_flat = axes[0].in == 1 && axes[0].out == 1 && axes[0].taps == 1 && axes[0].padding == 0;
    bool is_square = axes[1].taps == axes[2].taps && axes[1].stride == axes[2].stride &&
                     axes[1].dilation == 1 && axes[2].dilation == 1;
    if (TN_SMALL || !is_flat || !is_square ||
        convolution->out.sizes[TN_GROUP_DIM] < TN_WIDEST_VECTOR)
        return NULL;
    return TN_PICK(depthwise_band_loops, isa, TN_FLOAT32)(convolution->input.dtype, axes[2].taps,
                                                          axes[2].stride);
}

bool tn_depthwise_reads_codes(const TnConvolution *convolution) {
    return !convolution->epilogue.quantization->is_unsigned &&
           find_band_loop(convolution->kernel->isa, convolution);
}

static void convolve(const TnKernelContext *ctx, const TnConvolution *convolution) {
    const TnKernelAxis *axes = convolution->axes;
    int64_t rows = convolution->out.sizes[TN_IMAGE_DIM] * axes[0].out * axes[1].out;
    int64_t pixels = rows * axes[2].out, channels = convolution->out.sizes[TN_GROUP_DIM];
    int64_t parts =
        tn_workers_for((double)pixels * (double)tn_numel(&convolution->weight) * RELATIVE_COST,
                       tn_thread_count(ctx));
    Job job = {.convolution = convolution,
               .row_loop = TN_PICK(depthwise_loops, ctx->isa, convolution->out.dtype),
               .band_loop = find_band_loop(ctx->isa, convolution),
               .weight_stride =
                   convolution->packing ? convolution->packing->depthwise_stride : channels,
               .rows = rows,
               .parts = parts,
               .by_rows = rows >= parts && tn_splits_by_rows(pixels, parts)};
    tn_parallel_for(ctx, parts, 1, convolve_parts, &job);
}

/* Narrows an axis to the outs that are a dilation apart from `first`. They share their inputs. */
static void select_phase(TnConvolution *convolution, int index, int64_t first) {
    TnKernelAxis *axis = &convolution->axes[index];
    const int64_t step = axis->dilation, start = first - axis->padding;
    const int64_t first_in = (start % step + step) % step;
    *axis = (TnKernelAxis){.in = tn_ceil_div(axis->in - first_in, step),
                           .out = tn_ceil_div(axis->out - first, step),
                           .taps = axis->taps,
                           .stride = 1,
                           .dilation = 1,
                           .padding = (first_in - start) / step};
    tn_keep_positions(&convolution->input, index, first_in, step, axis->in);
    tn_keep_positions(&convolution->out, index, first, step, axis->out);
    tn_keep_positions(&convolution->residual, index, first, step, axis->out);
}

/* Phases of a dilated kernel can use the loops for dense ones, which pays unless they are tiny. */
static bool goes_by_phases(const TnKernelAxis *axes) {
    enum { FEW_PIXELS = 4 };
    for (int i = 1; i < TN_AXES; i++)
        TN_ONLY_IF(axes[i].stride == 1 &&
                   axes[i].dilation <= tn_min(axes[i].in, axes[i].out) / FEW_PIXELS);
    return !TN_SMALL && axes[2].dilation > 1;
}

static bool run(TnKernelContext *ctx, const TnConvolution *convolution) {
    const TnKernelAxis *axes = convolution->axes;
    if (!goes_by_phases(axes)) {
        convolve(ctx, convolution);
        return true;
    }
    for (int64_t number = 0; number < axes[1].dilation * axes[2].dilation; number++) {
        TnConvolution phase = *convolution;
        select_phase(&phase, 1, number / axes[2].dilation);
        select_phase(&phase, 2, number % axes[2].dilation);
        convolve(ctx, &phase);
    }
    return true;
}

static bool supports(const TnConvolution *convolution) {
    if (convolution->packing)
        return convolution->packing->depthwise;
    for (int axis = 0; axis < TN_AXES; axis++)
        TN_ONLY_IF(convolution->axes[axis].dilation > 0 && convolution->axes[axis].taps > 0);
    return convolution->out.sizes[TN_CHANNEL_DIM] == 1 &&
           convolution->input.sizes[TN_CHANNEL_DIM] == 1 && tn_is_float(convolution->input.dtype);
}

static TnCost cost(const TnConvolution *convolution) {
    const int64_t enough = TN_ENOUGH_CHANNELS / (tn_is_interleaved(&convolution->input) ? 2 : 1);
    return convolution->out.sizes[TN_GROUP_DIM] >= enough ? TN_COST_LEAST : TN_COST_HIGH;
}

static bool reads_halves(const TnConvolution *convolution) {
    const TnTensor *input = &convolution->input, *out = &convolution->out;
    return tn_is_half(input->dtype) && input->dtype == out->dtype &&
           !tn_overwrites_input(convolution) && tn_has_channels_last(input) &&
           tn_has_channels_last(out) && find_band_loop(convolution->kernel->isa, convolution);
}

static TnCopies copies(const TnConvolution *convolution) {
    TnCopies needed = tn_channels_last_copies(convolution);
    /* The residual may be the out, whose last channels the loops may write twice. */
    if (convolution->residual.rank && convolution->out.sizes[TN_GROUP_DIM] % TN_WIDEST_VECTOR != 0)
        needed.residual = tn_channels_last;
    if (reads_halves(convolution))
        needed.input = needed.out = NULL;
    return needed;
}

static int64_t band_height(const TnConvolution *convolution, TnCopies copied, int threads) {
    const TnKernelAxis *axes = convolution->axes;
    if (!copied.input && !copied.out)
        return 0;
    /* A band must not overwrite the next one's input, nor its height choose the order of sums. */
    if (tn_overwrites_input(convolution) || axes[2].dilation > 1)
        return axes[1].out;
    int64_t shared = (axes[1].taps - 1) * axes[1].dilation / axes[1].stride;
    int64_t fitting =
        axes[1].out / tn_max(tn_image_size(&convolution->input) / TN_LARGE_IMAGE / threads, 1);
    return tn_even_piece(axes[1].out, tn_max(fitting, 3 * shared + 2), 2);
}

const TnConvolutionMethod tn_depthwise_method = {"depthwise", supports, cost, copies,
                                                 band_height, NULL,     run};
