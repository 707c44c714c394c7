/* The activations of fused operators. */
#include "kernels/gemm/epilogue.h"
#include "kernels/math/math.h"

TN_INLINE Vec vec_hardswish(Vec x) {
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

static void apply_gelu(void *values, int64_t stride, int64_t rows, int64_t cols) {
    apply(vec_gelu, values, stride, rows, cols);
}

static void apply_gelu_tanh(void *values, int64_t stride, int64_t rows, int64_t cols) {
    apply(vec_gelu_tanh, values, stride, rows, cols);
}

static void apply_silu(void *values, int64_t stride, int64_t rows, int64_t cols) {
    apply(vec_silu, values, stride, rows, cols);
}

static void apply_sigmoid(void *values, int64_t stride, int64_t rows, int64_t cols) {
    apply(vec_sigmoid, values, stride, rows, cols);
}

static void apply_tanh(void *values, int64_t stride, int64_t rows, int64_t cols) {
    apply(vec_tanh, values, stride, rows, cols);
}

static void apply_hardswish(void *values, int64_t stride, int64_t rows, int64_t cols) {
    apply(vec_hardswish, values, stride, rows, cols);
}

const TnActivations TN_LOOP(activations) = {{
    {"gelu", apply_gelu},
    {"gelu_tanh", apply_gelu_tanh},
    {"silu", apply_silu},
    {"sigmoid", apply_sigmoid},
    {"tanh", apply_tanh},
    {"hardswish", apply_hardswish},
}};
