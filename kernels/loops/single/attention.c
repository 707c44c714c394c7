/* Softmax of attention's scores, in place. */
#include "kernels/loops/attention.h"

#include "kernels/loops/math.h"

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

void TN_LOOP(attention)(float *scores, int64_t stride, int64_t rows, int64_t cols,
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
