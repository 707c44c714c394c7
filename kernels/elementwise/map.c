/* The elementwise driver. */
#include "kernels/elementwise/map.h"

#include "kernels/elementwise/promote.h"
#include "runtime/arithmetic.h"

enum {
    GRAIN_BYTES = 384 << 10, /* a few microseconds of traffic from a core's own cache */
    COSTLY_GRAIN_BYTES = GRAIN_BYTES / 4,
    SMALL_CALL = 8192, /* too few elements for threads */
    SHORT_ROW = 16,
    UNCACHED_ROW = 1 << 20,
    TURN_BYTES = 4096,
    STAGE_BYTES = 3 * sizeof(TnBlock)
};

static TnDtype loop_dtype(const TnMap *map, int operand) {
    if (operand == 0)
        return map->result;
    return map->dtypes ? map->dtypes[operand - 1] : map->dtype;
}

static int64_t grain_of(const TnMap *map, int operands) {
    size_t moved =
        (size_t)operands * tn_dtype_size(tn_is_half(map->dtype) ? TN_FLOAT32 : map->dtype);
    return (int64_t)((map->is_costly ? COSTLY_GRAIN_BYTES : GRAIN_BYTES) / moved);
}

void tn_store_operand(TnScalar scalar, TnDtype dtype, void *element) {
    if (tn_compute_dtype(dtype) == TN_FLOAT32)
        scalar = tn_float(scalar.tag == TN_TAG_INT ? (float)scalar.integer
                                                   : (float)tn_scalar_real(scalar));
    tn_scalar_store(scalar, dtype, element);
}

/* The one element of a 0-d tensor, as `dtype`. */
static char *cast_element(TnIsa isa, const TnTensor *tensor, TnDtype dtype, TnElement *element) {
    if (tensor->dtype == dtype)
        return tensor->data;
    if (tn_is_complex(tensor->dtype))
        tn_copy_tile(isa, tn_dense_tile(element, dtype, 1),
                     tn_dense_tile(tensor->data, tensor->dtype, 1), 1, 1);
    else
        tn_store_operand(tn_scalar_load(tensor->dtype, tensor->data), dtype, element);
    return (char *)element;
}

typedef struct Job {
    const TnMap *map;
    TnIsa isa;
    int count; /* of operands, the out included */
} Job;

static bool suits_loop(TnTile tile, TnDtype dtype, bool is_out) {
    return tile.dtype == dtype && (tile.col_stride == 1 || (tile.col_stride == 0 && !is_out));
}

static bool runs_on(TnTile tile, int64_t cols) {
    return tile.row_stride == cols * tile.col_stride;
}

/* How the blocks of a tile reach the loop. */
typedef struct Route {
    bool joins_rows;
    unsigned staged;                /* a bit for each operand that the loop cannot take as it is */
    char *stages[TN_WALK_OPERANDS]; /* where those are put for it */
} Route;

static void run_block(const Job *job, const Route *route, const TnTile *tiles, int64_t row,
                      int64_t col, int64_t rows, int64_t cols) {
    TnMapWork work;
    work.rows = route->joins_rows ? 1 : rows;
    work.cols = route->joins_rows ? rows * cols : cols;
    work.constants = job->map->constants;
    for (int i = 0; i < job->count; i++) {
        TnTile source = work.tiles[i] = tn_tile_at(tiles[i], row, col);
        if (!(route->staged >> i & 1))
            continue;
        work.tiles[i] = tn_dense_tile(route->stages[i], loop_dtype(job->map, i), cols);
        bool is_still_staged = row > 0 && source.row_stride == 0;
        if (i > 0 && !is_still_staged)
            tn_copy_tile(job->isa, work.tiles[i], source, rows, cols);
    }
    job->map->loop(&work);
    if (route->staged & 1)
        tn_copy_tile(job->isa, tn_tile_at(tiles[0], row, col), work.tiles[0], rows, cols);
}

__attribute__((noinline)) static void run_staged(const Job *job, Route route, const TnTile *tiles,
                                                 int64_t rows, int64_t cols) {
    _Alignas(TN_ALIGNMENT) char stage[STAGE_BYTES];
    size_t share =
        STAGE_BYTES / (size_t)__builtin_popcount(route.staged) / TN_ALIGNMENT * TN_ALIGNMENT;
    bool transposes = false, repeats = false;
    for (int i = 0, used = 0; i < job->count; i++) {
        if (route.staged >> i & 1) {
            route.stages[i] = stage + share * (size_t)used++;
            transposes |= tn_is_transposed(tiles[i]);
            repeats |= tiles[i].row_stride == 0;
        }
    }
    int64_t widest =
        tn_max((int64_t)tn_dtype_size(job->map->dtype), (int64_t)tn_dtype_size(job->map->result));
    int64_t limit = tn_min((int64_t)share / widest, 2 * TN_BLOCK);
    /* From memory, operands must take short turns, or only one would be on its way at a time. */
    if (!TN_SMALL && cols >= UNCACHED_ROW && !transposes)
        limit = tn_min(limit, TURN_BYTES / (int64_t)tn_dtype_size(job->map->dtype));
    int64_t block_rows, block_cols;
    tn_block_shape(rows, cols, transposes, limit / 16 * 16, &block_rows, &block_cols);
    route.joins_rows &= block_cols == cols;
    if (route.joins_rows && block_rows > SHORT_ROW)
        block_rows -= block_rows % SHORT_ROW; /* so that blocks start on whole vectors */
    /* Going down a column of blocks, a repeated row is staged once. */
    int64_t band = repeats ? block_cols : cols;
    for (int64_t start = 0; start < cols; start += band)
        for (int64_t row = 0; row < rows; row += block_rows)
            for (int64_t col = start; col < tn_min(start + band, cols); col += block_cols)
                run_block(job, &route, tiles, row, col, tn_min(block_rows, rows - row),
                          tn_min(block_cols, cols - col));
}

/* Short rows are laid end to end to fill vectors; longer ones too if only one need be copied. */
static bool should_join_rows(const Job *job, const TnTile *tiles, int64_t rows, int64_t cols) {
    if (cols < SHORT_ROW)
        return rows >= SHORT_ROW;
    bool is_cheap = cols < 8 * SHORT_ROW && rows * cols >= 8 * TN_BLOCK;
    for (int i = 0; i < job->count && is_cheap; i++)
        is_cheap = runs_on(tiles[i], cols) || tiles[i].row_stride == 0;
    return is_cheap;
}

static void run_tiles(void *argument, const TnTile *tiles, int64_t rows, int64_t cols, int worker) {
    (void)worker;
    const Job *job = argument;
    Route route = {.joins_rows = should_join_rows(job, tiles, rows, cols)};
    for (int i = 0; i < job->count; i++)
        if (!suits_loop(tiles[i], loop_dtype(job->map, i), i == 0) ||
            (route.joins_rows && !runs_on(tiles[i], cols)))
            route.staged |= 1U << i;
    if (route.staged)
        run_staged(job, route, tiles, rows, cols);
    else
        run_block(job, &route, tiles, 0, 0, rows, cols);
}

__attribute__((noinline)) static bool map_any(const TnKernelContext *ctx, const TnMap *map,
                                              const TnTensor *out, const TnTensor *const *inputs,
                                              int count) {
    const TnTensor *tensors[TN_WALK_OPERANDS] = {out};
    Job job = {map, ctx->isa, 1 + count};
    for (int i = 0; i < count; i++)
        tensors[1 + i] = inputs[i];
    TnWalk walk;
    tn_walk_init(&walk, tensors, 1 + count);
    TnElement elements[TN_WALK_OPERANDS];
    for (int i = 1; i <= count; i++) {
        if (tensors[i]->rank == 0) {
            TnDtype dtype = walk.operands[i].dtype = loop_dtype(map, i);
            walk.operands[i].data = cast_element(ctx->isa, tensors[i], dtype, &elements[i]);
        }
    }
    tn_walk_run(ctx, &walk, grain_of(map, job.count), run_tiles, &job);
    return true;
}

/* The number of elements if the strides are exactly the row-major ones, and otherwise 0. */
static inline int64_t flat_length(const TnTensor *tensor) {
    int64_t length = 1;
    for (int64_t dim = tensor->rank; dim-- > 0; length *= tensor->sizes[dim])
        if (tensor->strides[dim] != length)
            return 0;
    return length;
}

/* Small calls are mostly one row, and skip the walk. */
__attribute__((always_inline)) static inline bool map_inputs(const TnKernelContext *ctx,
                                                             const TnMap *map, const TnTensor *out,
                                                             const TnTensor *const *inputs,
                                                             int count) {
    int64_t length = flat_length(out);
    if (length == 0 || length >= SMALL_CALL || out->dtype != map->result)
        return map_any(ctx, map, out, inputs, count);
    TnMapWork work;
    TnElement elements[TN_WALK_OPERANDS];
    work.rows = 1;
    work.cols = length;
    work.constants = map->constants;
    work.tiles[0] = (TnTile){out->data, out->dtype, 1, 0};
#pragma GCC unroll 2
    for (int i = 0; i < count; i++) {
        const TnTensor *input = inputs[i];
        TnDtype dtype = loop_dtype(map, 1 + i);
        if (input->dtype == dtype && flat_length(input) == length)
            work.tiles[1 + i] = (TnTile){input->data, dtype, 1, 0};
        else if (input->rank == 0)
            work.tiles[1 + i] = (TnTile){cast_element(ctx->isa, input, dtype, &elements[i]), dtype};
        else
            return map_any(ctx, map, out, inputs, count);
    }
    map->loop(&work);
    return true;
}

bool tn_map(const TnKernelContext *ctx, const TnMap *map, const TnTensor *out,
            const TnTensor *const *inputs, int count) {
    return map_inputs(ctx, map, out, inputs, count);
}

bool tn_map_pair(const TnKernelContext *ctx, TnMapLoops loops, const TnTensor *a, const TnTensor *b,
                 const TnTensor *out) {
    TnDtype dtype = tn_common_dtype(a, b);
    return map_inputs(ctx, &TN_BYTEWISE_MAP(loops, ctx, dtype), out, TN_INPUTS(a, b));
}
