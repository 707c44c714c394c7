/* Masking and softmax of attention's scores, in place. */
#include "kernels/attention/attention_loops.h"

#include "kernels/math/math.h"
#include "runtime/arithmetic.h"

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

static void weigh(float *scores, int64_t stride, int64_t rows, int64_t cols,
                  bool zero_masked_rows) {
    for (; rows > 0; rows -= ROWS, scores += ROWS * stride) {
        const int count = rows < ROWS ? (int)rows : ROWS;
        float shifts[ROWS], factors[ROWS];
        for (int i = 0; i < count; i++) {
            float largest = find_largest(scores + i * stride, cols);
            shifts[i] = zero_masked_rows && largest == ELEM_LOWEST ? 0 : largest;
        }
        for (int i = 0; i < count; i++) {
            float sum = exponentiate(scores + i * stride, cols, shifts[i]);
            factors[i] = sum == 0 ? 0 : 1 / sum;
        }
        for (int i = 0; i < count; i++)
            for (float *at = scores + i * stride; at < scores + i * stride + cols; at += LANES)
                vec_store(at, vec_load(at) * factors[i]);
    }
}

static void hide(float *scores, int64_t stride, int64_t rows, int64_t cols, const TnTile *hidden,
                 const TnTile *mask) {
    for (int64_t row = 0; row < rows; row++, scores += stride) {
        const uint8_t *flags = (const uint8_t *)hidden->data + row * hidden->row_stride;
        const float *terms = mask->data ? (const float *)mask->data + row * mask->row_stride : NULL;
        for (int64_t col = 0; col < cols; col += LANES) {
            size_t count = (size_t)tn_min(cols - col, LANES);
            Mask is_hidden =
                hidden->col_stride ? vec_load_bools(flags + col, count) : vec_splat(*flags) != 0;
            Vec score = vec_select(is_hidden, (Vec){0}, vec_load(scores + col));
            if (terms)
                score += mask->col_stride ? vec_load_upto(terms + col, count) : vec_splat(*terms);
            vec_store(scores + col, score);
        }
    }
}

static float sum_squares(const float *values, int64_t stride, int64_t rows, int64_t cols) {
    Vec total = {0};
    for (int64_t row = 0; row < rows; row++, values += stride) {
        Vec sum = {0};
        for (int64_t col = 0; col < cols; col += LANES) {
            Vec x = vec_load_upto(values + col, (size_t)tn_min(cols - col, LANES));
            sum = vec_fma(x, x, sum);
        }
        total += sum;
    }
    return vec_fold(total, vec_add);
}

const TnAttentionLoops TN_LOOP(attention) = {hide, weigh, sum_squares};
