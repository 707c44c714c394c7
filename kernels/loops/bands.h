/* The loop that puts a matrix together from bands of columns, or takes it apart, row by row. */
#ifndef TENON_KERNELS_LOOPS_BANDS_H
#define TENON_KERNELS_LOOPS_BANDS_H

#include "runtime/tile.h"

/* A tile that belongs in `cols` > 0 columns of the whole, from `start` on. */
typedef struct TnBand {
    TnTile tile;
    int64_t start, cols;
} TnBand;

/* All have one real dtype. The whole has contiguous rows, and so have bands that are written. */
typedef void TnBandsLoop(const TnTile *whole, const TnBand *bands, int count, int64_t rows,
                         bool joins);

#endif
