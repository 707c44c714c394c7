/* The driver for operators that work lane by lane. */
#include "kernels/drivers/lanes.h"

#include "runtime/arithmetic.h"
#include "runtime/walk.h"

enum {
    BUNDLE = 4 * TN_BLOCK, /* elements that are staged at once, if the lanes are short enough */
    CROSSING_BUNDLE = 8 * BUNDLE, /* the same where more lanes make longer rows */
    SMALL_BUNDLE = 128,           /* elements too few to be worth a call */
    FEW_LANES = 8,                /* too few to fill vectors */
    LINE = 32                     /* lanes that are staged together if they share cache lines */
};

typedef struct Job {
    const TnLanes *lanes;
    TnBundleTask *task;
    const void *argument;
    TnIsa isa;
    int64_t length, strides[TN_LANE_OPERANDS]; /* along the lanes */
    bool across, flips;                        /* flips: bundles go down the walk's tiles */
    unsigned staged;                           /* a bit for each operand */
    int64_t bundle;                            /* the most lanes at once */
    size_t stage_bytes, worker_bytes;
    char *scratch;
} Job;

static void copy_lanes(const Job *job, TnTile to, TnTile from, int64_t count, int64_t length) {
    if (job->across)
        tn_copy_tile(job->isa, tn_transposed_tile(to), tn_transposed_tile(from), length, count);
    else
        tn_copy_tile(job->isa, to, from, count, length);
}

static void run_bundle(const Job *job, const TnTile *tiles, int64_t count, char *scratch) {
    const TnLanes *lanes = job->lanes;
    TnBundle bundle = {job->isa, count, job->length, job->across};
    bundle.offset =
        (tiles[0].data - (char *)lanes->tensors[0]->data) / (int64_t)tn_dtype_size(tiles[0].dtype);
    for (int i = 0; i < lanes->count; i++) {
        bundle.tiles[i] = tiles[i];
        if (job->staged >> i & 1) {
            bundle.tiles[i] = job->across ? (TnTile){scratch, lanes->dtype, count, 1}
                                          : tn_dense_tile(scratch, lanes->dtype, job->length);
            scratch += job->stage_bytes;
        }
    }
    bundle.workspace = scratch;
    if (job->staged & 1)
        copy_lanes(job, bundle.tiles[0], tiles[0], count, job->length);
    job->task(job->argument, &bundle);
    for (int i = 1; i < lanes->dense; i++)
        if (job->staged >> i & 1)
            copy_lanes(job, tiles[i], bundle.tiles[i], count,
                       tn_lane_length(lanes->tensors[i], lanes->dim));
}

/* Each element of the walk's tiles is the start of a lane. */
static void run_tiles(void *argument, const TnTile *starts, int64_t rows, int64_t cols,
                      int worker) {
    const Job *job = argument;
    int64_t groups = job->flips ? cols : rows, count = job->flips ? rows : cols;
    char *scratch = job->scratch ? job->scratch + (size_t)worker * job->worker_bytes : NULL;
    for (int64_t group = 0; group < groups; group++) {
        for (int64_t first = 0; first < count; first += job->bundle) {
            TnTile tiles[TN_LANE_OPERANDS] = {0};
            for (int i = 0; i < job->lanes->count; i++) {
                TnTile start = tn_tile_at(job->flips ? tn_transposed_tile(starts[i]) : starts[i],
                                          group, first);
                tiles[i] = (TnTile){start.data, start.dtype, job->strides[i], start.col_stride};
            }
            run_bundle(job, tiles, tn_min(job->bundle, count - first), scratch);
        }
    }
}

static void start_walk(TnWalk *walk, Job *job) {
    const TnLanes *lanes = job->lanes;
    TnTensor starts[TN_LANE_OPERANDS];
    const TnTensor *pointers[TN_LANE_OPERANDS];
    for (int i = 0; i < lanes->count; i++) {
        starts[i] = *lanes->tensors[i];
        job->strides[i] =
            tn_lane_length(&starts[i], lanes->dim) > 1 ? starts[i].strides[lanes->dim] : 1;
        starts[i].sizes[lanes->dim] = 1;
        pointers[i] = &starts[i];
    }
    tn_walk_init(walk, pointers, lanes->count);
}

/* Decided once for the whole walk, so that no lane's bits depend on how threads split it. */
static void choose_bundles(Job *job, const TnWalk *walk) {
    const TnLanes *lanes = job->lanes;
    bool few = walk->sizes[0] < FEW_LANES || walk->sizes[0] * job->length < SMALL_BUNDLE / 2;
    job->flips =
        few && walk->sizes[1] > walk->sizes[0] && walk->sizes[0] * job->length < SMALL_BUNDLE;
    int64_t count = walk->sizes[job->flips];
    bool neighbours = walk->operands[0].strides[job->flips] == 1;
    job->across = lanes->fewest_across && count >= lanes->fewest_across && job->strides[0] != 1 &&
                  (neighbours || job->length < 2 * FEW_LANES);
    bool shares_lines = false;
    for (int i = 0; i < lanes->dense; i++) {
        int64_t stride = job->across ? walk->operands[i].strides[job->flips] : job->strides[i];
        if (stride != 1 || lanes->tensors[i]->dtype != lanes->dtype)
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

static size_t worker_bytes(const TnLanes *lanes, int stages, size_t stage_bytes) {
    return tn_saturating_add(tn_saturating_align(lanes->workspace, TN_ALIGNMENT),
                             tn_saturating_bytes(stages, stage_bytes));
}

bool tn_for_lanes(TnKernelContext *ctx, const TnLanes *lanes, TnBundleTask *task,
                  const void *argument) {
    if (tn_numel(lanes->tensors[0]) == 0)
        return true;
    Job job = {lanes, task, argument, ctx->isa, tn_lane_length(lanes->tensors[0], lanes->dim)};
    TnWalk walk;
    start_walk(&walk, &job);
    choose_bundles(&job, &walk);
    job.stage_bytes = aligned_bytes(job.bundle * job.length, lanes->dtype);
    job.worker_bytes = worker_bytes(lanes, __builtin_popcount(job.staged), job.stage_bytes);
    int64_t workers = tn_min(tn_thread_count(ctx), walk.numel);
    if (job.worker_bytes)
        TN_TRY(job.scratch = tn_scratch(ctx, tn_saturating_bytes(workers, job.worker_bytes)));
    int64_t grain = tn_ceil_div(TN_GRAIN_BYTES / (int)sizeof(float) / lanes->cost, job.length);
    if (job.across) /* threads then contend for a cache line at every position */
        grain = tn_max(4 * grain, LINE);
    tn_walk_run(ctx, &walk, grain, run_tiles, &job);
    return true;
}

void tn_plan_lanes(const TnKernelContext *ctx, TnPlan *plan, const TnLanes *lanes) {
    const TnTensor *input = lanes->tensors[0];
    int64_t numel = tn_numel(input), length = tn_lane_length(input, lanes->dim);
    if (numel == 0)
        return;
    bool in_line = lanes->dim >= input->rank - 1;
    for (int i = 0; i < lanes->dense; i++)
        in_line &= !lanes->tensors[i] || tn_is_contiguous(lanes->tensors[i]);
    int64_t count = numel / length, together = in_line ? 1 : tn_min(count, LINE);
    int stages = in_line && input->dtype == lanes->dtype ? 0 : lanes->dense;
    int64_t elements = tn_max(in_line ? BUNDLE : CROSSING_BUNDLE, together * length);
    size_t stage = aligned_bytes(tn_min(numel, elements), lanes->dtype);
    tn_plan_scratch(plan, tn_min(tn_thread_count(ctx), count), worker_bytes(lanes, stages, stage));
}
