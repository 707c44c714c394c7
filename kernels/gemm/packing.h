/*
 * Weights that are packed once, for the fused operators.
 *
 * A packed weight is a contiguous tensor [points, length, panel width]. It holds, group after
 * group, the panels of a matrix with a column for each output channel and a row for each channel of
 * each tap. For Winograd's convolution 16 or 36 points take the place of the taps; otherwise
 * `points` is 1. A depthwise weight is instead a row of channels for each tap, in int8 after a row
 * of float32 scales. The tensor's dtype names the format of its panels. It ends with a tag that
 * says how it was packed, and nothing is computed unless that is as expected.
 */
#ifndef TENON_KERNELS_GEMM_PACKING_H
#define TENON_KERNELS_GEMM_PACKING_H

#include "kernels/gemm/matrix.h"

typedef struct TnPacking {
    const TnMatrixKernel *kernel;
    int64_t groups, cols, channels, taps; /* columns and channels are those of one group */
    int tile_side;                        /* of Winograd's output tiles, or 0 */
    bool depthwise;
    TnScaleFormat scales;     /* of narrow weights; others are multiplied by theirs */
    int64_t depthwise_stride; /* between taps */
    int64_t group_size;       /* in elements of the packed tensor */
    int64_t sizes[3];
} TnPacking;

static inline int64_t tn_packed_depth(const TnPacking *packing) {
    const int side = packing->tile_side;
    return packing->channels * (side ? (side + 2) * (side + 2) : packing->taps);
}

/*
 * Chooses the packing of a linear or convolution weight: a float32, a half, int8, or a matrix of
 * uint8 with two 4-bit codes in each. `scales` may be NULL. `output_size` is empty unless
 * Winograd's algorithm may be used. Fails on sizes that no weight has.
 */
bool tn_choose_packing(TnKernelContext *ctx, TnPacking *packing, const TnTensor *weight,
                       const TnTensor *scales, int64_t groups, TnIntList output_size,
                       bool prefers_bfloat16);

/* The best kernel for an input of `dtype` and a packed weight of `format`, or NULL if none is. */
const TnMatrixKernel *tn_packed_kernel(TnIsa isa, TnDtype dtype, TnDtype format);

/*
 * Finds the packing, of these sizes on this instruction set, that has the shape and dtype of
 * `packed`. `dtype` is the input's. The scales are not known until the tag is read.
 */
bool tn_match_packing(TnKernelContext *ctx, TnPacking *packing, TnDtype dtype,
                      TnIntList weight_size, int64_t groups, const TnTensor *packed);

/* Fails unless the tag of `packed`, whose elements lie side by side at `data`, suits the packing.
 */
bool tn_read_tag(TnKernelContext *ctx, TnPacking *packing, const TnTensor *packed,
                 const void *data);

/* Writes the tag, and zeros between the weights and it. */
void tn_write_tag(const TnPacking *packing, void *packed);

/* It takes the weight and the scales that chose the packing. */
bool tn_pack_weight(TnKernelContext *ctx, const TnPacking *packing, const TnTensor *weight,
                    const TnTensor *scales, void *packed);

/* Makes a packed weight the right-hand matrix of `product`, with groups as the inner batches. */
static inline void tn_use_packed(TnProduct *product, const TnPacking *packing, void *packed) {
    product->packed = true;
    product->kernel = packing->kernel;
    product->b = (TnMatrix){{packed, packing->kernel->panel_dtype}, {0, packing->group_size}};
    product->scales = packing->scales;
}

#endif
