/* The elementwise driver. */
#include "kernels/drivers/map.h"

#include "kernels/drivers/promote.h"
#include "runtime/arithmetic.h"

enum {
    GRAIN = TN_GRAIN_BYTES / sizeof(float),
    COSTLY_GRAIN = GRAIN / 4,
    SHORT_ROW = 16, /* rows shorter than this are laid end to end, to fill the vectors */
    STAGE_BYTES = 3 * sizeof(TnBlock)
};

typedef struct Element {
    double room[2];
} Element;

static TnDtype loop_dtype(const TnMap *map, int operand) {
    if (operand == 0)
        return map->result;
    return operand == 1 && map->has_condition ? TN_BOOL : map->dtype;
}

static int64_t grain_of(const TnMap *map) {
    return map->is_costly ? COSTLY_GRAIN : GRAIN;
}

void tn_store_operand(TnScalar scalar, TnDtype dtype, void *element) {
    if (tn_compute_dtype(dtype) == TN_FLOAT32)
        scalar = tn_float(scalar.tag == TN_TAG_INT ? (float)scalar.integer
                                                   : (float)tn_scalar_real(scalar));
    tn_scalar_store(scalar, dtype, element);
}

/* The one element of a 0-d tensor, as `dtype`. */
static char *cast_element(TnIsa isa, const TnTensor *tensor, TnDtype dtype, Element *element) {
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

/* How a tile is cut into blocks, and which operands pass through the stage on their way. */
typedef struct Blocking {
    int64_t rows, cols;
    bool joins_rows;
    char *stages[TN_WALK_OPERANDS]; /* NULL for operands that the loop takes where they are */
} Blocking;

static void run_block(const Job *job, const Blocking *blocking, const TnTile *tiles, int64_t row,
                      int64_t col, int64_t rows, int64_t cols) {
    TnMapWork work;
    work.rows = blocking->joins_rows ? 1 : rows;
    work.cols = blocking->joins_rows ? rows * cols : cols;
    work.constants = job->map->constants;
    for (int i = 0; i < job->count; i++) {
        TnTile source = work.tiles[i] = tn_tile_at(tiles[i], row, col);
        if (!blocking->stages[i])
            continue;
        work.tiles[i] = tn_dense_tile(blocking->stages[i], loop_dtype(job->map, i), cols);
        bool is_still_staged = row > 0 && source.row_stride == 0;
        if (i > 0 && !is_still_staged)
            tn_copy_tile(job->isa, work.tiles[i], source, rows, cols);
    }
    job->map->loop(&work);
    if (blocking->stages[0])
        tn_copy_tile(job->isa, tn_tile_at(tiles[0], row, col), work.tiles[0], rows, cols);
}

/* `staged` has a bit for each operand that needs the stage. */
__attribute__((noinline)) static void run_staged(const Job *job, const TnTile *tiles, int64_t rows,
                                                 int64_t cols, unsigned staged, bool joins_rows) {
    _Alignas(TN_ALIGNMENT) char stage[STAGE_BYTES];
    size_t share = STAGE_BYTES / (size_t)__builtin_popcount(staged) / TN_ALIGNMENT * TN_ALIGNMENT;
    Blocking blocking = {.joins_rows = joins_rows};
    bool transposes = false, repeats = false;
    for (int i = 0, used = 0; i < job->count; i++) {
        if (staged >> i & 1) {
            blocking.stages[i] = stage + share * (size_t)used++;
            transposes |= tn_is_transposed(tiles[i]);
            repeats |= tiles[i].row_stride == 0;
        }
    }
    int64_t limit = tn_min((int64_t)(share / tn_dtype_size(job->map->dtype)), 2 * TN_BLOCK);
    tn_block_shape(rows, cols, transposes, limit / 16 * 16, &blocking.rows, &blocking.cols);
    /* Going down a column of blocks, a repeated row is staged once. */
    int64_t band = repeats ? blocking.cols : cols;
    for (int64_t start = 0; start < cols; start += band)
        for (int64_t row = 0; row < rows; row += blocking.rows)
            for (int64_t col = start; col < tn_min(start + band, cols); col += blocking.cols)
                run_block(job, &blocking, tiles, row, col, tn_min(blocking.rows, rows - row),
                          tn_min(blocking.cols, cols - col));
}

static void run_tiles(void *argument, const TnTile *tiles, int64_t rows, int64_t cols, int worker) {
    (void)worker;
    const Job *job = argument;
    bool joins_rows = cols < SHORT_ROW && rows >= SHORT_ROW;
    unsigned staged = 0;
    for (int i = 0; i < job->count; i++)
        if (!suits_loop(tiles[i], loop_dtype(job->map, i), i == 0) ||
            (joins_rows && !runs_on(tiles[i], cols)))
            staged |= 1U << i;
    if (staged)
        run_staged(job, tiles, rows, cols, staged, joins_rows);
    else
        run_block(job, &(Blocking){0}, tiles, 0, 0, rows, cols);
}

__attribute__((noinline)) static bool map_any(const TnKernelContext *ctx, const TnMap *map,
                                              const TnTensor *out, const TnTensor *const *inputs,
                                              int count) {
    const TnTensor *tensors[TN_WALK_OPERANDS] = {out};
    for (int i = 0; i < count; i++)
        tensors[1 + i] = inputs[i];
    TnWalk walk;
    tn_walk_init(&walk, tensors, 1 + count);
    Element elements[TN_WALK_OPERANDS];
    for (int i = 1; i <= count; i++) {
        if (tensors[i]->rank == 0) {
            TnDtype dtype = walk.operands[i].dtype = loop_dtype(map, i);
            walk.operands[i].data = cast_element(ctx->isa, tensors[i], dtype, &elements[i]);
        }
    }
    tn_walk_run(ctx, &walk, grain_of(map), run_tiles, &(Job){map, ctx->isa, 1 + count});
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

/* Most calls are one row on one thread, and skip the walk. */
bool tn_map(const TnKernelContext *ctx, const TnMap *map, const TnTensor *out,
            const TnTensor *const *inputs, int count) {
    int64_t length = flat_length(out);
    if (length == 0 || out->dtype != map->result ||
        (length >= 2 * COSTLY_GRAIN && tn_thread_count(ctx) > 1))
        return map_any(ctx, map, out, inputs, count);
    TnMapWork work;
    Element elements[TN_WALK_OPERANDS];
    work.rows = 1;
    work.cols = length;
    work.constants = map->constants;
    work.tiles[0] = (TnTile){out->data, out->dtype, 1, 0};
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

__attribute__((noinline)) static bool map_any_pair(const TnKernelContext *ctx, TnMapLoops loops,
                                                   const TnTensor *a, const TnTensor *b,
                                                   const TnTensor *out) {
    TnDtype dtype = tn_common_dtype(a, b);
    return tn_map(ctx, &TN_BYTEWISE_MAP(loops, ctx, dtype), out, TN_INPUTS(a, b));
}

bool tn_map_pair(const TnKernelContext *ctx, TnMapLoops loops, const TnTensor *a, const TnTensor *b,
                 const TnTensor *out) {
    TnDtype dtype = out->dtype;
    int64_t length = flat_length(out);
    if (a->dtype != dtype || b->dtype != dtype || a->is_number || length == 0 ||
        length >= 2 * COSTLY_GRAIN || flat_length(a) != length || flat_length(b) != length)
        return map_any_pair(ctx, loops, a, b, out);
    TnMapWork work;
    work.rows = 1;
    work.cols = length;
    work.tiles[0] = (TnTile){out->data, dtype, 1, 0};
    work.tiles[1] = (TnTile){a->data, dtype, 1, 0};
    work.tiles[2] = (TnTile){b->data, dtype, 1, 0};
    TN_BYTEWISE_MAP(loops, ctx, dtype).loop(&work);
    return true;
}
