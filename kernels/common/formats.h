/* The layouts that arguments ask for, reported for whoever allocates the out. */
#ifndef TENON_KERNELS_COMMON_FORMATS_H
#define TENON_KERNELS_COMMON_FORMATS_H

#include "tenon/kernel.h"

/* No format means that of `like`, or contiguous if `like` is NULL. */
bool tn_plan_format(TnKernelContext *ctx, TnOutSpec *out, TnMemoryFormat format,
                    const TnTensor *like);

/* The same for a list of the dimensions, outermost first, which may be NULL. */
bool tn_plan_dim_order(TnKernelContext *ctx, TnOutSpec *out, const TnIntList *dim_order,
                       const TnTensor *like);

/* Makes `view`, which has no data, from arguments named size and stride. */
bool tn_strided_view(TnKernelContext *ctx, TnTensor *view, TnDtype dtype, TnIntList size,
                     TnIntList stride);

#endif
