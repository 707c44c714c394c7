/*
 * The vocabulary of loops, for the element type and instruction set that make has chosen.
 *
 * `Elem` is the element and `Vec` holds LANES of them. C's operators work lane by lane, and take
 * a scalar on one side. A comparison gives a `Mask`, with all bits set where it holds. `Bits` is
 * the unsigned view of a vector, on which integer arithmetic wraps.
 */
#ifndef TENON_RUNTIME_SIMD_VECTOR_H
#define TENON_RUNTIME_SIMD_VECTOR_H

#include <string.h>

#include "runtime/half.h"
#include "runtime/simd/element.h"

#if defined(TN_TARGET_avx512)
#define TN_TARGET avx512
#define TARGET_ISA TN_ISA_AVX512
#define VECTOR_BYTES 64
#define VECTOR_REGISTERS 32
#elif defined(TN_TARGET_avx2)
#define TN_TARGET avx2
#define TARGET_ISA TN_ISA_AVX2
#define VECTOR_BYTES 32
#define VECTOR_REGISTERS 16
#elif defined(TN_TARGET_neon)
#define TN_TARGET neon
#define TARGET_ISA TN_ISA_NEON
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 32
#elif defined(TN_NO_SIMD)
/* A word: without vector registers, wider vectors only repeat each formula for each lane. */
#define TN_TARGET baseline
#define TARGET_ISA TN_ISA_BASELINE
#define VECTOR_BYTES (ELEM_BYTES == 8 ? 8 : 4)
#define VECTOR_REGISTERS 16
#else
#define TN_TARGET baseline
#define TARGET_ISA TN_ISA_BASELINE
#define VECTOR_BYTES 16
#define VECTOR_REGISTERS 16
#endif

#define LANES (VECTOR_BYTES / ELEM_BYTES)

/* The exported name of this compilation's copy: tn_add_f32_avx2. */
#define TN_LOOP(name) TN_JOIN_LOOP_NAME(name, ELEM_NAME, TN_TARGET)
#define TN_JOIN_LOOP_NAME(name, type, isa) TN_PASTE_LOOP_NAME(name, type, isa)
#define TN_PASTE_LOOP_NAME(name, type, isa) tn_##name##_##type##_##isa

/* For helpers that take a formula or a constant size, which must fold into their caller. */
#ifdef TN_SANITIZED /* where every copy would be instrumented, which takes minutes to compile */
#define TN_INLINE static inline
#else
#define TN_INLINE static inline __attribute__((always_inline))
#endif

/* Before a loop of a constant, small count, so that arrays of vectors stay in registers. */
#if defined(TN_SANITIZED)
#define TN_ALWAYS_UNROLL
#elif defined(__clang__)
#define TN_ALWAYS_UNROLL _Pragma("unroll")
#else
#define TN_ALWAYS_UNROLL _Pragma("GCC unroll 64")
#endif

/* The same, unless size matters more. */
#if TN_SMALL
#define TN_UNROLL
#else
#define TN_UNROLL TN_ALWAYS_UNROLL
#endif

typedef Elem Vec __attribute__((vector_size(VECTOR_BYTES)));
typedef ElemBits Bits __attribute__((vector_size(VECTOR_BYTES)));
typedef __typeof__((Vec){0} < (Vec){0}) Mask;

TN_INLINE Vec vec_load(const Elem *from) {
    Vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

TN_INLINE void vec_store(Elem *to, Vec v) {
    memcpy(to, &v, sizeof v);
}

/* Asks for the memory some bytes ahead. In integers, as that need not exist. */
TN_INLINE void prefetch(const void *here, size_t ahead) {
    __builtin_prefetch((const void *)((uintptr_t)here + ahead)); /* NOLINT(*-int-to-ptr) */
}

/* For a first pass through memory, which the CPU alone would not fetch fast enough. */
enum { STREAM_AHEAD = 4096 };

/* Subtracting zero, unlike adding it, keeps -0.0. */
TN_INLINE Vec vec_splat(Elem x) {
    return x - (Vec){0};
}

/* 0, 1, 2, ... */
TN_INLINE Bits vec_lane_numbers(void) {
    static const ElemBits numbers[64] = {
        0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
        22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43,
        44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63};
    return (Bits)vec_load((const Elem *)numbers);
}

TN_INLINE Mask vec_first_lanes(size_t count) {
    return vec_lane_numbers() < (ElemBits)count;
}

TN_INLINE Vec vec_select(Mask mask, Vec yes, Vec no) {
    return (Vec)((mask & (Mask)yes) | (~mask & (Mask)no));
}

TN_INLINE Mask vec_is_nan(Vec v) {
    Vec same = v;
    return v != same;
}

/* Lane i is lane `picks[i]` of a and b laid end to end. Constant picks become one shuffle. */
TN_INLINE Vec vec_shuffle(Vec a, Vec b, Bits picks) {
#ifdef __clang__
    Vec picked = a;
    TN_UNROLL
    for (int i = 0; i < LANES; i++)
        picked[i] = picks[i] & LANES ? b[picks[i] % LANES] : a[picks[i] % LANES];
    return picked;
#else
    return __builtin_shuffle(a, b, picks);
#endif
}

/*
 * Each instruction set's header defines what it has instructions for and says so with a HAS_
 * macro. portable.h defines the rest, and documents all of them.
 */
#if defined(TN_TARGET_avx512)
#include "runtime/simd/avx512.h"
#elif defined(TN_TARGET_avx2)
#include "runtime/simd/avx2.h"
#elif defined(TN_TARGET_neon)
#include "runtime/simd/neon.h"
#endif
#include "runtime/build.h"
#include "runtime/simd/portable.h"

/* For a `count` of at most LANES, which is a constant in a loop's main part. */
TN_INLINE Vec vec_load_upto(const Elem *from, size_t count) {
    return count == LANES ? vec_load(from) : vec_load_part(from, count);
}

TN_INLINE void vec_store_upto(Elem *to, Vec v, size_t count) {
    if (count == LANES)
        vec_store(to, v);
    else
        vec_store_part(to, v, count);
}

#if ELEM_IS_FLOAT
#define SIGN_BIT ((ElemBits)1 << (8 * ELEM_BYTES - 1))

TN_INLINE Vec vec_add(Vec a, Vec b) {
    return a + b;
}
TN_INLINE Vec vec_mul(Vec a, Vec b) {
    return a * b;
}
TN_INLINE Vec vec_neg(Vec v) {
    return -v;
}
TN_INLINE Vec vec_abs(Vec v) {
    return (Vec)((Bits)v & ~SIGN_BIT);
}

TN_INLINE Vec vec_copysign(Vec magnitude, Vec sign) {
    return (Vec)((Bits)vec_abs(magnitude) | ((Bits)sign & SIGN_BIT));
}
#else
/* Signed overflow is undefined in C and wraps in PyTorch. */
TN_INLINE Vec vec_add(Vec a, Vec b) {
    return (Vec)((Bits)a + (Bits)b);
}
TN_INLINE Vec vec_mul(Vec a, Vec b) {
    return (Vec)((Bits)a * (Bits)b);
}
TN_INLINE Vec vec_neg(Vec v) {
    return (Vec)(-(Bits)v);
}
TN_INLINE Vec vec_abs(Vec v) {
    return vec_max(v, vec_neg(v & (Vec)(v < (Vec){0})));
}
TN_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return vec_add(vec_mul(a, b), c);
}
#endif

/* Combines all the lanes pairwise: vec_fold(v, vec_add) is their sum. */
TN_INLINE Elem vec_fold(Vec v, Vec combine(Vec, Vec)) {
    TN_UNROLL
    for (int step = 1; step <= __builtin_ctz(LANES); step++)
        v = combine(v, vec_shuffle(v, v, vec_lane_numbers() ^ (ElemBits)(LANES >> step)));
    return v[0];
}

#endif
