/*
 * Convolution without gathering: the microkernel reads each tap's channels where they lie.
 *
 * The out is cut into boxes whose pixels all have the same taps within the input, so padding is
 * never read. A strip runs along a box's longer side: across the middle, and down the edges.
 */
#include "kernels/drivers/convolution.h"
#include "tenon/threads.h"

enum { GROUP = TN_GROUP_DIM, IMAGE = TN_IMAGE_DIM, CHANNEL = TN_CHANNEL_DIM, PIXEL = TN_PIXEL_DIM };
enum { MOST_AXIS_TAPS = 16, MOST_TAPS = 128 };

/* The input under a box is still in the cache when the edges beside it are done. */
enum { BOX_HEIGHT = 2 * TN_TILE_ROWS, BOX_WIDTH = 40 * TN_TILE_ROWS };

/* Every line reads all the filters. Where these are few, gathering would cost even more. */
enum { CACHED_BYTES = 512 * 1024, FEW_FILTERS = 32, MOST_BYTES = 8 * CACHED_BYTES };

typedef struct Job {
    const TnConvolution *convolution;
    const TnMatrix *filters;
    TnPanels panels;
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

bool tn_suits_direct(const TnConvolution *convolution, TnDtype factor_dtype) {
    const TnKernelAxis *axes = convolution->axes;
    const TnTensor *weight = &convolution->weight;
    for (int axis = 0; axis < TN_AXES; axis++)
        TN_TRY(axes[axis].taps <= MOST_AXIS_TAPS);
    const bool few = weight->sizes[IMAGE] <= FEW_FILTERS;
    const int64_t most_bytes = few ? MOST_BYTES : CACHED_BYTES;
    const TnKernelAxis *width = &axes[2];
    const int64_t edges =
        (width->taps - 1) * tn_max(width->dilation, -width->dilation) / width->stride;
    return width->out - edges >= (few ? 4 : 10) && tn_numel(&convolution->input) > 0 &&
           tn_size_between(weight, PIXEL, TN_CONVOLUTION_RANK) <= MOST_TAPS &&
           tn_numel(weight) > 0 &&
           tn_numel(weight) <= most_bytes / (int64_t)tn_dtype_size(factor_dtype) &&
           (factor_dtype != TN_BFLOAT16 || weight->sizes[CHANNEL] % 2 == 0);
}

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
    return (Side){first, tn_even_piece(end - first, limit, tn_min(limit, TN_TILE_ROWS)), taps};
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
                    input_offset(job, box, tap), tn_panel_rows(&job->panels, number * channels)};
            }
    strip->depth = strip->segment_count ? tn_panel_rows(&job->panels, span * channels) : 0;
}

/* The strip's pixels from `at`, through every panel of every group. */
static void convolve_line(const Job *job, TnStrip *strip, const int64_t *at, int64_t input_offset) {
    const TnConvolution *convolution = job->convolution;
    const TnPanels *panels = &job->panels;
    const TnPixelsOut to = tn_pixels_out(convolution, at, 0);
    const int64_t cols = convolution->out.sizes[CHANNEL],
                  size = (int64_t)tn_dtype_size(panels->factor_dtype);
    const int64_t depth = tn_size_between(&convolution->weight, CHANNEL, TN_CONVOLUTION_RANK);
    /* Only float32 has a bias of its own, and only it may have a residual. */
    const bool is_float32 = panels->sum_dtype == TN_FLOAT32;
    const char *bias = is_float32 ? to.bias : NULL, *addend = is_float32 ? to.residual : to.bias;
    for (int64_t group = 0; group < convolution->out.sizes[GROUP]; group++) {
        const char *filters =
            job->filters->tile.data + group * job->filters->batch_strides[1] * size;
        strip->a.data = (char *)convolution->input.data +
                        (input_offset + group * convolution->input.strides[GROUP]) * size;
        for (int64_t col = 0; col < cols; col += panels->width) {
            const int64_t offset = (group * cols + col) * panels->lane_size;
            strip->cols = tn_min(panels->width, cols - col);
            strip->b = tn_panel_at(panels, filters, depth, cols, 0, col);
            strip->b_stride = tn_panel_width(panels, cols, col);
            strip->out = (char *)to.out + offset;
            strip->bias = bias ? bias + offset : NULL;
            strip->addend.data = addend ? (char *)addend + offset : NULL;
            panels->multiply(strip);
        }
    }
    if (convolution->activate)
        convolution->activate(to.out, strip->out_stride, strip->rows,
                              convolution->out.sizes[GROUP] * cols);
}

static void convolve_box(const Job *job, const Box *box) {
    const TnConvolution *convolution = job->convolution;
    const int along = box->sides[1].count > box->sides[2].count ? 1 : 2, across = 3 - along;
    TnSegment segments[MOST_TAPS];
    TnStrip strip = {
        .rows = box->sides[along].count,
        .out_stride = convolution->out.strides[PIXEL + along],
        .addend = {NULL, job->panels.sum_dtype, 1, convolution->residual.strides[PIXEL + along]},
        .clamp = convolution->clamp};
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

void tn_convolve_direct(const TnKernelContext *ctx, const TnConvolution *convolution,
                        const TnMatrix *filters) {
    const TnKernelAxis *axes = convolution->axes;
    Job job = {.convolution = convolution, .filters = filters};
    tn_choose_panels(&job.panels, ctx->isa, filters->tile.dtype);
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
}
