/*
 * Weights that are packed once, for the fused operators.
 *
 * A packed weight is a contiguous tensor [points, length, panel width]. It holds, group after
 * group, the panels of a matrix with a column for each output channel and a row for each channel of
 * each tap. For Winograd's convolution 16 or 36 points take the place of the taps; otherwise
 * `points` is 1. A depthwise weight is instead a row of channels for each tap.
 */
#ifndef TENON_KERNELS_DRIVERS_PACKING_H
#define TENON_KERNELS_DRIVERS_PACKING_H

#include "kernels/drivers/matrix.h"

typedef struct TnPacking {
    TnPanels panels;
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

/* Tells how `packed` was packed. Fails unless that was for these sizes and this instruction set. */
bool tn_read_packing(TnKernelContext *ctx, TnPacking *packing, TnIntList weight_size,
                     int64_t groups, const TnTensor *packed);

/* `scale` is NULL, or contiguous with one factor for each output channel. */
bool tn_pack_weight(TnKernelContext *ctx, const TnPacking *packing, const TnTensor *weight,
                    const float *scale, void *packed);

void tn_plan_packing(const TnKernelContext *ctx, TnPlan *plan, const TnPacking *packing,
                     const TnTensor *weight);

/* Makes a packed weight the right-hand matrix of `product`, with groups as the inner batches. */
static inline void tn_use_packed(TnProduct *product, const TnPacking *packing, void *packed) {
    product->packed = true;
    product->factor_dtype = packing->panels.factor_dtype;
    product->b = (TnMatrix){{packed, product->factor_dtype}, {0, packing->group_size}};
}

#endif
