/* What the two ways to pad share: the axes, and how each reads the input. */
#ifndef TENON_KERNELS_COPY_PADDING_H
#define TENON_KERNELS_COPY_PADDING_H

#include "kernels/copy/pad.h"
#include "runtime/arithmetic.h"
#include "runtime/walk.h"

/* The out is finished in batches of this size, while the first cache still holds them. */
enum { BATCH_BYTES = 16 * 1024 };

/* The innermost axes. */
enum { COLS, ROWS, PLANES, BOX_RANK };

typedef struct Axis {
    int64_t size, source_size, before;
    int64_t stride, source_stride;
} Axis;

typedef struct Padding {
    TnIsa isa;
    TnPadMode mode;
    TnDtype dtype;
    int rank;
    bool splits_rows;     /* threads share out the rows of all planes, or else the columns */
    bool goes_row_by_row; /* a row gets its borders with its body */
    char *out, *source;
    TnElement constant;
    Axis axes[TN_MAX_RANK];
} Padding;

static inline bool is_plain(const Axis *axis) {
    return axis->before == 0 && axis->size == axis->source_size;
}

/* Indices [begin, end) of an axis read the input from `source` on, at `step`. */
typedef struct Stretch {
    int64_t begin, end, source, step;
    bool is_constant;
} Stretch;

/* The longest stretch that starts at `begin` and ends by `limit`. */
static inline Stretch stretch_at(const Axis *axis, TnPadMode mode, int64_t begin, int64_t limit) {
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

/* For more axes than a box has. Returns false, having done nothing, unless the blocks are small. */
bool tn_pad_by_table(const TnKernelContext *ctx, const Padding *padding);

#endif
