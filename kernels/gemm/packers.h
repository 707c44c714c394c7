/* The two halves of tn_pack_weight(). Each takes a weight that is not empty, and writes no tag. */
#ifndef TENON_KERNELS_GEMM_PACKERS_H
#define TENON_KERNELS_GEMM_PACKERS_H

#include "kernels/gemm/packing.h"

bool tn_pack_floats(TnKernelContext *ctx, const TnPacking *packing, const TnTensor *weight,
                    const TnTensor *scales, void *packed);
void tn_plan_packing_floats(const TnKernelContext *ctx, TnPlan *plan, const TnPacking *packing,
                            const TnTensor *weight);

bool tn_pack_narrow(TnKernelContext *ctx, const TnPacking *packing, const TnTensor *weight,
                    const TnTensor *scales, void *packed);
void tn_plan_packing_narrow(const TnKernelContext *ctx, TnPlan *plan, const TnPacking *packing);

#endif
