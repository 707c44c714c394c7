/*
 * Padding. Each axis of the out falls into up to three stretches: border, body and border. A
 * stretch reads the input at an even step, so one stretch of each axis makes a box to copy.
 */
#include "kernels/copy/pad.h"

#include "kernels/copy/bands_loops.h"
#include "kernels/copy/padding.h"
#include "runtime/cpu/caches.h"
#include "runtime/strides.h"

TN_SIZED_LOOPS(TnBandsLoop, bands);

/* When each row is written just once, a batch need not stay cached and may be far larger. */
enum { ONE_PASS_BATCH_BYTES = 16 * BATCH_BYTES };

enum { UNCACHED_BYTES = 2 * TN_L3_SHARE };

/* Rows up to this long are filled whole, which costs less than filling their borders. */
enum { SHORT_ROW_BYTES = 256 };

/* A stretch of each of the innermost axes, at one index of the others. */
typedef struct Box {
    char *out, *source; /* at that index */
    Stretch sides[BOX_RANK];
} Box;

/* Copies tile by tile, stepping along the box's shortest side. */
static void copy_box(const Padding *padding, const Box *box, bool is_constant) {
    int64_t size = (int64_t)tn_dtype_size(padding->dtype);
    int64_t counts[BOX_RANK], to_strides[BOX_RANK], from_strides[BOX_RANK];
    char *to = box->out, *from = is_constant ? (char *)&padding->constant : box->source;
    for (int dim = 0; dim < BOX_RANK; dim++) {
        const Stretch *side = &box->sides[dim];
        int64_t source_stride = is_constant ? 0 : padding->axes[dim].source_stride;
        counts[dim] = side->end - side->begin;
        to_strides[dim] = padding->axes[dim].stride;
        from_strides[dim] = side->step * source_stride;
        to += side->begin * to_strides[dim] * size;
        from += side->source * source_stride * size;
    }
    int inner = COLS, middle = ROWS, outer = PLANES;
    if (is_constant && to_strides[ROWS] == counts[COLS] * to_strides[COLS]) {
        counts[COLS] *= counts[ROWS];
        counts[ROWS] = 1;
    }
    if (counts[PLANES] > counts[ROWS])
        middle = PLANES, outer = ROWS;
    if (counts[COLS] <= 2 && counts[COLS] < counts[outer])
        inner = middle, middle = outer, outer = COLS;
    for (int64_t i = 0; i < counts[outer]; i++)
        tn_convert_tile(padding->isa,
                        &(TnTile){to + i * to_strides[outer] * size, padding->dtype,
                                  to_strides[inner], to_strides[middle]},
                        &(TnTile){from + i * from_strides[outer] * size, padding->dtype,
                                  from_strides[inner], from_strides[middle]},
                        counts[middle], counts[inner]);
}

/* The stretches of a side. The longest comes first, since it is the one that fills the cache. */
static int cut_side(const Padding *padding, int dim, Stretch side, Stretch *stretches) {
    int count = 0;
    for (int64_t begin = side.begin; begin < side.end; count++) {
        Stretch next = stretch_at(&padding->axes[dim], padding->mode, begin, side.end);
        bool longest = count > 0 && next.end - next.begin > stretches->end - stretches->begin;
        stretches[count] = longest ? stretches[0] : next;
        stretches[longest ? 0 : count] = next;
        begin = next.end;
    }
    return count;
}

/* Writes the rows of a box, which are not constant, from all the stretches of `cols` in turn. */
static void copy_rows(const Padding *padding, const Box *box, const Stretch *cols, int count) {
    const Axis *axes = padding->axes;
    const Stretch *rows = &box->sides[ROWS], *planes = &box->sides[PLANES];
    const int64_t size = (int64_t)tn_dtype_size(padding->dtype);
    TnBandsLoop *loop = TN_PICK_SIZED(bands_loops, padding->isa, size);
    int along = ROWS, outer = PLANES;
    if (rows->end - rows->begin == 1)
        along = PLANES, outer = ROWS;
    const Stretch *lines = &box->sides[along], *layers = &box->sides[outer];
    int64_t to = rows->begin * axes[ROWS].stride + planes->begin * axes[PLANES].stride;
    int64_t from =
        rows->source * axes[ROWS].source_stride + planes->source * axes[PLANES].source_stride;
    for (int64_t layer = layers->begin; layer < layers->end; layer++) {
        TnBand bands[3];
        for (int i = 0; i < count; i++) {
            TnTile source = {box->source + (from + cols[i].source) * size, padding->dtype,
                             cols[i].step, lines->step * axes[along].source_stride};
            bands[i] = (TnBand){cols[i].is_constant ? (TnTile){(char *)&padding->constant} : source,
                                cols[i].begin, cols[i].end - cols[i].begin};
        }
        TnTile whole = {box->out + to * size, padding->dtype, 1, axes[along].stride};
        loop(&(TnBanded){whole, bands, count, .joins = true, .prefetches = true},
             lines->end - lines->begin);
        to += axes[outer].stride;
        from += layers->step * axes[outer].source_stride;
    }
}

/* Memory is best written in its own order, though that takes more instructions. */
static bool suits_rows(const Axis *cols, const TnTensor *out) {
    return !is_plain(cols) && cols->stride == 1 && cols->source_stride == 1 &&
           !tn_is_complex(out->dtype) &&
           cols->size * (int64_t)tn_dtype_size(out->dtype) >= SHORT_ROW_BYTES / 2 &&
           tn_nbytes(out) > UNCACHED_BYTES;
}

static void pad_stretches(const Padding *padding, Box *box, bool is_filled) {
    Stretch rows[3], cols[3], all_cols = box->sides[COLS];
    int row_count = cut_side(padding, ROWS, box->sides[ROWS], rows);
    int col_count = cut_side(padding, COLS, all_cols, cols);
    for (int row = 0; row < row_count; row++) {
        box->sides[ROWS] = rows[row];
        if (!TN_SMALL && padding->goes_row_by_row && !rows[row].is_constant) {
            copy_rows(padding, box, cols, col_count);
            continue;
        }
        for (int col = 0; col < (rows[row].is_constant ? 1 : col_count); col++) {
            box->sides[COLS] = rows[row].is_constant ? all_cols : cols[col];
            bool is_constant = rows[row].is_constant || cols[col].is_constant;
            if (!is_constant || !is_filled)
                copy_box(padding, box, is_constant);
        }
    }
}

/* Writes part of up to `most_planes` planes, from `index` on, and returns of how many. */
static int64_t pad_batch(const Padding *padding, const int64_t *index, int64_t most_planes,
                         int64_t rows, Stretch cols) {
    int64_t size = (int64_t)tn_dtype_size(padding->dtype);
    Stretch planes = stretch_at(&padding->axes[PLANES], padding->mode, index[PLANES],
                                tn_min(index[PLANES] + most_planes, padding->axes[PLANES].size));
    Box box = {padding->out, padding->source, {cols, {index[ROWS], index[ROWS] + rows}, planes}};
    bool is_constant = planes.is_constant;
    for (int dim = BOX_RANK; dim < padding->rank; dim++) {
        const Axis *axis = &padding->axes[dim];
        Stretch here = stretch_at(axis, padding->mode, index[dim], index[dim] + 1);
        box.out += index[dim] * axis->stride * size;
        box.source += here.source * axis->source_stride * size;
        is_constant |= here.is_constant;
    }
    bool fills_first = !padding->goes_row_by_row && padding->mode == TN_PAD_CONSTANT &&
                       !is_plain(&padding->axes[COLS]) &&
                       (cols.end - cols.begin) * size <= SHORT_ROW_BYTES;
    if (is_constant || fills_first)
        copy_box(padding, &box, true);
    if (!is_constant)
        pad_stretches(padding, &box, fills_first);
    return planes.end - planes.begin;
}

/* Rows are numbered on through all the planes. */
static void pad_rows(const Padding *padding, Stretch cols, int64_t begin, int64_t end) {
    const int64_t height = padding->axes[ROWS].size;
    const int64_t row_bytes = (cols.end - cols.begin) * (int64_t)tn_dtype_size(padding->dtype);
    /* A plane that nearly fits is not worth cutting up. */
    const int64_t fitting =
        tn_max((!TN_SMALL && (padding->goes_row_by_row || is_plain(&padding->axes[COLS]))
                    ? ONE_PASS_BATCH_BYTES
                    : BATCH_BYTES) /
                   row_bytes,
               4);
    const int64_t batch = height <= 2 * fitting ? tn_max(fitting, height) : fitting;
    int64_t index[TN_MAX_RANK] = {0}, rest = begin;
    for (int dim = ROWS; rest > 0; rest /= padding->axes[dim++].size)
        index[dim] = rest % padding->axes[dim].size;
    while (begin < end) {
        int64_t room = tn_min(batch, end - begin), rows = tn_min(room, height - index[ROWS]);
        int64_t planes = pad_batch(padding, index, rows == height ? room / height : 1, rows, cols);
        begin += rows * planes;
        index[ROWS] += rows;
        index[PLANES] += planes - 1;
        for (int dim = ROWS; dim + 1 < padding->rank && index[dim] == padding->axes[dim].size;
             dim++) {
            index[dim] = 0;
            index[dim + 1]++;
        }
    }
}

static int64_t count_rows(const Padding *padding) {
    int64_t rows = 1;
    for (int dim = ROWS; dim < padding->rank; dim++)
        rows *= padding->axes[dim].size;
    return rows;
}

static void pad_share(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Padding *padding = argument;
    if (padding->splits_rows)
        pad_rows(padding, (Stretch){0, padding->axes[COLS].size}, begin, end);
    else
        pad_rows(padding, (Stretch){begin, end}, 0, count_rows(padding));
}

/* Adds an axis outside the others, merged with the last if that one has no borders and runs on. */
static void add_axis(Padding *padding, Axis axis) {
    if (is_plain(&axis) && axis.size == 1)
        return;
    Axis *inner = &padding->axes[tn_max(padding->rank - 1, 0)];
    bool keeps_order = padding->mode == TN_PAD_CONSTANT || padding->mode == TN_PAD_WRAP;
    if (padding->rank > 0 && is_plain(inner) && (keeps_order || is_plain(&axis)) &&
        tn_runs_on(inner->size, inner->stride, axis.stride) &&
        tn_runs_on(inner->size, inner->source_stride, axis.source_stride))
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
        /*
         * Padding beyond these bounds already hides the whole input, so it can be clamped to them.
         */
        int64_t shift = tn_max(-self->sizes[dim], tn_min(before[dim], out->sizes[dim]));
        add_axis(&padding, (Axis){out->sizes[dim], self->sizes[dim],
                                  mode == TN_PAD_REFLECT ? before[dim] : shift, out->strides[dim],
                                  self->strides[dim]});
    }
    while (padding.rank < BOX_RANK)
        padding.axes[padding.rank++] = (Axis){1, 1, 0, 1, 1};

    tn_scalar_store(value, out->dtype, &padding.constant);
    padding.dtype = out->dtype, padding.out = out->data, padding.source = self->data;

    if (!TN_SMALL && padding.rank > BOX_RANK && tn_pad_by_table(ctx, &padding))
        return;
    const Axis *cols = &padding.axes[COLS];
    padding.goes_row_by_row = !TN_SMALL && suits_rows(cols, out);
    int64_t row_count = count_rows(&padding);
    int64_t grain = TN_GRAIN_BYTES / 2 / (int64_t)tn_dtype_size(out->dtype);
    padding.splits_rows = row_count >= cols->size || row_count >= 8 * tn_thread_count(ctx);
    tn_parallel_for(ctx, padding.splits_rows ? row_count : cols->size,
                    tn_ceil_div(grain, padding.splits_rows ? cols->size : row_count), pad_share,
                    &padding);
}
