/*
 * The convolution driver. It chooses a method, brings the tensors into layouts that the method
 * reads, and runs it: a matrix product of patches that are read in place or gathered a block at a
 * time, a depthwise loop, or Winograd's algorithm.
 */
#ifndef TENON_KERNELS_DRIVERS_CONVOLUTION_H
#define TENON_KERNELS_DRIVERS_CONVOLUTION_H

#include "kernels/drivers/packing.h"
#include "kernels/loops/convolution.h"

/*
 * Every tensor is seen in six dimensions. A weight has its output channels in the place of images,
 * and its taps in the place of pixels. Channels are counted within a group.
 */
enum { TN_GROUP_DIM, TN_IMAGE_DIM, TN_CHANNEL_DIM, TN_PIXEL_DIM, TN_CONVOLUTION_RANK = 6 };

/* With fewer channels, vectors along them would be mostly empty. */
#define TN_ENOUGH_CHANNELS 8

typedef struct TnConvolution TnConvolution;

/* Reached through a pointer, so that builds without packed weights leave it out. */
typedef struct TnWinogradDriver {
    bool (*convolve)(TnKernelContext *ctx, const TnConvolution *convolution);
    void (*plan)(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution);
} TnWinogradDriver;

struct TnConvolution {
    TnTensor input, weight, out;
    TnTensor residual;        /* as large as the out, or all zeros */
    const TnTensor *bias;     /* one for each output channel of each group, or NULL */
    const TnPacking *packing; /* if set, the weight has only sizes, and its data is packed */
    const TnClamp *clamp;     /* these two and the residual need a packed weight */
    TnActivationLoop *activate;
    const TnWinogradDriver *winograd; /* if the packing has tiles */
    TnKernelAxis axes[TN_AXES];       /* their sizes are set from the tensors */
};

/*
 * Views a tensor of 3 to 5 dimensions in six, with the groups split off dimension `grouped_dim`:
 * 1 for images and 0 for weights.
 */
TnTensor tn_grouped_view(const TnTensor *tensor, int grouped_dim, int64_t groups);

/* Swaps images and channels. */
TnTensor tn_swapped_view(TnTensor view);

/* Keeps `count` positions along an axis of such a view, `step` apart. */
void tn_keep_positions(TnTensor *view, int axis, int64_t first, int64_t step, int64_t count);

/* These fail only for want of scratch. Dilations may be negative for the first. */
bool tn_convolve(TnKernelContext *ctx, const TnConvolution *convolution);

/* The gradient of the convolution that goes from `out` to `input` along these axes. */
bool tn_convolve_transposed(TnKernelContext *ctx, const TnConvolution *convolution);

/* Writes the weight's gradient into `weight`, given the out's gradient as `out`. */
bool tn_weight_gradient(TnKernelContext *ctx, const TnConvolution *convolution);

/* Sums each channel of `grad_output`, a tensor of 3 to 5 dimensions. */
bool tn_bias_gradient(TnKernelContext *ctx, const TnTensor *grad_output, const TnTensor *sums);

/* For both of those. */
void tn_plan_gradients(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution);

void tn_plan_transposed(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution);

/* With `any_layout`, the bound holds for any strides. */
void tn_plan_convolution(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution,
                         bool any_layout);

/*
 * The methods with drivers of their own. They get channels-last tensors of the compute type, and a
 * contiguous bias. A depthwise weight has its groups innermost.
 */
void tn_convolve_depthwise(const TnKernelContext *ctx, const TnConvolution *convolution);

/* The depthwise loop for a square kernel, or NULL. If there is one, it also takes halves. */
TnBandLoop *tn_find_band_loop(TnIsa isa, const TnConvolution *convolution);

/* Its input needs only each group's channels side by side. `filters` are packed, a batch a group.
 */
void tn_convolve_direct(const TnKernelContext *ctx, const TnConvolution *convolution,
                        const TnMatrix *filters);
bool tn_suits_direct(const TnConvolution *convolution, TnDtype factor_dtype);

extern const TnWinogradDriver tn_winograd_driver;

/* Where a channel of the pixel at `at` (image, depth, height, width) is finished into. */
TnPixelsOut tn_pixels_out(const TnConvolution *convolution, const int64_t at[1 + TN_AXES],
                          int64_t channel);

#endif
