/* Checking the arguments of convolutions, and turning them into what the driver takes. */
#ifndef TENON_KERNELS_CONV_SHAPE_H
#define TENON_KERNELS_CONV_SHAPE_H

#include "kernels/conv/convolution.h"

/* As in PyTorch's schemas: a list has one item, or one for each spatial dimension. */
typedef struct TnConvolutionOptions {
    TnIntList stride, padding, dilation;
    int64_t groups;
    bool transposed;
    TnIntList output_padding;
    TnIntList padding_after; /* empty if it is the padding before */
} TnConvolutionOptions;

/* Fails as PyTorch would. `bias` may be NULL. */
bool tn_convolution_out_shape(TnKernelContext *ctx, const TnConvolutionOptions *options,
                              const TnTensor *input, const TnTensor *weight, const TnTensor *bias,
                              TnShape *shape);

/* For arguments that have passed that check. A transposed weight is seen like any other. */
void tn_describe_convolution(TnConvolution *convolution, const TnConvolutionOptions *options,
                             const TnTensor *input, const TnTensor *weight, const TnTensor *out);

#endif
