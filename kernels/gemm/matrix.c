/* The matrix driver's decisions: a method, the sizes of blocks, and the split between threads. */
#include "kernels/gemm/matrix_job.h"
#include "runtime/cpu/caches.h"
#include "runtime/loops.h"
#include "tenon/threads.h"

typedef TnMatrixJob Job;
typedef TnMatrixBlock Block;
typedef TnMatrixRoom Room;

/*
 * An MC x KC block of a, with the panel that passes over it and the one that comes next, stays in
 * the second cache. The sizes are for sums of four bytes.
 */
#if TN_SMALL
enum { MC = 24, KC = 64, NC = 64 };
#else
enum { MC = 264, KC = 512, NC = 1024 };
#endif
enum {
    WIDEST_PANEL = TN_SMALL ? 8 : 64,
    A_LANES = MC * KC,
    B_LANES = 2 * WIDEST_PANEL * KC,
    SUM_LANES = MC * NC
};

/* With at most this many rows, packing b would take longer than it saves. */
enum { FEW_ROWS_FOR_COLUMNS = 4, FEW_ROWS = 4 * TN_MR };

/* With at most this many, nor does widening narrow weights pay. */
enum { FEW_ROWS_FOR_NARROW = 8 };

/* Columns of integer sums that are requantized together, with many rows and with few. */
enum { REQUANTIZED_COLS = TN_SMALL ? 16 : 64, STREAMED_COLS = TN_SMALL ? 16 : 512 };

/* Rows of a matrix that hardware prefetchers can follow at once. */
enum { STREAMS = 16 };

/* Sizes of b that stay in the first cache, and beside a block of a in the second. */
enum { B_IN_L1 = TN_L1_SIZE, B_IN_L2 = TN_L2_SIZE / 4 * 3 };

static void multiply_part(const Job *job, Block *block, int64_t row_part, int64_t col_part) {
    int64_t rows = job->product->rows, cols = job->product->cols;
    int64_t row_begin = tn_part_start(rows, job->row_parts, row_part, 1);
    int64_t row_end = tn_part_start(rows, job->row_parts, row_part + 1, 1);
    int64_t col_begin = tn_part_start(cols, job->col_parts, col_part, job->product->kernel->lanes);
    int64_t col_end =
        tn_part_start(cols, job->col_parts, col_part + 1, job->product->kernel->lanes);
    int64_t height =
        tn_even_piece(row_end - row_begin, job->block_rows, tn_min(job->block_rows, TN_MR));
    for (block->col = col_begin; block->col < col_end; block->col += job->block_cols) {
        block->cols = tn_min(job->block_cols, col_end - block->col);
        for (block->row = row_begin; block->row < row_end; block->row += height) {
            block->rows = tn_min(height, row_end - block->row);
            tn_multiply_block(job, block);
        }
    }
}

static size_t total_room(Room room) {
    return room.a + room.b + room.sums + room.staged;
}

static void multiply_parts(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    Block block = {.a_buffer = job->scratch + (size_t)worker * total_room(job->room)};
    block.b_buffer = block.a_buffer + job->room.a;
    block.sum_buffer = block.b_buffer + job->room.b;
    block.staged_buffer = block.sum_buffer + job->room.sums;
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

/*
 * Integers go through all of k at once, so a block has as many rows as stay cached: in the first
 * cache if going over b again is cheap, and otherwise in the second.
 */
static int64_t integer_block_rows(const TnMatrixKernel *kernel, int64_t cols, int64_t depth) {
    const int64_t row_size = tn_max(depth, 1) * kernel->integer.staged_size;
    if (TN_SMALL)
        return TN_MR;
    if (cols * depth > B_IN_L2)
        return tn_min(tn_max(TN_L2_SIZE / 2 / row_size / TN_MR, 8) * TN_MR, MC);
    return 16 * TN_MR;
}

static size_t aligned_size(int64_t bytes) {
    return tn_saturating_align((size_t)bytes, TN_ALIGNMENT);
}

static Room room_with(const TnMatrixKernel *kernel, int64_t rows, int64_t cols, int64_t depth) {
    const int64_t padded = tn_is_narrow(kernel) ? tn_round_up(depth, 8) : depth;
    if (!tn_is_integer_kernel(kernel))
        return room_for(kernel->sum_dtype, rows, cols, padded);
    const int64_t size = kernel->integer.staged_size;
    rows = tn_min(rows, integer_block_rows(kernel, cols, depth));
    /* Staging writes whole vectors. */
    return (Room){aligned_size(rows * padded), aligned_size(padded * kernel->nr * size),
                  aligned_size(tn_max(rows * REQUANTIZED_COLS,
                                      tn_min(rows, FEW_ROWS_FOR_NARROW) * STREAMED_COLS) *
                               kernel->lane_size),
                  aligned_size(rows * padded + TN_ALIGNMENT) * (size_t)size};
}

void tn_plan_product(const TnKernelContext *ctx, TnPlan *plan, TnDtype dtype, int64_t rows,
                     int64_t cols, int64_t depth) {
    tn_plan_scratch(plan, tn_thread_count(ctx), total_room(room_for(dtype, rows, cols, depth)));
}

void tn_plan_product_with(const TnKernelContext *ctx, TnPlan *plan, const TnMatrixKernel *kernel,
                          int64_t rows, int64_t cols, int64_t depth) {
    tn_plan_scratch(plan, tn_thread_count(ctx), total_room(room_with(kernel, rows, cols, depth)));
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

static bool b_fits(const TnProduct *product, int64_t bytes) {
    const TnMatrixKernel *kernel = product->kernel;
    return product->depth <= bytes && product->cols <= bytes &&
           tn_panel_rows(kernel, product->depth) * product->cols * kernel->lane_size <= bytes;
}

static TnMatrixMethod choose_method(const TnProduct *product, const TnMatrixKernel *kernel) {
    const TnMatrix *b = &product->b;
    if (product->packed)
        return TN_B_PACKED;
    bool is_readable = !b->gather && tn_dtype_in(b->tile.dtype, kernel->row_dtypes);
    bool has_rows = is_readable && b->tile.col_stride == 1;
    bool has_columns =
        b->gather ? b->transposes
                  : is_readable && b->tile.row_stride == 1 && (!has_rows || product->cols == 1);
    if (has_columns && product->rows <= FEW_ROWS_FOR_COLUMNS && product->depth >= 8 &&
        kernel->multiply_columns)
        return TN_B_COLUMNS;
    if (has_rows && product->rows == 1 && product->cols > 2 * kernel->nr)
        return TN_B_ONE_ROW;
    bool packing_pays =
        product->rows > FEW_ROWS && product->depth > STREAMS && !b_fits(product, B_IN_L1 / 2);
    return has_rows && b->tile.dtype == kernel->sum_dtype && !packing_pays ? TN_B_IN_PLACE
                                                                           : TN_B_PACKING;
}

static bool can_read_a_in_place(const Job *job) {
    const TnProduct *product = job->product;
    const TnTile *a = &product->a.tile;
    if (product->a.gather || a->dtype != product->kernel->factor_dtype)
        return false;
    if (tn_is_integer_kernel(product->kernel) && a->row_stride != product->depth)
        return false;
    if (product->kernel->kr > 1)
        return a->col_stride == 1 && product->depth % product->kernel->kr == 0;
    /* Steps through other strides waste cache lines, which matters once those are used again. */
    return a->col_stride == 1 ||
           (job->method != TN_B_COLUMNS && product->cols <= job->product->kernel->nr &&
            product->depth <= KC / 8);
}

/* The most steps in a layer. It decides how sums round, so it must not depend on the threads. */
static int64_t depth_limit(const Job *job, int64_t scale) {
    const TnProduct *product = job->product;
    if (job->method == TN_B_COLUMNS)
        return tn_min(B_LANES / job->product->kernel->lanes, A_LANES / TN_MR) / scale;
    if (job->streams)
        return A_LANES / FEW_ROWS_FOR_NARROW;
    /* With few rows, fetching b takes the time, and is fastest in long pieces of its rows. */
    bool has_rows = product->b.gather ? !product->b.transposes : product->b.tile.col_stride == 1;
    bool streams =
        (job->method == TN_B_IN_PLACE || job->method == TN_B_PACKING) && has_rows &&
        product->rows <= FEW_ROWS && product->cols > 2 * job->product->kernel->nr &&
        (product->b.gather ? product->rows <= FEW_ROWS_FOR_COLUMNS : !b_fits(product, B_IN_L2));
    return streams ? KC / 8 : KC;
}

static bool reads_any_width(const Job *job) {
    if (job->method == TN_B_IN_PLACE)
        return job->product->kernel->masks_b ||
               (job->product->cols & (job->product->kernel->lanes - 1)) == 0;
    return job->method == TN_B_ONE_ROW || (job->method == TN_B_COLUMNS && !job->product->b.gather);
}

static int64_t slab_cols(const Job *job) {
    const int64_t width = job->product->kernel->nr;
    if (reads_any_width(job) && !job->prefetches)
        return job->product->cols;
    if (job->method == TN_B_COLUMNS)
        return job->product->kernel->lanes;
    const TnMatrix *b = &job->product->b;
    const int64_t shallow =
        b->gather && !b->transposes && job->product->rows > FEW_ROWS ? KC : KC / 2;
    if (job->method == TN_B_PACKED || job->block_depth > shallow / 3)
        return width;
    /* A shallow slab is wide, to be worth a call. An odd count of panels spreads over the cache. */
    return width * ((shallow / job->block_depth - 1) | 1);
}

/* The loops for few rows read in an order that hardware prefetchers follow. */
static bool gains_by_prefetching(const Job *job) {
    const TnProduct *product = job->product;
    const TnTile *b = &product->b.tile;
    if (job->method == TN_B_PACKED)
        return product->rows > 2 && !job->streams && !b_fits(product, B_IN_L1);
    return (job->method == TN_B_PACKING ||
            (job->method == TN_B_IN_PLACE && product->depth > STREAMS)) &&
           (b->col_stride == 1 || b->row_stride == 1) && !b_fits(product, B_IN_L2);
}

static void choose_integer_blocks(Job *job) {
    const TnProduct *product = job->product;
    job->block_depth = tn_max(product->depth, 1);
    job->block_rows = integer_block_rows(product->kernel, product->cols, product->depth);
    job->block_cols = product->cols;
    job->slab_cols = product->kernel->nr;
    job->sum_cols = job->streams ? STREAMED_COLS : REQUANTIZED_COLS;
    job->prefetches = gains_by_prefetching(job);
    job->prefetches_out = false;
}

static void choose_blocks(Job *job) {
    const TnProduct *product = job->product;
    const TnMatrixKernel *kernel = job->product->kernel;
    int64_t scale = kernel->lane_size > (int64_t)sizeof(float) ? 2 : 1;
    job->block_depth =
        tn_max(tn_even_piece(product->depth, depth_limit(job, scale), tn_max(kernel->kr, 4)), 1);
    job->block_rows = MC / scale;
    job->block_cols = product->cols;
    job->prefetches = gains_by_prefetching(job);
    job->prefetches_out =
        job->copies_out && product->out.tile.col_stride == 1 &&
        product->batches[0] * product->batches[1] * product->rows * product->cols >
            TN_UNCACHED_ELEMENTS;
    job->slab_cols = slab_cols(job);
    if (job->method == TN_B_IN_PLACE && product->depth <= STREAMS &&
        product->cols > 2 * kernel->nr) {
        /* Writing the out takes the time, and is fastest along a few of its rows. */
        job->block_rows = product->depth <= 2 && product->cols >= NC ? 1 : TN_MR;
        job->block_cols = 4 * NC;
    }
    if (job->method == TN_B_PACKED && product->a.gather && !product->a.transposes && !job->widens &&
        b_fits(product, B_IN_L2)) {
        /* Going over b again is cheap, so gathered rows can be used while in the first cache. */
        job->block_rows = tn_min(job->block_rows, TN_MR * (2 + KC / job->block_depth));
        job->prefetches = false;
    }
    if (job->copies_out) {
        int64_t fitting = SUM_LANES / scale / tn_min(job->block_rows, product->rows);
        job->block_cols = tn_even_piece(product->cols, tn_max(fitting, kernel->nr), kernel->nr);
    }
    job->sum_cols = job->block_cols + kernel->nr;
}

/* Whether each product is a single call of the microkernel, which a tiny one should get to soon. */
static bool is_one_slab(const Job *job) {
    const TnProduct *product = job->product;
    const TnMatrixKernel *kernel = job->product->kernel;
    bool has_extras = product->addend.tile.data || product->epilogue.bias;
    if (job->copies_a || job->copies_out || kernel->kr > 1 || product->batches[0] > 1 ||
        product->rows > FEW_ROWS || product->depth == 0 || product->depth > KC ||
        product->cols > kernel->nr || (has_extras && product->batches[1] > 1) ||
        (product->addend.tile.data && !tn_reads_addend(kernel, product->addend.tile)))
        return false;
    return job->method == TN_B_PACKED ||
           (reads_any_width(job) && product->b.tile.dtype == kernel->sum_dtype);
}

static void multiply_slabs(void *job, int64_t begin, int64_t end, int worker) {
    (void)worker;
    tn_multiply_slabs(job, begin, end);
}

/* A rough time for the largest part: its products, and fetching its share of a and b. */
static double part_cost(const Job *job, int64_t row_parts, int64_t col_parts) {
    int64_t cols = job->product->cols, unit = job->product->kernel->lanes;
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
                  (double)tn_padded_cols(job->product->kernel, product->cols) *
                  (double)(product->depth + 4);
    int64_t workers = tn_workers_for(work, threads);
    if (batches % workers == 0 || batches >= 8 * workers)
        return workers;
    if (job->streams) {
        job->col_parts = workers; /* the order of a sum depends on the height of its tile */
        return workers;
    }
    job->row_parts = workers;
    if (job->method == TN_B_PACKED && tn_splits_by_rows(product->rows, workers))
        return workers;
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
    if (!product->kernel->multiply_row && !computed &&
        product->rows <= (product->b.tile.row_stride == 1 ? FEW_ROWS_FOR_COLUMNS : 1))
        product->kernel = tn_plain_matrix_kernel(product->kernel->isa, product->kernel->sum_dtype);
}

bool tn_multiply(TnKernelContext *ctx, TnProduct *product) {
    if (!product->batches[0] || !product->batches[1] || !product->rows || !product->cols)
        return true;
    if (is_better_transposed(product))
        transpose_product(product);
    simplify(product);

    Job job;
    job.product = product;
    job.method = choose_method(product, product->kernel);
    job.copies_a = !can_read_a_in_place(&job);
    const bool is_integer = tn_is_integer_kernel(product->kernel);
    job.copies_out = is_integer || product->out.tile.dtype != product->kernel->sum_dtype ||
                     product->out.tile.col_stride != 1;
    job.streams = tn_is_narrow(product->kernel) && product->rows <= FEW_ROWS_FOR_NARROW;
    job.widens = product->kernel->widen && !job.streams;
    if (is_one_slab(&job)) {
        int64_t work = product->rows * product->kernel->nr * (product->depth + 4);
        if (product->batches[1] == 1)
            tn_multiply_slabs(&job, 0, 1);
        else
            tn_parallel_for(ctx, product->batches[1], TN_GRAIN_PRODUCTS / work, multiply_slabs,
                            &job);
        return true;
    }
    job.room = (Room){0};
    if (job.method != TN_B_PACKED || job.copies_a || job.copies_out || job.widens)
        job.room = room_with(product->kernel, product->rows, product->cols, product->depth);
    if (is_integer)
        choose_integer_blocks(&job);
    else
        choose_blocks(&job);
    int64_t workers = choose_parts(&job, tn_thread_count(ctx));
    int64_t items = product->batches[0] * product->batches[1] * job.row_parts * job.col_parts;

    size_t mark = ctx->scratch.used;
    TN_TRY(job.scratch = tn_scratch(ctx, (size_t)tn_thread_count(ctx) * total_room(job.room)));
    tn_parallel_for(ctx, items, items / workers, multiply_parts, &job);
    tn_scratch_rewind(ctx, mark);
    return true;
}
