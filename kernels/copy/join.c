/*
 * Joining and separating. The whole is seen as a matrix in which each part owns a band of columns.
 * Bands take turns over a few rows at a time, so the whole passes through the cache only once.
 */
#include "kernels/copy/join.h"

#include "kernels/copy/bands_loops.h"
#include "runtime/arithmetic.h"
#include "runtime/cpu/caches.h"
#include "runtime/match.h"
#include "runtime/strides.h"
#include "runtime/walk.h"

TN_SIZED_LOOPS(TnBandsLoop, bands);

enum {
    WIDE_BAND_BYTES = 128,
    MAX_BANDS = TN_BLOCK / 16,
    UNCACHED_BYTES = TN_L3_SHARE,
    TURN_BYTES = 16 * 1024, /* of the whole, in one turn */
    TURN_ROWS = 8           /* at least, so that a turn pays for its calls */
};

/* Neighbouring parts that are copied together. */
typedef struct Group {
    const TnKernelContext *ctx;
    bool joins;
    bool splits_rows; /* threads share out rows, or else columns */
    int count;
    int64_t rows, cols;
    TnTile whole;
    TnBand bands[MAX_BANDS];
} Group;

static inline void transfer(const Group *group, TnTile whole, TnTile part, int64_t rows,
                            int64_t cols) {
    tn_convert_tile(group->ctx->isa, group->joins ? &whole : &part, group->joins ? &part : &whole,
                    rows, cols);
}

static void copy_bands(const Group *group, int64_t row, int64_t rows, int64_t begin, int64_t end) {
    for (const TnBand *band = group->bands; band < group->bands + group->count; band++) {
        int64_t first = tn_max(begin, band->start),
                cols = tn_min(end, band->start + band->cols) - first;
        if (cols > 0)
            transfer(group, tn_tile_at(group->whole, row, first),
                     tn_tile_at(band->tile, row, first - band->start), rows, cols);
    }
}

/* Bands of one column are lined up in a block, so that one transpose serves them all. */
__attribute__((noinline)) static void interleave_bands(const Group *group, int64_t begin,
                                                       int64_t end) {
    TnBlock block;
    int64_t fitting = (int64_t)(sizeof block / tn_dtype_size(group->whole.dtype)) / group->count;
    int64_t turn = INT64_C(1) << (63 - __builtin_clzll((uint64_t)fitting));
    TnTile lined_up = {block.bytes, group->whole.dtype, turn, 1};
    for (int64_t row = begin; row < end; row += turn) {
        int64_t rows = tn_min(turn, end - row);
        if (!group->joins)
            transfer(group, tn_tile_at(group->whole, row, 0), lined_up, rows, group->cols);
        for (int i = 0; i < group->count; i++)
            transfer(group, tn_tile_at(lined_up, 0, i), tn_tile_at(group->bands[i].tile, row, 0),
                     rows, 1);
        if (group->joins)
            transfer(group, tn_tile_at(group->whole, row, 0), lined_up, rows, group->cols);
    }
}

static int64_t row_bytes(const Group *group) {
    return group->cols * (int64_t)tn_dtype_size(group->whole.dtype);
}

static bool is_uncached(const Group *group) {
    return group->rows * row_bytes(group) > UNCACHED_BYTES;
}

/* Wide bands that need no cast take turns in every row. */
static bool goes_row_by_row(const Group *group) {
    TnDtype dtype = group->whole.dtype;
    TN_ONLY_IF(!TN_SMALL && group->whole.col_stride == 1 && !tn_is_complex(dtype) &&
               group->count > 1 &&
               row_bytes(group) >=
                   (is_uncached(group) ? WIDE_BAND_BYTES / 2 : WIDE_BAND_BYTES) * group->count);
    for (int i = 0; i < group->count; i++)
        TN_ONLY_IF(group->bands[i].tile.dtype == dtype && group->bands[i].tile.col_stride == 1);
    return true;
}

__attribute__((noinline)) static void copy_rows(const Group *group, int64_t begin, int64_t end) {
    TnBand bands[MAX_BANDS];
    TnTile whole = tn_tile_at(group->whole, begin, 0);
    for (int i = 0; i < group->count; i++) {
        bands[i] = group->bands[i];
        bands[i].tile = tn_tile_at(bands[i].tile, begin, 0);
    }
    TnBandsLoop *loop = TN_PICK_SIZED(bands_loops, group->ctx->isa, tn_dtype_size(whole.dtype));
    loop(&(TnBanded){whole, bands, group->count, group->joins, is_uncached(group)}, end - begin);
}

static void copy_share(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Group *group = argument;
    if (!group->splits_rows) {
        copy_bands(group, 0, group->rows, begin, end);
    } else if (group->cols == group->count && group->count > 1 && end - begin >= 32) {
        interleave_bands(group, begin, end);
    } else if (goes_row_by_row(group)) {
        copy_rows(group, begin, end);
    } else {
        /*
         * A result that is too large for the cache is written in longer pieces, which the CPU can
         * prefetch.
         */
        int64_t turn_bytes = TURN_BYTES * (is_uncached(group) ? tn_min(group->count, 16) : 1);
        int64_t turn = tn_max(turn_bytes / row_bytes(group), TURN_ROWS);
        for (int64_t row = begin; row < end; row += turn)
            copy_bands(group, row, tn_min(turn, end - row), 0, group->cols);
    }
}

static void flush(Group *group) {
    if (group->count == 0)
        return;
    group->splits_rows = group->rows >= TURN_ROWS * tn_thread_count(group->ctx);
    int64_t grain = TN_GRAIN_BYTES / 2 / (int64_t)tn_dtype_size(group->whole.dtype);
    int64_t shared = group->splits_rows ? group->rows : group->cols;
    int64_t other = group->splits_rows ? group->cols : group->rows;
    tn_parallel_for(group->ctx, shared, tn_ceil_div(grain, other), copy_share, group);
    group->count = 0;
    group->cols = 0;
}

/* tn_merge_dims(), with the merged size. */
static bool merge_dims(const TnTensor *tensor, const uint8_t *dims, int count, int64_t *size,
                       int64_t *stride) {
    *size = 1;
    for (int position = 0; position < count; position++)
        *size *= tensor->sizes[dims[position]];
    return tn_merge_dims(tensor, dims, count, stride);
}

/* The whole's dimensions, outermost first. Those before `outer` count rows. */
typedef struct Order {
    uint8_t dims[TN_MAX_RANK];
    int outer;
} Order;

static bool as_matrix(const TnTensor *tensor, const Order *order, TnBand *band, int64_t *rows) {
    band->tile.data = tensor->data;
    band->tile.dtype = tensor->dtype;
    return merge_dims(tensor, order->dims, order->outer, rows, &band->tile.row_stride) &&
           merge_dims(tensor, order->dims + order->outer, tensor->rank - order->outer, &band->cols,
                      &band->tile.col_stride);
}

static const TnTensor *with_dim(const TnTensor *part, int dim, TnTensor *view) {
    view->data = part->data;
    view->dtype = part->dtype;
    view->rank = part->rank + 1;
    for (int i = 0; i < view->rank; i++) {
        view->sizes[i] = i == dim ? 1 : part->sizes[i - (i > dim)];
        view->strides[i] = i == dim ? 0 : part->strides[i - (i > dim)];
    }
    return view;
}

static void copy_alone(const Group *group, const TnTensor *whole, int dim, int64_t start,
                       const TnTensor *part) {
    TnTensor place = tn_view(whole);
    tn_view_narrow(&place, dim, start, part->sizes[dim]);
    tn_copy(group->ctx, group->joins ? &place : part, group->joins ? part : &place);
}

static void copy_parts(const TnKernelContext *ctx, const TnTensor *whole, int dim,
                       TnTensorList parts, bool joins) {
    if (tn_numel(whole) == 0)
        return;
    Order order = {.outer = 0};
    tn_tensor_dim_order(whole, order.dims);
    while (order.dims[order.outer] != dim)
        order.outer++;
    Group group;
    group.ctx = ctx, group.joins = joins, group.count = 0, group.cols = 0;
    TnBand matrix;
    bool is_matrix = as_matrix(whole, &order, &matrix, &group.rows);
    int64_t start = 0, rows;
    for (size_t i = 0; i < parts.count; i++) {
        TnTensor view;
        const TnTensor *part = parts.items[i];
        if (tn_numel(part) == 0)
            continue;
        part = part->rank < whole->rank ? with_dim(part, dim, &view) : part;
        TnBand *band = &group.bands[group.count];
        bool fits = is_matrix && as_matrix(part, &order, band, &rows);
        if (fits && group.count++ == 0)
            group.whole = tn_tile_at(matrix.tile, 0, start * (matrix.cols / whole->sizes[dim]));
        band->start = group.cols;
        if (fits)
            group.cols += band->cols;
        else
            copy_alone(&group, whole, dim, start, part);
        if (!fits || group.count == MAX_BANDS)
            flush(&group);
        start += part->sizes[dim];
    }
    flush(&group);
}

void tn_join(const TnKernelContext *ctx, const TnTensor *whole, int dim, TnTensorList parts) {
    copy_parts(ctx, whole, dim, parts, true);
}

void tn_separate(const TnKernelContext *ctx, const TnTensor *whole, int dim, TnTensorList parts) {
    copy_parts(ctx, whole, dim, parts, false);
}
