/* The ways to compute a convolution. Every function here takes a measured one, with its kernel. */
#ifndef TENON_KERNELS_CONV_METHODS_H
#define TENON_KERNELS_CONV_METHODS_H

#include "kernels/conv/patches.h"

/*
 * The tensors that a method needs copied first, each with the order of the copy's dimensions, or
 * NULL. The input and the weight become `dtype`, and the others the type of the sums. Codes keep
 * their dtypes.
 */
typedef struct TnCopies {
    const uint8_t *input, *weight, *residual, *out;
    TnDtype dtype;
} TnCopies;

/* How a method expects to do on a convolution, beside the others. */
typedef enum TnCost { TN_COST_LEAST, TN_COST_LOW, TN_COST_USUAL, TN_COST_HIGH } TnCost;

struct TnConvolutionMethod {
    const char *name;
    bool (*supports)(const TnConvolution *convolution);
    TnCost (*cost)(const TnConvolution *convolution);
    TnCopies (*copies)(const TnConvolution *convolution);
    /*
     * For an image too large for the cache: how many rows of its out to do at a time, or 0 for all
     * images at once. NULL means 0.
     */
    int64_t (*band_height)(const TnConvolution *convolution, TnCopies copies, int threads);
    /* Its scratch beyond the copies. May be NULL. */
    void (*plan)(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution);
    /* Gets the copies, and a contiguous bias of the type of the sums. Fails only for want of
     * scratch. */
    bool (*run)(TnKernelContext *ctx, const TnConvolution *convolution);
    bool needs_large_images; /* so a smaller input of a dynamic model may take another method */
};

/* Patches times filters, with vectors along the output channels. */
extern const TnConvolutionMethod tn_pixel_rows_method;

/* Filters times patches, with vectors along the pixels. */
extern const TnConvolutionMethod tn_pixel_columns_method;

extern const TnConvolutionMethod tn_direct_method, tn_depthwise_method, tn_winograd_method;

/* Whether the depthwise method can take this quantized input as it is, and give float32 sums. */
bool tn_depthwise_reads_codes(const TnConvolution *convolution);

/* Only the quantized operator takes this, so that other builds need not link it. */
extern const TnConvolutionMethod tn_quantized_depthwise_method;

/* All others that this build has, and then NULL. Of two that cost the same, the earlier is taken.
 */
extern const TnConvolutionMethod *const tn_convolution_methods[];

/* Measures a convolution, and gives it the kernel and the method that it lacks. */
void tn_prepare_convolution(TnIsa isa, TnConvolution *convolution);

/* Elements of an image that is worth a pass of its own. */
enum { TN_LARGE_IMAGE = 64 * 1024 };

static inline int64_t tn_image_size(const TnTensor *input) {
    return input->sizes[TN_GROUP_DIM] * tn_size_between(input, TN_CHANNEL_DIM, TN_CONVOLUTION_RANK);
}

/* `order` if a tensor must be copied, and otherwise NULL. */
static inline const uint8_t *tn_copy_if(bool must, const uint8_t *order) {
    return must ? order : NULL;
}

/* The out may be the input itself, which must then be copied to outlast it. */
static inline bool tn_overwrites_input(const TnConvolution *convolution) {
    return convolution->input.data && convolution->input.data == convolution->out.data;
}

/* What a method needs that reads and writes only channels-last tensors of the type of the sums. */
static inline TnCopies tn_channels_last_copies(const TnConvolution *convolution) {
    const TnTensor *input = &convolution->input, *out = &convolution->out,
                   *residual = &convolution->residual;
    const TnDtype dtype = convolution->kernel->sum_dtype;
    return (TnCopies){
        .input = tn_copy_if(input->dtype != dtype || !tn_has_channels_last(input) ||
                                tn_overwrites_input(convolution),
                            tn_channels_last),
        .weight = tn_copy_if(!convolution->packing, tn_channels_last),
        .residual = tn_copy_if(residual->rank && !tn_has_channels_last(residual), tn_channels_last),
        .out = tn_copy_if(out->dtype != dtype || !tn_has_channels_last(out), tn_channels_last),
        .dtype = dtype};
}

#endif
