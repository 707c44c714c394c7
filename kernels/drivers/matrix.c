/* The matrix driver: blocking loops around the microkernels of kernels/loops/product.h. */
#include "kernels/drivers/matrix.h"

#include <string.h>

#include "runtime/loops.h"
#include "tenon/threads.h"

TN_SINGLE_LOOPS(TnActivationLoop, activate);

/*
 * A block of a, with the panel that passes over it and the one that comes next, stays in the second
 * cache. The sizes are for sums of four bytes.
 */
#ifdef __OPTIMIZE_SIZE__
enum { BLOCK_ROWS = 24, BLOCK_DEPTH = 64, BLOCK_COLS = 64 };
#else
enum { BLOCK_ROWS = 264, BLOCK_DEPTH = 512, BLOCK_COLS = 1024 };
#endif
enum {
    WIDEST_PANEL = TN_ISA_ROWS > 1 ? 64 : 8,
    A_LANES = BLOCK_ROWS * BLOCK_DEPTH,
    B_LANES = 2 * WIDEST_PANEL * BLOCK_DEPTH,
    SUM_LANES = BLOCK_ROWS * BLOCK_COLS
};

/* With at most this many rows, packing b would take longer than it saves. */
enum { FEW_ROWS_FOR_COLUMNS = 4, FEW_ROWS = 4 * TN_TILE_ROWS };

/* Rows of b that hardware prefetchers can follow at once, and a size that needs no following. */
enum { STREAMS = 16, CACHED_BYTES = 64 * 1024 };

typedef enum Method {
    PACKED,   /* b is in panels already */
    PACKING,  /* each panel is packed just before its use */
    IN_PLACE, /* b's rows are read where they lie, but for a ragged end */
    COLUMNS   /* dot products with b's columns */
} Method;

/* Bytes of a thread's buffers. */
typedef struct Room {
    size_t a, b, sums;
} Room;

typedef struct Job {
    const TnProduct *product;
    TnPanels panels;
    Method method;
    bool copies_a, copies_out;
    int64_t block_rows, block_cols, block_depth;
    int64_t row_parts, col_parts; /* of each batch, for threads */
    Room room;
    char *scratch;
} Job;

/* A part of one batch of the out, and the buffers of the thread that computes it. */
typedef struct Block {
    int64_t batch[2];
    int64_t row, col, rows, cols;
    char *a_buffer, *b_buffer, *sum_buffer;
} Block;

void tn_activate(TnIsa isa, TnActivation activation, void *values, int64_t stride, int64_t rows,
                 int64_t cols) {
    if (activation != TN_NO_ACTIVATION)
        TN_PICK(activate_loops, isa, TN_FLOAT32)(activation, values, stride, rows, cols);
}

static TnTile tile_of(const TnMatrix *matrix, const Block *block, int64_t row, int64_t col) {
    TnTile tile = matrix->tile;
    int64_t offset = block->batch[0] * matrix->batch_strides[0] +
                     block->batch[1] * matrix->batch_strides[1] + row * tile.row_stride +
                     col * tile.col_stride;
    tile.data += offset * (int64_t)tn_dtype_size(tile.dtype);
    return tile;
}

static TnTile fetch_a(const Job *job, const Block *block, int64_t k, int64_t depth) {
    const TnMatrix *a = &job->product->a;
    if (!job->copies_a)
        return tile_of(a, block, block->row, k);
    TnDtype dtype = job->panels.factor_dtype;
    bool odd_pair = job->panels.pairs && depth % 2;
    TnTile copy = tn_dense_tile(block->a_buffer, dtype, depth + odd_pair);
    if (a->gather && a->transposes)
        copy = tn_transposed_tile(tn_dense_tile(block->a_buffer, dtype, block->rows));
    if (a->gather)
        a->gather(a->source, block->batch, copy, block->row, k, block->rows, depth);
    else
        tn_copy_tile(job->panels.isa, copy, tile_of(a, block, block->row, k), block->rows, depth);
    for (int64_t row = 0; odd_pair && row < block->rows; row++)
        *(uint16_t *)tn_tile_at(copy, row, depth).data = 0;
    return copy;
}

/* Gathers straight into the panel if that is the way round that the gather likes. */
static void gather_panel(const Job *job, const Block *block, int64_t k, int64_t depth, int64_t col,
                         int64_t cols) {
    const TnMatrix *b = &job->product->b;
    const TnPanels *panels = &job->panels;
    int64_t width = tn_padded_cols(panels, cols);
    bool direct = !panels->pairs && !b->transposes;
    char *buffer = block->b_buffer + (direct ? 0 : job->room.b / 2);
    TnTile to = b->transposes
                    ? tn_transposed_tile(tn_dense_tile(buffer, panels->factor_dtype, depth))
                    : tn_dense_tile(buffer, panels->factor_dtype, width);
    if (direct && cols < width)
        memset(buffer, 0, (size_t)(depth * width * panels->lane_size));
    b->gather(b->source, block->batch, to, k, col, depth, cols);
    if (!direct)
        tn_pack_panel(panels, block->b_buffer, to, depth, cols);
}

static void fetch_columns(const Job *job, const Block *block, int64_t k, int64_t depth, int64_t col,
                          TnStrip *strip) {
    const TnMatrix *b = &job->product->b;
    TnTile copy = tn_dense_tile(block->b_buffer, job->panels.sum_dtype, depth);
    strip->b = copy.data;
    strip->b_stride = depth;
    if (b->gather) {
        b->gather(b->source, block->batch, tn_transposed_tile(copy), k, col, depth, strip->cols);
    } else if (b->tile.dtype != copy.dtype) {
        tn_copy_tile(job->panels.isa, copy, tn_transposed_tile(tile_of(b, block, k, col)),
                     strip->cols, depth);
    } else {
        strip->b = tile_of(b, block, k, col).data;
        strip->b_stride = b->tile.col_stride;
    }
}

/* Points at a panel that was packed beforehand, and at the one that the block will need next. */
static void find_panel(const Job *job, const Block *block, int64_t k, int64_t depth, int64_t col,
                       TnStrip *strip) {
    const TnProduct *product = job->product;
    const TnPanels *panels = &job->panels;
    const char *packed = tile_of(&product->b, block, 0, 0).data;
    strip->b = tn_panel_at(panels, packed, product->depth, product->cols, k, col);
    col += panels->width;
    if (col >= block->col + block->cols) {
        k += depth;
        col = block->col;
    }
    strip->upcoming_bytes = 0;
    if (k < product->depth && block->rows > 1) {
        int64_t rows = tn_panel_rows(panels, tn_min(depth, product->depth - k));
        int64_t width = tn_min(panels->width, tn_padded_cols(panels, product->cols - col));
        strip->upcoming = tn_panel_at(panels, packed, product->depth, product->cols, k, col);
        strip->upcoming_bytes = (size_t)(rows * width * panels->lane_size);
    }
}

static void fetch_b(const Job *job, const Block *block, int64_t k, int64_t depth, int64_t col,
                    TnStrip *strip) {
    const TnMatrix *b = &job->product->b;
    strip->b = block->b_buffer;
    strip->b_stride = tn_padded_cols(&job->panels, strip->cols);
    if (job->method == PACKED) {
        find_panel(job, block, k, depth, col, strip);
    } else if (job->method == COLUMNS) {
        fetch_columns(job, block, k, depth, col, strip);
    } else if (job->method == IN_PLACE && strip->b_stride == strip->cols) {
        strip->b = tile_of(b, block, k, col).data;
        strip->b_stride = b->tile.row_stride;
    } else if (b->gather) {
        gather_panel(job, block, k, depth, col, strip->cols);
    } else {
        tn_pack_panel(&job->panels, block->b_buffer, tile_of(b, block, k, col), depth, strip->cols);
    }
}

/* The block's addend in a form that microkernels read: if need be, copied to where the sums go. */
static TnTile fetch_addend(const Job *job, const Block *block, TnTile sums) {
    const TnMatrix *matrix = &job->product->addend;
    if (!matrix->tile.data)
        return matrix->tile;
    TnTile addend = tile_of(matrix, block, block->row, block->col);
    if (addend.dtype == sums.dtype && (addend.col_stride == 0 || addend.col_stride == 1))
        return addend;
    tn_copy_tile(job->panels.isa, sums, addend, block->rows, block->cols);
    return sums;
}

/* Adds `depth` steps from `k` to the block's sums, a strip at a time. */
static void multiply_layer(const Job *job, const Block *block, TnTile sums, int64_t k,
                           int64_t depth) {
    const TnProduct *product = job->product;
    const TnPanels *panels = &job->panels;
    const TnEpilogue *epilogue = &product->epilogue;
    bool first = k == 0, last = k + depth == product->depth;
    TnTile addend = first ? fetch_addend(job, block, sums) : sums;
    TnStrip strip = {.rows = block->rows,
                     .depth = tn_panel_rows(panels, depth),
                     .a = depth ? fetch_a(job, block, k, depth) : (TnTile){sums.data},
                     .b = sums.data,
                     .out_stride = sums.row_stride,
                     .alpha = product->alpha,
                     .beta = first ? product->beta : NULL,
                     .clamp = last ? epilogue->clamp : NULL};
    bool by_columns = job->method == COLUMNS;
    int64_t width = by_columns ? panels->lanes : panels->width;
    for (int64_t done = 0; done < block->cols; done += width) {
        int64_t col = block->col + done;
        strip.cols = tn_min(width, block->cols - done);
        strip.out = tn_tile_at(sums, 0, done).data;
        if (addend.data)
            strip.addend = tn_tile_at(addend, 0, done);
        if (first && epilogue->bias)
            strip.bias = (const float *)epilogue->bias + block->batch[1] * product->cols + col;
        if (depth)
            fetch_b(job, block, k, depth, col, &strip);
        (by_columns ? panels->loops->multiply_columns : panels->multiply)(&strip);
        if (last)
            tn_activate(panels->isa, epilogue->activation, strip.out, strip.out_stride, strip.rows,
                        strip.cols);
    }
}

static void multiply_block(const Job *job, const Block *block) {
    const TnProduct *product = job->product;
    TnTile out = tile_of(&product->out, block, block->row, block->col), sums = out;
    if (job->copies_out)
        sums = tn_dense_tile(block->sum_buffer, job->panels.sum_dtype, block->cols);
    int64_t k = 0;
    do {
        multiply_layer(job, block, sums, k, tn_min(job->block_depth, product->depth - k));
        k += job->block_depth;
    } while (k < product->depth);
    if (job->copies_out)
        tn_copy_tile(job->panels.isa, out, sums, block->rows, block->cols);
}

static int64_t col_unit(const Job *job) {
    return job->method == PACKED ? job->panels.width : job->panels.lanes;
}

static void multiply_part(const Job *job, Block *block, int64_t row_part, int64_t col_part) {
    int64_t rows = job->product->rows, cols = job->product->cols;
    int64_t row_begin = tn_part_start(rows, job->row_parts, row_part, 1);
    int64_t row_end = tn_part_start(rows, job->row_parts, row_part + 1, 1);
    int64_t col_begin = tn_part_start(cols, job->col_parts, col_part, col_unit(job));
    int64_t col_end = tn_part_start(cols, job->col_parts, col_part + 1, col_unit(job));
    int64_t height = tn_even_piece(row_end - row_begin, job->block_rows, TN_TILE_ROWS);
    for (block->col = col_begin; block->col < col_end; block->col += job->block_cols) {
        block->cols = tn_min(job->block_cols, col_end - block->col);
        for (block->row = row_begin; block->row < row_end; block->row += height) {
            block->rows = tn_min(height, row_end - block->row);
            multiply_block(job, block);
        }
    }
}

static size_t total_room(Room room) {
    return room.a + room.b + room.sums;
}

static void multiply_parts(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    Block block = {.a_buffer = job->scratch + (size_t)worker * total_room(job->room)};
    block.b_buffer = block.a_buffer + job->room.a;
    block.sum_buffer = block.b_buffer + job->room.b;
    int64_t parts = job->row_parts * job->col_parts, inner = job->product->batches[1];
    for (int64_t item = begin; item < end; item++) {
        int64_t batch = item / parts, part = item % parts;
        block.batch[0] = batch / inner;
        block.batch[1] = batch % inner;
        multiply_part(job, &block, part / job->col_parts, part % job->col_parts);
    }
}

/* Bytes for `rows` x `cols` lanes, or for `limit` lanes of four bytes if that is less. */
static size_t buffer_size(int64_t rows, int64_t cols, int64_t limit, size_t lane_size) {
    int64_t lanes = tn_min(rows, limit) * tn_min(cols, limit);
    int64_t bytes = tn_min(lanes * (int64_t)lane_size, limit * (int64_t)sizeof(float));
    return tn_saturating_align((size_t)bytes, 2 * TN_ALIGNMENT);
}

/* The same for a product and its transpose. b's has room for a panel and a gathered copy. */
static Room room_for(TnDtype dtype, int64_t rows, int64_t cols, int64_t depth) {
    size_t size = tn_dtype_size(tn_compute_dtype(dtype));
    int64_t longer = tn_min(tn_max(rows, cols), A_LANES), vector = TN_ALIGNMENT / (int64_t)size;
    return (Room){buffer_size(longer, depth, A_LANES, size),
                  buffer_size(2 * tn_round_up(longer, vector), depth, B_LANES, size),
                  buffer_size(rows, cols, SUM_LANES, size)};
}

void tn_plan_product(const TnKernelContext *ctx, TnPlan *plan, TnDtype dtype, int64_t rows,
                     int64_t cols, int64_t depth) {
    tn_plan_scratch(plan, tn_thread_count(ctx), total_room(room_for(dtype, rows, cols, depth)));
}

static void transpose_product(TnProduct *product) {
    TnMatrix a = product->a;
    int64_t rows = product->rows;
    product->a = product->b;
    product->b = a;
    product->rows = product->cols;
    product->cols = rows;
    TnMatrix *matrices[] = {&product->a, &product->b, &product->addend, &product->out};
    for (size_t i = 0; i < TN_COUNT(matrices); i++)
        matrices[i]->tile = tn_transposed_tile(matrices[i]->tile);
}

/* Vectors run along the out's rows, so those should be long and contiguous. */
static bool is_better_transposed(const TnProduct *product) {
    if (product->packed || product->epilogue.bias || product->a.gather || product->b.gather)
        return false;
    bool deep = product->depth >= 16;
    if (product->cols <= FEW_ROWS_FOR_COLUMNS && product->cols < product->rows)
        return deep || product->out.tile.row_stride == 1;
    return product->rows > FEW_ROWS_FOR_COLUMNS && tn_is_transposed(product->out.tile);
}

static Method choose_method(const TnProduct *product) {
    const TnMatrix *b = &product->b;
    if (product->packed)
        return PACKED;
    bool has_columns =
        b->gather ? b->transposes
                  : b->tile.row_stride == 1 && (b->tile.col_stride != 1 || product->cols == 1);
    if (has_columns && product->rows <= FEW_ROWS_FOR_COLUMNS && product->depth >= 8 &&
        (product->factor_dtype == TN_FLOAT32 || product->factor_dtype == TN_FLOAT64))
        return COLUMNS;
    if (b->gather || b->tile.col_stride != 1 || b->tile.dtype != product->factor_dtype ||
        product->factor_dtype == TN_BFLOAT16)
        return PACKING;
    return product->rows <= FEW_ROWS ? IN_PLACE : PACKING;
}

static bool can_read_a_in_place(const Job *job) {
    const TnProduct *product = job->product;
    const TnTile *a = &product->a.tile;
    if (product->a.gather || a->dtype != product->factor_dtype)
        return false;
    if (job->panels.pairs)
        return a->col_stride == 1 && product->depth % 2 == 0;
    /* Steps through other strides waste cache lines, which matters once those are used again. */
    return a->col_stride == 1 || (job->method != COLUMNS && product->cols <= job->panels.width &&
                                  product->depth <= BLOCK_DEPTH / 8);
}

/* Whether b is large, and is read once along its rows, a few of them at a time. */
static bool streams_b(const Job *job) {
    const TnProduct *product = job->product;
    return job->method != PACKED && job->method != COLUMNS && !product->b.gather &&
           product->rows <= FEW_ROWS && product->b.tile.col_stride == 1 &&
           product->cols > job->panels.width &&
           (double)product->depth * (double)product->cols * (double)job->panels.lane_size >
               CACHED_BYTES;
}

/* None of this depends on the threads, as the depth of a block decides how sums round. */
static void choose_blocks(Job *job) {
    const TnProduct *product = job->product;
    const TnPanels *panels = &job->panels;
    int64_t scale = tn_max(panels->lane_size / (int64_t)sizeof(float), 1);
    int64_t depth = BLOCK_DEPTH, rows = BLOCK_ROWS / scale;
    if (job->method == COLUMNS)
        depth = tn_min(B_LANES / panels->lanes, A_LANES / TN_TILE_ROWS) / scale;
    else if (streams_b(job))
        depth = STREAMS << panels->pairs;
    job->block_depth = tn_max(tn_even_piece(product->depth, depth, 16), 1);
    job->block_rows = rows;
    job->block_cols = product->cols;
    if (job->copies_out)
        job->block_cols = tn_even_piece(
            product->cols, tn_max(SUM_LANES / scale / tn_min(rows, product->rows), panels->width),
            panels->width);
}

/* A rough time for the largest part: its products, and fetching its share of a and b. */
static double part_cost(const Job *job, int64_t row_parts, int64_t col_parts) {
    int64_t cols = job->product->cols, unit = col_unit(job);
    int64_t first = tn_part_start(cols, col_parts, 1, unit);
    int64_t last = cols - tn_part_start(cols, col_parts, col_parts - 1, unit);
    double height = (double)tn_ceil_div(job->product->rows, row_parts);
    double width = (double)tn_max(tn_max(first, last), tn_min(unit, cols));
    return height * width + (job->copies_a ? 16 : 8) * height + 12 * width;
}

/* Gives each thread whole batches if they go round evenly enough, or else a part of each. */
static int64_t choose_parts(Job *job, int64_t threads) {
    const TnProduct *product = job->product;
    int64_t batches = product->batches[0] * product->batches[1];
    job->row_parts = job->col_parts = 1;
    if (threads == 1)
        return 1;
    /* Few rows are bound by reading b, and few columns by the length of a vector. */
    double work = (double)batches * (double)tn_max(product->rows, 4) *
                  (double)tn_padded_cols(&job->panels, product->cols) *
                  (double)(product->depth + 4);
    int64_t workers = tn_workers_for(work, threads);
    if (batches % workers == 0 || batches >= 8 * workers)
        return workers;
    job->row_parts = workers;
    for (int64_t parts = 2; parts <= workers; parts++) {
        if (workers % parts == 0 && part_cost(job, workers / parts, parts) <
                                        part_cost(job, job->row_parts, job->col_parts)) {
            job->row_parts = workers / parts;
            job->col_parts = parts;
        }
    }
    return workers;
}

/* The stride of a dimension of size 1 means nothing, so it may as well be the convenient one. */
static void simplify(TnProduct *product) {
    if (product->cols == 1)
        product->out.tile.col_stride = product->addend.tile.col_stride = 1;
    if (product->depth == 1 && !product->a.gather)
        product->a.tile.col_stride = 1;
    bool computed = product->packed || product->a.gather || product->b.gather;
    if (product->factor_dtype == TN_BFLOAT16 && !computed && product->b.tile.row_stride == 1 &&
        product->rows <= FEW_ROWS_FOR_COLUMNS)
        product->factor_dtype = TN_FLOAT32;
}

bool tn_multiply(TnKernelContext *ctx, TnProduct *product) {
    if (!product->batches[0] || !product->batches[1] || !product->rows || !product->cols)
        return true;
    if (is_better_transposed(product))
        transpose_product(product);
    simplify(product);

    Job job;
    job.product = product;
    job.panels = tn_panels(ctx->isa, product->factor_dtype);
    job.method = choose_method(product);
    job.copies_a = !can_read_a_in_place(&job);
    job.copies_out =
        product->out.tile.dtype != job.panels.sum_dtype || product->out.tile.col_stride != 1;
    job.room = (Room){0};
    if (job.method != PACKED || job.copies_a || job.copies_out)
        job.room = room_for(product->factor_dtype, product->rows, product->cols, product->depth);
    choose_blocks(&job);
    int64_t workers = choose_parts(&job, tn_thread_count(ctx));
    int64_t items = product->batches[0] * product->batches[1] * job.row_parts * job.col_parts;

    size_t mark = ctx->scratch.used;
    TN_TRY(job.scratch = tn_scratch(ctx, (size_t)tn_thread_count(ctx) * total_room(job.room)));
    tn_parallel_for(ctx, items, items / workers, multiply_parts, &job);
    tn_scratch_rewind(ctx, mark);
    return true;
}
