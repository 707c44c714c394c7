/* The driver for operators that work line by line. */
#include "kernels/common/lines.h"

#include "runtime/arithmetic.h"
#include "runtime/walk.h"

enum {
    BUNDLE = 4 * TN_BLOCK, /* elements that are staged at once, if the lines are short enough */
    CROSSING_BUNDLE = 8 * BUNDLE, /* the same where more lines make longer rows */
    SMALL_BUNDLE = 128,           /* elements too few to be worth a call */
    FEW_LINES = 8,                /* too few to fill vectors */
    LINE = 32                     /* lines that are staged together if they share cache lines */
};

typedef struct Job {
    const TnLines *lines;
    TnBundleTask *task;
    const void *argument;
    TnIsa isa;
    int64_t length, strides[TN_LINE_OPERANDS]; /* along the lines */
    bool across, flips;                        /* flips: bundles go down the walk's tiles */
    unsigned staged;                           /* a bit for each operand */
    int64_t bundle;                            /* the most lines at once */
    size_t stage_bytes, worker_bytes;
    char *scratch;
} Job;

static void copy_lines(const Job *job, TnTile to, TnTile from, int64_t count, int64_t length) {
    if (job->across)
        tn_copy_tile(job->isa, tn_transposed_tile(to), tn_transposed_tile(from), length, count);
    else
        tn_copy_tile(job->isa, to, from, count, length);
}

static void run_bundle(const Job *job, const TnTile *tiles, int64_t count, char *scratch) {
    const TnLines *lines = job->lines;
    TnBundle bundle = {job->isa, count, job->length, job->across};
    bundle.offset =
        (tiles[0].data - (char *)lines->tensors[0]->data) / (int64_t)tn_dtype_size(tiles[0].dtype);
    for (int i = 0; i < lines->count; i++) {
        bundle.tiles[i] = tiles[i];
        if (job->staged >> i & 1) {
            bundle.tiles[i] = job->across ? (TnTile){scratch, lines->dtype, count, 1}
                                          : tn_dense_tile(scratch, lines->dtype, job->length);
            scratch += job->stage_bytes;
        }
    }
    bundle.workspace = scratch;
    if (job->staged & 1)
        copy_lines(job, bundle.tiles[0], tiles[0], count, job->length);
    job->task(job->argument, &bundle);
    for (int i = 1; i < lines->dense; i++)
        if (job->staged >> i & 1)
            copy_lines(job, tiles[i], bundle.tiles[i], count,
                       tn_line_length(lines->tensors[i], lines->dim));
}

/* Each element of the walk's tiles is the start of a line. */
static void run_tiles(void *argument, const TnTile *starts, int64_t rows, int64_t cols,
                      int worker) {
    const Job *job = argument;
    int64_t groups = job->flips ? cols : rows, count = job->flips ? rows : cols;
    char *scratch = job->scratch ? job->scratch + (size_t)worker * job->worker_bytes : NULL;
    for (int64_t group = 0; group < groups; group++) {
        for (int64_t first = 0; first < count; first += job->bundle) {
            TnTile tiles[TN_LINE_OPERANDS] = {0};
            for (int i = 0; i < job->lines->count; i++) {
                TnTile start = tn_tile_at(job->flips ? tn_transposed_tile(starts[i]) : starts[i],
                                          group, first);
                tiles[i] = (TnTile){start.data, start.dtype, job->strides[i], start.col_stride};
            }
            run_bundle(job, tiles, tn_min(job->bundle, count - first), scratch);
        }
    }
}

static void start_walk(TnWalk *walk, Job *job) {
    const TnLines *lines = job->lines;
    TnTensor starts[TN_LINE_OPERANDS];
    const TnTensor *pointers[TN_LINE_OPERANDS];
    for (int i = 0; i < lines->count; i++) {
        starts[i] = *lines->tensors[i];
        job->strides[i] =
            tn_line_length(&starts[i], lines->dim) > 1 ? starts[i].strides[lines->dim] : 1;
        starts[i].sizes[lines->dim] = 1;
        pointers[i] = &starts[i];
    }
    tn_walk_init(walk, pointers, lines->count);
}

/* Decided once for the whole walk, so that no line's bits depend on how threads split it. */
static void choose_bundles(Job *job, const TnWalk *walk) {
    const TnLines *lines = job->lines;
    bool few = walk->sizes[0] < FEW_LINES || walk->sizes[0] * job->length < SMALL_BUNDLE / 2;
    job->flips =
        few && walk->sizes[1] > walk->sizes[0] && walk->sizes[0] * job->length < SMALL_BUNDLE;
    int64_t count = walk->sizes[job->flips];
    bool neighbours = walk->operands[0].strides[job->flips] == 1;
    job->across = lines->fewest_across && count >= lines->fewest_across && job->strides[0] != 1 &&
                  (neighbours || job->length < 2 * FEW_LINES);
    bool shares_lines = false;
    for (int i = 0; i < lines->dense; i++) {
        int64_t stride = job->across ? walk->operands[i].strides[job->flips] : job->strides[i];
        if (stride != 1 || lines->tensors[i]->dtype != lines->dtype)
            job->staged |= 1U << i;
        shares_lines |= job->strides[i] != 1;
    }
    job->bundle = count;
    int64_t fitting = job->across
                          ? tn_min(CROSSING_BUNDLE / job->length, TN_BLOCK / 4) / LINE * LINE
                          : BUNDLE / job->length;
    if (job->staged)
        job->bundle = tn_min(count, tn_max(fitting, shares_lines ? LINE : 1));
}

static size_t aligned_bytes(int64_t elements, TnDtype dtype) {
    return tn_saturating_align(tn_saturating_bytes(elements, tn_dtype_size(dtype)), TN_ALIGNMENT);
}

static size_t worker_bytes(const TnLines *lines, int stages, size_t stage_bytes) {
    return tn_saturating_add(tn_saturating_align(lines->workspace, TN_ALIGNMENT),
                             tn_saturating_bytes(stages, stage_bytes));
}

bool tn_for_lines(TnKernelContext *ctx, const TnLines *lines, TnBundleTask *task,
                  const void *argument) {
    if (tn_numel(lines->tensors[0]) == 0)
        return true;
    Job job = {lines, task, argument, ctx->isa, tn_line_length(lines->tensors[0], lines->dim)};
    TnWalk walk;
    start_walk(&walk, &job);
    choose_bundles(&job, &walk);
    job.stage_bytes = aligned_bytes(job.bundle * job.length, lines->dtype);
    job.worker_bytes = worker_bytes(lines, __builtin_popcount(job.staged), job.stage_bytes);
    int64_t workers = tn_min(tn_thread_count(ctx), walk.numel);
    if (job.worker_bytes)
        TN_TRY(job.scratch = tn_scratch(ctx, tn_saturating_bytes(workers, job.worker_bytes)));
    int64_t grain = tn_ceil_div(TN_GRAIN_BYTES / (int)sizeof(float) / lines->cost, job.length);
    if (job.across) /* threads then contend for a cache line at every position */
        grain = tn_max(4 * grain, LINE);
    tn_walk_run(ctx, &walk, grain, run_tiles, &job);
    return true;
}

void tn_plan_lines(const TnKernelContext *ctx, TnPlan *plan, const TnLines *lines) {
    const TnTensor *input = lines->tensors[0];
    int64_t numel = tn_numel(input), length = tn_line_length(input, lines->dim);
    if (numel == 0)
        return;
    bool in_line = lines->dim >= input->rank - 1;
    for (int i = 0; i < lines->dense; i++)
        in_line &= !lines->tensors[i] || tn_is_contiguous(lines->tensors[i]);
    int64_t count = numel / length, together = in_line ? 1 : tn_min(count, LINE);
    int stages = in_line && input->dtype == lines->dtype ? 0 : lines->dense;
    int64_t elements = tn_max(in_line ? BUNDLE : CROSSING_BUNDLE, together * length);
    size_t stage = aligned_bytes(tn_min(numel, elements), lines->dtype);
    tn_plan_scratch(plan, tn_min(tn_thread_count(ctx), count), worker_bytes(lines, stages, stage));
}
