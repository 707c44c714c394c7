/* The loop that puts a matrix together from bands of columns, or takes it apart, row by row. */
#ifndef TENON_KERNELS_COPY_BANDS_LOOPS_H
#define TENON_KERNELS_COPY_BANDS_LOOPS_H

#include "runtime/tile.h"

/* A tile that belongs in `cols` > 0 columns of the whole, from `start` on. */
typedef struct TnBand {
    TnTile tile;
    int64_t start, cols;
} TnBand;

/* All have one real dtype. The whole has contiguous rows, and so have bands that are written. */
typedef struct TnBanded {
    TnTile whole;
    const TnBand *bands;
    int count;
    bool joins;      /* writes the whole, or else the bands */
    bool prefetches; /* they are too large to be in the cache */
} TnBanded;

typedef void TnBandsLoop(const TnBanded *banded, int64_t rows);

#endif
