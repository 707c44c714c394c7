/* What the methods that multiply patches by filters have in common. */
#ifndef TENON_KERNELS_CONV_PRODUCT_H
#define TENON_KERNELS_CONV_PRODUCT_H

#include "kernels/conv/methods.h"

/* Pixels that are worth packing the filters for. */
enum { TN_MANY_PIXELS = 256 };

/* Whether vectors are better along the output channels than along the pixels. */
bool tn_prefers_pixel_rows(const TnConvolution *convolution);

/* Whether the patches are not simply the input, as a matrix with a row or a column for each pixel.
 */
bool tn_gathers_patches(const TnConvolution *convolution, bool pixel_rows);

/* The copy, if any, that makes a plain weight a matrix whose sums go by tap and then by channel. */
const uint8_t *tn_copy_for_taps_first(const TnConvolution *convolution);

/* The panels of each group's filters. */
typedef struct TnFilters {
    TnPanels first;
    int64_t group_stride; /* in bytes */
} TnFilters;

static inline TnPanels tn_group_filters(const TnFilters *filters, int64_t group) {
    TnPanels panels = filters->first;
    panels.data += group * filters->group_stride;
    return panels;
}

/* Filters whose rows go by tap. If need be they are packed, or widened to float32, in scratch. */
bool tn_packed_filters(TnKernelContext *ctx, const TnConvolution *convolution, TnFilters *filters);
void tn_plan_packed_filters(const TnKernelContext *ctx, TnPlan *plan,
                            const TnConvolution *convolution);

#endif
