/* The window driver: cutting the out into blocks, and tabulating the windows of each axis. */
#include "kernels/window/window.h"

#include <math.h>
#include <string.h>

#include "kernels/window/window_job.h"
#include "runtime/cpu/caches.h"
#include "runtime/walk.h"

enum {
    BLOCK_BYTES = 16 * TN_BLOCK,
    SHORT_PIXEL = 8,                  /* shorter ones are transposed */
    TRANSPOSED_ROWS = TN_BLOCK / 64,  /* in multiples of this many rows */
    SMALL_PLANE = TN_BLOCK / 4,       /* and smaller ones are transposed whole */
    PREFETCHED_FROM = 2 * TN_L2_SIZE, /* larger tensors are prefetched */
    GRAIN_ELEMENTS = 32 * 1024
};

static int64_t times(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static TnAxis untouched(int64_t size) {
    return (TnAxis){NULL, size, size, .step = 1, .advance = 1, .reach = 1};
}

/* A bound on the inputs that `count` windows in a row need. */
static int64_t span_of(const TnAxis *axis, int64_t count) {
    int64_t advance = times(count - 1, axis->advance);
    if (count == axis->out_size || advance >= axis->in_size - taps_of(axis))
        return axis->in_size;
    return advance + axis->reach;
}

static int64_t rows_per_block(const Job *job, int threads) {
    const TnAxis *axes = job->axes;
    int64_t row = tn_max(axes[WIDTH].in_size, axes[WIDTH].out_size) * job->pixel;
    if (job->dtype != job->compute || axes[DEPTH].rule)
        row = times(row, tn_ceil_div(axes[HEIGHT].in_size, axes[HEIGHT].out_size));
    int64_t rows = tn_max(BLOCK_BYTES / (int64_t)tn_dtype_size(job->compute) / row, 1);
    if (threads > 1)
        rows = tn_min(
            rows, tn_ceil_div(job->planes * axes[DEPTH].out_size * axes[HEIGHT].out_size, threads));
    if (job->transposes_planes)
        return 4 * TRANSPOSED_ROWS * axes[DEPTH].out_size * axes[HEIGHT].out_size;
    return job->transposes_rows
               ? tn_round_up(rows, TRANSPOSED_ROWS * (job->compute == TN_UINT8 ? 4 : 1))
               : rows;
}

static void choose_blocks(Job *job, int threads) {
    const TnAxis *depth = &job->axes[DEPTH], *height = &job->axes[HEIGHT];
    const TnAxis *width = &job->axes[WIDTH];
    int64_t rows = rows_per_block(job, threads);
    job->block_height = height->out_size < 2 * rows ? height->out_size : rows;
    int64_t slabs = tn_max(rows / height->out_size, 1);
    job->block_depth = tn_min(depth->out_size, slabs);
    job->block_planes = tn_min(job->planes, tn_max(slabs / depth->out_size, 1));

    int64_t row = width->in_size * job->pixel, slab = span_of(height, job->block_height) * row;
    int64_t most =
        times(job->block_depth * job->block_height, tn_max(row, width->out_size * job->pixel));
    if (depth->rule)
        most = tn_max(most, times(job->block_depth, slab));
    if (job->dtype != job->compute || job->transposes_planes)
        most = tn_max(most, span_of(depth, job->block_depth) * slab);
    size_t bytes = tn_saturating_bytes(times(most, job->block_planes), tn_dtype_size(job->compute));
    job->buffer_size = tn_saturating_align(bytes, TN_ALIGNMENT);
}

/* For a result that is not empty. */
static void describe(Job *job, const TnKernelContext *ctx, const TnWindowing *windowing,
                     const TnTensor *input, TnImageLayout layout) {
    job->kind = windowing->kind;
    job->dtype = input->dtype;
    job->compute = windowing->compute;
    job->isa = ctx->isa;
    job->planes = tn_image_planes(input, layout);
    job->pixel = tn_pixel_length(input, layout);
    job->last_axis = -1;
    for (int i = 0, given = windowing->axis_count - TN_MAX_AXES; i < TN_MAX_AXES; i++, given++) {
        int64_t size = given < 0 ? 1 : windowing->axes[given].in_size;
        if (given >= 0 && windowing->axes[given].rule)
            job->axes[job->last_axis = i] = windowing->axes[given];
        else
            job->axes[i] = untouched(size);
    }
    bool is_short = job->pixel < (job->compute == TN_UINT8 ? 4 : 1) * SHORT_PIXEL;
    job->transposes_planes = is_short && job->planes >= TRANSPOSED_ROWS &&
                             tn_max(plane_size(job, false), plane_size(job, true)) <= SMALL_PLANE;
    job->transposes_rows = !job->transposes_planes && is_short && job->last_axis == WIDTH;
    choose_blocks(job, tn_thread_count(ctx));
}

TnShape tn_windowed_shape(const TnWindowing *windowing, const TnTensor *input) {
    TnShape shape = {input->rank};
    for (int dim = 0, axis = windowing->axis_count - input->rank; dim < input->rank; dim++, axis++)
        shape.sizes[dim] = axis < 0 ? input->sizes[dim] : windowing->axes[axis].out_size;
    return shape;
}

/* Bytes are rounded after each axis, so they follow PyTorch's order: first the width alone. */
static bool split_for_bytes(const TnWindowing *windowing, const TnTensor *input,
                            TnImageLayout layout, TnWindowing halves[2], TnTensor *between) {
    if (windowing->compute != TN_UINT8 || !windowing->axes[0].rule || !windowing->axes[1].rule)
        return false;
    halves[0] = halves[1] = *windowing;
    halves[0].axes[0] = untouched(windowing->axes[0].in_size);
    halves[1].axes[1] = untouched(windowing->axes[1].out_size);
    TnShape shape = tn_windowed_shape(&halves[0], input);
    *between = tn_dense_image(input->dtype, tn_shape_sizes(&shape), layout);
    return true;
}

static void plan_job(const TnKernelContext *ctx, TnPlan *plan, const TnWindowing *windowing,
                     const TnTensor *input, TnImageLayout layout) {
    Job job;
    describe(&job, ctx, windowing, input, layout);
    tn_plan_scratch(plan, tn_thread_count(ctx) * buffers_per_worker(&job), job.buffer_size);
    for (const TnAxis *axis = job.axes; axis < job.axes + TN_MAX_AXES; axis++) {
        if (axis->rule)
            tn_plan_scratch(plan, axis->out_size, sizeof(TnWindow));
        if (axis->rule && job.kind == TN_WINDOW_WEIGHTED)
            tn_plan_scratch(plan, times(axis->out_size, taps_of(axis)), 2 * sizeof(double));
    }
}

bool tn_plan_windows(TnKernelContext *ctx, const TnValue *args, TnPlan *plan,
                     const TnWindowing *windowing, const TnTensor *input) {
    TnImageLayout layout = tn_image_layout(input, windowing->axis_count);
    TnShape shape = tn_windowed_shape(windowing, input);
    for (size_t i = 0; i < plan->count; i++)
        TN_TRY(tn_plan_image_out(ctx, args, plan, i, i == 0 ? input->dtype : TN_INT64,
                                 tn_shape_sizes(&shape), layout));
    for (int dim = 0; dim < shape.rank; dim++)
        if (shape.sizes[dim] == 0 || input->sizes[dim] == 0)
            return true;
    tn_plan_image(plan, input, input->dtype, layout);
    TnWindowing halves[2];
    TnTensor between;
    if (split_for_bytes(windowing, input, layout, halves, &between)) {
        tn_plan_scratch(plan, tn_numel(&between), 1);
        plan_job(ctx, plan, &halves[0], input, layout);
        plan_job(ctx, plan, &halves[1], &between, layout);
    } else {
        plan_job(ctx, plan, windowing, input, layout);
    }
    return true;
}

/* Scales weights to whole numbers with as many fraction bits as int16 allows, as PyTorch does. */
static int to_fixed_point(double *weights, int64_t count) {
    enum { MOST_BITS = 22 };
    double largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = weights[i] > largest ? weights[i] : largest;
    int bits = 0;
    while (bits < MOST_BITS && largest * (2 << bits) + 0.5 < INT16_MAX + 1)
        bits++;
    for (int64_t i = 0; i < count; i++)
        weights[i] = weights[i] * (1 << bits) + copysign(0.5, weights[i]);
    return bits;
}

static bool tabulate(TnKernelContext *ctx, const Job *job, const TnAxis *axis, Table *table) {
    int64_t taps = taps_of(axis), count = times(axis->out_size, taps);
    TnWindow *windows = tn_scratch(ctx, tn_saturating_bytes(axis->out_size, sizeof *windows));
    double *weights = NULL;
    TN_TRY(windows);
    if (job->kind == TN_WINDOW_WEIGHTED) {
        TN_TRY(weights = tn_scratch(ctx, tn_saturating_bytes(count, 2 * sizeof *weights)));
        memset(weights, 0, (size_t)count * sizeof *weights);
    }
    for (int64_t i = 0; i < axis->out_size; i++)
        windows[i] = axis->rule(axis, i, weights ? weights + i * taps : NULL);
    *table = (Table){windows};
    if (weights) {
        table->fraction_bits = job->compute == TN_UINT8 ? to_fixed_point(weights, count) : 0;
        table->weights = (const char *)(weights + count);
        tn_cast(ctx->isa, weights + count, weight_dtype(job), weights, TN_FLOAT64, count);
    }
    return true;
}

static Range block_range(int64_t index, int64_t block, int64_t size) {
    return (Range){index * block, tn_min(block, size - index * block)};
}

static void run_blocks(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    int64_t depth = job->axes[DEPTH].out_size, height = job->axes[HEIGHT].out_size;
    int64_t layers = tn_ceil_div(depth, job->block_depth);
    int64_t bands = tn_ceil_div(height, job->block_height);
    for (int64_t i = begin; i < end; i++)
        tn_window_block(job, block_range(i / bands / layers, job->block_planes, job->planes),
                        block_range(i / bands % layers, job->block_depth, depth),
                        block_range(i % bands, job->block_height, height),
                        job->buffers + (size_t)worker * buffers_per_worker(job) * job->buffer_size);
}

/* The tensors are dense in `layout`. */
static bool run_job(TnKernelContext *ctx, const TnWindowing *windowing, TnImageLayout layout,
                    const TnTensor *input, const TnTensor *out, void *indices) {
    Job job;
    describe(&job, ctx, windowing, input, layout);
    job.input = input->data;
    job.out = out->data;
    job.indices = indices;
    int buffers = tn_thread_count(ctx) * buffers_per_worker(&job);
    TN_TRY(job.buffers = tn_scratch(ctx, tn_saturating_bytes(buffers, job.buffer_size)));
    for (int axis = 0; axis < TN_MAX_AXES; axis++)
        TN_TRY(!job.axes[axis].rule || tabulate(ctx, &job, &job.axes[axis], &job.tables[axis]));
    int64_t blocks = tn_ceil_div(job.planes, job.block_planes) *
                     tn_ceil_div(job.axes[DEPTH].out_size, job.block_depth) *
                     tn_ceil_div(job.axes[HEIGHT].out_size, job.block_height);
    int64_t elements = tn_max(tn_numel(input), tn_numel(out));
    job.prefetches = tn_nbytes(input) + tn_nbytes(out) > PREFETCHED_FROM;
    tn_parallel_for(ctx, blocks, tn_ceil_div(GRAIN_ELEMENTS, elements / blocks), run_blocks, &job);
    return true;
}

bool tn_run_windows(TnKernelContext *ctx, const TnWindowing *windowing, const TnTensor *input,
                    const TnTensor *out, const TnTensor *indices) {
    if (tn_numel(out) == 0)
        return true;
    TnImageLayout layout = tn_image_layout(input, windowing->axis_count);
    TnTensor from, to, positions, between;
    TnWindowing halves[2];
    TN_TRY(tn_read_image(ctx, input, input->dtype, layout, &from) &&
           tn_write_image(ctx, out, out->dtype, layout, &to) &&
           (!indices || tn_write_image(ctx, indices, TN_INT64, layout, &positions)));
    if (split_for_bytes(windowing, input, layout, halves, &between))
        TN_TRY(tn_give_scratch(ctx, &between) &&
               run_job(ctx, &halves[0], layout, &from, &between, NULL) &&
               run_job(ctx, &halves[1], layout, &between, &to, NULL));
    else
        TN_TRY(run_job(ctx, windowing, layout, &from, &to, indices ? positions.data : NULL));
    tn_copy(ctx, out, &to);
    if (indices)
        tn_copy(ctx, indices, &positions);
    return true;
}
