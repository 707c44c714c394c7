/* Turning int8 weights into float32. */
#include "kernels/gemm/weights_loops.h"

#include "runtime/arithmetic.h"
#include "runtime/simd/vector.h"

TN_INLINE Vec load_weights(const int8_t *from, size_t count) {
#ifdef X86
    return X86(cvtepi32_ps)(X86(cvtepi8_epi32)(load_byte_register(from, count)));
#else
    Vec weights = {0};
    for (size_t i = 0; i < count; i++)
        weights[i] = from[i];
    return weights;
#endif
}

TN_INLINE void dequantize_run(float *to, const int8_t *from, int64_t count, float scale,
                              float zero_point) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vec_store(to + i, (load_weights(from + i, LANES) - zero_point) * scale);
    size_t rest = (size_t)(count - i);
    if (rest)
        vec_store_part(to + i, (load_weights(from + i, rest) - zero_point) * scale, rest);
}

void TN_LOOP(weights)(const TnQuantizedWeight *weight, const TnTile *to, int64_t row, int64_t col,
                      int64_t rows, int64_t cols) {
    const int64_t size = weight->group_size, first_group = col / size;
    for (int64_t i = 0; i < rows; i++) {
        const int8_t *from = weight->weights + (row + i) * weight->row_length + col;
        float *target = (float *)to->data + i * to->row_stride;
        int64_t group = (row + i) * weight->groups + first_group,
                end = (first_group + 1) * size - col;
        for (int64_t begin = 0; begin < cols; begin = end, end += size, group++)
            dequantize_run(target + begin, from + begin, tn_min(end, cols) - begin,
                           weight->scales[group],
                           weight->zero_points ? weight->zero_points[group] : 0);
    }
}
