/* The table of methods, and the choice among them. */
#include "kernels/conv/methods.h"

#include "runtime/build.h"

const TnConvolutionMethod *const tn_convolution_methods[] = {
    &tn_depthwise_method,
#if !TN_SMALL
    &tn_winograd_method,   &tn_direct_method,
#endif
    &tn_pixel_rows_method, &tn_pixel_columns_method, NULL};

static const TnConvolutionMethod *cheapest_method(const TnConvolution *convolution) {
    const TnConvolutionMethod *best = NULL;
    TnCost least = TN_COST_HIGH;
    for (const TnConvolutionMethod *const *method = tn_convolution_methods;
         *method && least > TN_COST_LEAST; method++) {
        if (!(*method)->supports(convolution))
            continue;
        const TnCost cost = (*method)->cost(convolution);
        if (!best || cost < least) {
            best = *method;
            least = cost;
        }
    }
    return best;
}

void tn_prepare_convolution(TnIsa isa, TnConvolution *convolution) {
    tn_measure_axes(convolution);
    if (!convolution->kernel)
        convolution->kernel = convolution->packing
                                  ? convolution->packing->kernel
                                  : tn_best_matrix_kernel(isa, convolution->input.dtype);
    if (!convolution->method)
        convolution->method = cheapest_method(convolution);
}
