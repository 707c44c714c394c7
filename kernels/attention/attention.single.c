/* The loops that attention_loops.h describes. */
#include "kernels/attention/attention_loops.h"

#include "kernels/math/math.h"
#include "runtime/arithmetic.h"
#include "runtime/simd/stored.h"

/* Rows that take each step together, so that one's reduction overlaps the next one's loads. */
enum { ROWS = 6 };

/* Also fills the row's last vector with scores that will weigh nothing. */
TN_INLINE float find_largest(float *row, int64_t cols) {
    int64_t last = (cols - 1) / LANES * LANES;
    Vec largest = vec_select(vec_first_lanes((size_t)(cols - last)), vec_load(row + last),
                             vec_splat(ELEM_LOWEST));
    vec_store(row + last, largest);
    for (int64_t col = 0; col < last; col += LANES)
        largest = vec_max(vec_load(row + col), largest);
    return vec_fold(largest, vec_max);
}

/* Returns the sum. */
TN_INLINE float exponentiate(float *row, int64_t cols, float shift) {
    Vec sum = {0};
    for (int64_t col = 0; col < cols; col += LANES) {
        Vec weights = vec_exp_weight(vec_load(row + col) - shift);
        vec_store(row + col, weights);
        sum += weights;
    }
    return vec_fold(sum, vec_add);
}

/* Where every score is -infinity, any finite shift gives the zeros that are wanted. */
TN_INLINE float shift_for(float largest) {
    return largest == ELEM_LOWEST ? 0 : largest;
}

TN_INLINE float reciprocal_or_zero(float sum) {
    return sum == 0 ? 0 : 1 / sum;
}

TN_INLINE size_t lanes_left(int64_t col, int64_t cols) {
    return (size_t)tn_min(cols - col, LANES);
}

static void weigh(const TnScores *scores, TnSoftmaxTotal *totals) {
    const int64_t stride = scores->stride, cols = scores->cols;
    float *first = scores->data;
    for (int64_t rows = scores->rows; rows > 0; rows -= ROWS) {
        const int count = rows < ROWS ? (int)rows : ROWS;
        for (int i = 0; i < count; i++)
            totals[i].largest = find_largest(first + i * stride, cols);
        for (int i = 0; i < count; i++)
            totals[i].sum = exponentiate(first + i * stride, cols, shift_for(totals[i].largest));
        for (int i = 0; i < count; i++, first += stride) {
            const float factor = reciprocal_or_zero(totals[i].sum);
            for (float *at = first; at < first + cols; at += LANES)
                vec_store(at, vec_load(at) * factor);
        }
        totals += count;
    }
}

/* The sum of a total's weights, had they been shifted by `shift`. */
TN_INLINE float shifted_sum(TnSoftmaxTotal total, float shift) {
    return total.sum * vec_exp_weight(vec_splat(total.largest - shift))[0];
}

static void merge(const TnTile *whole, TnSoftmaxTotal *totals, const TnTile *part,
                  const TnSoftmaxTotal *part_totals, int64_t rows, int64_t cols) {
    for (int64_t row = 0; row < rows; row++) {
        float *out = (float *)whole->data + row * whole->row_stride;
        const float *more = (const float *)part->data + row * part->row_stride;
        const TnSoftmaxTotal old = totals[row], added = part_totals[row];
        const float largest = added.largest > old.largest ? added.largest : old.largest;
        const float old_sum = shifted_sum(old, shift_for(largest));
        const float added_sum = shifted_sum(added, shift_for(largest));
        const float sum = old_sum + added_sum, divisor = sum == 0 ? 1 : sum;
        const Vec old_share = vec_splat(old_sum / divisor);
        const Vec added_share = vec_splat(added_sum / divisor);
        totals[row] = (TnSoftmaxTotal){largest, sum};
        for (int64_t col = 0; col < cols; col += LANES) {
            const size_t count = lanes_left(col, cols);
            const Vec kept = vec_load_upto(out + col, count) * old_share;
            vec_store_upto(out + col, vec_fma(vec_load_upto(more + col, count), added_share, kept),
                           count);
        }
    }
}

TN_INLINE float scale_at(const TnTile *scales, int64_t row) {
    return ((const float *)scales->data)[row * scales->row_stride];
}

/* In plain C, which compilers widen better than vectors of floats can. */
TN_INLINE void dequantize_row(float *restrict to, const int8_t *restrict codes, int64_t stride,
                              int64_t cols, int zero_point, float scale) {
    for (int64_t col = 0; col < cols; col++)
        to[col] = (float)(codes[col * stride] - zero_point) * scale;
}

static void dequantize(float *to, const TnTile *codes, int64_t rows, int64_t cols,
                       const TnTile *zero_points, const TnTile *scales) {
    for (int64_t row = 0; row < rows; row++, to += cols) {
        const int8_t *from = (const int8_t *)codes->data + row * codes->row_stride;
        const int8_t zero_point =
            ((const int8_t *)zero_points->data)[row * zero_points->row_stride];
        const float scale = scales->data ? scale_at(scales, row) : 1;
        if (!TN_SMALL && codes->col_stride == 1)
            dequantize_row(to, from, 1, cols, zero_point, scale);
        else
            dequantize_row(to, from, codes->col_stride, cols, zero_point, scale);
    }
}

static void rescale(const TnScores *scores, const TnTile *query_scales, const TnTile *key_scales) {
    for (int64_t col = 0; col < scores->cols; col += LANES) {
        float gathered[LANES] = {0};
        for (size_t lane = 0; lane < lanes_left(col, scores->cols); lane++)
            gathered[lane] = scale_at(key_scales, col + (int64_t)lane);
        const Vec factors = vec_load(gathered);
        for (int64_t row = 0; row < scores->rows; row++) {
            float *at = scores->data + row * scores->stride + col;
            vec_store(at, vec_load(at) * scale_at(query_scales, row) * factors);
        }
    }
}

static void hide(const TnScores *scores, const TnTile *hidden, const TnTile *mask) {
    const int64_t cols = scores->cols;
    for (int64_t row = 0; row < scores->rows; row++) {
        float *line = scores->data + row * scores->stride;
        const uint8_t *flags =
            hidden->data ? (const uint8_t *)hidden->data + row * hidden->row_stride : NULL;
        const float *terms = mask->data ? (const float *)mask->data + row * mask->row_stride : NULL;
        for (int64_t col = 0; col < cols; col += LANES) {
            const size_t count = lanes_left(col, cols);
            Vec score = vec_load(line + col);
            if (flags)
                score = vec_select(hidden->col_stride ? vec_load_bools(flags + col, count)
                                                      : vec_splat(*flags) != 0,
                                   (Vec){0}, score);
            if (terms)
                score += mask->col_stride ? vec_load_upto(terms + col, count) : vec_splat(*terms);
            vec_store(line + col, score);
        }
    }
}

TN_INLINE float sum_squares_as(Storage storage, const TnTile *tile, int64_t rows, int64_t cols) {
    const int64_t size = (int64_t)stored_size(storage);
    Vec total = {0};
    for (int64_t row = 0; row < rows; row++) {
        const char *line = tile->data + row * tile->row_stride * size;
        Vec sum = {0};
        for (int64_t col = 0; col < cols; col += LANES) {
            Vec x = vec_load_stored(line + col * size, storage, lanes_left(col, cols));
            sum = vec_fma(x, x, sum);
        }
        total += sum;
    }
    return vec_fold(total, vec_add);
}

static float sum_squares(const TnTile *tile, int64_t rows, int64_t cols) {
    const Storage storage = storage_of(tile->dtype);
    return storage == STORED_PLAIN ? sum_squares_as(STORED_PLAIN, tile, rows, cols)
                                   : sum_squares_as(storage, tile, rows, cols);
}

const TnAttentionLoops TN_LOOP(attention) = {dequantize, rescale, hide, weigh, merge, sum_squares};
