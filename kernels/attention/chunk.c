/* The attention of a band of queries to a chunk of keys, whose scores never leave the cache. */
#include <math.h>

#include "kernels/attention/attention_job.h"
#include "runtime/match.h"

/* One call of tn_attend_to_chunk(). */
typedef struct Visit {
    const TnAttentionJob *job;
    const TnChunk *chunk;
    TnBand band;
    TnHeadTiles queries, out;
    TnScores scores; /* of the first head */
} Visit;

static TnHeadTiles heads_from(const TnHeadGrid *grid, TnTokenAt at) {
    return (TnHeadTiles){tn_tokens_from(grid, at), grid->head_stride};
}

/* Copies rows as float32. Codes lose their zero points, and are scaled only if `scales`. */
static TnTile decode(const TnAttentionJob *job, const TnCodedGrid *grid, TnTokenAt at, int64_t rows,
                     int64_t cols, bool scales, float *room) {
    const TnTile decoded = tn_dense_tile(room, TN_FLOAT32, cols);
    const TnTile elements = tn_tokens_from(&grid->elements, at);
    if (elements.dtype == TN_INT8) {
        const TnTile zero_points = tn_tokens_from(&grid->zero_points, at);
        const TnTile factors = scales ? tn_tokens_from(&grid->scales, at) : (TnTile){0};
        job->loops->dequantize(room, &elements, rows, cols, &zero_points, &factors);
    } else if (cols > 0) {
        tn_copy_tile(job->kernel->isa, decoded, elements, rows, cols);
    }
    return decoded;
}

void tn_load_chunk(const TnAttentionJob *job, const TnAttentionRoom *room, TnTokenAt at,
                   int64_t count, TnChunk *chunk) {
    const TnMatrixKernel *kernel = job->kernel;
    TnTile *keys = &chunk->keys.first, *values = &chunk->values.first;
    *chunk = (TnChunk){at.token,
                       count,
                       heads_from(&job->key.elements, at),
                       heads_from(&job->value.elements, at),
                       tn_tokens_from(&job->key.scales, at),
                       .moderate_from = count};
    /* Keys are scaled after their product with the queries, so that it is one of integers. */
    if (keys->dtype == TN_INT8) {
        *keys = decode(job, &job->key, at, count, job->depth, false, room->decoded_keys);
        *values = decode(job, &job->value, at, count, job->features, true, room->decoded_values);
    }
    if (!job->has_few_queries || keys->col_stride != 1) {
        chunk->packed_keys = (TnPanels){kernel, (char *)room->packed_keys, job->depth, count};
        if (job->depth > 0)
            tn_pack_panels(&chunk->packed_keys, tn_transposed_tile(*keys));
    }
    if (!job->has_few_queries || values->col_stride != 1) {
        chunk->packed_values =
            (TnPanels){kernel, (char *)room->packed_values, count, job->features};
        tn_pack_panels(&chunk->packed_values, *values);
    }
}

/* The parts of a visit that belong to one of its heads. */

static TnTokenAt start_of(TnBand band, int64_t head) {
    band.at.head += head;
    return band.at;
}

static TnScores scores_of(const Visit *visit, int64_t head) {
    TnScores scores = visit->scores;
    scores.data += head * scores.rows * scores.stride;
    return scores;
}

static TnTile mask_of(const Visit *visit, const TnHeadGrid *grid, int64_t head) {
    const TnTile mask = tn_tokens_from(grid, start_of(visit->band, head));
    return mask.data ? tn_tile_at(mask, 0, visit->chunk->first) : mask;
}

static TnTile cached_for(const Visit *visit, TnHeadTiles cached, int64_t head) {
    return tn_head_tile(cached, head / visit->job->sharing);
}

static TnHeadTiles queries_of(const TnAttentionJob *job, const TnAttentionRoom *room, TnBand band) {
    const TnHeadTiles queries = heads_from(&job->query.elements, band.at);
    if (queries.first.dtype == TN_FLOAT32 && queries.first.col_stride == 1)
        return queries;
    const int64_t size = band.rows * job->depth;
    for (int64_t head = 0; head < band.heads; head++)
        decode(job, &job->query, start_of(band, head), band.rows, job->depth, false,
               room->queries + head * size);
    return (TnHeadTiles){tn_dense_tile(room->queries, TN_FLOAT32, job->depth), size};
}

/* Which keys count. */

/* How many keys of the chunk causality leaves to one row of the band. */
static int64_t keys_seen(const Visit *visit, int64_t row) {
    const int64_t seen = tn_keys_seen_by(visit->job, visit->band.at.token + row);
    return tn_min(tn_max(seen - visit->chunk->first, 0), visit->chunk->count);
}

/* One more than the last key that the mask leaves to any of these queries, or else `fewest`. */
static int64_t count_unmasked_keys(TnTile mask, int64_t rows, int64_t keys, int64_t fewest) {
    int64_t unmasked = fewest;
    for (int64_t row = mask.row_stride ? rows - 1 : 0; row >= 0 && unmasked < keys; row--) {
        const float *terms = (const float *)mask.data + row * mask.row_stride;
        int64_t end = keys;
        while (end > unmasked && terms[(end - 1) * mask.col_stride] == -INFINITY)
            end--;
        unmasked = end;
    }
    return unmasked;
}

/* Whether the elements are finite, and so small that no product of two rows overflows. */
static bool is_moderate(const TnAttentionJob *job, TnTile tile, int64_t rows, int64_t cols) {
    const TnTile transposed = tn_transposed_tile(tile);
    if (tile.col_stride == 1)
        return job->loops->sum_squares(&tile, rows, cols) < 0x1p100F;
    return tile.row_stride == 1 && job->loops->sum_squares(&transposed, cols, rows) < 0x1p100F;
}

/* The same of the band's keys or values, from `begin` to `end`. */
static bool are_moderate(const Visit *visit, TnHeadTiles cached, int64_t cols, int64_t begin,
                         int64_t end) {
    for (int64_t head = 0; head < visit->band.heads && begin < end; head += visit->job->sharing)
        TN_ONLY_IF(is_moderate(visit->job, tn_tile_at(cached_for(visit, cached, head), begin, 0),
                               end - begin, cols));
    return true;
}

/*
 * Keys that are masked for a whole band, as most of a cache is, need no products. But adding
 * -infinity does not hide a NaN or +infinity, and nor does a weight of zero, so those are looked
 * for.
 */
static bool can_skip(const Visit *visit, int64_t first, int64_t *moderate_from) {
    const TnAttentionJob *job = visit->job;
    const TnChunk *chunk = visit->chunk;
    TN_ONLY_IF(!chunk->key_scales.data && fabsf(job->scale) < 0x1p27F);
    for (int64_t head = 0; head < visit->band.heads; head++)
        TN_ONLY_IF(
            is_moderate(job, tn_head_tile(visit->queries, head), visit->band.rows, job->depth));
    TN_ONLY_IF(are_moderate(visit, chunk->keys, job->depth, first, *moderate_from) &&
               are_moderate(visit, chunk->values, job->features, first, *moderate_from));
    *moderate_from = tn_min(first, *moderate_from);
    return true;
}

static int64_t skip_masked_keys(const Visit *visit, int64_t keys, int64_t *moderate_from) {
    const TnHeadGrid *mask = &visit->job->mask;
    int64_t unmasked = visit->chunk->first == 0;
    for (int64_t head = 0; head < (mask->head_stride ? visit->band.heads : 1); head++)
        unmasked =
            count_unmasked_keys(mask_of(visit, mask, head), visit->band.rows, keys, unmasked);
    return unmasked < keys && can_skip(visit, unmasked, moderate_from) ? unmasked : keys;
}

/* The products. */

/* Whether the product of queries and keys can add the mask itself. */
static bool masks_in_product(const Visit *visit) {
    return visit->chunk->packed_keys.data && !visit->job->hidden.tile.data &&
           !visit->chunk->key_scales.data;
}

static void score_keys(const Visit *visit) {
    const TnAttentionJob *job = visit->job;
    const TnChunk *chunk = visit->chunk;
    if (!chunk->packed_keys.data) {
        job->few_loops->score(&(TnFewProduct){visit->scores, visit->queries, chunk->keys,
                                              job->depth, visit->band.heads, job->sharing,
                                              job->scale});
        return;
    }
    for (int64_t head = 0; head < visit->band.heads; head++) {
        const TnScores scores = scores_of(visit, head);
        TnStrip strip = {scores.rows,         scores.cols,
                         job->depth,          tn_head_tile(visit->queries, head),
                         .out = scores.data,  .out_stride = scores.stride,
                         .alpha = &job->scale};
        if (masks_in_product(visit))
            strip.addend = mask_of(visit, &job->mask, head);
        tn_multiply_panels(&chunk->packed_keys, &strip);
    }
}

static void finish_scores(const Visit *visit, int64_t head) {
    const TnAttentionJob *job = visit->job;
    const TnScores scores = scores_of(visit, head);
    if (visit->chunk->key_scales.data) {
        const TnTile query_scales = tn_tokens_from(&job->query.scales, start_of(visit->band, head));
        job->loops->rescale(&scores, &query_scales, &visit->chunk->key_scales);
    }
    if (!masks_in_product(visit) && (job->hidden.tile.data || job->mask.tile.data)) {
        const TnTile hidden = mask_of(visit, &job->hidden, head);
        const TnTile mask = mask_of(visit, &job->mask, head);
        job->loops->hide(&scores, &hidden, &mask);
    }
    for (int64_t row = 0; job->is_causal && row < scores.rows; row++)
        for (int64_t col = keys_seen(visit, row); col < scores.cols; col++)
            scores.data[row * scores.stride + col] = -INFINITY;
}

/* For `heads` heads from `first`. `weights` and `out` are those of the first. */
static void weigh_values(const Visit *visit, int64_t first, int64_t heads, TnScores weights,
                         TnTile out) {
    const TnAttentionJob *job = visit->job;
    const TnChunk *chunk = visit->chunk;
    const TnHeadTiles outs = {out, visit->out.head_stride};
    if (!chunk->packed_values.data) {
        const TnHeadTiles values = {cached_for(visit, chunk->values, first),
                                    chunk->values.head_stride};
        job->few_loops->weigh(
            &(TnFewProduct){weights, outs, values, job->features, heads, job->sharing});
        return;
    }
    const TnTile rows = tn_dense_tile(weights.data, TN_FLOAT32, weights.stride);
    for (int64_t head = 0; head < heads; head++)
        tn_multiply_panels(&chunk->packed_values,
                           &(TnStrip){weights.rows, job->features, weights.cols,
                                      tn_tile_at(rows, head * weights.rows, 0),
                                      .out = tn_head_tile(outs, head).data,
                                      .out_stride = out.row_stride});
}

/* For values that a weight of zero would not keep from the queries before them. */
static void weigh_values_by_row(const Visit *visit, int64_t head) {
    const TnScores weights = scores_of(visit, head);
    for (int64_t row = 0; row < weights.rows; row++)
        weigh_values(visit, head, 1,
                     (TnScores){weights.data + row * weights.stride, weights.stride, 1,
                                tn_min(keys_seen(visit, row), weights.cols)},
                     tn_tile_at(tn_head_tile(visit->out, head), row, 0));
}

bool tn_attend_to_chunk(const TnAttentionJob *job, const TnAttentionRoom *room, TnBand band,
                        TnChunk *chunk, TnPartial partial) {
    Visit visit = {job, chunk, band, .out = {partial.out, band.rows * partial.out.row_stride}};
    int64_t keys = keys_seen(&visit, band.rows - 1);
    TN_ONLY_IF(keys > 0);
    visit.queries = queries_of(job, room, band);
    if (job->mask.tile.data)
        TN_ONLY_IF(keys = skip_masked_keys(&visit, keys, &chunk->moderate_from));
    visit.scores = (TnScores){room->scores, tn_padded_cols(job->kernel, keys), band.rows, keys};
    score_keys(&visit);
    for (int64_t head = 0; head < band.heads; head++)
        finish_scores(&visit, head);
    job->loops->weigh(&(TnScores){room->scores, visit.scores.stride, band.heads * band.rows, keys},
                      partial.totals);
    if (are_moderate(&visit, chunk->values, job->features, keys_seen(&visit, 0), keys))
        weigh_values(&visit, 0, band.heads, visit.scores, partial.out);
    else
        for (int64_t head = 0; head < band.heads; head++)
            weigh_values_by_row(&visit, head);
    return true;
}
