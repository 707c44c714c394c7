/* From a pooling operator's arguments to the window driver's description of it. */
#ifndef TENON_KERNELS_WINDOW_POOLING_H
#define TENON_KERNELS_WINDOW_POOLING_H

#include "kernels/window/window.h"

/* A list of one item serves every axis. An empty stride is the kernel; averages have no dilation.
 */
typedef struct TnSliding {
    TnIntList kernel, stride, padding, dilation;
    bool ceil_mode, counts_padding;
    const int64_t *divisor;
} TnSliding;

/* From boxed arguments, starting at `kernel_size`. */
TnSliding tn_max_pool_arguments(const TnValue *kernel);
TnSliding tn_avg_pool_arguments(const TnValue *kernel, bool has_divisor);

/* These describe the pooling of the last `axes` dimensions of `self`, or refuse it. */
bool tn_sliding_pooling(TnKernelContext *ctx, TnWindowing *pooling, TnWindowKind kind,
                        const TnTensor *self, int axes, const TnSliding *sliding);
bool tn_adaptive_pooling(TnKernelContext *ctx, TnWindowing *pooling, TnWindowKind kind,
                         const TnTensor *self, int axes, TnIntList sizes);

/* Spreads the gradient of an average back over its windows. Integers must be divided first. */
TnWindowing tn_pooling_gradient(const TnWindowing *pooling);

/* Divides each element of a pooled int64 image by its window's divisor, truncating. */
void tn_divide_pooled_integers(const TnKernelContext *ctx, const TnWindowing *pooling,
                               const TnTensor *image);

#endif
