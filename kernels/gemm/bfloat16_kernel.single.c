/* The matrix kernel for CPUs that multiply pairs of bfloat16 and add them to float32 sums. */
#include "kernels/gemm/microkernel.h"
#include "runtime/match.h"

#ifdef TN_TARGET_avx512
/* Spelled out, so that the compiler may use the extension nowhere else. */
TN_INLINE Vec multiply_add_pairs(Vec a, Vec b, Vec sum) {
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

static void multiply(const TnStrip *strip) {
    multiply_strip(strip, (Factors){multiply_add_pairs, sizeof(uint16_t), 2});
}

static void pack_rows(void *panel, int64_t width, const TnTile *from, int64_t depth, int64_t cols) {
    for (int64_t k = 0; k < depth; k += 2) {
        const uint16_t *row = (const uint16_t *)from->data + k * from->row_stride;
        for (int64_t col = 0; col < cols; col += LANES) {
            size_t count = (size_t)tn_min(cols - col, LANES);
            Bits pairs = vec_load_halves(row + col, count);
            if (k + 1 < depth)
                pairs |= vec_load_halves(row + from->row_stride + col, count) << 16;
            vec_store((Elem *)panel + k / 2 * width + col, (Vec)pairs);
        }
    }
}

extern const TnMatrixKernel TN_LOOP(plain_kernel);

/* Whether each pair of bfloat16 can be moved as if it were one float32. */
static bool has_whole_pairs(const TnTile *from, int64_t depth) {
    return from->row_stride == 1 && from->col_stride % 2 == 0 && depth % 2 == 0 &&
           (uintptr_t)from->data % sizeof(float) == 0;
}

static bool pack(void *panel, int64_t width, const TnTile *from, int64_t depth, int64_t cols) {
    TN_ONLY_IF(from->dtype == TN_BFLOAT16);
    if (from->col_stride == 1) {
        pack_rows(panel, width, from, depth, cols);
        return true;
    }
    const TnTile pairs = {from->data, TN_FLOAT32, from->col_stride / 2, 1};
    return has_whole_pairs(from, depth) &&
           TN_LOOP(plain_kernel).pack(panel, width, &pairs, depth / 2, cols);
}

const TnMatrixKernel TN_LOOP(bfloat16_kernel) = {
    .name = "bfloat16 pairs",
    .isa = TARGET_ISA,
    .needs = TN_CPU_AVX512_BF16,
    .factor_dtype = TN_BFLOAT16,
    .sum_dtype = TN_FLOAT32,
    .panel_dtype = TN_BFLOAT16,
    .lanes = LANES,
    .lane_size = ELEM_BYTES,
    .nr = PANEL_WIDTH,
    .kr = 2,
    .masks_b = MASKS_B,
    .multiply = multiply,
    .pack = pack,
};
#else
const TnMatrixKernel TN_LOOP(bfloat16_kernel) = {0};
#endif
