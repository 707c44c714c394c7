/* A convolution's tensors as the matrices of a product. */
#ifndef TENON_KERNELS_DRIVERS_PATCHES_H
#define TENON_KERNELS_DRIVERS_PATCHES_H

#include "kernels/drivers/convolution.h"

/* Orders of the six dimensions in memory, outermost first. */
extern const uint8_t tn_channels_first[TN_CONVOLUTION_RANK], tn_channels_last[TN_CONVOLUTION_RANK];

/* Whether one stride steps through `count` dimensions, given outermost first. */
bool tn_merge_dims(const TnTensor *view, const uint8_t *dims, int count, int64_t *stride);

/* Whether the channels of all groups lie side by side. */
bool tn_has_channels_last(const TnTensor *view);

/* Takes the sizes from the tensors, and drops steps that are never taken, which may be huge. */
void tn_measure_axes(TnConvolution *convolution);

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
