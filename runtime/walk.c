/* Visiting several tensors in step. */
#include "runtime/walk.h"

#include "runtime/arithmetic.h"
#include "runtime/strides.h"
#include "tenon/threads.h"

/* Threads split the two inner dimensions at multiples of this, to keep vectors whole. */
enum { SPLIT_UNIT = 16 };

enum { SMALL_TILE = 64 };

static int64_t broadcast_stride(const TnTensor *tensor, int dim, int rank) {
    dim -= rank - tensor->rank;
    return dim >= 0 && tensor->sizes[dim] != 1 ? tensor->strides[dim] : 0;
}

/* Adds a dimension outside the others, merged with the last if every operand runs on into it. */
static void add_dim(TnWalk *walk, const TnTensor *const *tensors, int dim) {
    int last = walk->rank - 1;
    bool merges = last >= 0;
    for (int i = 0; i < walk->count; i++) {
        int64_t *strides = walk->operands[i].strides;
        strides[last + 1] = broadcast_stride(tensors[i], dim, tensors[0]->rank);
        merges = merges && tn_runs_on(walk->sizes[last], strides[last], strides[last + 1]);
    }
    if (merges)
        walk->sizes[last] *= tensors[0]->sizes[dim];
    else
        walk->sizes[walk->rank++] = tensors[0]->sizes[dim];
}

static void move_to_rows(int64_t *values, int dim) {
    int64_t moved = values[dim];
    for (; dim > 1; dim--)
        values[dim] = values[dim - 1];
    values[1] = moved;
}

/* If an operand is dense along another dimension than the columns, tiles should span that one. */
static int dense_dim(const TnWalk *walk) {
    for (int i = 1; i < walk->count; i++) {
        const int64_t *strides = walk->operands[i].strides;
        for (int dim = 1; dim < walk->rank && tn_abs(strides[0]) > 1; dim++)
            if (strides[dim] == 1)
                return dim;
    }
    return 1;
}

/* But a tile too small to pay for its call is better off with a longer dimension nearby. */
static int best_row_dim(const TnWalk *walk) {
    int best = dense_dim(walk);
    for (int dim = 1; dim < walk->rank && dim < 4; dim++)
        if (walk->sizes[0] * walk->sizes[best] < SMALL_TILE && walk->sizes[dim] > walk->sizes[best])
            best = dim;
    return best;
}

void tn_walk_init_ordered(TnWalk *walk, const TnTensor *const *tensors, int count,
                          const uint8_t *order) {
    const TnTensor *first = tensors[0];
    walk->rank = 0;
    walk->count = count;
    walk->numel = tn_numel(first);
    for (int position = first->rank - 1; position >= 0; position--)
        if (first->sizes[order[position]] != 1)
            add_dim(walk, tensors, order[position]);

    for (int i = 0; i < count; i++) {
        walk->operands[i].data = tensors[i]->data;
        walk->operands[i].dtype = tensors[i]->dtype;
        for (int dim = walk->rank; dim < 2; dim++)
            walk->operands[i].strides[dim] = dim == 0;
    }
    for (; walk->rank < 2; walk->rank++)
        walk->sizes[walk->rank] = 1;
}

void tn_walk_init(TnWalk *walk, const TnTensor *const *tensors, int count) {
    uint8_t order[TN_MAX_RANK];
    tn_tensor_dim_order(tensors[0], order);
    tn_walk_init_ordered(walk, tensors, count, order);
    if (walk->rank == 2)
        return;
    int row_dim = best_row_dim(walk);
    move_to_rows(walk->sizes, row_dim);
    for (int i = 0; i < count; i++)
        move_to_rows(walk->operands[i].strides, row_dim);
}

typedef struct Job {
    const TnWalk *walk;
    TnTileTask *task;
    void *argument;
    int split_dim;
    int64_t unit;
} Job;

static void advance(const TnWalk *walk, TnTile *tiles, int dim, int64_t steps) {
    for (int i = 0; i < walk->count; i++)
        tiles[i].data +=
            steps * walk->operands[i].strides[dim] * (int64_t)tn_dtype_size(tiles[i].dtype);
}

static void run_part(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    const TnWalk *walk = job->walk;
    TnTile tiles[TN_WALK_OPERANDS];
    for (int i = 0; i < walk->count; i++)
        tiles[i] = (TnTile){walk->operands[i].data, walk->operands[i].dtype,
                            walk->operands[i].strides[0], walk->operands[i].strides[1]};
    int64_t sizes[TN_MAX_RANK] = {0}, index[TN_MAX_RANK] = {0};
    for (int dim = 0; dim < walk->rank; dim++)
        sizes[dim] = walk->sizes[dim];
    sizes[job->split_dim] = tn_min(end * job->unit, sizes[job->split_dim]) - begin * job->unit;
    advance(walk, tiles, job->split_dim, begin * job->unit);

    for (;;) {
        job->task(job->argument, tiles, sizes[1], sizes[0], worker);
        int dim = 2;
        for (; dim < walk->rank && ++index[dim] == sizes[dim]; dim++) {
            advance(walk, tiles, dim, 1 - sizes[dim]);
            index[dim] = 0;
        }
        if (dim >= walk->rank)
            return;
        advance(walk, tiles, dim, 1);
    }
}

/* The outermost dimension that splits about evenly, or else the longest; -1 if none may split. */
static int choose_split_dim(const TnWalk *walk, int64_t threads) {
    int longest = -1;
    for (int dim = walk->rank - 1; dim >= 0; dim--) {
        if (walk->operands[0].strides[dim] == 0)
            continue;
        if (walk->sizes[dim] % threads == 0 || walk->sizes[dim] >= 8 * threads)
            return dim;
        if (longest < 0 || walk->sizes[dim] > walk->sizes[longest])
            longest = dim;
    }
    return longest;
}

void tn_walk_run(const TnKernelContext *ctx, const TnWalk *walk, int64_t grain, TnTileTask *task,
                 void *argument) {
    Job job = {walk, task, argument, .split_dim = 0, .unit = 1};
    if (walk->numel == 0)
        return;
    bool shares = tn_thread_count(ctx) > 1 && walk->numel / 2 >= grain;
    int64_t threads = shares ? tn_min(tn_thread_count(ctx), walk->numel / tn_max(grain, 1)) : 1;
    int split_dim = shares ? choose_split_dim(walk, threads) : -1;
    if (split_dim < 0) {
        run_part(&job, 0, walk->sizes[0], 0);
        return;
    }
    job.split_dim = split_dim;
    int64_t size = walk->sizes[split_dim];
    if (split_dim == 0 || (split_dim == 1 && size >= 8 * threads * SPLIT_UNIT))
        job.unit = SPLIT_UNIT;
    int64_t units = tn_ceil_div(size, job.unit);
    tn_parallel_for(ctx, units, units / threads, run_part, &job);
}
