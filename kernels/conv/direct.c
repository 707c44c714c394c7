/*
 * Convolution without gathering: the microkernel reads each tap's channels where they lie.
 *
 * The out is cut into boxes whose pixels all have the same taps within the input, so padding is
 * never read. A strip runs along a box's longer side: across the middle, and down the edges.
 */
#include "kernels/conv/product.h"
#include "runtime/cpu/caches.h"
#include "runtime/match.h"
#include "tenon/threads.h"

enum { GROUP = TN_GROUP_DIM, IMAGE = TN_IMAGE_DIM, CHANNEL = TN_CHANNEL_DIM, PIXEL = TN_PIXEL_DIM };
enum { MOST_AXIS_TAPS = 16, MOST_TAPS = 128 };

/* The input under a box is still in the cache when the edges beside it are done. */
enum { BOX_HEIGHT = 2 * TN_MR, BOX_WIDTH = 40 * TN_MR };

/* Each strip reads all the filters, so they must stay cached. With few, gathering costs even more.
 */
enum { FEW_FILTERS = 32 };

/* Pixels in a row that is slow to gather, and steps in a sum that outweigh copying it. */
enum { SHORT_ROW = 32, DEEP = 128 };

typedef struct Job {
    const TnConvolution *convolution;
    TnFilters filters;
    const TnMatrixKernel *kernel;
    TnIndexRange reach[TN_AXES][MOST_AXIS_TAPS]; /* the outs for which a tap is within the input */
    int64_t lines, parts;
    bool by_lines; /* threads share the out's lines, and not their width */
} Job;

/* Out positions along one axis, and the taps that all of them have. */
typedef struct Side {
    int64_t first, count;
    TnIndexRange taps;
} Side;

typedef struct Box {
    int64_t image;
    Side sides[TN_AXES];
} Box;

/* The longest side from `first` that ends by `end`, or an even piece of it within `limit`. */
static Side find_side(const Job *job, int axis, int64_t first, int64_t end, int64_t limit) {
    TnIndexRange taps = {0, 0};
    for (int64_t tap = 0; tap < job->convolution->axes[axis].taps; tap++) {
        const TnIndexRange reach = job->reach[axis][tap];
        if (first < reach.begin) {
            end = tn_min(end, reach.begin);
        } else if (first < reach.end) {
            end = tn_min(end, reach.end);
            taps = (TnIndexRange){taps.end ? taps.begin : tap, tap + 1};
        }
    }
    return (Side){first, tn_even_piece(end - first, limit, tn_min(limit, TN_MR)), taps};
}

/* In elements of the input, from its image. */
static int64_t input_offset(const Job *job, const Box *box, const int64_t tap[TN_AXES]) {
    int64_t offset = 0;
    for (int i = 0; i < TN_AXES; i++) {
        const TnKernelAxis *axis = &job->convolution->axes[i];
        offset += (box->sides[i].first * axis->stride + tap[i] * axis->dilation - axis->padding) *
                  job->convolution->input.strides[PIXEL + i];
    }
    return offset;
}

/* Fills `segments` for the box's first pixel, and gives `strip` their number and depth. */
static void list_segments(const Job *job, const Box *box, TnSegment *segments, TnStrip *strip) {
    const TnTensor *input = &job->convolution->input;
    const TnKernelAxis *axes = job->convolution->axes;
    const TnIndexRange z = box->sides[0].taps, y = box->sides[1].taps, x = box->sides[2].taps;
    const int64_t channels = input->sizes[CHANNEL];
    const int64_t channel_stride =
        channels > 1 ? input->strides[CHANNEL] : input->strides[PIXEL + 2];
    /* In dense channels-last rows, the taps of a row of the kernel are one segment. */
    const bool joined =
        axes[2].dilation == 1 && input->strides[PIXEL + 2] == channels * channel_stride;
    const int64_t span = joined ? x.end - x.begin : 1;
    strip->a.col_stride = channel_stride;
    strip->segments = segments;
    strip->segment_count = 0;
    for (int64_t tap[TN_AXES] = {z.begin}; tap[0] < z.end; tap[0]++)
        for (tap[1] = y.begin; tap[1] < y.end; tap[1]++)
            for (tap[2] = x.begin; tap[2] < x.end; tap[2] += span) {
                int64_t number = (tap[0] * axes[1].taps + tap[1]) * axes[2].taps + tap[2];
                segments[strip->segment_count++] = (TnSegment){
                    input_offset(job, box, tap), tn_panel_rows(job->kernel, number * channels)};
            }
    strip->depth = strip->segment_count ? tn_panel_rows(job->kernel, span * channels) : 0;
}

/* The strip's pixels from `at`, through the filters of every group. */
static void convolve_line(const Job *job, TnStrip *strip, const int64_t *at, int64_t input_offset) {
    const TnConvolution *convolution = job->convolution;
    const TnMatrixKernel *kernel = job->kernel;
    const TnPixelsOut to = tn_pixels_out(convolution, at, 0);
    const int64_t size = (int64_t)tn_dtype_size(kernel->factor_dtype);
    for (int64_t group = 0; group < convolution->out.sizes[GROUP]; group++) {
        const TnPanels filters = tn_group_filters(&job->filters, group);
        const int64_t offset = group * filters.cols * kernel->lane_size;
        strip->cols = filters.cols;
        strip->a.data = (char *)convolution->input.data +
                        (input_offset + group * convolution->input.strides[GROUP]) * size;
        strip->out = (char *)to.out + offset;
        strip->epilogue.bias = to.bias ? (const char *)to.bias + offset : NULL;
        strip->addend.data = to.residual ? (char *)to.residual + offset : NULL;
        tn_multiply_panels(&filters, strip);
    }
}

static void convolve_box(const Job *job, const Box *box) {
    const TnConvolution *convolution = job->convolution;
    const int along = box->sides[1].count > box->sides[2].count ? 1 : 2, across = 3 - along;
    TnSegment segments[MOST_TAPS];
    TnStrip strip = {
        .rows = box->sides[along].count,
        .out_stride = convolution->out.strides[PIXEL + along],
        .addend = {NULL, job->kernel->sum_dtype, 1, convolution->residual.strides[PIXEL + along]},
        .epilogue = convolution->epilogue};
    list_segments(job, box, segments, &strip);
    /* A step that is never taken may be huge. */
    int64_t steps[TN_AXES] = {0};
    for (int i = 1; i < TN_AXES; i++)
        if (strip.depth > 0 && box->sides[i].count > 1)
            steps[i] = convolution->axes[i].stride * convolution->input.strides[PIXEL + i];
    strip.a.row_stride = steps[along];
    int64_t at[] = {box->image, box->sides[0].first, box->sides[1].first, box->sides[2].first};
    for (int64_t i = 0; i < box->sides[across].count; i++, at[1 + across]++)
        convolve_line(job, &strip, at,
                      box->image * convolution->input.strides[IMAGE] + i * steps[across]);
}

static void convolve_parts(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Job *job = argument;
    const TnKernelAxis *axes = job->convolution->axes;
    TnIndexRange lines = {0, job->lines}, width = {0, axes[2].out};
    TnIndexRange *split = job->by_lines ? &lines : &width;
    *split = (TnIndexRange){tn_part_start(split->end, job->parts, begin, 1),
                            tn_part_start(split->end, job->parts, end, 1)};
    for (int64_t line = lines.begin; line < lines.end;) {
        int64_t plane = line / axes[1].out, y = line % axes[1].out;
        Box box = {plane / axes[0].out,
                   {find_side(job, 0, plane % axes[0].out, axes[0].out, 1),
                    find_side(job, 1, y, tn_min(axes[1].out, y + lines.end - line), BOX_HEIGHT)}};
        for (int64_t x = width.begin; x < width.end; x += box.sides[2].count) {
            box.sides[2] = find_side(job, 2, x, width.end, BOX_WIDTH);
            convolve_box(job, &box);
        }
        line += box.sides[1].count;
    }
}

static bool run(TnKernelContext *ctx, const TnConvolution *convolution) {
    const TnKernelAxis *axes = convolution->axes;
    Job job = {.convolution = convolution};
    TN_TRY(tn_packed_filters(ctx, convolution, &job.filters));
    job.kernel = job.filters.first.kernel;
    for (int i = 0; i < TN_AXES; i++)
        for (int64_t tap = 0; tap < axes[i].taps; tap++)
            job.reach[i][tap] = tn_indices_within(tap * axes[i].dilation - axes[i].padding,
                                                  axes[i].stride, axes[i].out, axes[i].in);
    job.lines = convolution->out.sizes[IMAGE] * axes[0].out * axes[1].out;
    job.parts = tn_workers_for((double)job.lines * (double)axes[2].out *
                                   (double)tn_numel(&convolution->weight),
                               tn_thread_count(ctx));
    job.by_lines = job.lines % job.parts == 0 || job.lines >= 8 * job.parts;
    tn_parallel_for(ctx, job.parts, 1, convolve_parts, &job);
    return true;
}

/* Narrow filters are widened whole, for each call. */
static bool supports(const TnConvolution *convolution) {
    const TnMatrixKernel *kernel = convolution->kernel;
    const TnTensor *weight = &convolution->weight;
    for (int axis = 0; axis < TN_AXES; axis++)
        TN_ONLY_IF(convolution->axes[axis].taps <= MOST_AXIS_TAPS);
    return tn_pixel_rows_method.supports(convolution) && tn_numel(&convolution->input) > 0 &&
           tn_numel(weight) > 0 && tn_pixel_count(weight) <= MOST_TAPS &&
           (tn_is_narrow(kernel) ? tn_numel(weight) <= TN_L3_SHARE / (int64_t)sizeof(float)
                                 : weight->sizes[CHANNEL] % kernel->kr == 0);
}

/* Whether the strips are long, and the filters stay in the cache. */
static bool runs_at_full_speed(const TnConvolution *convolution) {
    const TnKernelAxis *width = &convolution->axes[2];
    const bool few = convolution->weight.sizes[IMAGE] <= FEW_FILTERS;
    const int64_t edges = (width->taps - 1) * tn_abs(width->dilation) / width->stride;
    const int64_t most_bytes = few ? TN_L3_SHARE : TN_L2_SIZE;
    return width->out - edges >= (few ? 4 : 10) &&
           tn_numel(&convolution->weight) <=
               most_bytes / (int64_t)tn_dtype_size(convolution->kernel->factor_dtype);
}

static bool beats_gathering(const TnConvolution *convolution) {
    const TnTensor *out = &convolution->out, *weight = &convolution->weight;
    const bool pixel_rows = tn_prefers_pixel_rows(convolution);
    TN_ONLY_IF(tn_gathers_patches(convolution, pixel_rows) && runs_at_full_speed(convolution));
    TN_ONLY_IF(convolution->packing || out->sizes[IMAGE] * tn_pixel_count(out) >= TN_MANY_PIXELS);
    if (pixel_rows)
        return true;
    /* The out is then transposed, which must take little beside its sums. */
    const TnKernelAxis *axis = &convolution->axes[2];
    const bool has_short_runs = axis->out <= SHORT_ROW || axis->stride > 1;
    return tn_size_between(weight, CHANNEL, TN_CONVOLUTION_RANK) >= DEEP &&
           (convolution->input.sizes[CHANNEL] >= TN_ENOUGH_CHANNELS || axis->stride > 1) &&
           tn_pixel_count(weight) > 1 &&
           (out->sizes[CHANNEL] > TN_ENOUGH_CHANNELS || has_short_runs);
}

static TnCost cost(const TnConvolution *convolution) {
    return beats_gathering(convolution) ? TN_COST_LEAST : TN_COST_HIGH;
}

/* The input needs only each group's channels side by side. */
static TnCopies copies(const TnConvolution *convolution) {
    const TnTensor *input = &convolution->input, *out = &convolution->out,
                   *residual = &convolution->residual;
    const TnMatrixKernel *kernel = convolution->kernel;
    return (TnCopies){
        .input =
            tn_copy_if(input->dtype != kernel->factor_dtype || tn_overwrites_input(convolution) ||
                           (input->strides[CHANNEL] != 1 && input->sizes[CHANNEL] > 1),
                       tn_filters_first),
        .weight = tn_copy_for_taps_first(convolution),
        .residual = tn_copy_if(residual->rank && !tn_has_channels_last(residual), tn_channels_last),
        .out = tn_copy_if(out->dtype != kernel->sum_dtype || !tn_has_channels_last(out),
                          tn_channels_last),
        .dtype = kernel->factor_dtype};
}

static int64_t band_height(const TnConvolution *convolution, TnCopies copied, int threads) {
    (void)threads;
    return copied.input || copied.out ? convolution->axes[1].out : 0;
}

const TnConvolutionMethod tn_direct_method = {"direct",    supports,
                                              cost,        copies,
                                              band_height, tn_plan_packed_filters,
                                              run,         .needs_large_images = true};
