/* Sampling an image at points of the caller's choice. */
#ifndef TENON_KERNELS_WINDOW_SAMPLE_LOOPS_H
#define TENON_KERNELS_WINDOW_SAMPLE_LOOPS_H

#include "tenon/base.h"

/* Numbered as PyTorch's. */
typedef enum TnSampleMode { TN_SAMPLE_BILINEAR, TN_SAMPLE_NEAREST, TN_SAMPLE_BICUBIC } TnSampleMode;
typedef enum TnSamplePadding {
    TN_OUTSIDE_ZEROS,
    TN_OUTSIDE_BORDER,
    TN_OUTSIDE_REFLECTED
} TnSamplePadding;

/*
 * The image is [planes][depth][height][width][channels], and the results
 * [planes][points][channels]. Either `planes` or `channels` is 1.
 */
typedef struct TnSampling {
    TnSampleMode mode;
    TnSamplePadding padding;
    bool aligns_corners;
    int axes; /* 2, where the depth is 1; or 3, which cannot be bicubic */
    int64_t planes, depth, height, width, channels;
    const void *zeros; /* a pixel of them */
} TnSampling;

/* Bytes that the loop may overwrite after its results. */
#define TN_SAMPLE_SLACK 64

/* `points` holds the x, y and perhaps z of `count` points, which are -1 and 1 at the image's edges.
 */
typedef void TnSampleLoop(const TnSampling *sampling, void *results, const void *image,
                          const void *points, int64_t count);

#endif
