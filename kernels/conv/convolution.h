/*
 * The convolution driver. It takes the cheapest of the methods in methods.h, brings the tensors
 * into layouts that the method reads, and runs it.
 */
#ifndef TENON_KERNELS_CONV_CONVOLUTION_H
#define TENON_KERNELS_CONV_CONVOLUTION_H

#include "kernels/conv/convolution_loops.h"
#include "kernels/gemm/packing.h"

/*
 * Every tensor is seen in six dimensions. A weight has its output channels in the place of images,
 * and its taps in the place of pixels. Channels are counted within a group.
 */
enum { TN_GROUP_DIM, TN_IMAGE_DIM, TN_CHANNEL_DIM, TN_PIXEL_DIM, TN_CONVOLUTION_RANK = 6 };

/* With fewer channels, vectors along them would be mostly empty. */
#define TN_ENOUGH_CHANNELS 8

typedef struct TnConvolutionMethod TnConvolutionMethod;

typedef struct TnConvolution {
    TnTensor input, weight, out;
    TnTensor residual;          /* as large as the out, or all zeros */
    const TnTensor *bias;       /* one for each output channel of each group, or NULL */
    const TnPacking *packing;   /* if set, the weight has only sizes, and its data is packed */
    TnEpilogue epilogue;        /* without the bias. This and the residual need a packed weight. */
    TnKernelAxis axes[TN_AXES]; /* their sizes are set from the tensors */
    const TnConvolutionMethod *method; /* one that supports it, or NULL to let the driver choose */
    const TnMatrixKernel *kernel;      /* for its products, or NULL likewise */
} TnConvolution;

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

#endif
