/* Bitwise operations, division and powers of integers. No lane traps, whatever it holds. */
#include "kernels/elementwise/formula.h"

enum { WIDTH = 8 * ELEM_BYTES };

TN_INLINE Mask is_negative(Vec x) {
    return x < vec_splat(0);
}

TN_INLINE Vec bitwise_and(Vec a, Vec b) {
    return a & b;
}
TN_INLINE Vec bitwise_or(Vec a, Vec b) {
    return a | b;
}
TN_INLINE Vec bitwise_xor(Vec a, Vec b) {
    return a ^ b;
}

/* A count that is negative or too large shifts every bit out. */
#if ELEM_BYTES == 1
/* Instruction sets cannot shift bytes by different counts, so these go by the count's bits. */
TN_INLINE Vec shift_left(Vec x, Vec count) {
    TN_UNROLL
    for (int bit = 0; bit < 3; bit++)
        x = vec_select((count & (Elem)(1 << bit)) != 0, x << (1 << bit), x);
    return x & (Vec)(count < WIDTH);
}

TN_INLINE Vec shift_right(Vec x, Vec count) {
    TN_UNROLL
    for (int bit = 0; bit < 3; bit++)
        x = vec_select((count & (Elem)(1 << bit)) != 0, x >> (1 << bit), x);
    return x & (Vec)(count < WIDTH);
}
#else
TN_INLINE Vec shift_left(Vec x, Vec count) {
    return (Vec)((Bits)x << ((Bits)count % WIDTH)) & (Vec)((Bits)count < WIDTH);
}

TN_INLINE Vec shift_right(Vec x, Vec count) {
    return x >> vec_select((Bits)count < WIDTH, count, vec_splat(WIDTH - 1));
}
#endif

/* No instruction set divides integer vectors, but floats with enough bits do it exactly. */
#if ELEM_BYTES == 8
typedef double Doubles __attribute__((vector_size(VECTOR_BYTES)));

/* An integer below 2^52 is the low bits of its sum with 2^52. */
TN_INLINE Doubles to_doubles(Vec x) {
    return (Doubles)(x | (Vec)(0x1p52 + (Doubles){0})) - 0x1p52;
}

TN_INLINE Vec divide_safely(Vec a, Vec b) {
    Vec dividend = vec_abs(a), divisor = vec_abs(b);
    if (TN_UNLIKELY(vec_any((Bits)(dividend | divisor) >> 52 != 0)))
        return a / b;
    Doubles exact = to_doubles(dividend) / to_doubles(divisor), nearest = exact + 0x1p52;
    Vec quotient = ((Vec)nearest & (((Elem)1 << 52) - 1)) + (Vec)(nearest - 0x1p52 > exact);
    return vec_select(is_negative(a ^ b), -quotient, quotient);
}
#else
#if ELEM_BYTES == 4
typedef double Real;
#else
typedef float Real;
#endif

TN_INLINE Vec divide_safely(Vec a, Vec b) {
    Elem dividends[LANES], divisors[LANES];
    vec_store(dividends, a);
    vec_store(divisors, b);
    for (int i = 0; i < LANES; i++)
        dividends[i] = (Elem)((Real)dividends[i] / (Real)divisors[i]);
    return vec_load(dividends);
}
#endif

TN_INLINE Vec trunc_divide(Vec a, Vec b) {
    Mask negates = is_negative(b) & (b == (Elem)-1);
    Vec quotient = divide_safely(a, vec_select(negates | (b == 0), vec_splat(1), b));
    return vec_select(negates, vec_neg(a), quotient);
}

TN_INLINE Vec rest_after(Vec quotient, Vec a, Vec b) {
    return vec_fma(vec_neg(quotient), b, a);
}

TN_INLINE Vec floor_divide(Vec a, Vec b) {
    Vec quotient = trunc_divide(a, b);
    Mask was_rounded_up = (rest_after(quotient, a, b) != 0) & is_negative(a ^ b);
    return vec_add(quotient, (Vec)was_rounded_up);
}

TN_INLINE Vec trunc_remainder(Vec a, Vec b) {
    return rest_after(trunc_divide(a, b), a, b);
}

TN_INLINE Vec floor_remainder(Vec a, Vec b) {
    Vec rest = trunc_remainder(a, b);
    return vec_add(rest, b & (Vec)((rest != 0) & is_negative(a ^ b)));
}

/* By squaring. Of negative powers only those of 1 and -1 are not 0. */
TN_INLINE Vec power(Vec base, Vec exponent) {
    Mask inverts = is_negative(exponent);
    Vec result = vec_select(inverts & (vec_abs(base) != 1), vec_splat(0), vec_splat(1));
    Bits bits = (Bits)vec_select(inverts, exponent & 1, exponent);
    for (; vec_any(bits != 0); bits >>= 1) {
        result = vec_select((bits & 1) != 0, vec_mul(result, base), result);
        base = vec_mul(base, base);
    }
    return result;
}

void TN_LOOP(map_and)(const TnMapWork *work) {
    map_binary(work, bitwise_and);
}
void TN_LOOP(map_or)(const TnMapWork *work) {
    map_binary(work, bitwise_or);
}
void TN_LOOP(map_xor)(const TnMapWork *work) {
    map_binary(work, bitwise_xor);
}
void TN_LOOP(map_shift_left)(const TnMapWork *work) {
    map_binary(work, shift_left);
}
void TN_LOOP(map_shift_right)(const TnMapWork *work) {
    map_binary(work, shift_right);
}
void TN_LOOP(map_trunc_divide)(const TnMapWork *work) {
    map_long_binary(work, trunc_divide);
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
