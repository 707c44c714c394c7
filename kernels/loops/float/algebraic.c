/* Division, rounding, roots and powers of floats. */
#include "kernels/loops/formula.h"
#include "kernels/loops/library.h"
#include "kernels/loops/math.h"

TN_INLINE Vec divide(Vec a, Vec b) {
    return a / b;
}
TN_INLINE Vec reciprocal(Vec x) {
    return 1 / x;
}
TN_INLINE Vec reciprocal_sqrt(Vec x) {
    return 1 / vec_sqrt(x);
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

#if ELEM_IS_FLOAT32
typedef double Doubles __attribute__((vector_size(2 * VECTOR_BYTES)));

/* exp(y log(x)) for x >= 0. The product needs more bits than a float has. */
TN_INLINE Vec power_of_magnitude(Vec x, Vec y) {
    Vec n;
    Doubles mantissa = __builtin_convertvector(vec_split_any_mantissa(x, &n), Doubles);
    Doubles s = (mantissa - 1) / (mantissa + 1), z = s * s;
    Doubles series = 2 + z * (2. / 3 + z * (2. / 5 + z * (2. / 7 + z * (2. / 9 + z * (2. / 11)))));
    Doubles logarithm = __builtin_convertvector(vec_mend_log(n, x), Doubles) * M_LN2 + s * series;
    Doubles product = logarithm * __builtin_convertvector(y, Doubles);
    Vec high = __builtin_convertvector(product, Vec);
    Vec low = __builtin_convertvector(product - __builtin_convertvector(high, Doubles), Vec);
    Vec bounded = vec_at_least(vec_at_most(high, EXP_HIGHEST), EXP_LOWEST);
    ExpParts parts = vec_split_exp(bounded);
    parts.rest = vec_select(bounded == high, parts.rest + low, parts.rest);
    return vec_scale(vec_exp_near_zero(parts.rest), parts.n);
}

TN_INLINE Vec power(Vec x, Vec y) {
    Vec base = vec_abs(x), half = y * 0.5F;
    Vec result = vec_select((base == 1) | (y == 0), vec_splat(1), power_of_magnitude(base, y));
    Mask is_whole = vec_trunc(y) == y, is_odd = is_whole & (vec_trunc(half) != half);
    result = vec_select(is_odd, vec_copysign(result, x), result);
    return vec_select((x < 0) & (x > ELEM_LOWEST) & ~is_whole, vec_splat(NAN), result);
}
#else
static Vec power(Vec x, Vec y) {
    return LIBRARY_BINARY(pow, x, y);
}
#endif

void TN_LOOP(map_reciprocal)(const TnMapWork *work) {
    map_unary(work, reciprocal);
}
void TN_LOOP(map_sqrt)(const TnMapWork *work) {
    map_unary(work, vec_sqrt);
}
void TN_LOOP(map_rsqrt)(const TnMapWork *work) {
    map_unary(work, reciprocal_sqrt);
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
    map_binary(work, divide);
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
void TN_LOOP(map_pow)(const TnMapWork *work) {
    map_long_binary(work, power);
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
