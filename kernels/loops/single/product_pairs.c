/* The microkernel for CPUs that multiply pairs of bfloat16 and add them to float32 sums. */
#include "kernels/loops/microkernel.h"

#ifdef TN_TARGET_avx512
static bool available(void) {
    return __builtin_cpu_supports("avx512bf16");
}

/* Spelled out, so that the compiler may use the extension nowhere else. */
TN_INLINE Vec multiply_add_pairs(Vec a, Vec b, Vec sum) {
    __asm__("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

static void multiply(const TnStrip *strip) {
    multiply_strip(strip, (Factors){multiply_add_pairs, sizeof(uint16_t), 2});
}

static void pack(void *panel, int64_t width, const TnTile *from, int64_t depth, int64_t cols) {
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

const TnPairLoops TN_LOOP(product_pairs) = {available, multiply, pack};
#else
static bool available(void) {
    return false;
}

const TnPairLoops TN_LOOP(product_pairs) = {available};
#endif
