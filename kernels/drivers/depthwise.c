/* Depthwise convolution: finds the input under each output row. */
#include "kernels/drivers/convolution.h"
#include "runtime/loops.h"
#include "tenon/threads.h"

TN_FLOAT_LOOPS(TnDepthwiseLoop, depthwise);

/* A multiply-add here takes as long as this many in a matrix product. */
enum { RELATIVE_COST = 4 };

typedef struct Job {
    const TnConvolution *convolution;
    TnDepthwiseLoop *loop;
    int64_t rows, parts;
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

static void convolve_part(const Job *job, TnIndexRange rows, TnIndexRange channels) {
    const TnConvolution *convolution = job->convolution;
    const TnKernelAxis *axes = convolution->axes;
    int64_t stride = convolution->packing ? convolution->packing->depthwise_stride
                                          : convolution->out.sizes[TN_GROUP_DIM];
    TnDepthwiseRow row = {
        .axis = axes[2],
        .channels = channels.end - channels.begin,
        .input_stride = convolution->input.strides[TN_PIXEL_DIM + 2],
        .weight_stride = stride,
        .weight_steps = {axes[1].taps * axes[2].taps * stride, axes[2].taps * stride}};
    for (int64_t number = rows.begin; number < rows.end; number++) {
        int64_t plane = number / axes[1].out;
        int64_t at[] = {plane / axes[0].out, plane % axes[0].out, number % axes[1].out, 0};
        find_taps(&row, convolution, at, channels.begin);
        row.to = tn_pixels_out(convolution, at, channels.begin);
        job->loop(&row);
        if (convolution->activate)
            convolution->activate(row.to.out, row.to.out_stride, axes[2].out, row.channels);
    }
}

static void convolve_parts(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Job *job = argument;
    TnIndexRange rows = {0, job->rows}, channels = {0, job->convolution->out.sizes[TN_GROUP_DIM]};
    TnIndexRange *split = job->by_rows ? &rows : &channels;
    int64_t unit = job->by_rows ? 1 : TN_ALIGNMENT / sizeof(float);
    *split = (TnIndexRange){tn_part_start(split->end, job->parts, begin, unit),
                            tn_part_start(split->end, job->parts, end, unit)};
    convolve_part(job, rows, channels);
}

void tn_convolve_depthwise(const TnKernelContext *ctx, const TnConvolution *convolution) {
    const TnKernelAxis *axes = convolution->axes;
    int64_t rows = convolution->out.sizes[TN_IMAGE_DIM] * axes[0].out * axes[1].out;
    int64_t pixels = rows * axes[2].out;
    int64_t parts =
        tn_workers_for((double)pixels * (double)tn_numel(&convolution->weight) * RELATIVE_COST,
                       tn_thread_count(ctx));
    Job job = {convolution, TN_PICK(depthwise_loops, ctx->isa, convolution->input.dtype), rows,
               parts, rows >= parts && tn_splits_by_rows(pixels, parts)};
    tn_parallel_for(ctx, parts, 1, convolve_parts, &job);
}
