/* The reduce driver. */
#include "kernels/drivers/reduce.h"

#include <string.h>

#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/walk.h"

enum {
    STRIP = TN_BLOCK,            /* outputs that are worked on together */
    DIRECT_PIECE = 16 * 1024,    /* elements of a piece that is read where it lies */
    STAGED_PIECE = 4 * TN_BLOCK, /* and of one that is gathered or converted */
    SMALL_PIECE = 96,            /* under this, a piece's overhead outweighs a gather */
    NARROW = 16,                 /* rows shorter than this are taken this many side by side */
    TASKS_PER_THREAD = 4,        /* enough to share the work about evenly */
    WIDEST_VECTOR = 64           /* in elements */
};

bool tn_dim_set(TnKernelContext *ctx, const TnTensor *tensor, TnIntList dims, TnDimSet *set) {
    *set = dims.count ? 0 : tn_every_dim(tensor);
    for (size_t i = 0; i < dims.count; i++) {
        int dim;
        TN_TRY(tn_wrap_dim(ctx, dims.items[i], tensor->rank, &dim));
        TN_CHECK(ctx, !(*set >> dim & 1), "dimension %d appears twice in %s", dim,
                 tn_ints_text(dims).chars);
        *set |= (TnDimSet)1 << dim;
    }
    return true;
}

int64_t tn_size_of_dims(const TnTensor *tensor, TnDimSet dims) {
    int64_t size = 1;
    for (int dim = 0; dim < tensor->rank; dim++)
        size *= dims >> dim & 1 ? tensor->sizes[dim] : 1;
    return size;
}

TnOutSpec *tn_plan_reduced_out(TnPlan *plan, size_t index, TnDtype dtype, const TnTensor *input,
                               TnDimSet dims, bool keepdim) {
    TnOutSpec *out = tn_plan_out(plan, index, dtype, TN_NO_INTS);
    for (int dim = 0; dim < input->rank; dim++)
        if (keepdim || !(dims >> dim & 1))
            out->shape.sizes[out->shape.rank++] = dims >> dim & 1 ? 1 : input->sizes[dim];
    return out;
}

typedef struct Axis {
    int64_t size, stride;
    int64_t out_strides[TN_MAX_PLANES];
} Axis;

/*
 * The first axis is the one that loops run over, cut into `chunks` of `chunk` elements. The second
 * is cut into `bands` of `layers`, which is 1 unless the kept axis is too short to make a strip.
 */
typedef struct Axes {
    int count;
    Axis items[TN_MAX_RANK];
    int64_t chunk, chunks, layers, bands;
    int64_t total; /* parts of all the axes: strips of the kept ones, pieces of the reduced */
} Axes;

typedef struct Job {
    const TnReduction *reduction;
    TnIsa isa;
    TnDtype compute;
    int64_t threads;
    Axes kept, reduced;
    bool along, staged;
    bool doubles_up; /* narrow rows are laid side by side, to fill the vectors */
    int planes;
    size_t plane_bytes, stage_bytes, worker_bytes;
    char *workspace;
    /* With too few strips for the threads, each is done as subtrees of `span` pieces. */
    int64_t span, subtrees;
    char *subtree_planes;
    int64_t *subtree_counts;
} Job;

static void add_axis(Axes *axes, const Axis *axis) {
    if (axes->count > 0) {
        Axis *last = &axes->items[axes->count - 1];
        bool runs_on = axis->stride == last->stride * last->size;
        for (int i = 0; i < TN_MAX_PLANES; i++)
            runs_on &= axis->out_strides[i] == last->out_strides[i] * last->size;
        if (runs_on) {
            last->size *= axis->size;
            return;
        }
    }
    axes->items[axes->count++] = *axis;
}

/* Sorts the dimensions into kept and reduced axes, innermost first. */
static void find_axes(Job *job) {
    const TnReduction *reduction = job->reduction;
    const TnTensor *input = reduction->input;
    uint8_t order[TN_MAX_RANK];
    tn_tensor_dim_order(input, order);
    job->kept.count = job->reduced.count = 0;
    for (int i = 0; i < 2; i++)
        job->kept.items[i] = job->reduced.items[i] = (Axis){.size = 1};
    for (int position = input->rank - 1; position >= 0; position--) {
        int dim = order[position];
        if (input->sizes[dim] == 1)
            continue;
        bool is_reduced = reduction->dims >> dim & 1;
        int dropped = __builtin_popcount(reduction->dims & (((TnDimSet)1 << dim) - 1));
        Axis axis = {input->sizes[dim], input->strides[dim]};
        for (int i = 0; i < job->planes && !is_reduced; i++) {
            const TnTensor *out = reduction->outs[i];
            if (out)
                axis.out_strides[i] = out->strides[out->rank == input->rank ? dim : dim - dropped];
        }
        add_axis(is_reduced ? &job->reduced : &job->kept, &axis);
    }
}

static void put_longest_first(Axes *axes) {
    for (int i = 1; i < axes->count; i++) {
        if (axes->items[i].size > axes->items[0].size) {
            Axis first = axes->items[0];
            axes->items[0] = axes->items[i];
            axes->items[i] = first;
        }
    }
}

/* Vectors run along the contiguous axis, unless that is so short that a gather pays. */
static bool runs_along(const Axis *kept, const Axis *reduced, int planes) {
    if (reduced->stride == 1)
        return reduced->size > 2 || kept->size < WIDEST_VECTOR;
    if (kept->stride == 1)
        return planes > 1 && kept->size <= 4 && reduced->size >= WIDEST_VECTOR;
    return reduced->size >= kept->size ||
           (reduced->size >= WIDEST_VECTOR && tn_abs(reduced->stride) < tn_abs(kept->stride));
}

static void choose_direction(Job *job) {
    const Axis *kept = job->kept.items, *reduced = job->reduced.items;
    if (kept->size * reduced->size < SMALL_PIECE)
        put_longest_first(&job->reduced);
    bool gathers = kept->stride != 1 && reduced->stride != 1;
    if (kept->size * reduced->size < (gathers ? SMALL_PIECE : SMALL_PIECE / 4))
        put_longest_first(&job->kept);
    job->along = runs_along(kept, reduced, job->planes);
    const TnReduction *reduction = job->reduction;
    TnDtype dtype = reduction->input->dtype;
    const Axis *inner = job->along ? reduced : kept;
    job->staged = (inner->stride != 1 && inner->size > 1) || dtype != reduction->dtype ||
                  (dtype != job->compute && dtype != TN_BOOL && !reduction->reducer->takes_halves);
    job->doubles_up = !job->along && job->planes == 1 && kept->size < NARROW &&
                      reduced->size >= 4 * NARROW && (job->staged || reduced->stride == kept->size);
}

static void cut(Axes *axes, int64_t chunk, int64_t layers) {
    axes->chunk = tn_min(chunk, axes->items[0].size);
    axes->layers = tn_min(layers, axes->items[1].size);
    axes->chunks = tn_ceil_div(axes->items[0].size, axes->chunk);
    axes->bands = tn_ceil_div(axes->items[1].size, axes->layers);
    axes->total = axes->chunks * axes->bands;
    for (int i = 2; i < axes->count; i++)
        axes->total *= axes->items[i].size;
}

/* Pieces must not follow the threads. Strips may, as long as they keep whole vectors whole. */
static void cut_axes(Job *job) {
    int64_t threads = job->threads, area = job->staged ? STAGED_PIECE : DIRECT_PIECE;
    int64_t length = job->along ? area : TN_MAX_PIECE_ROWS * (job->doubles_up ? NARROW : 1);
    if (job->staged && !job->along)
        length = tn_min(length, area / tn_min(job->kept.items[0].size, STRIP / 4));
    cut(&job->reduced, length, 1);
    int64_t width = job->along || job->staged ? tn_min(area / job->reduced.chunk, STRIP) : STRIP;
    int64_t outputs = tn_min(width, DIRECT_PIECE / job->reduced.chunk);
    cut(&job->kept, width, tn_max(outputs / job->kept.items[0].size, 1));
    if (threads > 1 && !job->staged && job->kept.layers == 1 &&
        job->kept.total * job->reduced.total < threads * TASKS_PER_THREAD) {
        int64_t share =
            tn_ceil_div(job->kept.items[0].size, tn_round_up(job->kept.chunks, threads));
        cut(&job->kept, tn_min(width, job->along ? share : tn_round_up(share, 16)), 1);
    }
}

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

static void choose_subtrees(Job *job) {
    int64_t threads = job->threads, strips = job->kept.total, pieces = job->reduced.total;
    job->span = pieces;
    if (strips % threads != 0 && strips < threads * TASKS_PER_THREAD) {
        int64_t wanted = tn_ceil_div(threads * TASKS_PER_THREAD, strips);
        for (job->span = 1; 2 * job->span * wanted <= pieces;)
            job->span *= 2;
    }
    job->subtrees = tn_ceil_div(pieces, job->span);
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
    find_axes(&job);
    choose_direction(&job);
    cut_axes(&job);
    choose_subtrees(&job);

    size_t mark = ctx->scratch.used;
    TN_TRY(allocate(ctx, &job));
    tn_parallel_for(ctx, job.threads, 1, run_subtrees, &job);
    if (job.subtrees > 1)
        join_subtrees(&job);
    tn_scratch_rewind(ctx, mark);
    return true;
}
