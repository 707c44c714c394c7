/* Division, rounding, roots and powers of floats. */
#include "kernels/elementwise/formula.h"
#include "kernels/math/math.h"

TN_INLINE Vec divide(Vec a, Vec b) {
    return a / b;
}
TN_INLINE Vec reciprocal(Vec x) {
    return 1 / x;
}
TN_INLINE Vec reciprocal_sqrt(Vec x) {
    return 1 / vec_sqrt(x);
}
TN_INLINE Vec reciprocal_square(Vec x) {
    return 1 / (x * x);
}
TN_INLINE Vec cube(Vec x) {
    return x * x * x;
}
TN_INLINE Vec is_infinite(Vec x) {
    return (Vec)(vec_abs(x) == ELEM_HIGHEST);
}
TN_INLINE Vec leaky_relu(Vec x, Vec slope) {
    return vec_select(x > 0, x, x * slope);
}

/* One of the two powers of ten is 1. */
TN_INLINE Vec round_to_place(Vec x, Vec fraction, Vec whole) {
    return vec_round(x * fraction / whole) * whole / fraction;
}

TN_INLINE Vec trunc_divide(Vec a, Vec b) {
    return vec_trunc(a / b);
}

__attribute__((noinline)) static Vec library_fmod(Vec a, Vec b) {
    return vec_each_pair(a, b, ELEM_LIBM(fmod));
}

/* While the quotient has room for its units, a fused step leaves the exact remainder. */
TN_INLINE Vec trunc_remainder(Vec a, Vec b) {
#ifdef HAS_FMA
    Vec dividend = vec_abs(a), divisor = vec_abs(b), quotient = vec_trunc(dividend / divisor);
    if (TN_UNLIKELY(vec_any((quotient >= ROUNDER) | (divisor == ELEM_HIGHEST))))
        return library_fmod(a, b);
    Vec rest = vec_fma(-quotient, divisor, dividend);
    return vec_copysign(vec_select(rest < 0, rest + divisor, rest), a);
#else
    return library_fmod(a, b);
#endif
}

TN_INLINE Mask has_opposite_sign(Vec rest, Vec divisor) {
    return (rest != 0) & ((Mask)((Bits)rest ^ (Bits)divisor) < 0);
}

TN_INLINE Vec floor_remainder(Vec a, Vec b) {
    Vec rest = trunc_remainder(a, b);
    return vec_select(has_opposite_sign(rest, b), rest + b, rest);
}

/* Python's way, which agrees with the remainder where floor(a / b) would not. */
TN_INLINE Vec floor_divide(Vec a, Vec b) {
    Vec rest = trunc_remainder(a, b), quotient = (a - rest) / b, plain = a / b;
    quotient = vec_select(has_opposite_sign(rest, b), quotient - 1, quotient);
    Vec whole = vec_floor(quotient);
    whole = vec_select(quotient - whole > 0.5F, whole + 1, whole);
    return vec_select(b == 0, plain, vec_copysign(whole, plain));
}

void TN_LOOP(map_reciprocal)(const TnMapWork *work) {
    map_unary(work, reciprocal);
}
void TN_LOOP(map_sqrt)(const TnMapWork *work) {
    map_unary(work, vec_sqrt);
}
void TN_LOOP(map_rsqrt)(const TnMapWork *work) {
    map_unary(work, reciprocal_sqrt);
}
void TN_LOOP(map_reciprocal_square)(const TnMapWork *work) {
    map_unary(work, reciprocal_square);
}
void TN_LOOP(map_cube)(const TnMapWork *work) {
    map_unary(work, cube);
}
void TN_LOOP(map_ceil)(const TnMapWork *work) {
    map_unary(work, vec_ceil);
}
void TN_LOOP(map_floor)(const TnMapWork *work) {
    map_unary(work, vec_floor);
}
void TN_LOOP(map_round)(const TnMapWork *work) {
    map_unary(work, vec_round);
}
void TN_LOOP(map_trunc)(const TnMapWork *work) {
    map_unary(work, vec_trunc);
}
void TN_LOOP(map_div)(const TnMapWork *work) {
    map_arithmetic(work, divide);
}
void TN_LOOP(map_trunc_divide)(const TnMapWork *work) {
    map_binary(work, trunc_divide);
}
void TN_LOOP(map_floor_divide)(const TnMapWork *work) {
    map_long_binary(work, floor_divide);
}
void TN_LOOP(map_fmod)(const TnMapWork *work) {
    map_long_binary(work, trunc_remainder);
}
void TN_LOOP(map_remainder)(const TnMapWork *work) {
    map_long_binary(work, floor_remainder);
}
void TN_LOOP(map_div_constant)(const TnMapWork *work) {
    map(work, (Formula){.inputs = 1, .binary = divide});
}
void TN_LOOP(map_mul_constant)(const TnMapWork *work) {
    map(work, (Formula){.inputs = 1, .binary = vec_mul});
}
void TN_LOOP(map_leaky_relu)(const TnMapWork *work) {
    map(work, (Formula){.inputs = 1, .binary = leaky_relu});
}
void TN_LOOP(map_round_to_place)(const TnMapWork *work) {
    map(work, (Formula){.inputs = 1, .ternary = round_to_place, .is_long = true});
}
void TN_LOOP(map_isinf)(const TnMapWork *work) {
    map(work, (Formula){.inputs = 1, .unary = is_infinite, .is_test = true});
}
