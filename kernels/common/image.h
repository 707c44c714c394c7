/*
 * Images: tensors of [batch,] channels and one to three spatial dimensions. Their drivers work on
 * two dense layouts, planar and channels-last, and reach any other through a copy in scratch.
 */
#ifndef TENON_KERNELS_COMMON_IMAGE_H
#define TENON_KERNELS_COMMON_IMAGE_H

#include "kernels/common/working.h"

typedef struct TnImageLayout {
    int channel_dim;
    bool channels_last;
} TnImageLayout;

/* The dense layout that is nearest to the strides of `image`. */
TnImageLayout tn_image_layout(const TnTensor *image, int spatial_dims);

/* Dense images are [planes][pixels][depth], where depth is 1 unless channels come last. */
static inline int64_t tn_image_planes(const TnTensor *image, TnImageLayout layout) {
    return tn_size_between(image, 0, layout.channel_dim + !layout.channels_last);
}
static inline int64_t tn_pixel_length(const TnTensor *image, TnImageLayout layout) {
    return layout.channels_last ? image->sizes[layout.channel_dim] : 1;
}

/* A dense image for tn_give_scratch(). The sizes must be possible ones. */
TnTensor tn_dense_image(TnDtype dtype, TnIntList sizes, TnImageLayout layout);

/* Makes `dense` show `image` in `dtype` and `layout`: the same data if it can, and else a copy. */
bool tn_read_image(TnKernelContext *ctx, const TnTensor *image, TnDtype dtype, TnImageLayout layout,
                   TnTensor *dense);

/* The same for an out, with no copy. End with tn_copy(), which is free if the data is the same. */
bool tn_write_image(TnKernelContext *ctx, const TnTensor *out, TnDtype dtype, TnImageLayout layout,
                    TnTensor *dense);

/* Accounts for either of those. */
void tn_plan_image(TnPlan *plan, const TnTensor *image, TnDtype dtype, TnImageLayout layout);

/* Whether `image` is dense in `layout`. */
bool tn_has_image_layout(const TnTensor *image, TnImageLayout layout);

/* Describes out number `index`, asks for `layout`, and accounts for tn_write_image(). */
bool tn_plan_image_out(TnKernelContext *ctx, const TnValue *args, TnPlan *plan, size_t index,
                       TnDtype dtype, TnIntList sizes, TnImageLayout layout);

#endif
