/* The matrix kernels for float32 times weights of 16, 8 or 4 bits. */
#include "kernels/gemm/narrow_microkernel.h"
#include "runtime/simd/stored.h"

extern const TnMatrixKernel TN_LOOP(plain_kernel);

TN_INLINE Words float16_part(Words lanes, int index) {
    uint16_t halves[LANES];
    vec_store_halves(halves, index ? (Bits)lanes >> 16 : (Bits)lanes & UINT16_MAX, LANES);
    return (Words)vec_load_float16(halves, LANES);
}

TN_INLINE Words bfloat16_part(Words lanes, int index) {
    return (Words)vec_from_pairs((Bits)lanes, index);
}

/* The signed number in some of a lane's bits. */
TN_INLINE Words field_as_float(Words lanes, int first, int bits) {
    return (Words) __builtin_convertvector(
        (Words)((Bits)lanes << (32 - bits - first)) >> (32 - bits), Vec);
}

TN_INLINE Words int8_part(Words lanes, int index) {
    return field_as_float(lanes, 8 * index, 8);
}

TN_INLINE Words int4_part(Words lanes, int index) {
    return field_as_float((Words)((Bits)lanes ^ 0x88888888), index % 4 * 8 + index / 4 * 4, 4);
}

TN_INLINE Words multiply_add(Words a, Words b, Words sum) {
    return (Words)vec_fma((Vec)a, (Vec)b, (Vec)sum);
}

TN_INLINE Vec as_float(Words sum) {
    return (Vec)sum;
}

#define FORM(parts, part) ((Form){parts, part, multiply_add, as_float, .has_float_factors = true})

/* Widened weights are the plain kernel's. */
TN_INLINE void multiply(const TnStrip *strip, Form form, TnStripLoop *widen) {
    if (!strip->widened) {
        multiply_narrow_strip(strip, form);
        return;
    }
    widen(strip);
    TnStrip plain = *strip;
    plain.b = strip->widened;
    plain.depth *= form.parts;
    TN_LOOP(plain_kernel).multiply(&plain);
}

#define DEFINE_LOOPS(type, parts)                                                                  \
    static void widen_##type(const TnStrip *strip) {                                               \
        widen_panel(strip, FORM(parts, type##_part));                                              \
    }                                                                                              \
    static void multiply_##type(const TnStrip *strip) {                                            \
        multiply(strip, FORM(parts, type##_part), widen_##type);                                   \
    }

DEFINE_LOOPS(float16, 2)
DEFINE_LOOPS(bfloat16, 2)
DEFINE_LOOPS(int8, 4)
DEFINE_LOOPS(int4, 8)

#define KERNEL(type, panel, bits)                                                                  \
    {                                                                                              \
        "widened " #type, NARROW_KERNEL(TN_FLOAT32, panel, bits),                                  \
            .sum_dtype = TN_FLOAT32, .multiply = multiply_##type, .widen = widen_##type            \
    }

const TnMatrixKernels TN_LOOP(widening_kernels) = {{
    KERNEL(float16, TN_FLOAT16, 16),
    KERNEL(bfloat16, TN_WIDENED_BFLOAT16, 16),
    KERNEL(int8, TN_INT8, 8),
    KERNEL(int4, TN_NIBBLES, 4),
}};
