/* The arithmetic and the comparisons that floats and integers share. */
#include "kernels/loops/formula.h"

TN_INLINE Vec subtract(Vec a, Vec b) {
    return ELEM_IS_FLOAT ? a - b : (Vec)((Bits)a - (Bits)b);
}

TN_INLINE Vec add_scaled(Vec a, Vec b, Vec alpha) {
#if ELEM_IS_FLOAT && !defined(HAS_FMA)
    for (int i = 0; i < LANES; i++)
        a[i] = ELEM_LIBM(fma)(b[i], alpha[i], a[i]);
    return a;
#else
    return vec_fma(b, alpha, a);
#endif
}

/* Uint8 needs none, so its loop serves int8. */
TN_INLINE Vec magnitude(Vec x) {
    return ELEM_BYTES == 1 ? vec_min(x, vec_neg(x)) : vec_abs(x);
}

TN_INLINE Vec sign(Vec x) {
    Vec zero = vec_splat(0);
    return vec_select(x < zero, vec_splat((Elem)-1), vec_select(x > zero, vec_splat(1), zero));
}

/* NaN wins from either side. */
TN_INLINE Vec maximum(Vec a, Vec b) {
    return vec_select(vec_is_nan(b), b, vec_max(b, a));
}
TN_INLINE Vec minimum(Vec a, Vec b) {
    return vec_select(vec_is_nan(b), b, vec_min(b, a));
}
TN_INLINE Vec clamp(Vec x, Vec low, Vec high) {
    return minimum(maximum(x, low), high);
}

/* The bounds are not NaN. */
TN_INLINE Vec clamp_to_numbers(Vec x, Vec low, Vec high) {
    return vec_min(high, vec_max(low, x));
}

TN_INLINE Vec equal(Vec a, Vec b) {
    return (Vec)(a == b);
}
TN_INLINE Vec unequal(Vec a, Vec b) {
    return (Vec)(a != b);
}
TN_INLINE Vec less(Vec a, Vec b) {
    return (Vec)(a < b);
}
TN_INLINE Vec less_or_equal(Vec a, Vec b) {
    return (Vec)(a <= b);
}

TN_INLINE void map_comparison(const TnMapWork *work, Vec formula(Vec, Vec)) {
    map(work, (Formula){.inputs = 2, .binary = formula, .is_test = true, .orders = true});
}

void TN_LOOP(map_neg)(const TnMapWork *work) {
    map_unary(work, vec_neg);
}
void TN_LOOP(map_abs)(const TnMapWork *work) {
    map_unary(work, magnitude);
}
void TN_LOOP(map_sign)(const TnMapWork *work) {
    map_unary(work, sign);
}
void TN_LOOP(map_add)(const TnMapWork *work) {
    map_arithmetic(work, vec_add);
}
void TN_LOOP(map_sub)(const TnMapWork *work) {
    map_arithmetic(work, subtract);
}
void TN_LOOP(map_mul)(const TnMapWork *work) {
    map_arithmetic(work, vec_mul);
}
void TN_LOOP(map_maximum)(const TnMapWork *work) {
    map(work, (Formula){.inputs = 2, .binary = maximum, .orders = true});
}
void TN_LOOP(map_minimum)(const TnMapWork *work) {
    map(work, (Formula){.inputs = 2, .binary = minimum, .orders = true});
}
void TN_LOOP(map_add_scaled)(const TnMapWork *work) {
    map(work, (Formula){.inputs = 2, .ternary = add_scaled});
}
void TN_LOOP(map_clamp)(const TnMapWork *work) {
    map(work, (Formula){.inputs = 3, .ternary = clamp, .orders = true});
}
void TN_LOOP(map_clamp_constant)(const TnMapWork *work) {
    map(work, (Formula){.inputs = 1, .ternary = clamp_to_numbers, .orders = true});
}
void TN_LOOP(map_eq)(const TnMapWork *work) {
    map_comparison(work, equal);
}
void TN_LOOP(map_ne)(const TnMapWork *work) {
    map_comparison(work, unequal);
}
void TN_LOOP(map_lt)(const TnMapWork *work) {
    map_comparison(work, less);
}
void TN_LOOP(map_le)(const TnMapWork *work) {
    map_comparison(work, less_or_equal);
}
