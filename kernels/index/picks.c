/* The indexing driver: a walk over plain elements, indices and the places that they count from. */
#include "kernels/index/picks.h"

#include <stdatomic.h>

#include "kernels/common/sequence_loops.h"
#include "kernels/common/working.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/match.h"
#include "runtime/walk.h"

TN_SINGLE_LOOPS(const TnSequenceLoops, sequence);
TN_SIZED_LOOPS(const TnPickMoves, pick_moves);
TN_NUMBER_LOOPS(const TnPickMerges, pick_merges);

enum {
    ELEMENT_GRAIN = 4096, /* elements that are worth a thread when each has its own index */
    PICKS_A_TURN = 128,
    LONGEST_PREFETCHED_ROW = 64 << 10,
    UNCACHED_ELEMENTS = 1 << 20
};

typedef struct RangeCheck {
    const TnSequenceLoops *loops;
    int64_t low, high;
    _Atomic(const int64_t *) culprit;
} RangeCheck;

static void check_tile(void *argument, const TnTile *tiles, int64_t rows, int64_t cols,
                       int worker) {
    (void)worker;
    RangeCheck *check = argument;
    if (check->loops->all_within(tiles, rows, cols, check->low, check->high))
        return;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t col = 0; col < cols; col++) {
            const int64_t *index = (const int64_t *)tn_tile_at(*tiles, row, col).data;
            if (*index < check->low || *index >= check->high) {
                check->culprit = index;
                return;
            }
        }
    }
}

static const int64_t *find_outside(const TnKernelContext *ctx, const TnTensor *indices, int64_t low,
                                   int64_t size) {
    TnTensor distinct = *indices;
    for (int dim = 0; dim < distinct.rank; dim++)
        if (distinct.strides[dim] == 0 && distinct.sizes[dim] > 1)
            distinct.sizes[dim] = 1;
    TnWalk walk;
    RangeCheck check = {TN_PICK(sequence_loops, ctx->isa, TN_FLOAT32), low, size, NULL};
    tn_walk_init(&walk, (const TnTensor *[]){&distinct}, 1);
    tn_walk_run(ctx, &walk, TN_GRAIN_BYTES / sizeof(int64_t), check_tile, &check);
    return check.culprit;
}

bool tn_check_indices(TnKernelContext *ctx, const TnTensor *indices, int64_t size, int64_t *wrap) {
    const int64_t *culprit = find_outside(ctx, indices, 0, size);
    if (wrap)
        *wrap = culprit ? size : 0;
    if (wrap && culprit)
        culprit = find_outside(ctx, indices, -size, size);
    TN_CHECK(ctx, !culprit, "index %" PRId64 " is out of range for a dimension of size %" PRId64,
             *culprit, size);
    return true;
}

void tn_pick_elements(TnPicks *picks, const TnTensor *tensor, int dim, const TnTensor *index) {
    picks->index = picks->base = *index;
    picks->base.data = tensor->data;
    picks->base.dtype = tensor->dtype;
    for (int i = 0; i < index->rank; i++)
        picks->base.strides[i] = i == dim || i >= tensor->rank ? 0 : tensor->strides[i];
    picks->stride = tensor->rank > 0 ? tensor->strides[dim] : 0;
    picks->wrap = 0;
}

void tn_pick_slices(TnPicks *picks, const TnTensor *tensor, int dim, const TnTensor *index) {
    TnTensor *base = &picks->base;
    picks->index = *index;
    *base = *tensor;
    picks->index.rank = base->rank = tensor->rank - 1 + index->rank;
    for (int i = 0; i < base->rank; i++) {
        bool chosen = i >= dim && i < dim + index->rank;
        int source = i < dim ? i : i + 1 - index->rank;
        base->sizes[i] = chosen ? index->sizes[i - dim] : tensor->sizes[source];
        base->strides[i] = chosen ? 0 : tensor->strides[source];
        picks->index.sizes[i] = chosen ? base->sizes[i] : 1;
        picks->index.strides[i] = chosen ? index->strides[i - dim] : 0;
    }
    picks->stride = tensor->strides[dim];
    picks->wrap = 0;
}

typedef struct Job {
    TnPickLoop *loop;
    const TnPicks *picks;
    int plain, base; /* their places among the operands; the index is last */
} Job;

static void run_loop(TnPickLoop *loop, const TnPickTiles *tiles, int64_t rows, int64_t cols) {
    if (!tn_is_complex(tiles->base.dtype)) {
        loop(tiles, rows, cols);
        return;
    }
    for (int part = 0; part < 2; part++)
        loop(&(TnPickTiles){tn_tile_part(tiles->plain, part), tn_tile_part(tiles->base, part),
                            tiles->index, 2 * tiles->stride, tiles->wrap},
             rows, cols);
}

/*
 * Picks within a row come in no order that a CPU could foresee, so where the rows are long and
 * many, the next one is fetched bit by bit while each is picked from.
 */
static void pick_while_prefetching(TnPickLoop *loop, TnPickTiles tiles, int64_t rows,
                                   int64_t cols) {
    const int64_t row_bytes = tiles.base.row_stride * (int64_t)tn_dtype_size(tiles.base.dtype);
    const int64_t share =
        tn_round_up(tn_ceil_div(row_bytes, tn_ceil_div(cols, PICKS_A_TURN)), TN_ALIGNMENT);
    for (TnBlocks at = tn_blocks(rows, cols, false, PICKS_A_TURN); tn_next_block(&at);) {
        TnPickTiles turn = {tn_tile_at(tiles.plain, at.row, at.col),
                            tn_tile_at(tiles.base, at.row, 0),
                            tn_tile_at(tiles.index, at.row, at.col), tiles.stride};
        int64_t begin = row_bytes + at.col / PICKS_A_TURN * share;
        for (int64_t byte = begin; at.row + 1 < rows && byte < tn_min(begin + share, 2 * row_bytes);
             byte += TN_ALIGNMENT)
            __builtin_prefetch(turn.base.data + byte);
        loop(&turn, 1, at.cols);
    }
}

static bool gains_by_prefetching(const TnPickTiles *tiles, int64_t rows, int64_t cols) {
    int64_t length = tiles->base.row_stride;
    return tn_picks_within_rows(tiles) && !tn_is_complex(tiles->base.dtype) &&
           cols >= PICKS_A_TURN && length > 0 &&
           length <= tn_min(4 * cols, LONGEST_PREFETCHED_ROW) && rows * length >= UNCACHED_ELEMENTS;
}

static void pick_tiles(void *argument, const TnTile *tiles, int64_t rows, int64_t cols,
                       int worker) {
    (void)worker;
    const Job *job = argument;
    TnPickTiles paired = {tiles[job->plain], tiles[job->base], tiles[2], job->picks->stride,
                          job->picks->wrap};
    if (gains_by_prefetching(&paired, rows, cols))
        pick_while_prefetching(job->loop, paired, rows, cols);
    else
        run_loop(job->loop, &paired, rows, cols);
}

static void run(const TnKernelContext *ctx, const TnWalk *walk, Job job) {
    bool whole_rows = walk->operands[2].strides[0] == 0;
    int64_t row_grain = TN_GRAIN_BYTES / 2 / (int64_t)tn_dtype_size(job.picks->base.dtype);
    tn_walk_run(ctx, walk, whole_rows ? row_grain : ELEMENT_GRAIN, pick_tiles, &job);
}

static const TnPickMoves *moves_for(TnIsa isa, TnDtype dtype) {
    return TN_PICK_SIZED(pick_moves_loops, isa, tn_dtype_size(tn_real_dtype(dtype)));
}

void tn_move_picked(TnIsa isa, const TnPickTiles *tiles, int64_t rows, int64_t cols, bool gathers) {
    const TnPickMoves *moves = moves_for(isa, tiles->base.dtype);
    run_loop(gathers ? moves->gather : moves->scatter, tiles, rows, cols);
}

void tn_gather(const TnKernelContext *ctx, const TnTensor *out, const TnPicks *picks) {
    TnWalk walk;
    tn_walk_init(&walk, (const TnTensor *[]){out, &picks->base, &picks->index}, 3);
    run(ctx, &walk, (Job){moves_for(ctx->isa, out->dtype)->gather, picks, .plain = 0, .base = 1});
}

static bool covers(const TnTensor *tensor, const TnTensor *base) {
    TN_ONLY_IF(tn_has_sizes(tensor, tn_sizes(base)));
    for (int dim = 0; dim < tensor->rank; dim++)
        TN_ONLY_IF(tensor->strides[dim] != 0 || tensor->sizes[dim] == 1);
    return true;
}

/*
 * Goes in the order of memory, except that dimensions along which an index may repeat keep
 * their logical order.
 */
static void scatter_order(const TnPicks *picks, const TnTensor *values, uint8_t *order) {
    const TnTensor *base = &picks->base;
    for (int dim = 0; dim < base->rank; dim++)
        order[dim] = (uint8_t)dim;
    if (covers(&picks->index, base))
        tn_tensor_dim_order(&picks->index, order);
    else if (covers(values, base))
        tn_tensor_dim_order(values, order);
    for (int position = 0, next = 0; position < base->rank; position++) {
        if (base->strides[order[position]] != 0)
            continue;
        while (base->strides[next] != 0)
            next++;
        order[position] = (uint8_t)next++;
    }
}

void tn_scatter(const TnKernelContext *ctx, const TnPicks *picks, const TnTensor *values,
                TnMerge merge) {
    TnDtype dtype = picks->base.dtype;
    if (dtype == TN_BOOL && merge == TN_MERGE_SUM)
        merge = TN_MERGE_MAX;
    TnPickLoop *loop = merge == TN_MERGE_REPLACE
                           ? moves_for(ctx->isa, dtype)->scatter
                           : TN_PICK(pick_merges_loops, ctx->isa, dtype)->merge[merge];
    uint8_t order[TN_MAX_RANK];
    scatter_order(picks, values, order);
    TnWalk walk;
    tn_walk_init_ordered(&walk, (const TnTensor *[]){&picks->base, values, &picks->index}, 3,
                         order);
    run(ctx, &walk, (Job){loop, picks, .plain = 1, .base = 0});
}

TnDtype tn_merge_dtype(TnDtype dtype, TnMerge merge) {
    bool as_it_is = merge == TN_MERGE_REPLACE || dtype == TN_BOOL || tn_is_complex(dtype);
    return as_it_is ? dtype : tn_compute_dtype(dtype);
}

bool tn_merge_target(TnKernelContext *ctx, const TnTensor *out, TnMerge merge, TnTensor *work) {
    TnDtype dtype = tn_merge_dtype(out->dtype, merge);
    *work = tn_view(out);
    return dtype == out->dtype || tn_scratch_tensor(ctx, work, dtype, tn_sizes(out));
}

void tn_plan_merge_target(TnPlan *plan, TnDtype dtype, int64_t numel, TnMerge merge) {
    if (tn_merge_dtype(dtype, merge) != dtype)
        tn_plan_scratch(plan, numel, tn_dtype_size(tn_merge_dtype(dtype, merge)));
}

static void average_tiles(void *loops, const TnTile *tiles, int64_t rows, int64_t cols,
                          int worker) {
    (void)worker;
    ((const TnPickMerges *)loops)->average(&tiles[0], &tiles[1], rows, cols);
}

void tn_average(const TnKernelContext *ctx, const TnTensor *sums, const TnTensor *counts) {
    TnWalk walk;
    tn_walk_init(&walk, (const TnTensor *[]){sums, counts}, 2);
    tn_walk_run(ctx, &walk, ELEMENT_GRAIN, average_tiles,
                (void *)TN_PICK(pick_merges_loops, ctx->isa, sums->dtype));
}
