/* The attention of a band of queries to a chunk of keys, whose scores never leave the cache. */
#include <math.h>

#include "kernels/attention/attention_job.h"
#include "runtime/match.h"

/* Copies rows as float32. Codes lose their zero points, and are scaled only if `scales`. */
static TnTile decode(const TnAttentionJob *job, const TnCodedGrid *grid, TnTokenAt at, int64_t rows,
                     int64_t cols, bool scales, float *room) {
    const TnTile decoded = tn_dense_tile(room, TN_FLOAT32, cols);
    if (cols > 0)
        tn_copy_tile(job->kernel->isa, decoded, tn_tokens_from(&grid->elements, at), rows, cols);
    if (grid->zero_points.tile.data) {
        const TnTile zero_points = tn_tokens_from(&grid->zero_points, at);
        const TnTile factors = scales ? tn_tokens_from(&grid->scales, at) : (TnTile){0};
        job->loops->dequantize(room, rows, cols, &zero_points, &factors);
    }
    return decoded;
}

void tn_load_chunk(const TnAttentionJob *job, const TnAttentionRoom *room, TnTokenAt at,
                   int64_t count, TnChunk *chunk) {
    const TnMatrixKernel *kernel = job->kernel;
    *chunk = (TnChunk){.first = at.token,
                       .count = count,
                       .keys = tn_tokens_from(&job->key.elements, at),
                       .values = tn_tokens_from(&job->value.elements, at),
                       .key_scales = tn_tokens_from(&job->key.scales, at),
                       .moderate_from = count};
    /* Keys are scaled after their product with the queries, so that it is one of integers. */
    if (chunk->keys.dtype == TN_INT8) {
        chunk->keys = decode(job, &job->key, at, count, job->depth, false, room->decoded_keys);
        chunk->values =
            decode(job, &job->value, at, count, job->features, true, room->decoded_values);
    }
    if (!job->has_few_queries || chunk->keys.col_stride != 1) {
        chunk->packed_keys = (TnPanels){kernel, (char *)room->packed_keys, job->depth, count};
        if (job->depth > 0)
            tn_pack_panels(&chunk->packed_keys, tn_transposed_tile(chunk->keys));
    }
    if (!job->has_few_queries || chunk->values.col_stride != 1 ||
        chunk->values.dtype != TN_FLOAT32 ||
        tn_padded_cols(kernel, job->features) != job->features) {
        chunk->packed_values =
            (TnPanels){kernel, (char *)room->packed_values, count, job->features};
        tn_pack_panels(&chunk->packed_values, chunk->values);
    }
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

/*
 * Keys that are masked for a whole band, as most of a cache is, need no products. But adding
 * -infinity does not hide a NaN or +infinity, and nor does a weight of zero, so those are looked
 * for.
 */
static bool can_skip(const TnAttentionJob *job, TnChunk *chunk, TnTile queries, int64_t rows,
                     int64_t first) {
    const int64_t unchecked = chunk->moderate_from - first;
    TN_ONLY_IF(!chunk->key_scales.data && fabsf(job->scale) < 0x1p27F &&
               is_moderate(job, queries, rows, job->depth));
    if (unchecked <= 0)
        return true;
    TN_ONLY_IF(is_moderate(job, tn_tile_at(chunk->keys, first, 0), unchecked, job->depth) &&
               is_moderate(job, tn_tile_at(chunk->values, first, 0), unchecked, job->features));
    chunk->moderate_from = first;
    return true;
}

static TnTile queries_of(const TnAttentionJob *job, const TnAttentionRoom *room, TnBand band) {
    const TnTile queries = tn_tokens_from(&job->query.elements, band.at);
    if (queries.dtype == TN_FLOAT32 && queries.col_stride == 1)
        return queries;
    return decode(job, &job->query, band.at, band.rows, job->depth, false, room->queries);
}

static TnTile mask_of(const TnHeadGrid *grid, TnBand band, const TnChunk *chunk) {
    const TnTile mask = tn_tokens_from(grid, band.at);
    return mask.data ? tn_tile_at(mask, 0, chunk->first) : mask;
}

static void score_keys(const TnAttentionJob *job, TnBand band, const TnChunk *chunk, TnTile queries,
                       const TnScores *scores) {
    const TnTile mask = mask_of(&job->mask, band, chunk);
    const TnTile hidden = mask_of(&job->hidden, band, chunk);
    const bool masks_later = hidden.data || chunk->key_scales.data;
    TnStrip strip = {scores->rows,
                     scores->cols,
                     job->depth,
                     queries,
                     chunk->keys.data,
                     chunk->keys.row_stride,
                     chunk->keys.dtype,
                     .out = scores->data,
                     .out_stride = scores->stride,
                     .alpha = &job->scale,
                     .addend = masks_later ? (TnTile){0} : mask};
    if (chunk->packed_keys.data)
        tn_multiply_panels(&chunk->packed_keys, &strip);
    else
        tn_multiply_strip(job->kernel->multiply_columns, &strip);
    if (chunk->key_scales.data) {
        const TnTile query_scales = tn_tokens_from(&job->query.scales, band.at);
        job->loops->rescale(scores, &query_scales, &chunk->key_scales);
    }
    if (masks_later && (hidden.data || mask.data))
        job->loops->hide(scores, &hidden, &mask);
}

static void weigh_values(const TnAttentionJob *job, const TnChunk *chunk, const TnScores *weights,
                         TnTile out) {
    TnStrip strip = {weights->rows,      job->features,
                     weights->cols,      tn_dense_tile(weights->data, TN_FLOAT32, weights->stride),
                     chunk->values.data, chunk->values.row_stride,
                     .out = out.data,    .out_stride = out.row_stride};
    if (chunk->packed_values.data)
        tn_multiply_panels(&chunk->packed_values, &strip);
    else
        tn_multiply_strip(job->kernel->multiply, &strip);
}

/* How many keys of the chunk causality leaves to one row of the band. */
static int64_t keys_seen(const TnAttentionJob *job, TnBand band, const TnChunk *chunk,
                         int64_t row) {
    const int64_t seen = tn_keys_seen_by(job, band.at.token + row) - chunk->first;
    return tn_min(tn_max(seen, 0), chunk->count);
}

static void hide_the_future(const TnAttentionJob *job, TnBand band, const TnChunk *chunk,
                            const TnScores *scores) {
    for (int64_t row = 0; row < band.rows; row++)
        for (int64_t col = keys_seen(job, band, chunk, row); col < scores->cols; col++)
            scores->data[row * scores->stride + col] = -INFINITY;
}

/* For values that a weight of zero would not keep from the queries before them. */
static void weigh_values_by_row(const TnAttentionJob *job, TnBand band, const TnChunk *chunk,
                                const TnScores *weights, TnTile out) {
    for (int64_t row = 0; row < band.rows; row++) {
        const TnScores line = {weights->data + row * weights->stride, weights->stride, 1,
                               keys_seen(job, band, chunk, row)};
        weigh_values(job, chunk, &line, tn_tile_at(out, row, 0));
    }
}

bool tn_attend_to_chunk(const TnAttentionJob *job, const TnAttentionRoom *room, TnBand band,
                        TnChunk *chunk, TnPartial partial) {
    int64_t keys = keys_seen(job, band, chunk, band.rows - 1);
    TN_ONLY_IF(keys > 0);
    const TnTile queries = queries_of(job, room, band), mask = mask_of(&job->mask, band, chunk);
    if (mask.data) {
        const int64_t unmasked = count_unmasked_keys(mask, band.rows, keys, chunk->first == 0);
        if (unmasked < keys && can_skip(job, chunk, queries, band.rows, unmasked))
            keys = unmasked;
        TN_ONLY_IF(keys > 0);
    }
    const TnScores scores = {room->scores, tn_padded_cols(job->kernel, keys), band.rows, keys};
    const int64_t common = keys_seen(job, band, chunk, 0);
    score_keys(job, band, chunk, queries, &scores);
    if (common < keys)
        hide_the_future(job, band, chunk, &scores);
    job->loops->weigh(&scores, partial.totals);
    if (common >= keys ||
        is_moderate(job, tn_tile_at(chunk->values, common, 0), keys - common, job->features))
        weigh_values(job, chunk, &scores, partial.out);
    else
        weigh_values_by_row(job, band, chunk, &scores, partial.out);
    return true;
}
