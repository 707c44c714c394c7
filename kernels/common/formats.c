/* The layouts that arguments ask for. */
#include "kernels/common/formats.h"

#include "runtime/arithmetic.h"
#include "runtime/layout.h"
#include "runtime/match.h"

static bool plan_order(TnKernelContext *ctx, TnOutSpec *out, const uint8_t *order) {
    TN_TRY(tn_check_shape(ctx, out->dtype, tn_shape_sizes(&out->shape)));
    int64_t stride = 1;
    for (int position = out->shape.rank - 1; position >= 0; position--) {
        out->strides[order[position]] = stride;
        stride *= tn_max(out->shape.sizes[order[position]], 1);
    }
    out->has_strides = true;
    return true;
}

static bool plan_order_like(TnKernelContext *ctx, TnOutSpec *out, const TnTensor *like) {
    if (!like || tn_is_contiguous(like) || tn_may_overlap_itself(like))
        return true;
    uint8_t order[TN_MAX_RANK];
    tn_tensor_dim_order(like, order);
    return plan_order(ctx, out, order);
}

static bool plan_channels_last(TnKernelContext *ctx, TnOutSpec *out, int rank) {
    TN_CHECK(ctx, out->shape.rank == rank, "this memory_format needs %d dimensions, found %d", rank,
             out->shape.rank);
    return plan_order(ctx, out, rank == 4 ? (uint8_t[]){0, 2, 3, 1} : (uint8_t[]){0, 2, 3, 4, 1});
}

bool tn_plan_format(TnKernelContext *ctx, TnOutSpec *out, TnMemoryFormat format,
                    const TnTensor *like) {
    TN_CHECK(ctx, like || format != TN_PRESERVE_FORMAT,
             "there is no tensor whose memory_format could be preserved");
    switch (format) {
    case TN_CONTIGUOUS_FORMAT: return true;
    case TN_CHANNELS_LAST: return plan_channels_last(ctx, out, 4);
    case TN_CHANNELS_LAST_3D: return plan_channels_last(ctx, out, 5);
    default: return plan_order_like(ctx, out, like);
    }
}

static bool read_permutation(TnIntList dims, int rank, uint8_t *order) {
    unsigned seen = 0;
    TN_ONLY_IF(dims.count == (size_t)rank && rank <= TN_MAX_RANK);
    for (int position = 0; position < rank; position++) {
        TN_ONLY_IF(dims.items[position] >= 0 && dims.items[position] < rank);
        order[position] = (uint8_t)dims.items[position];
        seen |= 1U << order[position];
    }
    return seen == (1U << rank) - 1;
}

bool tn_plan_dim_order(TnKernelContext *ctx, TnOutSpec *out, const TnIntList *dim_order,
                       const TnTensor *like) {
    if (!dim_order)
        return plan_order_like(ctx, out, like);
    uint8_t order[TN_MAX_RANK] = {0};
    TN_CHECK(ctx, read_permutation(*dim_order, out->shape.rank, order),
             "expected dim_order to list each of %d dimensions once, found %s", out->shape.rank,
             tn_ints_text(*dim_order).chars);
    return plan_order(ctx, out, order);
}

bool tn_strided_view(TnKernelContext *ctx, TnTensor *view, TnDtype dtype, TnIntList size,
                     TnIntList stride) {
    TN_CHECK(ctx, stride.count == size.count, "expected a stride for each of %zu sizes, found %s",
             size.count, tn_ints_text(stride).chars);
    TN_TRY(tn_tensor_wrap(ctx, view, dtype, size, NULL));
    for (int dim = 0; dim < view->rank; dim++) {
        TN_CHECK(ctx, stride.items[dim] >= 0, "stride %s has a negative entry",
                 tn_ints_text(stride).chars);
        view->strides[dim] = stride.items[dim];
    }
    return tn_check_layout(ctx, view);
}
