/* A convolution's tensors as the matrices of a product. */
#ifndef TENON_KERNELS_CONV_PATCHES_H
#define TENON_KERNELS_CONV_PATCHES_H

#include "kernels/conv/convolution.h"
#include "runtime/strides.h"

/* Orders of the six dimensions in memory, outermost first. */
extern const uint8_t tn_channels_first[TN_CONVOLUTION_RANK], tn_channels_last[TN_CONVOLUTION_RANK];

/* Orders for a weight whose sums go by tap. The first also keeps each group of an input together.
 */
extern const uint8_t tn_filters_first[TN_CONVOLUTION_RANK], tn_filters_last[TN_CONVOLUTION_RANK];

static inline int64_t tn_pixel_count(const TnTensor *view) {
    return tn_size_between(view, TN_PIXEL_DIM, TN_CONVOLUTION_RANK);
}

/* Where a channel of the pixel at `at` (image, depth, height, width) is finished into. */
TnPixelsOut tn_pixels_out(const TnConvolution *convolution, const int64_t at[1 + TN_AXES],
                          int64_t channel);

/* Whether the channels of all groups lie side by side. */
bool tn_has_channels_last(const TnTensor *view);

/* The same, where there are several channels and several pixels to tell it by. */
static inline bool tn_is_interleaved(const TnTensor *view) {
    return tn_has_channels_last(view) &&
           view->sizes[TN_GROUP_DIM] * view->sizes[TN_CHANNEL_DIM] > 1 && tn_pixel_count(view) > 1;
}

/* Takes the sizes from the tensors, and drops steps that are never taken, which may be huge. */
void tn_measure_axes(TnConvolution *convolution);

/* Narrows a measured convolution to `count` rows of one image's out, and the input under them. */
void tn_keep_band(TnConvolution *part, int64_t image, int64_t first, int64_t count);

typedef struct TnPatchSource {
    TnPatches patches;
    const TnTensor *input;
    TnPatchLoop *loop;
} TnPatchSource;

/*
 * The patches of a measured convolution, with a row or else a column for each pixel. The matrix
 * borrows `source`, which this fills. Its outer batches are images, and its inner ones groups.
 */
TnMatrix tn_patch_matrix(TnPatchSource *source, TnIsa isa, const TnConvolution *convolution,
                         bool taps_first, bool pixel_rows);

#endif
