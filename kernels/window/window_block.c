/*
 * A block of output rows goes through one pass for each axis, outermost first,
 * between two buffers that stay in cache. Every pass runs vectors across its axis; where pixels
 * are too short for that, the last pass works on the block's transpose.
 */
#include "kernels/window/window_job.h"
#include "runtime/loops.h"
#include "runtime/tile.h"

TN_NUMBER_LOOPS(const TnWindowLoops, window);

enum { FASTEST_PREFETCH = 8 };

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

/*
 * The inputs that these outputs read. A whole axis of outputs gets the whole axis of inputs,
 * so that the slabs stay contiguous.
 */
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
    pass->prefetches_to = job->prefetches && pass->to == stage->target;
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

void tn_window_block(const Job *job, Range planes, Range slabs, Range rows, char *buffers) {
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
