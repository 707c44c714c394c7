/* The arithmetic and the comparisons that floats and integers share. */
#include "kernels/elementwise/formula.h"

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

/* For int16, and for the signs of halves. */
enum { SHORT_SIGN = 0x8000 };

TN_INLINE Shorts negate_shorts(const Shorts *x) {
    return ELEM_IS_FLOAT ? *x ^ SHORT_SIGN : -*x;
}
TN_INLINE Shorts magnitude_of_shorts(const Shorts *x) {
    if (ELEM_IS_FLOAT)
        return *x & (SHORT_SIGN - 1);
    Shorts signs = -(*x >> 15);
    return (*x ^ signs) - signs;
}
TN_INLINE Shorts add_shorts(const Shorts *x) {
    return x[0] + x[1];
}
TN_INLINE Shorts subtract_shorts(const Shorts *x) {
    return x[0] - x[1];
}
TN_INLINE Shorts multiply_shorts(const Shorts *x) {
    return x[0] * x[1];
}

TN_INLINE void map_numbers(const TnMapWork *work, Vec formula(Vec, Vec),
                           Shorts on_int16(const Shorts *)) {
    if (ELEM_IS_FLOAT)
        map_arithmetic(work, formula);
    else
        map(work,
            (Formula){.inputs = 2, .binary = formula, .on_shorts = TN_SMALL ? NULL : on_int16});
}

TN_INLINE void map_signs(const TnMapWork *work, Vec formula(Vec),
                         Shorts on_shorts(const Shorts *)) {
    map(work, (Formula){.inputs = 1, .unary = formula, .on_shorts = TN_SMALL ? NULL : on_shorts});
}

TN_INLINE void map_comparison(const TnMapWork *work, Vec formula(Vec, Vec)) {
    map(work, (Formula){.inputs = 2, .binary = formula, .is_test = true, .orders = true});
}

void TN_LOOP(map_neg)(const TnMapWork *work) {
    map_signs(work, vec_neg, negate_shorts);
}
void TN_LOOP(map_abs)(const TnMapWork *work) {
    map_signs(work, magnitude, magnitude_of_shorts);
}
void TN_LOOP(map_sign)(const TnMapWork *work) {
    map_unary(work, sign);
}
void TN_LOOP(map_add)(const TnMapWork *work) {
    map_numbers(work, vec_add, add_shorts);
}
void TN_LOOP(map_sub)(const TnMapWork *work) {
    map_numbers(work, subtract, subtract_shorts);
}
void TN_LOOP(map_mul)(const TnMapWork *work) {
    map_numbers(work, vec_mul, multiply_shorts);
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
