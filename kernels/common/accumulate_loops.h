/* Adding elements into an image at places that may repeat. */
#ifndef TENON_KERNELS_COMMON_ACCUMULATE_LOOPS_H
#define TENON_KERNELS_COMMON_ACCUMULATE_LOOPS_H

#include "runtime/tile.h"

/*
 * Adds each of `count` elements to its own channel of the pixel that its position names. Stops at
 * a position that is not below `pixels`, and returns it; otherwise returns NULL.
 */
typedef const int64_t *TnRouteLoop(void *image, int64_t pixels, int64_t channels, const void *from,
                                   const int64_t *positions, int64_t count);

/* Adds a tile whose column stride is 1 to a tile of any strides. */
typedef void TnAddTileLoop(const TnTile *to, const TnTile *from, int64_t rows, int64_t cols);

#endif
