/*
 * The matrix kernels for 8-bit codes times weights of 8 or 4 bits. No sum saturates. Extensions are
 * spelled out in assembly, so that the compiler may use them nowhere else.
 */
#include "kernels/gemm/narrow_microkernel.h"
#include "runtime/simd/transpose.h"

TnRequantizeLoop TN_LOOP(requantize);

typedef int8_t Bytes __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t Shorts __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t ShortBits __attribute__((vector_size(VECTOR_BYTES)));

/* Taking lanes apart. */

TN_INLINE Words whole_lanes(Words lanes, int index) {
    (void)index;
    return lanes;
}

/* The even (0) or odd (1) bytes, as int16. */
TN_INLINE Words short_part(Words lanes, int index) {
    return (Words)((Shorts)((ShortBits)lanes << (index ? 0 : 8)) >> 8);
}

TN_INLINE Words nibble_part(Words lanes, int index) {
    return (Words)((Bytes)((Bits)lanes >> 4 * index & 0x0f0f0f0f) - 8);
}

TN_INLINE Vec words_to_float(Words sum) {
    return __builtin_convertvector(sum, Vec);
}

static void widen_nibbles(const TnStrip *strip) {
    widen_panel(strip, (Form){2, nibble_part});
}

/* Staging the input. */

TN_INLINE void stage(Elem *to, const Elem *from, int64_t count, uint8_t flip, bool as_shorts) {
    const int64_t lanes = count / ELEM_BYTES;
    for (int64_t i = 0; i < lanes; i += LANES) {
        const Vec loaded = vec_load_upto(from + i, (size_t)tn_min(lanes - i, LANES));
        const Words codes = (Words)((Bits)loaded ^ flip * 0x01010101U);
        if (!as_shorts) {
            vec_store(to + i, (Vec)codes);
            continue;
        }
        const Vec even = (Vec)short_part(codes, 0), odd = (Vec)short_part(codes, 1);
        vec_store(to + 2 * i, vec_zip(even, odd, 0));
        vec_store(to + 2 * i + LANES, vec_zip(even, odd, 1));
    }
}

static void stage_bytes(void *to, const void *codes, int64_t count, uint8_t flip) {
    stage(to, codes, count, flip, false);
}

/* Loops for a way to multiply four bytes by four. */

TN_INLINE void multiply_widening(const TnStrip *strip, Form form, TnStripLoop *widen) {
    if (!strip->widened) {
        multiply_narrow_strip(strip, form);
        return;
    }
    widen(strip);
    form.is_widened = true;
    multiply_narrow_strip(strip, form);
}

#define BYTE_FORM(dot) ((Form){1, whole_lanes, dot})
#define NIBBLE_FORM(dot) ((Form){2, nibble_part, dot, words_to_float})

#define DEFINE_LOOPS(dot)                                                                          \
    static void dot##_int8(const TnStrip *strip) {                                                 \
        multiply_narrow_strip(strip, BYTE_FORM(dot));                                              \
    }                                                                                              \
    static void dot##_int4(const TnStrip *strip) {                                                 \
        multiply_widening(strip, NIBBLE_FORM(dot), widen_nibbles);                                 \
    }

#define INT8_KERNEL(name, feature, loop, widening, ...)                                            \
    {                                                                                              \
        name " int8", NARROW_KERNEL(TN_INT8, TN_INT8, 8), .needs = feature, .sum_dtype = TN_INT32, \
                                                          .multiply = loop, .widen = widening,     \
                                                          .integer = {                             \
                                                              __VA_ARGS__,                         \
                                                              TN_LOOP(requantize)                  \
                                                          }                                        \
    }
#define INT4_KERNEL(name, feature, loop, widening, ...)                                            \
    {                                                                                              \
        name " int4", NARROW_KERNEL(TN_INT8, TN_NIBBLES, 4),                                       \
            .needs = feature, .sum_dtype = TN_FLOAT32, .multiply = loop, .widen = widening,        \
            .integer = {                                                                           \
                __VA_ARGS__,                                                                       \
                TN_LOOP(requantize)                                                                \
            }                                                                                      \
    }

#if defined(X86)

#ifdef TN_TARGET_avx512
#define VNNI TN_CPU_AVX512_VNNI
#define VNNI_ENCODING ""
#else
#define VNNI TN_CPU_AVX_VNNI
#define VNNI_ENCODING "%{vex%} "
#endif

TN_INLINE Words vnni(Words a, Words b, Words sum) {
    __asm__(VNNI_ENCODING "vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

DEFINE_LOOPS(vnni)

/* Without VNNI, pairs of bytes are summed in 16 bits. Int8 would saturate, so it goes as int16. */

TN_INLINE Words multiply_shorts(Words a, Words b, Words sum) {
    __asm__("vpaddd %1, %0, %0" : "+v"(sum) : "v"(X86(madd_epi16)((Register)a, (Register)b)));
    return sum;
}

static void stage_shorts(void *to, const void *codes, int64_t count, uint8_t flip) {
    stage(to, codes, count, flip, true);
}

static void widen_to_shorts(const TnStrip *strip) {
    widen_panel(strip, (Form){2, short_part});
}

static void shorts_int8(const TnStrip *strip) {
    multiply_widening(strip, (Form){2, short_part, multiply_shorts}, widen_to_shorts);
}

TN_INLINE Words multiply_pairs(Words a, Words b, Words sum) {
    return pinned((Words)((Shorts)sum + (Shorts)X86(maddubs_epi16)((Register)a, (Register)b)));
}

/* The ones stay in memory, as every register is taken. */
TN_INLINE Vec pairs_to_float(Words sum) {
    static const int16_t ones[32] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
                                     1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    __asm__("vpmaddwd %1, %0, %0" : "+v"(sum) : "m"(ones));
    return words_to_float(sum);
}

/* Four steps put 16 products of at most 255 * 8 in each sum, which just fits. */
static void pairs_int4(const TnStrip *strip) {
    multiply_widening(strip, (Form){2, nibble_part, multiply_pairs, pairs_to_float, 4},
                      widen_nibbles);
}

const TnMatrixKernels TN_LOOP(integer_kernels) = {{
    INT8_KERNEL("VNNI", VNNI, vnni_int8, NULL, stage_bytes, 1, true),
    INT4_KERNEL("VNNI", VNNI, vnni_int4, widen_nibbles, stage_bytes, 1, true),
    INT8_KERNEL("shorts", TN_CPU_ANY, shorts_int8, widen_to_shorts, stage_shorts, 2, false),
    INT4_KERNEL("pairs", TN_CPU_ANY, pairs_int4, widen_nibbles, stage_bytes, 1, true),
}};

#elif defined(NEON)

TN_INLINE Words dot(Words a, Words b, Words sum) {
    const int16x8_t low = vmull_s8(vget_low_s8((int8x16_t)a), vget_low_s8((int8x16_t)b));
    const int16x8_t high = vmull_high_s8((int8x16_t)a, (int8x16_t)b);
    return sum + vpaddq_s32(vpaddlq_s16(low), vpaddlq_s16(high));
}

#define ARM_EXTENSIONS ".arch armv8.2-a+dotprod+i8mm\n"

/* These are volatile so that gcc does not move loads ahead of them until it has to spill. */

TN_INLINE Words sdot(Words a, Words b, Words sum) {
    __asm__ volatile(ARM_EXTENSIONS "sdot %0.4s, %2.16b, %1.4b[0]" : "+w"(sum) : "w"(a[0]), "w"(b));
    return sum;
}

TN_INLINE Words smmla(Words a, Words b, Words sum) {
    __asm__ volatile(ARM_EXTENSIONS "smmla %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(a), "w"(b));
    return sum;
}

DEFINE_LOOPS(dot)
DEFINE_LOOPS(sdot)

/* Makes two rows of lanes into squares: eight steps of k for each of two columns. */
TN_INLINE void store_squares(Elem *to, Words first, Words second) {
    vec_store(to, vec_zip((Vec)first, (Vec)second, 0));
    vec_store(to + PANEL_WIDTH, vec_zip((Vec)first, (Vec)second, 1));
}

static void int8_squares(const TnStrip *strip) {
    const int64_t stride = strip->b_stride;
    for (int64_t k = 0; k < strip->depth; k += 2)
        for (int64_t col = 0; col < strip->cols; col += LANES) {
            const Elem *b = (const Elem *)strip->b + k * stride + col;
            store_squares((Elem *)strip->widened + k * PANEL_WIDTH + col, load_words(b),
                          k + 1 < strip->depth ? load_words(b + stride) : (Words){0});
        }
}

static void int4_squares(const TnStrip *strip) {
    const int64_t stride = strip->b_stride;
    for (int64_t k = 0; k < strip->depth; k++)
        for (int64_t col = 0; col < strip->cols; col += LANES) {
            const Words lanes = load_words((const Elem *)strip->b + k * stride + col);
            store_squares((Elem *)strip->widened + 2 * k * PANEL_WIDTH + col, nibble_part(lanes, 0),
                          nibble_part(lanes, 1));
        }
}

#define SQUARE_FORM(to_float)                                                                      \
    ((Form){2, NULL, smmla, to_float, .is_widened = true, .by_squares = true})

static void smmla_int8(const TnStrip *strip) {
    if (!strip->widened) {
        sdot_int8(strip);
        return;
    }
    int8_squares(strip);
    TnStrip squares = *strip;
    squares.depth = tn_ceil_div(strip->depth, 2);
    multiply_narrow_strip(&squares, SQUARE_FORM(NULL));
}

static void smmla_int4(const TnStrip *strip) {
    if (!strip->widened) {
        sdot_int4(strip);
        return;
    }
    int4_squares(strip);
    multiply_narrow_strip(strip, SQUARE_FORM(words_to_float));
}

const TnMatrixKernels TN_LOOP(integer_kernels) = {{
    INT8_KERNEL("i8mm", TN_CPU_I8MM, smmla_int8, int8_squares, stage_bytes, 1, false),
    INT4_KERNEL("i8mm", TN_CPU_I8MM, smmla_int4, int4_squares, stage_bytes, 1, false),
    INT8_KERNEL("dot product", TN_CPU_DOTPROD, sdot_int8, NULL, stage_bytes, 1, false),
    INT4_KERNEL("dot product", TN_CPU_DOTPROD, sdot_int4, widen_nibbles, stage_bytes, 1, false),
    INT8_KERNEL("plain", TN_CPU_ANY, dot_int8, NULL, stage_bytes, 1, false),
    INT4_KERNEL("plain", TN_CPU_ANY, dot_int4, widen_nibbles, stage_bytes, 1, false),
}};

#else

/* A product of two int8 fits in 16 bits. */
TN_INLINE Words dot(Words a, Words b, Words sum) {
    TN_ALWAYS_UNROLL
    for (int i = 0; i < 2; i++) {
        const Words products = (Words)((Shorts)short_part(a, i) * (Shorts)short_part(b, i));
        sum += ((Words)((Bits)products << 16) >> 16) + (products >> 16);
    }
    return sum;
}

DEFINE_LOOPS(dot)

const TnMatrixKernels TN_LOOP(integer_kernels) = {{
    INT8_KERNEL("plain", TN_CPU_ANY, dot_int8, NULL, stage_bytes, 1, false),
    INT4_KERNEL("plain", TN_CPU_ANY, dot_int4, widen_nibbles, stage_bytes, 1, false),
}};

#endif
