/*
 * Many small blocks with borders on every side go by a table of where each pixel of a block comes
 * from. A constant is filled in first, and then the table says where each of the input's goes.
 */
#include "kernels/copy/padding.h"
#include "kernels/index/picks.h"
#include "runtime/match.h"

/* Pixels of a padded block that are too few to pay for copying its boxes one by one. */
enum { SMALL_BLOCK = 2 * TN_BLOCK, LONG_PIXEL = 6 };

typedef struct Table {
    const Padding *padding;
    int64_t pixel; /* elements that stay together */
    int64_t count, offsets[SMALL_BLOCK];
} Table;

static void move_blocks(const Table *table, TnTile plain, TnTile base, int64_t blocks,
                        bool gathers) {
    TnIsa isa = table->padding->isa;
    TnTile index = {(char *)table->offsets, TN_INT64, 1, 0};
    if (table->pixel == 1) {
        base.col_stride = 0;
        tn_move_picked(isa, &(TnPickTiles){plain, base, index, 1}, blocks, table->count, gathers);
        return;
    }
    for (int64_t i = 0; i < blocks; i++) {
        TnPickTiles pixels = {
            tn_dense_tile(tn_tile_at(plain, i, 0).data, plain.dtype, table->pixel),
            tn_dense_tile(tn_tile_at(base, i, 0).data, base.dtype, 0), tn_transposed_tile(index),
            1};
        tn_move_picked(isa, &pixels, table->count, table->pixel, gathers);
    }
}

static void pad_blocks(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Table *table = argument;
    const Padding *padding = table->padding;
    const Axis *blocks = &padding->axes[padding->rank - 1], *last = blocks - 1;
    const int64_t length = last->size * last->stride;
    const int64_t batch = BATCH_BYTES / (length * (int64_t)tn_dtype_size(padding->dtype)) + 1;
    for (; begin < end; begin += batch) {
        int64_t count = tn_min(batch, end - begin);
        TnTile out =
            tn_tile_at(tn_dense_tile(padding->out, padding->dtype, blocks->stride), begin, 0);
        TnTile source = tn_tile_at(
            tn_dense_tile(padding->source, padding->dtype, blocks->source_stride), begin, 0);
        if (padding->mode != TN_PAD_CONSTANT) {
            move_blocks(table, out, source, count, true);
            continue;
        }
        tn_copy_tile(padding->isa, out, (TnTile){(char *)&padding->constant, padding->dtype}, count,
                     length);
        move_blocks(table, source, out, count, false);
    }
}

static bool has_long_pixels(const Padding *padding) {
    return is_plain(&padding->axes[COLS]) && padding->axes[COLS].size >= LONG_PIXEL;
}

/* The table suits dense blocks that no negative pad crops. */
static bool suits_table(const Padding *padding) {
    const Axis *blocks = &padding->axes[padding->rank - 1];
    TN_ONLY_IF(is_plain(blocks));
    bool takes_any_source = padding->mode != TN_PAD_CONSTANT && !has_long_pixels(padding);
    int64_t length = 1, source_length = 1;
    for (const Axis *axis = padding->axes; axis < blocks; axis++) {
        TN_ONLY_IF(axis->stride == length &&
                   (takes_any_source || axis->source_stride == source_length) &&
                   axis->before >= 0 && axis->before + axis->source_size <= axis->size);
        length *= axis->size;
        source_length *= axis->source_size;
    }
    if (!has_long_pixels(padding))
        return length <= (padding->mode == TN_PAD_CONSTANT ? SMALL_BLOCK / 4 : SMALL_BLOCK);
    return length / padding->axes[COLS].size <=
           (padding->rank > BOX_RANK + 1 ? SMALL_BLOCK : SMALL_BLOCK / 16);
}

/* Backwards, so that the inner axes' offsets are the last to be overwritten. */
static void tabulate(Table *table, const Axis *axis, TnPadMode mode) {
    int64_t size = mode == TN_PAD_CONSTANT ? axis->source_size : axis->size;
    for (int64_t at = size - 1; at >= 0; at--) {
        int64_t offset = mode == TN_PAD_CONSTANT
                             ? (at + axis->before) * axis->stride
                             : stretch_at(axis, mode, at, at + 1).source * axis->source_stride;
        for (int64_t i = 0; i < table->count; i++)
            table->offsets[at * table->count + i] = table->offsets[i] + offset;
    }
    table->count *= size;
}

bool tn_pad_by_table(const TnKernelContext *ctx, const Padding *padding) {
    TN_TRY(suits_table(padding));
    Table table;
    table.padding = padding, table.count = 1, table.offsets[0] = 0;
    table.pixel = has_long_pixels(padding) ? padding->axes[COLS].size : 1;
    for (int dim = table.pixel > 1; dim < padding->rank - 1; dim++)
        tabulate(&table, &padding->axes[dim], padding->mode);
    tn_parallel_for(ctx, padding->axes[padding->rank - 1].size,
                    TN_GRAIN_BYTES / 8 / (table.count * table.pixel) + 1, pad_blocks, &table);
    return true;
}
