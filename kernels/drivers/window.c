/*
 * The window driver. A block of output rows goes through one pass for each axis, outermost first,
 * between two buffers that stay in cache. Every pass runs vectors across its axis; where pixels
 * are too short for that, the last pass works on the block's transpose.
 */
#include "kernels/drivers/window.h"

#include <math.h>
#include <string.h>

#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/walk.h"

TN_NUMBER_LOOPS(const TnWindowLoops, window);

enum { DEPTH, HEIGHT, WIDTH };

enum {
    BLOCK_BYTES = 16 * TN_BLOCK,
    SHORT_PIXEL = 8,                 /* shorter ones are transposed */
    TRANSPOSED_ROWS = TN_BLOCK / 64, /* in multiples of this many rows */
    SMALL_PLANE = TN_BLOCK / 4,      /* and smaller ones are transposed whole */
    CACHED_BYTES = 1 << 20,          /* larger tensors are prefetched */
    FASTEST_PREFETCH = 8,
    GRAIN_ELEMENTS = 32 * 1024
};

typedef struct Table {
    const TnWindow *windows;
    const char *weights;
    int fraction_bits;
} Table;

typedef struct Job {
    TnWindowKind kind;
    TnDtype dtype, compute;
    TnAxis axes[TN_MAX_AXES];
    int last_axis; /* that has a rule, or -1 */
    int64_t planes, pixel;
    bool transposes_planes, transposes_rows;
    bool prefetches;

    /* A block's outputs: it takes several of one only if it takes all of the next. */
    int64_t block_planes, block_depth, block_height;
    size_t buffer_size;

    TnIsa isa;
    Table tables[TN_MAX_AXES];
    char *input, *out, *indices, *buffers;
} Job;

typedef struct Range {
    int64_t begin, count;
} Range;

typedef struct Bytes {
    const char *begin;
    int64_t count;
} Bytes;

/* A block on its way through the passes. */
typedef struct Stage {
    char *values, *positions;
    char *spare, *other; /* buffers that hold values, then positions */
    char *target;        /* where the last step writes values, or NULL if they need a cast */
    int64_t pixel;
    Bytes upcoming[2]; /* for the passes to prefetch, in turn: the out, and the next input */
} Stage;

static int64_t times(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static TnAxis untouched(int64_t size) {
    return (TnAxis){NULL, size, size, .step = 1, .advance = 1, .reach = 1};
}

static int64_t taps_of(const TnAxis *axis) {
    return tn_min(axis->reach, axis->in_size);
}

/* A bound on the inputs that `count` windows in a row need. */
static int64_t span_of(const TnAxis *axis, int64_t count) {
    int64_t advance = times(count - 1, axis->advance);
    if (count == axis->out_size || advance >= axis->in_size - taps_of(axis))
        return axis->in_size;
    return advance + axis->reach;
}

static int64_t plane_size(const Job *job, bool of_out) {
    int64_t size = job->pixel;
    for (const TnAxis *axis = job->axes; axis < job->axes + TN_MAX_AXES; axis++)
        size *= of_out ? axis->out_size : axis->in_size;
    return size;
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

static int buffers_per_worker(const Job *job) {
    return job->kind == TN_WINDOW_ARGMAX ? 4 : 2;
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

static TnDtype weight_dtype(const Job *job) {
    return job->compute == TN_UINT8 ? TN_INT32 : job->compute;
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

/* The inputs that some outputs need. All the outputs get all the inputs, so that slabs run on. */
static Range inputs_of(const Job *job, int axis, Range outputs) {
    const TnAxis *along = &job->axes[axis];
    if (!along->rule)
        return outputs;
    if (outputs.count == along->out_size)
        return (Range){0, along->in_size};
    int64_t begin = along->in_size, end = 0;
    for (int64_t i = 0; i < outputs.count; i++) {
        TnWindow window = job->tables[axis].windows[outputs.begin + i];
        if (window.count > 0) {
            begin = tn_min(begin, window.first);
            end = tn_max(end, window.first + (window.count - 1) * along->step + 1);
        }
    }
    return begin < end ? (Range){begin, end - begin} : (Range){0, 0};
}

/* Moves on to the spare buffer, or to the target, and returns where the values were. */
static char *advance(Stage *stage, bool is_last) {
    char *values = stage->values, *spare = stage->spare;
    stage->values = is_last && stage->target ? stage->target : spare;
    stage->spare = stage->other;
    stage->other = spare;
    return values;
}

static void share_prefetching(const Job *job, Stage *stage, TnWindowPass *pass) {
    int64_t written =
        pass->outer * pass->count * pass->length * (int64_t)tn_dtype_size(job->compute);
    pass->upcoming = stage->upcoming[0].begin;
    if (job->prefetches && written > 0)
        pass->upcoming_rate =
            tn_min(tn_ceil_div(stage->upcoming[0].count, written), FASTEST_PREFETCH);
    stage->upcoming[0] = stage->upcoming[1];
    stage->upcoming[1].count = 0;
}

/* Completes and runs `pass`, which has its geometry. */
static void run_pass(const Job *job, Stage *stage, int axis, Range outputs, TnWindowPass *pass) {
    const Table *table = &job->tables[axis];
    pass->from_positions = stage->positions;
    if (job->kind == TN_WINDOW_ARGMAX)
        pass->to_positions = stage->positions = stage->spare + job->buffer_size;
    pass->from =
        advance(stage, axis == job->last_axis && !job->transposes_planes && !job->transposes_rows);
    pass->to = stage->values;
    pass->count = outputs.count;
    pass->windows = table->windows + outputs.begin;
    pass->step = job->axes[axis].step;
    if (table->weights) {
        pass->taps = taps_of(&job->axes[axis]);
        pass->weights =
            table->weights + outputs.begin * pass->taps * tn_dtype_size(weight_dtype(job));
        pass->fraction_bits = table->fraction_bits;
    }
    pass->unit = 1;
    for (int inner = axis + 1; inner < TN_MAX_AXES; inner++)
        pass->unit *= job->axes[inner].in_size;
    pass->least_integer =
        job->dtype == TN_UINT8 ? 0 : INT64_MIN >> (64 - 8 * tn_dtype_size(job->dtype));
    share_prefetching(job, stage, pass);
    TN_PICK(window_loops, job->isa, job->compute)->combine[job->kind](pass);
}

static void transpose_into(const Job *job, char *to, char *from, int64_t rows, int64_t cols) {
    tn_copy_tile(job->isa, tn_dense_tile(to, job->compute, rows),
                 (TnTile){from, job->compute, cols, 1}, cols, rows);
}

/* Takes [rows][cols] to [cols][rows]. */
static void transpose(const Job *job, Stage *stage, int64_t rows, int64_t cols, bool is_last) {
    if (rows == 1 || cols == 1)
        return;
    if (stage->positions) {
        transpose_into(job, stage->spare + job->buffer_size, stage->positions, rows, cols);
        stage->positions = stage->spare + job->buffer_size;
    }
    char *from = advance(stage, is_last);
    transpose_into(job, stage->values, from, rows, cols);
}

static void combine_width(const Job *job, Stage *stage, int64_t rows) {
    const TnAxis *width = &job->axes[WIDTH];
    int64_t row = width->in_size * stage->pixel, across = job->transposes_rows ? rows : 1;
    TnWindowPass pass = {.outer = rows / across,
                         .outer_stride = row,
                         .length = stage->pixel * across,
                         .row_stride = stage->pixel * across};
    transpose(job, stage, across, row, false);
    run_pass(job, stage, WIDTH, (Range){0, width->out_size}, &pass);
    transpose(job, stage, width->out_size * stage->pixel, across, true);
}

/* Some of the out, and the input that it needs. */
typedef struct Block {
    Range planes, slabs, rows;
    Range in_slabs, in_rows;
} Block;

/* Finds the block's input, in the compute type. Returns the stride between its slabs. */
static int64_t read_block(const Job *job, Stage *stage, const Block *block) {
    int64_t row = job->axes[WIDTH].in_size * job->pixel, size = (int64_t)tn_dtype_size(job->dtype);
    int64_t slab = job->axes[HEIGHT].in_size * row, needed = block->in_rows.count * row;
    int64_t first_slab = block->planes.begin * job->axes[DEPTH].in_size + block->in_slabs.begin;
    int64_t slabs = block->planes.count * block->in_slabs.count;
    stage->values = job->input + (first_slab * slab + block->in_rows.begin * row) * size;
    stage->upcoming[1] = (Bytes){stage->values + (tn_max(slabs - 1, 0) * slab + needed) * size,
                                 slabs * needed * size};
    if (job->axes[HEIGHT].advance > job->axes[HEIGHT].reach)
        stage->upcoming[1].count = 0; /* most rows are skipped */
    if (job->dtype == job->compute)
        return slab;
    TnTile stored = {advance(stage, false), job->dtype, 1, slab};
    tn_copy_tile(job->isa, tn_dense_tile(stage->values, job->compute, needed), stored, slabs,
                 needed);
    return needed;
}

static void combine_block(const Job *job, Stage *stage, const Block *block) {
    int64_t slab = read_block(job, stage, block), planes = block->planes.count;
    int64_t across = job->transposes_planes ? planes : 1;
    transpose(job, stage, across, plane_size(job, false), false);
    planes /= across;
    slab *= across;
    stage->pixel = job->pixel * across;

    int64_t row = job->axes[WIDTH].in_size * stage->pixel;
    if (job->axes[DEPTH].rule) {
        TnWindowPass pass = {.outer = planes,
                             .outer_stride = block->in_slabs.count * slab,
                             .length = block->in_rows.count * row,
                             .row_stride = slab,
                             .origin = block->in_slabs.begin};
        run_pass(job, stage, DEPTH, block->slabs, &pass);
        slab = pass.length;
    }
    if (job->axes[HEIGHT].rule) {
        TnWindowPass pass = {.outer = planes * block->slabs.count,
                             .outer_stride = slab,
                             .length = row,
                             .row_stride = row,
                             .origin = block->in_rows.begin};
        run_pass(job, stage, HEIGHT, block->rows, &pass);
    }
    if (job->axes[WIDTH].rule)
        combine_width(job, stage, planes * block->slabs.count * block->rows.count);
    transpose(job, stage, plane_size(job, true), across, true);
}

static void run_block(const Job *job, Range planes, Range slabs, Range rows, char *buffers) {
    Block block = {planes, slabs, rows, inputs_of(job, DEPTH, slabs), inputs_of(job, HEIGHT, rows)};
    int64_t row = job->axes[WIDTH].out_size * job->pixel, size = (int64_t)tn_dtype_size(job->dtype);
    int64_t first_slab = planes.begin * job->axes[DEPTH].out_size + slabs.begin;
    int64_t offset = (first_slab * job->axes[HEIGHT].out_size + rows.begin) * row;
    int64_t count = planes.count * slabs.count * rows.count * row;
    char *out = job->out + offset * size;
    Stage stage = {.spare = buffers,
                   .other = buffers + buffers_per_worker(job) / 2 * job->buffer_size,
                   .target = job->dtype == job->compute ? out : NULL,
                   .upcoming = {{out, count * size}}};
    combine_block(job, &stage, &block);
    if (stage.values != out)
        tn_cast(job->isa, out, job->dtype, stage.values, job->compute, count);
    if (stage.positions)
        tn_cast(job->isa, job->indices + offset * sizeof(int64_t), TN_INT64, stage.positions,
                tn_dtype_size(job->compute) == 4 ? TN_INT32 : TN_INT64, count);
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
        run_block(job, block_range(i / bands / layers, job->block_planes, job->planes),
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
    job.prefetches = tn_nbytes(input) + tn_nbytes(out) > CACHED_BYTES;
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
        TN_TRY(tn_allocate_image(ctx, &between) &&
               run_job(ctx, &halves[0], layout, &from, &between, NULL) &&
               run_job(ctx, &halves[1], layout, &between, &to, NULL));
    else
        TN_TRY(run_job(ctx, windowing, layout, &from, &to, indices ? positions.data : NULL));
    tn_copy(ctx, out, &to);
    if (indices)
        tn_copy(ctx, indices, &positions);
    return true;
}
