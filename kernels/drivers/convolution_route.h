/* Between the convolution driver's parts: the one that chooses, and those that compute. */
#ifndef TENON_KERNELS_DRIVERS_CONVOLUTION_ROUTE_H
#define TENON_KERNELS_DRIVERS_CONVOLUTION_ROUTE_H

#include "kernels/drivers/patches.h"

/* Pixels that are worth packing the filters for. */
enum { TN_MANY_PIXELS = 256 };

typedef enum TnConvolutionMethod {
    TN_PIXEL_ROWS,    /* patches times weights, with vectors along the output channels */
    TN_PIXEL_COLUMNS, /* weights times patches, with vectors along the pixels */
    TN_DEPTHWISE,
    TN_WINOGRAD
} TnConvolutionMethod;

/* How a convolution will be computed, and which tensors must be copied for that. */
typedef struct TnRoute {
    TnConvolutionMethod method;
    bool gathers;    /* the patches are not simply the input, and are gathered from it */
    bool direct;     /* or else are read from it tap by tap */
    bool taps_first; /* the sums go by tap and then by channel, and not the other way */
    TnDtype factor_dtype;
    bool copies_input, copies_weight, copies_residual, copies_out;
} TnRoute;

/* Orders for the weights of TN_PIXEL_ROWS. The first also keeps each group of an input together. */
extern const uint8_t tn_filters_first[TN_CONVOLUTION_RANK], tn_filters_last[TN_CONVOLUTION_RANK];

static inline int64_t tn_pixel_count(const TnTensor *view) {
    return tn_size_between(view, TN_PIXEL_DIM, TN_CONVOLUTION_RANK);
}

/* Whether patches are best gathered in runs along the pixels. */
static inline bool tn_is_planar(const TnTensor *input) {
    return input->strides[TN_CONVOLUTION_RANK - 1] == 1 &&
           (input->strides[TN_CHANNEL_DIM] != 1 || input->sizes[TN_CHANNEL_DIM] == 1);
}

/* Images, and a weight, as the matrices of a method. False if their strides do not allow that. */
bool tn_images_as_matrix(const TnTensor *view, TnConvolutionMethod method, TnMatrix *matrix);
bool tn_weight_as_matrix(const TnTensor *weight, const TnRoute *route, TnMatrix *matrix);

/* These take a measured convolution. */
TnRoute tn_choose_route(TnIsa isa, const TnConvolution *convolution, bool allows_direct);
bool tn_multiply_patches(TnKernelContext *ctx, const TnConvolution *convolution, TnRoute route);
void tn_plan_patches(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution,
                     TnConvolutionMethod method);

#endif
