/* The reduce driver: reducing pieces, and merging their results pairwise. */
#include "kernels/reduce/reduce.h"

#include <string.h>

#include "kernels/reduce/reduce_job.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/walk.h"

/* Chunk number `index` of some axes. */
typedef struct Chunk {
    int64_t first, size, layers, offset;
    int64_t out_offsets[TN_MAX_PLANES];
} Chunk;

static void step_along(Chunk *chunk, const Axis *axis, int64_t steps) {
    chunk->offset += steps * axis->stride;
    for (int i = 0; i < TN_MAX_PLANES; i++)
        chunk->out_offsets[i] += steps * axis->out_strides[i];
}

/* Divides, and gives the remainder. Most calls need no division instruction. */
static int64_t take_digit(int64_t *number, int64_t base) {
    if (base == 1)
        return 0;
    int64_t quotient = *number < base ? 0 : *number / base, digit = *number - quotient * base;
    *number = quotient;
    return digit;
}

static Chunk chunk_at(const Axes *axes, int64_t index) {
    Chunk chunk = {.first = take_digit(&index, axes->chunks) * axes->chunk};
    chunk.size = tn_min(axes->chunk, axes->items[0].size - chunk.first);
    step_along(&chunk, axes->items, chunk.first);
    int64_t layer = take_digit(&index, axes->bands) * axes->layers;
    chunk.layers = tn_min(axes->layers, axes->items[1].size - layer);
    step_along(&chunk, &axes->items[1], layer);
    for (int i = 2; index > 0; i++)
        step_along(&chunk, &axes->items[i], take_digit(&index, axes->items[i].size));
    return chunk;
}

/* Brings a piece into `buffer`, by way of the reduction's dtype where that changes values. */
static TnTile stage(const Job *job, char *buffer, TnTile source, int64_t rows, int64_t cols) {
    TnDtype dtype = job->reduction->dtype;
    if (tn_is_half(dtype) && source.dtype != dtype) {
        TnTile rounded = tn_dense_tile(buffer + job->stage_bytes / 2, dtype, cols);
        tn_copy_tile(job->isa, rounded, source, rows, cols);
        source = rounded;
    }
    TnTile target = tn_dense_tile(buffer, dtype == TN_BOOL ? dtype : job->compute, cols);
    tn_copy_tile(job->isa, target, source, rows, cols);
    return target;
}

static void reduce_doubled_up(const Job *job, const TnPartial *results, TnPiece piece) {
    _Alignas(TN_ALIGNMENT) double totals[NARROW * NARROW];
    const TnReducer *reducer = job->reduction->reducer;
    int64_t cols = piece.cols, wide = NARROW * cols, rows = piece.rows / NARROW;
    reducer->reduce(&(TnPartial){{totals}},
                    &(TnPiece){piece.data, piece.dtype, wide, rows, wide, TN_ACROSS});
    reducer->reduce(results, &(TnPiece){totals, job->compute, cols, NARROW, cols, TN_ACROSS});
    const char *rest = (const char *)piece.data + rows * wide * (int64_t)tn_dtype_size(piece.dtype);
    reducer->reduce(results,
                    &(TnPiece){rest, piece.dtype, cols, piece.rows % NARROW, cols, TN_ONTO});
}

static TnDtype plane_dtype(const Job *job, int plane) {
    return job->reduction->reducer->locate && plane == TN_INDICES ? TN_INT64 : job->compute;
}

static void reduce_tile(const Job *job, char *buffer, TnTile tile, TnPiece piece,
                        const TnPartial *results) {
    if (job->staged)
        tile = stage(job, buffer, tile, piece.rows, piece.cols);
    piece.data = tile.data;
    piece.dtype = tile.dtype;
    piece.stride = tile.row_stride;
    const TnReducer *reducer = job->reduction->reducer;
    if (!TN_SMALL && job->interleaves)
        piece.direction = TN_INTERLEAVED;
    if (job->doubles_up)
        reduce_doubled_up(job, results, piece);
    else
        reducer->reduce(results, &piece);
    if (reducer->locate)
        reducer->locate(results, &piece);
}

/* The results of the layers lie end to end. Returns the elements that each stands for. */
static int64_t reduce_piece(const Job *job, char *buffer, const Chunk *strip, int64_t index,
                            TnPartial results) {
    const TnTensor *input = job->reduction->input;
    const int64_t size = (int64_t)tn_dtype_size(input->dtype);
    Chunk part = chunk_at(&job->reduced, index);
    TnTile tile = {NULL, input->dtype, job->reduced.items[0].stride, job->kept.items[0].stride};
    TnPiece piece = {.rows = strip->size, .cols = part.size, TN_ALONG, part.first};
    if (!job->along) {
        tile = tn_transposed_tile(tile);
        piece = (TnPiece){.rows = part.size, .cols = strip->size, TN_ACROSS, part.first};
    }
    for (int64_t layer = 0; layer < strip->layers; layer++) {
        int64_t offset = strip->offset + part.offset + layer * job->kept.items[1].stride;
        tile.data = (char *)input->data + offset * size;
        reduce_tile(job, buffer, tile, piece, &results);
        for (int i = 0; i < job->planes; i++)
            results.planes[i] = (char *)results.planes[i] +
                                (size_t)strip->size * tn_dtype_size(plane_dtype(job, i));
    }
    return part.size;
}

static TnPartial partial_at(const Job *job, char *memory, int64_t index, int64_t count) {
    TnPartial partial = {.count = count};
    for (int i = 0; i < job->planes; i++)
        partial.planes[i] = memory + (size_t)(index * job->planes + i) * job->plane_bytes;
    return partial;
}

/* Merges partial result number `later` of an array into number `earlier`. */
static void merge(const Job *job, char *memory, int64_t *counts, int64_t earlier, int64_t later,
                  int64_t width) {
    const TnReducer *reducer = job->reduction->reducer;
    TnPartial into = partial_at(job, memory, earlier, counts[earlier]),
              other = partial_at(job, memory, later, counts[later]);
    reducer->merge(reducer, &into, &other, width);
    counts[earlier] += counts[later];
}

/* Reduces pieces [begin, end) on a stack, merging equal subtrees as a binary counter carries. */
static TnPartial reduce_pieces(const Job *job, char *workspace, const Chunk *strip, int64_t begin,
                               int64_t end) {
    char *stack = workspace + job->stage_bytes;
    int64_t counts[64], top = -1, done = 0;
    do {
        top++;
        counts[top] =
            reduce_piece(job, workspace, strip, begin + done++, partial_at(job, stack, top, 0));
        int64_t carries = begin + done == end ? top : __builtin_ctzll((uint64_t)done);
        for (; carries > 0 && top > 0; carries--, top--)
            merge(job, stack, counts, top - 1, top, strip->size * strip->layers);
    } while (begin + done < end);
    return partial_at(job, stack, 0, counts[0]);
}

static void write_outs(const Job *job, const Chunk *strip, const TnPartial *results) {
    const TnReduction *reduction = job->reduction;
    if (reduction->reducer->finish)
        reduction->reducer->finish(results, strip->size * strip->layers, reduction->divisor);
    for (int i = 0; i < job->planes; i++) {
        const TnTensor *out = reduction->outs[i];
        if (!out)
            continue;
        const Axis *axes = job->kept.items;
        TnTile to = {(char *)out->data + strip->out_offsets[i] * (int64_t)tn_dtype_size(out->dtype),
                     out->dtype, strip->size > 1 ? axes[0].out_strides[i] : 1,
                     axes[1].out_strides[i]};
        TnTile from = tn_dense_tile(results->planes[i], plane_dtype(job, i), strip->size);
        tn_copy_tile(job->isa, to, from, strip->layers, strip->size);
    }
}

static void run_subtrees(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    char *workspace = job->workspace + (size_t)worker * job->worker_bytes;
    int64_t tasks = job->kept.total * job->subtrees, share = tn_ceil_div(tasks, job->threads);
    for (int64_t task = begin * share; task < tn_min(end * share, tasks); task++) {
        int64_t subtree = task;
        Chunk strip = chunk_at(&job->kept, take_digit(&subtree, job->kept.total));
        int64_t first = subtree * job->span;
        TnPartial results = reduce_pieces(job, workspace, &strip, first,
                                          tn_min(first + job->span, job->reduced.total));
        if (job->subtrees == 1) {
            write_outs(job, &strip, &results);
        } else {
            memcpy(partial_at(job, job->subtree_planes, task, 0).planes[0], results.planes[0],
                   (size_t)job->planes * job->plane_bytes);
            job->subtree_counts[task] = results.count;
        }
    }
}

/* Builds the top of the tree just as reduce_pieces() would have. */
static void join_subtrees(const Job *job) {
    int64_t strips = job->kept.total, tasks = strips * job->subtrees;
    for (int64_t index = 0; index < strips; index++) {
        Chunk strip = chunk_at(&job->kept, index);
        for (int64_t gap = strips; gap < tasks; gap *= 2)
            for (int64_t i = index; i + gap < tasks; i += 2 * gap)
                merge(job, job->subtree_planes, job->subtree_counts, i, i + gap,
                      strip.size * strip.layers);
        TnPartial results = partial_at(job, job->subtree_planes, index, 0);
        write_outs(job, &strip, &results);
    }
}

/* Room for any dtype, and for the indices that go with a last whole vector of bytes. */
static size_t plane_bytes(int64_t width) {
    return (size_t)(tn_round_up(width, 8) + WIDEST_VECTOR) * sizeof(int64_t);
}

static size_t stage_bytes(int64_t elements) {
    return (size_t)tn_round_up(tn_min(elements, STAGED_PIECE), 16) * sizeof(double);
}

static size_t stack_bytes(int64_t pieces, int planes, int64_t width) {
    int depth = 64 - __builtin_clzll((uint64_t)pieces);
    return (size_t)(depth * planes) * plane_bytes(width);
}

static int64_t useful_threads(const TnKernelContext *ctx, int64_t elements) {
    return tn_max(1, tn_min(tn_thread_count(ctx), elements / (TN_GRAIN_BYTES / 2)));
}

static bool allocate(TnKernelContext *ctx, Job *job) {
    int64_t width = job->kept.chunk * job->kept.layers;
    job->plane_bytes = plane_bytes(width);
    job->stage_bytes = job->staged ? stage_bytes(job->kept.chunk * job->reduced.chunk) : 0;
    job->worker_bytes = job->stage_bytes + stack_bytes(job->span, job->planes, width);
    TN_TRY(job->workspace = tn_scratch(ctx, (size_t)job->threads * job->worker_bytes));
    if (job->subtrees == 1)
        return true;
    size_t tasks = (size_t)(job->kept.total * job->subtrees);
    job->subtree_planes = tn_scratch(ctx, tasks * (size_t)job->planes * job->plane_bytes);
    job->subtree_counts = tn_scratch(ctx, tasks * sizeof(int64_t));
    return tn_ok(ctx);
}

void tn_plan_reduction(const TnKernelContext *ctx, TnPlan *plan, int64_t elements, int64_t outputs,
                       int planes) {
    if (elements == 0)
        return;
    int64_t threads = useful_threads(ctx, elements), width = tn_min(outputs, STRIP);
    tn_plan_scratch(plan, threads, stage_bytes(elements) + stack_bytes(elements, planes, width));
    int64_t tasks = threads > 1 ? 4 * threads * TASKS_PER_THREAD : 0;
    tn_plan_scratch(plan, tasks * planes, plane_bytes(width));
    tn_plan_scratch(plan, tasks, sizeof(int64_t));
}

static bool fill_outs(TnKernelContext *ctx, const TnReduction *reduction) {
    for (int i = 0; i < TN_MAX_PLANES; i++)
        if (reduction->outs[i])
            tn_tensor_fill(ctx, (TnTensor *)reduction->outs[i], tn_float(reduction->if_empty));
    return tn_ok(ctx);
}

bool tn_reduce(TnKernelContext *ctx, const TnReduction *reduction) {
    int64_t elements = tn_numel(reduction->input);
    if (elements == 0)
        return fill_outs(ctx, reduction);
    Job job; /* not zeroed, as its axes are large */
    job.reduction = reduction;
    job.isa = ctx->isa;
    job.compute = tn_compute_dtype(reduction->dtype);
    job.planes = reduction->reducer->planes;
    job.threads = useful_threads(ctx, elements);
    tn_route_reduction(&job);

    size_t mark = ctx->scratch.used;
    TN_TRY(allocate(ctx, &job));
    tn_parallel_for(ctx, job.threads, 1, run_subtrees, &job);
    if (job.subtrees > 1)
        join_subtrees(&job);
    tn_scratch_rewind(ctx, mark);
    return true;
}
