/* One block of a matrix product: fetching its operands, and calling the microkernel. */
#include <string.h>

#include "kernels/gemm/matrix_job.h"
#include "runtime/loops.h"

typedef TnMatrixJob Job;
typedef TnMatrixBlock Block;

/* The part of b that one call of the microkernel takes. */
typedef struct Slab {
    int64_t k, depth, col, cols;
} Slab;

static inline TnTile tile_of(const TnMatrix *matrix, const Block *block, int64_t row, int64_t col) {
    TnTile tile = matrix->tile;
    int64_t offset = block->batch[0] * matrix->batch_strides[0] +
                     block->batch[1] * matrix->batch_strides[1] + row * tile.row_stride +
                     col * tile.col_stride;
    tile.data += offset * (int64_t)tn_dtype_size(tile.dtype);
    return tile;
}

static TnTile read_a(const Job *job, const Block *block, int64_t k, int64_t depth) {
    const TnMatrix *a = &job->product->a;
    const TnMatrixKernel *kernel = job->product->kernel;
    if (!job->copies_a)
        return tile_of(a, block, block->row, k);
    const TnDtype dtype = kernel->factor_dtype;
    const int64_t padding = -depth & (kernel->kr - 1);
    TnTile copy = tn_dense_tile(block->a_buffer, dtype, depth + padding);
    /* The loop for columns of b needs contiguous rows of a. */
    if (a->gather && a->transposes && job->method != TN_B_COLUMNS)
        copy = tn_transposed_tile(tn_dense_tile(block->a_buffer, dtype, block->rows));
    if (a->gather)
        a->gather(a->source, block->batch, copy, block->row, k, block->rows, depth);
    else
        tn_copy_tile(kernel->isa, copy, tile_of(a, block, block->row, k), block->rows, depth);
    for (int64_t row = 0; padding && row < block->rows; row++)
        memset(tn_tile_at(copy, row, depth).data, 0, (size_t)padding * tn_dtype_size(dtype));
    return copy;
}

/* Whether an integer kernel must add or take away 128 to have the input's codes as it wants them.
 */
static int32_t input_offset(const TnProduct *product) {
    return 128 *
           (product->kernel->integer.is_unsigned - product->epilogue.quantization->is_unsigned);
}

static TnTile fetch_a(const Job *job, const Block *block, int64_t k, int64_t depth) {
    const TnTile a = read_a(job, block, k, depth);
    const TnIntegerLoops *integer = &job->product->kernel->integer;
    if (!integer->stage)
        return a;
    integer->stage(block->staged_buffer, a.data, block->rows * a.row_stride,
                   (uint8_t)input_offset(job->product));
    return tn_dense_tile(block->staged_buffer, a.dtype, a.row_stride * integer->staged_size);
}

/* Gathers straight into the slab, unless the gather's result must be packed. */
static void gather_slab(const Job *job, const Block *block, Slab slab) {
    const TnMatrix *b = &job->product->b;
    const TnMatrixKernel *kernel = job->product->kernel;
    int64_t width = tn_padded_cols(kernel, slab.cols);
    bool direct = kernel->kr == 1 && !b->transposes;
    char *buffer = block->b_buffer + (direct ? 0 : job->room.b / 2);
    TnTile to = b->transposes
                    ? tn_transposed_tile(tn_dense_tile(buffer, kernel->factor_dtype, slab.depth))
                    : tn_dense_tile(buffer, kernel->factor_dtype, width);
    if (direct && slab.cols < width && !kernel->masks_b)
        memset(buffer, 0, (size_t)(slab.depth * width * kernel->lane_size));
    b->gather(b->source, block->batch, to, slab.k, slab.col, slab.depth, slab.cols);
    if (!direct)
        tn_pack_panel(kernel, block->b_buffer, to, slab.depth, slab.cols);
}

static void fetch_for_few_rows(const Job *job, const Block *block, Slab slab, TnStrip *strip) {
    const TnMatrix *b = &job->product->b;
    TnTile tile = tn_transposed_tile(
        tn_dense_tile(block->b_buffer, job->product->kernel->sum_dtype, slab.depth));
    if (b->gather)
        b->gather(b->source, block->batch, tile, slab.k, slab.col, slab.depth, slab.cols);
    else
        tile = tile_of(b, block, slab.k, slab.col);
    strip->b = tile.data;
    strip->b_dtype = tile.dtype;
    strip->b_stride = job->method == TN_B_COLUMNS ? tile.col_stride : tile.row_stride;
}

static TnPanels panels_of(const Job *job, const Block *block) {
    const TnProduct *product = job->product;
    return (TnPanels){product->kernel, tile_of(&product->b, block, 0, 0).data, product->depth,
                      product->cols, product->scales};
}

/* The whole width of the packed panel that a slab lies in. */
static TnTile find_panel(const Job *job, const Block *block, Slab slab) {
    const TnPanels panels = panels_of(job, block);
    return tn_panel_at(&panels, slab.k, slab.col & -panels.kernel->nr);
}

/* Sums of integers that share one scale stay exact until they are requantized. */
static bool scales_in_microkernel(const TnProduct *product) {
    const int64_t group_depth = product->scales.group_depth;
    return group_depth && (group_depth < product->depth || !tn_is_integer_kernel(product->kernel));
}

static void fetch_b(const Job *job, const Block *block, Slab slab, TnStrip *strip) {
    const TnMatrix *b = &job->product->b;
    strip->b = block->b_buffer;
    strip->b_stride = tn_padded_cols(job->product->kernel, slab.cols);
    if (job->method == TN_B_PACKED) {
        TnTile panel = find_panel(job, block, slab);
        strip->b = tn_tile_at(panel, 0, slab.col & (job->product->kernel->nr - 1)).data;
        strip->b_stride = panel.row_stride;
        strip->panel_stride =
            tn_panel_rows(job->product->kernel, job->product->depth) * panel.row_stride;
        if (scales_in_microkernel(job->product)) {
            const TnPanels panels = panels_of(job, block);
            strip->scales = tn_scales_at(&panels, slab.k, slab.col);
        }
    } else if (job->method == TN_B_COLUMNS || job->method == TN_B_ONE_ROW) {
        fetch_for_few_rows(job, block, slab, strip);
    } else if (job->method == TN_B_IN_PLACE &&
               (strip->b_stride == slab.cols || job->product->kernel->masks_b)) {
        strip->b = tile_of(b, block, slab.k, slab.col).data;
        strip->b_stride = b->tile.row_stride;
        strip->b_is_bare = true;
    } else if (b->gather) {
        gather_slab(job, block, slab);
        strip->b_is_bare = true;
    } else {
        tn_pack_panel(job->product->kernel, block->b_buffer, tile_of(b, block, slab.k, slab.col),
                      slab.depth, slab.cols);
    }
}

/* One of the tile's strides is 1. */
static TnUpcoming memory_of(TnTile tile, int64_t rows, int64_t cols) {
    int64_t size = (int64_t)tn_dtype_size(tile.dtype);
    if (tile.col_stride == 1)
        return (TnUpcoming){tile.data, rows, cols * size, tile.row_stride * size};
    return (TnUpcoming){tile.data, cols, rows * size, tile.col_stride * size};
}

/* The memory of the slab that the block needs after this one. */
static TnUpcoming find_upcoming(const Job *job, const Block *block, Slab slab) {
    const TnProduct *product = job->product;
    const int64_t end = block->col + block->cols;
    slab.col += slab.cols;
    if (slab.col == end) {
        slab.col = block->col;
        slab.k += slab.depth;
    }
    slab.cols = tn_min(job->slab_cols, end - slab.col);
    slab.depth = tn_min(slab.depth, product->depth - slab.k);
    if (slab.depth == 0)
        return (TnUpcoming){0};
    if (job->method == TN_B_PACKED) {
        TnTile panel = find_panel(job, block, slab);
        int64_t lanes = tn_panel_rows(job->product->kernel, slab.depth) * panel.row_stride;
        return (TnUpcoming){panel.data, 1, lanes * job->product->kernel->lane_size};
    }
    return memory_of(tile_of(&product->b, block, slab.k, slab.col), slab.depth, slab.cols);
}

/* A window's addend in a form that microkernels read: if need be, copied to where the sums go. */
static TnTile fetch_addend(const Job *job, const Block *block, Slab window, TnTile sums) {
    const TnMatrix *matrix = &job->product->addend;
    if (!matrix->tile.data || tn_is_integer_kernel(job->product->kernel))
        return (TnTile){0};
    TnTile addend = tile_of(matrix, block, block->row, window.col);
    if (tn_reads_addend(job->product->kernel, addend))
        return addend;
    tn_copy_tile(job->product->kernel->isa, sums, addend, block->rows, window.cols);
    return sums;
}

static TnStripLoop *microkernel_for(const Job *job) {
    if (job->method == TN_B_ONE_ROW)
        return job->product->kernel->multiply_row;
    return job->method == TN_B_COLUMNS ? job->product->kernel->multiply_columns
                                       : job->product->kernel->multiply;
}

static const void *bias_at(const TnProduct *product, const Block *block, int64_t col) {
    const char *bias = product->epilogue.bias;
    return bias ? bias + (block->batch[1] * product->cols + col) * product->kernel->lane_size
                : NULL;
}

/* Of the slab that starts at `col`, with `left` columns to go. */
static int64_t slab_width(const Job *job, int64_t col, int64_t left) {
    if (job->method != TN_B_PACKED)
        return tn_min(job->slab_cols, left);
    /* A block may start in the middle of a panel. */
    const int64_t nr = job->product->kernel->nr, passed = col & (nr - 1);
    return job->streams && !passed && left >= nr ? left & -nr : tn_min(nr - passed, left);
}

/* Adds the steps of `window`, which is some slabs of one layer, to its sums. */
static void multiply_window(const Job *job, const Block *block, Slab window, TnTile a,
                            TnTile sums) {
    const TnProduct *product = job->product;
    const bool has_epilogue = !tn_is_integer_kernel(product->kernel);
    const bool first = window.k == 0, last = window.k + window.depth == product->depth;
    TnTile addend = first ? fetch_addend(job, block, window, sums) : sums;
    TnStrip strip = {.rows = block->rows,
                     .depth = tn_panel_rows(product->kernel, window.depth),
                     .a = window.depth ? a : (TnTile){sums.data},
                     .b = sums.data,
                     .out_stride = sums.row_stride,
                     .alpha = product->alpha,
                     .beta = first ? product->beta : NULL,
                     .widened = job->widens ? block->b_buffer : NULL};
    if (last && has_epilogue)
        strip.epilogue = (TnEpilogue){NULL, product->epilogue.clamp, product->epilogue.activate};
    for (int64_t done = 0; done < window.cols; done += strip.cols) {
        const Slab slab = {window.k, window.depth, window.col + done,
                           slab_width(job, window.col + done, window.cols - done)};
        strip.cols = slab.cols;
        strip.out = tn_tile_at(sums, 0, done).data;
        if (addend.data)
            strip.addend = tn_tile_at(addend, 0, done);
        if (first && has_epilogue)
            strip.epilogue.bias = bias_at(product, block, slab.col);
        if (window.depth)
            fetch_b(job, block, slab, &strip);
        if (job->prefetches)
            strip.upcoming = find_upcoming(job, block, slab);
        else if (!TN_SMALL && last && job->prefetches_out)
            strip.upcoming = memory_of(tile_of(&product->out, block, block->row, slab.col),
                                       block->rows, slab.cols);
        tn_multiply_strip(microkernel_for(job), &strip);
    }
}

static void requantize(const Job *job, const Block *block, Slab window, TnTile sums, TnTile out) {
    const TnProduct *product = job->product;
    const TnPanels panels = panels_of(job, block);
    TnRequantizing work = {.rows = block->rows,
                           .cols = window.cols,
                           .sums = sums,
                           .totals = tn_totals_at(&panels, window.col),
                           .input_offset = input_offset(product),
                           .first_row = block->row,
                           .epilogue = product->epilogue,
                           .out = out};
    work.epilogue.bias = bias_at(product, block, window.col);
    if (product->scales.group_depth && !scales_in_microkernel(product))
        work.scales = (const float *)tn_scales_at(&panels, 0, window.col).data;
    if (product->addend.tile.data)
        work.residual = tile_of(&product->addend, block, block->row, window.col);
    product->kernel->integer.requantize(&work);
}

static void multiply_layer(const Job *job, const Block *block, int64_t k, int64_t depth) {
    const TnProduct *product = job->product;
    const TnMatrixKernel *kernel = product->kernel;
    const TnTile a = depth ? fetch_a(job, block, k, depth) : (TnTile){0};
    const int64_t end = block->col + block->cols;
    for (Slab window = {k, depth, block->col}; window.col < end; window.col += window.cols) {
        window.cols = tn_min(job->sum_cols - (window.col & (kernel->nr - 1)), end - window.col);
        const TnTile out = tile_of(&product->out, block, block->row, window.col);
        const int64_t stride =
            tn_is_integer_kernel(kernel) ? tn_padded_cols(kernel, window.cols) : window.cols;
        const TnTile sums =
            job->copies_out ? tn_dense_tile(block->sum_buffer, kernel->sum_dtype, stride) : out;
        multiply_window(job, block, window, a, sums);
        if (tn_is_integer_kernel(kernel))
            requantize(job, block, window, sums, out);
        else if (job->copies_out && k + depth == product->depth)
            tn_copy_tile(kernel->isa, out, sums, block->rows, window.cols);
    }
}

void tn_multiply_block(const Job *job, const Block *block) {
    int64_t k = 0;
    do {
        multiply_layer(job, block, k, tn_min(job->block_depth, job->product->depth - k));
        k += job->block_depth;
    } while (k < job->product->depth);
}

void tn_multiply_slabs(const Job *job, int64_t begin, int64_t end) {
    const TnProduct *product = job->product;
    const TnMatrix *a = &product->a, *b = &product->b, *out = &product->out;
    const int64_t size = job->product->kernel->lane_size;
    TnStrip strip;
    strip.rows = product->rows;
    strip.cols = product->cols;
    strip.depth = product->depth;
    strip.a = a->tile;
    strip.b_dtype = b->tile.dtype;
    strip.b_is_bare = job->method != TN_B_PACKED;
    strip.b_stride = job->method == TN_B_PACKED ? tn_padded_cols(job->product->kernel, strip.cols)
                     : job->method == TN_B_COLUMNS ? b->tile.col_stride
                                                   : b->tile.row_stride;
    strip.out_stride = out->tile.row_stride;
    strip.alpha = product->alpha;
    strip.beta = product->beta;
    strip.addend = product->addend.tile;
    strip.epilogue = product->epilogue;
    strip.upcoming.runs = strip.segment_count = 0;
    for (int64_t batch = begin; batch < end; batch++) {
        strip.a.data = a->tile.data + batch * a->batch_strides[1] * size;
        strip.b = b->tile.data + batch * b->batch_strides[1] * size;
        strip.out = out->tile.data + batch * out->batch_strides[1] * size;
        tn_multiply_strip(microkernel_for(job), &strip);
    }
}
