/* col2im: adding sliding patches back into the image that they were cut from. */
#include <string.h>

#include "kernels/common/accumulate_loops.h"
#include "kernels/common/share.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_FLOAT_LOOPS(TnAddTileLoop, add_tile);

typedef struct Axis {
    int64_t size, kernel, dilation, padding, stride;
    int64_t patches;
} Axis;

typedef struct Folding {
    Axis height, width;
    TnIsa isa;
    TnDtype dtype, compute;
    const char *columns;
    char *images;
    char *buffers; /* for dtypes that are not computed in: a plane's sums, then one tap's values */
} Folding;

static Axis axis_of(const TnIntList lists[5], int index) {
    Axis axis = {lists[0].items[index], lists[1].items[index], lists[2].items[index],
                 lists[3].items[index], lists[4].items[index]};
    int64_t slack = axis.size + 2 * axis.padding - axis.dilation * (axis.kernel - 1) - 1;
    axis.patches = slack < 0 ? 0 : slack / axis.stride + 1;
    return axis;
}

static TnDtype sum_dtype(TnDtype dtype) {
    return dtype == TN_FLOAT64 ? TN_FLOAT64 : TN_FLOAT32;
}

static size_t buffer_size(const Axis *height, const Axis *width, TnDtype dtype) {
    if (dtype == sum_dtype(dtype))
        return 0;
    return tn_saturating_add(tn_saturating_bytes(height->size * width->size, sizeof(float)),
                             tn_saturating_bytes(height->patches * width->patches, sizeof(float)));
}

bool tn_col2im_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    enum { OUTPUT_SIZE, PADDING = 3, LISTS = 5 };
    const TnTensor *self = args[COL2IM_SELF].tensor;
    TnIntList lists[LISTS];
    for (int i = 0; i < LISTS; i++) {
        TnIntList list = lists[i] = args[COL2IM_OUTPUT_SIZE + i].ints;
        int least = i != OUTPUT_SIZE && i != PADDING;
        TN_CHECK(ctx,
                 list.count == 2 && tn_min(list.items[0], list.items[1]) >= least &&
                     tn_max(list.items[0], list.items[1]) <= INT32_MAX,
                 "expected '%s' to be 2 numbers from %d to 2^31 - 1, found %s",
                 plan->schema->args[1 + i].name, least, tn_ints_text(list).chars);
    }
    TN_CHECK(ctx,
             (self->rank == 2 || self->rank == 3) &&
                 tn_size_between(self, self->rank - 2, self->rank) > 0,
             "expected 'self' to be a matrix that is not empty, or a batch of them, found shape %s",
             TN_SIZES_TEXT(self));
    Axis height = axis_of(lists, 0), width = axis_of(lists, 1);
    int64_t taps = height.kernel * width.kernel, rows = self->sizes[self->rank - 2], patches;
    TN_CHECK(ctx, rows % taps == 0,
             "expected the rows of 'self' to be a multiple of the kernel's %" PRId64
             " elements, found %" PRId64,
             taps, rows);
    TN_CHECK(ctx,
             !__builtin_mul_overflow(height.patches, width.patches, &patches) &&
                 patches == self->sizes[self->rank - 1],
             "expected 'self' to have a column for each of %" PRId64 " x %" PRId64
             " patches, found shape %s",
             height.patches, width.patches, TN_SIZES_TEXT(self));
    int64_t sizes[] = {self->sizes[0], rows / taps, height.size, width.size};
    tn_plan_out(plan, 0, self->dtype, (TnIntList){sizes + 3 - self->rank, (size_t)self->rank + 1});
    tn_plan_scratch(plan, tn_thread_count(ctx), buffer_size(&height, &width, self->dtype));
    return true;
}

/* The patches that put one tap of the kernel inside the image, and where the first puts it. */
typedef struct Reach {
    int64_t first, count, pixel;
} Reach;

static Reach reach_of(const Axis *axis, int64_t tap) {
    int64_t offset = tap * axis->dilation - axis->padding;
    int64_t first = tn_ceil_div(tn_max(-offset, 0), axis->stride);
    int64_t end = tn_min(tn_ceil_div(tn_max(axis->size - offset, 0), axis->stride), axis->patches);
    return (Reach){first, end - first, offset + first * axis->stride};
}

static void fold_plane(const Folding *folding, const char *columns, char *sums, char *widened) {
    const Axis *height = &folding->height, *width = &folding->width;
    int64_t patches = height->patches * width->patches;
    for (int64_t y = 0; y < height->kernel; y++) {
        Reach rows = reach_of(height, y);
        for (int64_t x = 0; x < width->kernel; x++) {
            Reach cols = reach_of(width, x);
            const char *tap =
                columns + (y * width->kernel + x) * patches * tn_dtype_size(folding->dtype);
            if (rows.count <= 0 || cols.count <= 0)
                continue;
            if (widened)
                tn_cast(folding->isa, widened, folding->compute, tap, folding->dtype, patches);
            TnTile from = tn_dense_tile(widened ? widened : tap, folding->compute, width->patches);
            TnTile to = tn_dense_tile(sums, folding->compute, width->size);
            from = tn_tile_at(from, rows.first, cols.first);
            to = tn_tile_at(to, rows.pixel, cols.pixel);
            to.col_stride = width->stride;
            to.row_stride *= height->stride;
            TN_PICK(add_tile_loops, folding->isa, folding->compute)
            (&to, &from, rows.count, cols.count);
        }
    }
}

static void fold_planes(void *argument, int64_t begin, int64_t end, int worker) {
    const Folding *folding = argument;
    const Axis *height = &folding->height, *width = &folding->width;
    int64_t pixels = height->size * width->size;
    int64_t inputs = height->kernel * width->kernel * height->patches * width->patches;
    size_t size = tn_dtype_size(folding->dtype),
           buffer = buffer_size(height, width, folding->dtype);
    size_t sums_size = (size_t)pixels * tn_dtype_size(folding->compute);
    for (int64_t plane = begin; plane < end; plane++) {
        char *image = folding->images + plane * pixels * size;
        char *sums = buffer ? folding->buffers + worker * buffer : image;
        memset(sums, 0, sums_size);
        fold_plane(folding, folding->columns + plane * inputs * size, sums,
                   buffer ? sums + sums_size : NULL);
        if (buffer)
            tn_cast(folding->isa, image, folding->dtype, sums, folding->compute, pixels);
    }
}

bool tn_col2im_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList output_size,
                      TnIntList kernel_size, TnIntList dilation, TnIntList padding,
                      TnIntList stride, TnTensor *out) {
    if (tn_numel(out) == 0)
        return true;
    TnIntList lists[] = {output_size, kernel_size, dilation, padding, stride};
    Folding folding = {axis_of(lists, 0),      axis_of(lists, 1), ctx->isa, self->dtype,
                       sum_dtype(self->dtype), self->data,        out->data};
    size_t buffer = buffer_size(&folding.height, &folding.width, self->dtype);
    if (buffer)
        TN_TRY(folding.buffers =
                   tn_scratch(ctx, tn_saturating_bytes(tn_thread_count(ctx), buffer)));
    int64_t planes = tn_size_between(out, 0, out->rank - 2);

    tn_share_items(ctx, planes, tn_numel(self) / planes * (int64_t)sizeof(float), fold_planes,
                   &folding);
    return true;
}
