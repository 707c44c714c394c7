/*
 * Attention's two products for queries too few to repay packing. They read keys and values where
 * they lie: contiguous rows of float32 or halves.
 */
#ifndef TENON_KERNELS_ATTENTION_FEW_QUERIES_LOOPS_H
#define TENON_KERNELS_ATTENTION_FEW_QUERIES_LOOPS_H

#include "kernels/attention/attention_loops.h"

/* A tile for each of some heads. */
typedef struct TnHeadTiles {
    TnTile first;
    int64_t head_stride;
} TnHeadTiles;

static inline TnTile tn_head_tile(TnHeadTiles tiles, int64_t head) {
    tiles.first.data += head * tiles.head_stride * (int64_t)tn_dtype_size(tiles.first.dtype);
    return tiles.first;
}

typedef struct TnFewProduct {
    TnScores scores;        /* of the first head. Those of the others follow. */
    TnHeadTiles own;        /* a float32 row for each row of the scores: the queries, or the out */
    TnHeadTiles cached;     /* a row for each column of the scores: the keys, or the values */
    int64_t width;          /* of both */
    int64_t heads, sharing; /* heads of `own`: in all, and for each of `cached` */
    float scale;            /* of the scores */
} TnFewProduct;

typedef struct TnFewQueriesLoops {
    void (*score)(const TnFewProduct *product); /* scores = scale * own @ cached.T */
    void (*weigh)(const TnFewProduct *product); /* own = scores @ cached */
} TnFewQueriesLoops;

#endif
