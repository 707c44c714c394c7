/* Bringing images into a dense layout. */
#include "kernels/common/image.h"

#include <string.h>

#include "runtime/walk.h"

TnImageLayout tn_image_layout(const TnTensor *image, int spatial_dims) {
    int channel_dim = image->rank - spatial_dims - 1;
    return (TnImageLayout){channel_dim,
                           image->strides[channel_dim] == 1 && !tn_is_contiguous(image)};
}

/* The dimension that is number `place` in memory, outermost first. */
static int dim_at(int place, int rank, TnImageLayout layout) {
    if (!layout.channels_last || place < layout.channel_dim)
        return place;
    return place == rank - 1 ? layout.channel_dim : place + 1;
}

static void set_layout(TnTensor *image, TnImageLayout layout) {
    uint8_t order[TN_MAX_RANK];
    for (int place = 0; place < image->rank; place++)
        order[place] = (uint8_t)dim_at(place, image->rank, layout);
    tn_tensor_set_dim_order(image, order);
}

bool tn_has_image_layout(const TnTensor *image, TnImageLayout layout) {
    int64_t stride = 1;
    for (int place = image->rank - 1; place >= 0; place--) {
        int dim = dim_at(place, image->rank, layout);
        if (image->sizes[dim] != 1 && image->strides[dim] != stride)
            return false;
        stride *= image->sizes[dim];
    }
    return true;
}

TnTensor tn_dense_image(TnDtype dtype, TnIntList sizes, TnImageLayout layout) {
    TnTensor dense = {.dtype = dtype, .rank = (int)sizes.count};
    memcpy(dense.sizes, sizes.items, sizes.count * sizeof *sizes.items);
    set_layout(&dense, layout);
    return dense;
}

bool tn_write_image(TnKernelContext *ctx, const TnTensor *out, TnDtype dtype, TnImageLayout layout,
                    TnTensor *dense) {
    bool suits = out->dtype == dtype && tn_has_image_layout(out, layout);
    *dense = suits ? *out : tn_dense_image(dtype, tn_sizes(out), layout);
    return suits || tn_give_scratch(ctx, dense);
}

bool tn_read_image(TnKernelContext *ctx, const TnTensor *image, TnDtype dtype, TnImageLayout layout,
                   TnTensor *dense) {
    TN_TRY(tn_write_image(ctx, image, dtype, layout, dense));
    if (dense->data != image->data)
        tn_copy(ctx, dense, image);
    return true;
}

void tn_plan_image(TnPlan *plan, const TnTensor *image, TnDtype dtype, TnImageLayout layout) {
    if (image->dtype != dtype || !tn_has_image_layout(image, layout))
        tn_plan_scratch(plan, tn_numel(image), tn_dtype_size(dtype));
}

bool tn_plan_image_out(TnKernelContext *ctx, const TnValue *args, TnPlan *plan, size_t index,
                       TnDtype dtype, TnIntList sizes, TnImageLayout layout) {
    TnOutSpec *spec = tn_plan_out(plan, index, dtype, sizes);
    const TnTensor *out = tn_optional_tensor(&args[plan->schema->arg_count - plan->count + index]);
    TnTensor resized;
    if (!tn_tensor_wrap(ctx, &resized, dtype, sizes, NULL))
        return tn_fail_within(ctx, "the result");
    if (out && out->rank == resized.rank && !tn_has_sizes(out, sizes)) {
        uint8_t order[TN_MAX_RANK];
        tn_tensor_dim_order(out, order);
        tn_tensor_set_dim_order(&resized, order);
    }
    tn_plan_image(plan, out && tn_has_sizes(out, sizes) ? out : &resized, dtype, layout);
    if (layout.channels_last) {
        set_layout(&resized, layout);
        memcpy(spec->strides, resized.strides, sizeof spec->strides);
        spec->has_strides = true;
    }
    return true;
}
