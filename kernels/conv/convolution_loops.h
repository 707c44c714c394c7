/* The contracts between the convolution drivers and their loops. Strides are in elements. */
#ifndef TENON_KERNELS_CONV_CONVOLUTION_LOOPS_H
#define TENON_KERNELS_CONV_CONVOLUTION_LOOPS_H

#include "kernels/gemm/epilogue.h"
#include "runtime/arithmetic.h"
#include "runtime/tile.h"

/* Depth, height and width. Convolutions of fewer dimensions have sizes of 1 in the first ones. */
#define TN_AXES 3

/* At output position `o`, tap `t` reads input position o * stride + t * dilation - padding. */
typedef struct TnKernelAxis {
    int64_t in, out, taps;
    int64_t stride;            /* positive */
    int64_t dilation, padding; /* of any sign */
} TnKernelAxis;

typedef struct TnIndexRange {
    int64_t begin, end;
} TnIndexRange;

/* The i below `count` for which start + i * step lies in [0, size). `step` is positive. */
static inline TnIndexRange tn_indices_within(int64_t start, int64_t step, int64_t count,
                                             int64_t size) {
    int64_t begin = tn_max(-start, 0), end = tn_max(size - start, 0);
    if (step > 1) {
        begin = tn_ceil_div(begin, step);
        end = tn_ceil_div(end, step);
    }
    return (TnIndexRange){tn_min(begin, count), tn_min(end, count)};
}

/*
 * The matrix that has a row for each output pixel, image after image, and a column for each tap of
 * each channel. It holds the input under that tap, or `padding` in each byte of the padding.
 */
typedef struct TnPatches {
    const TnKernelAxis *axes;
    int64_t channels;
    int64_t image_stride, channel_stride, strides[TN_AXES];
    bool taps_first; /* columns go by tap and then by channel, and not the other way */
    uint8_t padding;
} TnPatches;

/* Writes a block of the matrix. `to` has a row stride of 1 or, if taps go first, a column one. */
typedef void TnPatchLoop(const TnPatches *patches, const void *input, const TnTile *to,
                         TnIndexRange pixels, TnIndexRange columns);

/* Channels-last pixels that sums are finished into. */
typedef struct TnPixelsOut {
    void *out;
    const void *bias, *residual;         /* or NULL */
    const TnClamp *clamp;                /* or NULL */
    int64_t out_stride, residual_stride; /* between neighbours in a row */
} TnPixelsOut;

/* One output row of a convolution in which each channel has a filter of its own. */
typedef struct TnDepthwiseRow {
    TnKernelAxis axis; /* along the row; the dilation is positive */
    int64_t channels;
    /* The first input row under the kernel, channels-last; and its taps, `weight_stride` apart. */
    const void *input, *weights;
    int64_t input_stride, weight_stride;
    /* How many planes and rows of the kernel lie within the input, and the steps between those. */
    int64_t counts[2], input_steps[2], weight_steps[2];
    TnPixelsOut to;
} TnDepthwiseRow;

typedef void TnDepthwiseLoop(const TnDepthwiseRow *row);

#define TN_BAND_ROWS 2

/* Neighbouring output rows of the same, summed in float32, for a square kernel with no dilation. */
typedef struct TnDepthwiseBand {
    const TnKernelAxis *axes; /* height and width */
    int64_t channels;         /* at least TN_WIDEST_VECTOR; a ragged end is written twice */
    TnDtype dtype;            /* of the image and, but for int8, the out; halves have no residual */
    int8_t zero_point;        /* of int8, whose sums are float32 */
    const void *image;
    const float *weights;
    int64_t row_stride, pixel_stride, weight_stride;
    int64_t first_row, rows; /* at most TN_BAND_ROWS */
    TnPixelsOut to;          /* at the first row */
    int64_t out_row_stride, residual_row_stride;
    bool prefetches; /* the images are too large for any cache */
} TnDepthwiseBand;

typedef void TnBandLoop(const TnDepthwiseBand *band);

/* NULL if there is no loop for such a kernel. */
typedef TnBandLoop *TnBandLoopFinder(TnDtype dtype, int64_t side, int64_t stride);

/*
 * Winograd's 3 x 3 convolution, for square tiles of 2 or 4 output pixels a side. An input tile is
 * 2 pixels larger. In between, each of its points is a row of channels, `point_stride` apart and
 * padded to whole vectors.
 */
typedef struct TnWinogradTile {
    int side;
    int64_t channels;
    float *points;
    int64_t point_stride;
} TnWinogradTile;

/* A channels-last image, and where in it a tile starts: perhaps outside. */
typedef struct TnWinogradInput {
    const float *image;
    int64_t height, width, row_stride, pixel_stride;
    int64_t y, x;
} TnWinogradInput;

/* The part of an output tile that lies within the image. */
typedef struct TnWinogradOutput {
    TnPixelsOut to;
    int64_t out_row_stride, residual_row_stride;
    int64_t height, width;
} TnWinogradOutput;

typedef struct TnWinogradLoops {
    /* From nine rows of `tile->channels` weights, `tap_stride` apart. */
    void (*transform_weights)(const TnWinogradTile *tile, const float *taps, int64_t tap_stride);
    void (*transform_input)(const TnWinogradTile *tile, const TnWinogradInput *input);
    void (*transform_output)(const TnWinogradTile *tile, const TnWinogradOutput *output);
} TnWinogradLoops;

#endif
