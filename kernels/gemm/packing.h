/*
 * Weights that are packed once, for the fused operators.
 *
 * A packed weight is a contiguous tensor [points, length, panel width]. It holds, group after
 * group, the panels of a matrix with a column for each output channel and a row for each channel of
 * each tap. For Winograd's convolution 16 or 36 points take the place of the taps; otherwise
 * `points` is 1. A depthwise weight is instead a row of channels for each tap. The tensor ends with
 * a tag that says how it was packed, and nothing is computed unless that is as expected.
 */
#ifndef TENON_KERNELS_GEMM_PACKING_H
#define TENON_KERNELS_GEMM_PACKING_H

#include "kernels/gemm/matrix.h"

typedef struct TnPacking {
    const TnMatrixKernel *kernel;
    int64_t groups, cols, channels, taps; /* columns and channels are those of one group */
    int tile_side;                        /* of Winograd's output tiles, or 0 */
    bool depthwise;
    int64_t depthwise_stride; /* between taps */
    int64_t group_size;       /* in elements */
    int64_t sizes[3];
} TnPacking;

/*
 * Chooses the packing of a linear or convolution weight. `output_size` is empty unless Winograd's
 * algorithm may be used. Fails on sizes that no weight has.
 */
bool tn_choose_packing(TnKernelContext *ctx, TnPacking *packing, TnIntList weight_size,
                       int64_t groups, TnIntList output_size, bool prefers_bfloat16);

/* Finds the packing, of these sizes on this instruction set, that has the shape and dtype of
 * `packed`. */
bool tn_match_packing(TnKernelContext *ctx, TnPacking *packing, TnIntList weight_size,
                      int64_t groups, const TnTensor *packed);

/* Fails unless the tag of `packed`, whose elements lie side by side at `data`, names this packing.
 */
bool tn_check_tag(TnKernelContext *ctx, const TnPacking *packing, const TnTensor *packed,
                  const void *data);

/* `scale` is NULL, or contiguous with one factor for each output channel. */
bool tn_pack_weight(TnKernelContext *ctx, const TnPacking *packing, const TnTensor *weight,
                    const float *scale, void *packed);

void tn_plan_packing(const TnKernelContext *ctx, TnPlan *plan, const TnPacking *packing,
                     const TnTensor *weight);

/* Makes a packed weight the right-hand matrix of `product`, with groups as the inner batches. */
static inline void tn_use_packed(TnProduct *product, const TnPacking *packing, void *packed) {
    product->packed = true;
    product->kernel = packing->kernel;
    product->b = (TnMatrix){{packed, packing->kernel->factor_dtype}, {0, packing->group_size}};
}

#endif
