/*
 * Winograd's convolution. A block of input tiles is transformed into points, each point is
 * multiplied by its own matrix of weights, and the sums are transformed back a panel at a time.
 */
#include "kernels/conv/methods.h"
#include "runtime/loops.h"
#include "tenon/threads.h"

TN_SINGLE_LOOPS(const TnWinogradLoops, winograd);

/* A block's points and sums share the second cache with the weights that stream past them. */
enum { BLOCK_FLOATS = 96 * 1024 };

/* With large weights, a block has at least this many tiles, so that fetching those pays. */
enum { CACHED_WEIGHTS = 160 * 1024, TILES_FOR_STREAMING = 54 };

/* Between points, so that they fall in different sets of the cache. */
enum { GAP = TN_ALIGNMENT / sizeof(float) };

typedef struct Job {
    const TnConvolution *convolution;
    const TnMatrixKernel *kernel;
    const TnWinogradLoops *loops;
    int side, points;
    int64_t in_channels, out_channels, padded_channels;
    int64_t tiles_down, tiles_across, tiles, block_tiles;
    int64_t tile_parts, col_parts;    /* for threads */
    int64_t input_stride, sum_stride; /* between points */
    float *scratch;
} Job;

/* Tiles [first, first + count), and the buffers that they pass through. */
typedef struct Block {
    int64_t first, count;
    float *inputs, *sums;
} Block;

static Job make_job(const TnConvolution *convolution) {
    const TnPacking *packing = convolution->packing;
    int side = packing->tile_side;
    Job job = {.convolution = convolution,
               .kernel = packing->kernel,
               .loops = TN_PICK(winograd_loops, packing->kernel->isa, TN_FLOAT32),
               .side = side,
               .points = (side + 2) * (side + 2),
               .in_channels = packing->channels,
               .out_channels = packing->cols,
               .padded_channels = tn_padded_cols(packing->kernel, packing->channels),
               .tiles_down = tn_ceil_div(convolution->axes[1].out, side),
               .tiles_across = tn_ceil_div(convolution->axes[2].out, side)};
    job.tiles = convolution->out.sizes[TN_IMAGE_DIM] * job.tiles_down * job.tiles_across;
    int64_t fitting = BLOCK_FLOATS / job.points / (job.padded_channels + job.kernel->nr);
    bool streams = job.points * job.in_channels * job.out_channels > CACHED_WEIGHTS;
    job.block_tiles = tn_max(fitting / TN_MR * TN_MR, streams ? TILES_FOR_STREAMING : TN_MR);
    job.block_tiles = tn_min(job.block_tiles, job.tiles);
    job.input_stride = job.block_tiles * job.padded_channels + GAP;
    job.sum_stride = job.block_tiles * job.kernel->nr + GAP;
    return job;
}

static int64_t floats_per_worker(const Job *job) {
    return tn_round_up(job->points * (job->input_stride + job->sum_stride), GAP);
}

/* The image, and the position in it, of a tile's first output pixel. */
static void locate_tile(const Job *job, int64_t number, int64_t at[1 + TN_AXES]) {
    int64_t row = number / job->tiles_across;
    at[0] = row / job->tiles_down;
    at[1] = 0;
    at[2] = row % job->tiles_down * job->side;
    at[3] = number % job->tiles_across * job->side;
}

static void transform_inputs(const Job *job, const Block *block) {
    const TnTensor *input = &job->convolution->input;
    const TnKernelAxis *axes = job->convolution->axes;
    for (int64_t i = 0; i < block->count; i++) {
        int64_t at[1 + TN_AXES];
        locate_tile(job, block->first + i, at);
        TnWinogradInput from = {(const float *)input->data + at[0] * input->strides[TN_IMAGE_DIM],
                                axes[1].in,
                                axes[2].in,
                                input->strides[TN_PIXEL_DIM + 1],
                                input->strides[TN_PIXEL_DIM + 2],
                                at[2] - axes[1].padding,
                                at[3] - axes[2].padding};
        TnWinogradTile tile = {job->side, job->in_channels,
                               block->inputs + i * job->padded_channels, job->input_stride};
        job->loops->transform_input(&tile, &from);
    }
}

static void multiply_points(const Job *job, const Block *block, int64_t col, int64_t cols) {
    const int64_t width = tn_padded_cols(job->kernel, cols), size = job->in_channels * width;
    const float *weights =
        (const float *)job->convolution->weight.data + col * job->points * job->in_channels;
    const float *end =
        (const float *)job->convolution->weight.data + job->convolution->packing->group_size;
    TnStrip strip = {.rows = block->count,
                     .cols = width,
                     .depth = job->in_channels,
                     .b_stride = width,
                     .out_stride = width};
    for (int point = 0; point < job->points; point++, weights += size) {
        strip.a = tn_dense_tile(block->inputs + point * job->input_stride, TN_FLOAT32,
                                job->padded_channels);
        strip.b = weights;
        strip.out = block->sums + point * job->sum_stride;
        if (weights + 2 * size <= end)
            strip.upcoming =
                (TnUpcoming){(const char *)(weights + size), 1, size * (int64_t)sizeof(float)};
        tn_multiply_strip(job->kernel->multiply, &strip);
    }
}

static void transform_outputs(const Job *job, const Block *block, int64_t col, int64_t cols) {
    const TnConvolution *convolution = job->convolution;
    for (int64_t i = 0; i < block->count; i++) {
        int64_t at[1 + TN_AXES];
        locate_tile(job, block->first + i, at);
        TnWinogradOutput output = {tn_pixels_out(convolution, at, col),
                                   convolution->out.strides[TN_PIXEL_DIM + 1],
                                   convolution->residual.strides[TN_PIXEL_DIM + 1],
                                   tn_min(job->side, convolution->axes[1].out - at[2]),
                                   tn_min(job->side, convolution->axes[2].out - at[3])};
        TnWinogradTile tile = {job->side, cols, block->sums + i * tn_padded_cols(job->kernel, cols),
                               job->sum_stride};
        job->loops->transform_output(&tile, &output);
        for (int64_t y = 0; convolution->epilogue.activate && y < output.height; y++)
            tn_activate(&convolution->epilogue, (float *)output.to.out + y * output.out_row_stride,
                        output.to.out_stride, output.width, cols);
    }
}

static void convolve_part(const Job *job, Block *block, int64_t tile_part, int64_t col_part) {
    const int64_t width = job->kernel->nr;
    int64_t begin = tn_part_start(job->tiles, job->tile_parts, tile_part, 1);
    int64_t end = tn_part_start(job->tiles, job->tile_parts, tile_part + 1, 1);
    int64_t col_begin = tn_part_start(job->out_channels, job->col_parts, col_part, width);
    int64_t col_end = tn_part_start(job->out_channels, job->col_parts, col_part + 1, width);
    int64_t count = tn_even_piece(end - begin, job->block_tiles, TN_MR);
    for (block->first = begin; block->first < end; block->first += count) {
        block->count = tn_min(count, end - block->first);
        transform_inputs(job, block);
        for (int64_t col = col_begin; col < col_end; col += width) {
            multiply_points(job, block, col, tn_min(width, col_end - col));
            transform_outputs(job, block, col, tn_min(width, col_end - col));
        }
    }
}

static void convolve_parts(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    Block block = {.inputs = job->scratch + worker * floats_per_worker(job)};
    block.sums = block.inputs + job->points * job->input_stride;
    for (int64_t part = begin; part < end; part++)
        convolve_part(job, &block, part / job->col_parts, part % job->col_parts);
}

/* Threads that share tiles each transform them; those that share panels each fetch them. */
static void choose_parts(Job *job, int64_t threads) {
    enum { ENOUGH_TILES = 4 * TN_MR };
    double work =
        (double)job->tiles * job->points * (double)job->in_channels * (double)job->out_channels;
    int64_t workers = tn_workers_for(work, threads);
    int64_t panels = tn_ceil_div(job->out_channels, job->kernel->nr);
    job->col_parts = 1;
    for (int64_t parts = 2; parts <= tn_min(workers, panels); parts++)
        if (workers % parts == 0 && job->tiles * job->col_parts < ENOUGH_TILES * workers)
            job->col_parts = parts;
    job->tile_parts = tn_min(workers / job->col_parts, job->tiles);
}

static bool convolve(TnKernelContext *ctx, const TnConvolution *convolution) {
    Job job = make_job(convolution);
    choose_parts(&job, tn_thread_count(ctx));
    int64_t parts = job.tile_parts * job.col_parts;
    TN_TRY(job.scratch = tn_scratch(
               ctx, tn_saturating_bytes(parts * floats_per_worker(&job), sizeof(float))));
    tn_parallel_for(ctx, parts, 1, convolve_parts, &job);
    return true;
}

static void plan_scratch(const TnKernelContext *ctx, TnPlan *plan,
                         const TnConvolution *convolution) {
    Job job = make_job(convolution);
    tn_plan_scratch(plan, floats_per_worker(&job), (size_t)tn_thread_count(ctx) * sizeof(float));
}

static bool supports(const TnConvolution *convolution) {
    return convolution->packing && convolution->packing->tile_side;
}

/* packing.c has weighed it against the others already. */
static TnCost cost(const TnConvolution *convolution) {
    (void)convolution;
    return TN_COST_LEAST;
}

const TnConvolutionMethod tn_winograd_method = {
    "winograd", supports, cost, tn_channels_last_copies, NULL, plan_scratch, convolve};
