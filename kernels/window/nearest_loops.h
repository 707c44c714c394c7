/* Resizing by copying the nearest pixel. */
#ifndef TENON_KERNELS_WINDOW_NEAREST_LOOPS_H
#define TENON_KERNELS_WINDOW_NEAREST_LOOPS_H

#include "tenon/base.h"

/* Pixels of at least this many bytes are copied one by one, and shorter ones shuffled. */
#define TN_LONG_PIXEL_BYTES 32

/* Sizes and offsets are in elements. */
typedef struct TnNearest {
    int64_t in_row, out_row, pixel;
    const int64_t *rows; /* for each row of the out, where its source starts in the plane */
    /* For each pixel, or each element of short pixels: where the source pixel starts in its row. */
    const int64_t *starts;
    const int64_t *sources; /* short pixels: where each element's own source is */
    const void *picks;      /* the same, wrapped to the elements' width */
} TnNearest;

/* Writes rows [begin, end) of a plane, starting at `to`. */
typedef void TnNearestLoop(const TnNearest *nearest, void *to, const void *plane, int64_t begin,
                           int64_t end);

#endif
