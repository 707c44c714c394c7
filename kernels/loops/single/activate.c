/* The activations of fused operators. */
#include "kernels/loops/epilogue.h"
#include "kernels/loops/math.h"

TN_INLINE Vec hardswish(Vec x) {
    return x * vec_at_most(vec_at_least(x + 3, 0), 6) * (1.0F / 6);
}

TN_INLINE void apply(Vec formula(Vec), float *values, int64_t stride, int64_t rows, int64_t cols) {
    for (int64_t row = 0; row < rows; row++, values += stride) {
        int64_t col = 0;
        for (; col + LANES <= cols; col += LANES)
            vec_store(values + col, formula(vec_load(values + col)));
        size_t rest = (size_t)(cols - col);
        if (rest)
            vec_store_part(values + col, formula(vec_load_part(values + col, rest)), rest);
    }
}

void TN_LOOP(activate)(TnActivation activation, float *values, int64_t stride, int64_t rows,
                       int64_t cols) {
    switch (activation) {
    case TN_ACTIVATION_GELU: apply(vec_gelu, values, stride, rows, cols); break;
    case TN_ACTIVATION_GELU_TANH: apply(vec_gelu_tanh, values, stride, rows, cols); break;
    case TN_ACTIVATION_SILU: apply(vec_silu, values, stride, rows, cols); break;
    case TN_ACTIVATION_SIGMOID: apply(vec_sigmoid, values, stride, rows, cols); break;
    case TN_ACTIVATION_TANH: apply(vec_tanh, values, stride, rows, cols); break;
    case TN_ACTIVATION_HARDSWISH: apply(hardswish, values, stride, rows, cols); break;
    default: break;
    }
}
