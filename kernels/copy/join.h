/* Copying between a tensor and the parts that lie side by side along one of its dimensions. */
#ifndef TENON_KERNELS_COPY_JOIN_H
#define TENON_KERNELS_COPY_JOIN_H

#include "tenon/kernel.h"

/*
 * A part has the whole's sizes but in `dim`; or it lacks `dim`, and fills one index of it. Empty
 * parts may have any shape. Dtypes and strides are free.
 */
void tn_join(const TnKernelContext *ctx, const TnTensor *whole, int dim, TnTensorList parts);
void tn_separate(const TnKernelContext *ctx, const TnTensor *whole, int dim, TnTensorList parts);

#endif
