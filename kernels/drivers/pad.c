/*
 * Padding. Each axis of the out falls into three stretches: border, body and border. A stretch
 * reads the input at an even step, so a stretch of rows by a stretch of columns is a tile to copy.
 */
#include "kernels/drivers/pad.h"

#include "runtime/arithmetic.h"
#include "runtime/walk.h"

/* Rows are finished in batches of this size, while the first cache still holds them. */
enum { BATCH_BYTES = 16 * 1024 };

typedef struct Axis {
    int64_t size, source_size, before;
    int64_t stride, source_stride;
} Axis;

/* Axis 0 is the innermost: columns. Axis 1 counts rows. */
typedef struct Padding {
    TnIsa isa;
    TnPadMode mode;
    int rank;
    bool splits_rows; /* threads share out the rows of all planes, or else the columns */
    TnTile out, source, constant;
    Axis axes[TN_MAX_RANK];
} Padding;

/* Indices [begin, end) of an axis read the input from `source` on, at `step`. */
typedef struct Stretch {
    int64_t begin, end, source, step;
    bool is_constant;
} Stretch;

/* The longest stretch that starts at `begin` and ends by `limit`. */
static Stretch stretch_at(const Axis *axis, TnPadMode mode, int64_t begin, int64_t limit) {
    int64_t at = begin - axis->before, last = axis->source_size - 1;
    bool low = at < 0;
    if (!low && at <= last)
        return (Stretch){begin, begin + tn_min(limit - begin, last + 1 - at), at, 1, false};
    int64_t end = low ? tn_min(limit, axis->before) : limit;
    switch (mode) {
    case TN_PAD_REFLECT: return (Stretch){begin, end, low ? -at : last - (at - last), -1, false};
    case TN_PAD_REPLICATE: return (Stretch){begin, end, low ? 0 : last, 0, false};
    case TN_PAD_WRAP: return (Stretch){begin, end, low ? at + last + 1 : at - last - 1, 1, false};
    default: return (Stretch){begin, end, 0, 0, true};
    }
}

/* A thread's columns: their stretches, widest first so that it is the one that streams. */
typedef struct Columns {
    int64_t begin, end, batch_rows;
    int count;
    Stretch stretches[3];
} Columns;

static Columns plan_columns(const Padding *padding, int64_t begin, int64_t end) {
    int64_t row_bytes = (end - begin) * (int64_t)tn_dtype_size(padding->out.dtype);
    Columns columns = {begin, end, .batch_rows = tn_max(BATCH_BYTES / row_bytes, 1)};
    while (begin < end) {
        Stretch next = stretch_at(&padding->axes[0], padding->mode, begin, end);
        Stretch *first = &columns.stretches[0], *place = &columns.stretches[columns.count++];
        if (next.end - next.begin > first->end - first->begin) {
            *place = *first;
            place = first;
        }
        *place = next;
        begin = next.end;
    }
    return columns;
}

static void copy_rows(const Padding *padding, const Columns *columns, TnTile out, TnTile source,
                      int64_t rows) {
    for (int64_t row = 0; row < rows; row += columns->batch_rows) {
        for (int i = 0; i < columns->count; i++) {
            const Stretch *cols = &columns->stretches[i];
            TnTile from = padding->constant;
            if (!cols->is_constant) {
                from = tn_tile_at(source, row, cols->source);
                from.col_stride *= cols->step;
            }
            tn_copy_tile(padding->isa, tn_tile_at(out, row, cols->begin), from,
                         tn_min(columns->batch_rows, rows - row), cols->end - cols->begin);
        }
    }
}

/* Writes rows [begin, end) of the plane at `index`. */
static void pad_plane(const Padding *padding, const Columns *columns, const int64_t *index,
                      int64_t begin, int64_t end) {
    TnTile out = padding->out, source = padding->source;
    int64_t size = (int64_t)tn_dtype_size(out.dtype);
    bool is_constant = false;
    for (int dim = 2; dim < padding->rank; dim++) {
        const Axis *axis = &padding->axes[dim];
        Stretch here = stretch_at(axis, padding->mode, index[dim], index[dim] + 1);
        out.data += index[dim] * axis->stride * size;
        source.data += here.source * axis->source_stride * size;
        is_constant |= here.is_constant;
    }
    for (Stretch rows; begin < end; begin = rows.end) {
        rows = stretch_at(&padding->axes[1], padding->mode, begin, end);
        TnTile from = tn_tile_at(source, rows.source, 0);
        from.row_stride *= rows.step;
        if (is_constant || rows.is_constant)
            tn_copy_tile(padding->isa, tn_tile_at(out, begin, columns->begin), padding->constant,
                         rows.end - begin, columns->end - columns->begin);
        else
            copy_rows(padding, columns, tn_tile_at(out, begin, 0), from, rows.end - begin);
    }
}

/* Rows are numbered on through all the planes. */
static void pad_rows(const Padding *padding, Columns columns, int64_t begin, int64_t end) {
    int64_t index[TN_MAX_RANK] = {0}, rest = begin;
    for (int dim = 1; rest > 0; rest /= padding->axes[dim++].size)
        index[dim] = rest % padding->axes[dim].size;
    for (int64_t row = index[1]; begin < end; row = 0) {
        int64_t rows = tn_min(padding->axes[1].size - row, end - begin);
        pad_plane(padding, &columns, index, row, row + rows);
        begin += rows;
        for (int dim = 2; dim < padding->rank && ++index[dim] == padding->axes[dim].size; dim++)
            index[dim] = 0;
    }
}

static int64_t count_rows(const Padding *padding) {
    int64_t rows = 1;
    for (int dim = 1; dim < padding->rank; dim++)
        rows *= padding->axes[dim].size;
    return rows;
}

static void pad_share(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Padding *padding = argument;
    if (padding->splits_rows)
        pad_rows(padding, plan_columns(padding, 0, padding->axes[0].size), begin, end);
    else
        pad_rows(padding, plan_columns(padding, begin, end), 0, count_rows(padding));
}

static bool is_plain(const Axis *axis) {
    return axis->before == 0 && axis->size == axis->source_size;
}

/* Adds an axis outside the others, merged with the last if that one has no borders and runs on. */
static void add_axis(Padding *padding, Axis axis) {
    if (is_plain(&axis) && axis.size == 1)
        return;
    Axis *inner = &padding->axes[tn_max(padding->rank - 1, 0)];
    bool keeps_order = padding->mode == TN_PAD_CONSTANT || padding->mode == TN_PAD_WRAP;
    if (padding->rank > 0 && is_plain(inner) && (keeps_order || is_plain(&axis)) &&
        axis.stride == inner->size * inner->stride &&
        axis.source_stride == inner->size * inner->source_stride)
        *inner = (Axis){axis.size * inner->size, axis.source_size * inner->size,
                        axis.before * inner->size, inner->stride, inner->source_stride};
    else
        padding->axes[padding->rank++] = axis;
}

void tn_pad(const TnKernelContext *ctx, const TnTensor *out, const TnTensor *self,
            const int64_t *before, TnPadMode mode, TnScalar value) {
    if (tn_numel(out) == 0 || tn_numel(self) == 0) {
        tn_fill(ctx, out, value);
        return;
    }
    Padding padding;
    padding.isa = ctx->isa, padding.mode = mode, padding.rank = 0;
    uint8_t order[TN_MAX_RANK];
    tn_tensor_dim_order(out, order);
    for (int position = out->rank - 1; position >= 0; position--) {
        int dim = order[position];
        /* Beyond these bounds nothing of the input shows, so they change nothing. */
        int64_t shift = tn_max(-self->sizes[dim], tn_min(before[dim], out->sizes[dim]));
        add_axis(&padding, (Axis){out->sizes[dim], self->sizes[dim],
                                  mode == TN_PAD_REFLECT ? before[dim] : shift, out->strides[dim],
                                  self->strides[dim]});
    }
    while (padding.rank < 2)
        padding.axes[padding.rank++] = (Axis){1, 1, 0, 1, 1};

    TnElement constant;
    tn_scalar_store(value, out->dtype, &constant);
    const Axis *cols = &padding.axes[0], *rows = &padding.axes[1];
    padding.out = (TnTile){out->data, out->dtype, cols->stride, rows->stride};
    padding.source = (TnTile){self->data, self->dtype, cols->source_stride, rows->source_stride};
    padding.constant = (TnTile){(char *)&constant, out->dtype, 0, 0};

    int64_t row_count = count_rows(&padding);
    int64_t grain = TN_GRAIN_BYTES / 2 / (int64_t)tn_dtype_size(out->dtype);
    padding.splits_rows = row_count >= cols->size || row_count >= 8 * tn_thread_count(ctx);
    tn_parallel_for(ctx, padding.splits_rows ? row_count : cols->size,
                    tn_ceil_div(grain, padding.splits_rows ? cols->size : row_count), pad_share,
                    &padding);
}
