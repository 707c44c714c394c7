/* Products of complex matrices, or of batches of them. */
#ifndef TENON_KERNELS_GEMM_COMPLEX_PRODUCT_H
#define TENON_KERNELS_GEMM_COMPLEX_PRODUCT_H

#include "tenon/kernel.h"

/* out = alpha * left right, with any strides. `alpha` is real, of the compute type; NULL for 1. */
bool tn_multiply_complex(TnKernelContext *ctx, const TnTensor *left, const TnTensor *right,
                         const void *alpha, const TnTensor *out);

void tn_plan_complex_product(const TnKernelContext *ctx, TnPlan *plan, const TnTensor *left,
                             const TnTensor *right);

#endif
