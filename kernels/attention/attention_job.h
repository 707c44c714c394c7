/*
 * What the two halves of the attention driver share. chunk.c attends a band of queries to a
 * chunk of keys, and attention.c cuts the work into those and merges what they give.
 */
#ifndef TENON_KERNELS_ATTENTION_ATTENTION_JOB_H
#define TENON_KERNELS_ATTENTION_ATTENTION_JOB_H

#include "kernels/attention/few_queries_loops.h"
#include "kernels/gemm/panels.h"

/* A tile for each head of each batch, with a row for each token. It may have no data. */
typedef struct TnHeadGrid {
    TnTile tile;
    int64_t batch_stride, head_stride;
} TnHeadGrid;

typedef struct TnCodedGrid {
    TnHeadGrid elements, scales, zero_points;
} TnCodedGrid;

typedef struct TnTokenAt {
    int64_t batch, head, token;
} TnTokenAt;

static inline TnTile tn_tokens_from(const TnHeadGrid *grid, TnTokenAt at) {
    TnTile tile = grid->tile;
    if (tile.data)
        tile.data += (at.batch * grid->batch_stride + at.head * grid->head_stride +
                      at.token * tile.row_stride) *
                     (int64_t)tn_dtype_size(tile.dtype);
    return tile;
}

typedef struct TnAttentionJob {
    TnCodedGrid query, key, value;
    TnHeadGrid mask, hidden, out;
    int64_t heads, sharing; /* query heads: in all, and for each key head */
    int64_t queries, keys, depth, features;
    bool is_causal, zero_masked_rows;
    bool has_few_queries; /* too few to repay packing */
    float scale;
    const TnAttentionLoops *loops;
    const TnFewQueriesLoops *few_loops;
    const TnMatrixKernel *kernel;
} TnAttentionJob;

/* One thread's scratch. */
typedef struct TnAttentionRoom {
    float *scores, *queries;              /* for a band */
    float *packed_keys, *packed_values;   /* for a chunk */
    float *decoded_keys, *decoded_values; /* for a chunk of codes */
} TnAttentionRoom;

/* Some consecutive keys and values of one head, ready to multiply. */
typedef struct TnChunk {
    int64_t first, count;
    TnHeadTiles keys, values; /* with those of the later heads, unless they had to be decoded */
    TnTile key_scales;
    TnPanels packed_keys, packed_values; /* without data if the tiles will do */
    int64_t moderate_from; /* the keys and values from this one on are known to be moderate */
} TnChunk;

/*
 * Some consecutive queries, of some consecutive heads. If those are several, they begin with the
 * first that has their keys. They may have other keys too only if tn_reads_in_place().
 */
typedef struct TnBand {
    TnTokenAt at;
    int64_t rows, heads;
} TnBand;

/* A band's attention to some of the keys, as if there were no others. Its heads lie end to end. */
typedef struct TnPartial {
    TnTile out;
    TnSoftmaxTotal *totals; /* one a row */
} TnPartial;

static inline bool tn_reads_in_place(const TnAttentionJob *job) {
    const TnTile *keys = &job->key.elements.tile, *values = &job->value.elements.tile;
    return job->has_few_queries && keys->dtype != TN_INT8 && keys->col_stride == 1 &&
           values->col_stride == 1;
}

/* How many keys causality leaves to the query that is token number `token`. */
static inline int64_t tn_keys_seen_by(const TnAttentionJob *job, int64_t token) {
    return job->is_causal ? job->keys - job->queries + token + 1 : job->keys;
}

void tn_load_chunk(const TnAttentionJob *job, const TnAttentionRoom *room, TnTokenAt at,
                   int64_t count, TnChunk *chunk);

/* Returns false, and writes nothing, if the chunk has no effect. The first chunk always has one. */
bool tn_attend_to_chunk(const TnAttentionJob *job, const TnAttentionRoom *room, TnBand band,
                        TnChunk *chunk, TnPartial partial);

#endif
