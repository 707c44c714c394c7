/* Loops that pair each element of a tile with one that an index picks from another tensor. */
#ifndef TENON_KERNELS_INDEX_PICKS_LOOPS_H
#define TENON_KERNELS_INDEX_PICKS_LOOPS_H

#include "runtime/tile.h"

/* An element of `plain` pairs with the one that lies index * stride past its place in `base`. */
typedef struct TnPickTiles {
    TnTile plain, base, index; /* the indices are int64, and in range */
    int64_t stride;
    int64_t wrap; /* added to a negative index */
} TnPickTiles;

static inline int64_t tn_picked_offset(const TnPickTiles *tiles, int64_t index) {
    return (index + (index >> 63 & tiles->wrap)) * tiles->stride;
}

/* Whether one index picks each whole row. */
static inline bool tn_picks_rows(const TnPickTiles *tiles) {
    return tiles->index.col_stride == 0 && tiles->plain.col_stride == 1 &&
           tiles->base.col_stride == 1;
}

/* Whether a run of indices picks from one dense row: the usual case, which gets its own loop. */
static inline bool tn_picks_within_rows(const TnPickTiles *tiles) {
#if TN_SMALL
    (void)tiles;
    return false;
#else
    return tiles->index.col_stride == 1 && tiles->base.col_stride == 0 && tiles->stride == 1 &&
           tiles->wrap == 0;
#endif
}

/* The same tiles with constant strides, so that the compiler can specialise the loop. */
static inline TnPickTiles tn_within_rows(TnPickTiles tiles, bool plain_is_dense) {
    tiles.index.col_stride = tiles.stride = 1;
    tiles.base.col_stride = tiles.wrap = 0;
    tiles.plain.col_stride = plain_is_dense ? 1 : tiles.plain.col_stride;
    return tiles;
}

/* Goes through the tile in row-major order. */
typedef void TnPickLoop(const TnPickTiles *tiles, int64_t rows, int64_t cols);

typedef struct TnPickMoves {
    TnPickLoop *gather;  /* plain = picked */
    TnPickLoop *scatter; /* picked = plain */
} TnPickMoves;

/* How a scattered value meets the one in its place. The last is no arithmetic. */
typedef enum TnMerge {
    TN_MERGE_SUM,
    TN_MERGE_PRODUCT,
    TN_MERGE_MAX,
    TN_MERGE_MIN,
    TN_MERGE_REPLACE
} TnMerge;

typedef struct TnPickMerges {
    TnPickLoop *merge[TN_MERGE_REPLACE];
    /* Divides by counts of the same dtype, where 0 stands for 1. Integers round down. */
    void (*average)(const TnTile *sums, const TnTile *counts, int64_t rows, int64_t cols);
} TnPickMerges;

#endif
