/*
 * Exponentials, logarithms and activations on vectors of float32 or float64.
 *
 * Each takes any input, NaN and infinities included, unless it says otherwise, and no lane's
 * result depends on another's. docs/numerics.md has the measured errors.
 */
#ifndef TENON_KERNELS_MATH_MATH_H
#define TENON_KERNELS_MATH_MATH_H

#include <float.h>

#include "kernels/math/coefficients.h"
#include "runtime/simd/vector.h"

#if ELEM_IS_FLOAT32
#define BY_PRECISION(float32, float64) (float32)
#else
#define BY_PRECISION(float32, float64) (float64)
#endif

#define MANTISSA_BITS BY_PRECISION(23, 52)
#define EXPONENT_BIAS BY_PRECISION(127, 1023)

/* Adding this rounds a number to an integer, which then stands in the sum's low bits. */
#define ROUNDER BY_PRECISION(0x1.8p23F, 0x1.8p52)

/* ln(2) in two parts, of which the first is short enough for an exact product with an exponent. */
#define LN2_HIGH BY_PRECISION(0x1.62ep-1, 0x1.62e42feep-1)
#define LN2_LOW BY_PRECISION(3.1946184945309415e-5, 1.9082149292705877e-10)

/* A little beyond where exp(x) / 2 overflows, and where exp(x) vanishes. */
#define EXP_HIGHEST BY_PRECISION(90.0F, 711.0)
#define EXP_LOWEST BY_PRECISION(-104.5F, -746.0)

/* From here on, exp(-x) is lost beside 1. */
#define EXP_NEGLIGIBLE ((Elem)40)

/* c + a * factor */
TN_INLINE Vec vec_add_multiple(Vec c, Vec a, double factor) {
    return vec_fma(a, vec_splat((Elem)factor), c);
}

/* NaN stays NaN. */
TN_INLINE Vec vec_at_most(Vec x, Elem limit) {
    return vec_min(vec_splat(limit), x);
}
TN_INLINE Vec vec_at_least(Vec x, Elem limit) {
    return vec_max(vec_splat(limit), x);
}

/* Applies a scalar function to each pair of lanes. */
TN_INLINE Vec vec_each_pair(Vec a, Vec b, Elem function(Elem, Elem)) {
    for (int i = 0; i < LANES; i++)
        a[i] = function(a[i], b[i]);
    return a;
}

TN_INLINE Vec vec_horner(Vec x, const Elem *terms, int count) {
    Vec sum = vec_splat(terms[count - 1]);
    TN_UNROLL
    for (int i = count - 2; i >= 0; i--)
        sum = vec_fma(sum, x, vec_splat(terms[i]));
    return sum;
}

#define VEC_POLYNOMIAL(x, terms) vec_horner(x, terms, (int)TN_COUNT(terms))

/* The integer nearest to x * factor, which must be well below ROUNDER. */
TN_INLINE Vec vec_nearest_multiple(Vec x, double factor) {
    return vec_add_multiple(vec_splat(ROUNDER), x, factor) - ROUNDER;
}

/* 2^n, for an integer n that makes it a normal number. */
TN_INLINE Vec vec_power_of_two(Vec n) {
    return (Vec)((Bits)(n + (ROUNDER + EXPONENT_BIAS)) << MANTISSA_BITS);
}

/* A positive normal x as 2^n * mantissa, with the mantissa from 3/4 up to 3/2. */
TN_INLINE Vec vec_split_mantissa(Vec x, Vec *n) {
    Bits lowest = (Bits)vec_splat(0.75F);
    Bits shifted = (Bits)x + ((Bits)vec_splat(1) - lowest);
    *n = (Vec)(shifted >> MANTISSA_BITS | (Bits)vec_splat(ROUNDER)) - (ROUNDER + EXPONENT_BIAS);
    return (Vec)((shifted & (((ElemBits)1 << MANTISSA_BITS) - 1)) + lowest);
}

#ifndef TN_TARGET_avx512
/* x * 2^n, for an integer n within twice the range of exponents. */
TN_INLINE Vec vec_scale(Vec x, Vec n) {
    Bits exponent = (Bits)(n + (ROUNDER + 2 * EXPONENT_BIAS)), half = exponent >> 1;
    return x * (Vec)(half << MANTISSA_BITS) * (Vec)((exponent - half) << MANTISSA_BITS);
}

/* The same, where 2^n is a normal number. */
TN_INLINE Vec vec_scale_moderately(Vec x, Vec n) {
    return x * vec_power_of_two(n);
}

/* As vec_split_mantissa(), for subnormal numbers too. */
TN_INLINE Vec vec_split_any_mantissa(Vec x, Vec *n) {
    Mask is_subnormal = x < BY_PRECISION(FLT_MIN, DBL_MIN);
    Vec mantissa = vec_split_mantissa(vec_select(is_subnormal, x * (Elem)0x1p64, x), n);
    *n -= (Vec)(is_subnormal & (Mask)vec_splat(64));
    return mantissa;
}

/* Puts right a logarithm of x where x is not positive and finite. */
TN_INLINE Vec vec_mend_log(Vec logarithm, Vec x) {
    logarithm = vec_select(x < ELEM_HIGHEST, logarithm, x);
    logarithm = vec_select(x == 0, vec_splat(ELEM_LOWEST), logarithm);
    return vec_select(x < 0, vec_splat(NAN), logarithm);
}
#else
/* AVX-512 has instructions for those four. */
TN_INLINE Vec vec_scale(Vec x, Vec n) {
    return X86_FLOAT(scalef)(x, n);
}

TN_INLINE Vec vec_scale_moderately(Vec x, Vec n) {
    return vec_scale(x, n);
}

TN_INLINE Vec vec_split_any_mantissa(Vec x, Vec *n) {
    Vec mantissa = X86_FLOAT(getmant)(x, _MM_MANT_NORM_p75_1p5, _MM_MANT_SIGN_zero);
    *n = X86_FLOAT(getexp)(x) - X86_FLOAT(getexp)(mantissa);
    return mantissa;
}

TN_INLINE Vec vec_mend_log(Vec logarithm, Vec x) {
    /* A digit for each kind of x, from the right: NaN twice, 0, 1, -inf, inf, negative, positive.
     */
    const ElemBits responses = 0x03530422;
    return X86_FLOAT(fixupimm)(logarithm, x, (Register)(responses + (Bits){0}), 0);
}
#endif

/* exp(x) = 2^n * exp(rest), with |rest| <= ln(2) / 2. */
typedef struct ExpParts {
    Vec n, rest;
} ExpParts;

TN_INLINE ExpParts vec_split_exp(Vec x) {
    Vec n = vec_nearest_multiple(x, M_LOG2E);
    return (ExpParts){n, vec_add_multiple(vec_add_multiple(x, n, -LN2_HIGH), n, -LN2_LOW)};
}

TN_INLINE Vec vec_exp_near_zero(Vec x) {
    return vec_fma(vec_fma(VEC_POLYNOMIAL(x, EXPM1_TERMS), x, vec_splat(1)), x, vec_splat(1));
}

TN_INLINE Vec vec_expm1_near_zero(Vec x) {
    return vec_fma(VEC_POLYNOMIAL(x, EXPM1_TERMS), x * x, x);
}

/* Cheaper than vec_exp(), for x <= 0 or NaN. */
TN_INLINE Vec vec_exp_nonpositive(Vec x) {
    ExpParts parts = vec_split_exp(vec_at_least(x, EXP_LOWEST));
    return vec_scale(vec_exp_near_zero(parts.rest), parts.n);
}

/* The same for a softmax, where masked terms are common and some CPUs are slow to underflow. */
TN_INLINE Vec vec_exp_weight(Vec x) {
#ifdef TN_TARGET_avx512
    return vec_exp_nonpositive(x);
#else
    Mask vanishes = x < EXP_LOWEST;
    ExpParts parts = vec_split_exp(vec_select(vanishes, (Vec){0}, x));
    return vec_select(vanishes, (Vec){0}, vec_scale(vec_exp_near_zero(parts.rest), parts.n));
#endif
}

TN_INLINE Vec vec_exp(Vec x) {
    return vec_exp_nonpositive(vec_at_most(x, EXP_HIGHEST));
}

/* For |x| <= EXP_NEGLIGIBLE. */
TN_INLINE Vec vec_expm1_moderate(Vec x) {
    ExpParts parts = vec_split_exp(x);
    Vec power = vec_power_of_two(parts.n);
    return vec_fma(vec_expm1_near_zero(parts.rest), power, power - 1);
}

/* expm1(x) * 2^shift, which overflows only if the product does. */
TN_INLINE Vec vec_expm1_scaled(Vec x, Elem shift) {
    ExpParts parts = vec_split_exp(vec_at_least(vec_at_most(x, EXP_HIGHEST), -EXP_NEGLIGIBLE));
    Vec one = vec_power_of_two(-vec_at_most(parts.n, 64));
    return vec_scale(vec_expm1_near_zero(parts.rest) + (1 - one), parts.n + shift);
}

TN_INLINE Vec vec_expm1(Vec x) {
    return vec_copysign(vec_expm1_scaled(x, 0), x);
}

/* log(x) = n * ln(2) + rest, with |rest| < 1/2. */
typedef struct LogParts {
    Vec n, rest;
} LogParts;

/* log(1 + f) = 2 atanh(s), where s = f / (2 + f) and so 2s = f - sf. */
TN_INLINE Vec vec_log_near_one(Vec mantissa) {
    Vec f = mantissa - 1, s = f / (mantissa + 1), square = s * s;
    return vec_fma(s, vec_fma(square + square, VEC_POLYNOMIAL(square, LOG_TERMS), -f), f);
}

TN_INLINE LogParts vec_split_log(Vec x) {
    LogParts parts;
    parts.rest = vec_log_near_one(vec_split_any_mantissa(x, &parts.n));
    return parts;
}

TN_INLINE Vec vec_log(Vec x) {
    LogParts parts = vec_split_log(x);
    return vec_mend_log(vec_add_multiple(parts.rest, parts.n, M_LN2), x);
}

TN_INLINE Vec vec_log1p(Vec x) {
    Vec sum = x + 1, lost = x - (sum - 1), n;
    Vec rest = vec_log_near_one(vec_split_mantissa(sum, &n)) + lost / sum;
    return vec_copysign(vec_mend_log(vec_add_multiple(rest, n, M_LN2), sum), x);
}

TN_INLINE Vec vec_tanh(Vec x) {
    Vec growth = vec_expm1_moderate(vec_at_most(vec_abs(x + x), EXP_NEGLIGIBLE));
    return vec_copysign(growth / (growth + 2), x);
}

TN_INLINE Vec vec_erf(Vec x) {
    Vec magnitude = vec_at_most(vec_abs(x), BY_PRECISION(4, 6));
    Vec near = vec_fma(VEC_POLYNOMIAL(x * x, ERF_TERMS), x, x);
    ExpParts tail = vec_split_exp(VEC_POLYNOMIAL(magnitude - 1, ERFC_TERMS));
    Vec far = 1 - vec_scale_moderately(vec_exp_near_zero(tail.rest), tail.n);
    return vec_select(magnitude >= 1, vec_copysign(far, x), near);
}

TN_INLINE Vec vec_sigmoid(Vec x) {
    Vec decay = vec_exp_nonpositive(-vec_abs(x));
    return vec_select(x < 0, decay, vec_splat(1)) / (decay + 1);
}

/* x * sigmoid(gate) */
TN_INLINE Vec vec_gated(Vec x, Vec gate) {
    return x / (vec_exp(-gate) + 1);
}

TN_INLINE Vec vec_silu(Vec x) {
    return vec_gated(x, x);
}

#if ELEM_IS_FLOAT32 && LANES == 16
/* One register holds a coefficient for each of 16 pieces of the normal distribution's tail. */
TN_INLINE Vec vec_normal_tail(Vec distance) {
    Vec position = vec_at_most(distance * TAIL_PIECES_PER_UNIT, LANES - 1),
        piece = position + ROUNDER;
    Vec offset = position - (piece - ROUNDER), tail = vec_splat(0);
    TN_UNROLL
    for (int i = (int)TN_COUNT(TAIL_PIECES) - 1; i >= 0; i--) {
        Vec term = _mm512_permutexvar_ps((Register)piece, vec_load(TAIL_PIECES[i]));
        tail = i + 1 == (int)TN_COUNT(TAIL_PIECES) ? term : vec_fma(tail, offset, term);
    }
    return tail;
}
#elif ELEM_IS_FLOAT32
/* The logarithm of the normal distribution's tail is nearly a parabola, so one fit serves all x. */
TN_INLINE Vec vec_normal_tail(Vec distance) {
    Vec exponent = VEC_POLYNOMIAL(distance, NORMAL_TAIL_TERMS);
    Vec n = exponent + ROUNDER - ROUNDER, rest = exponent - n;
    Vec mantissa = vec_fma(VEC_POLYNOMIAL(rest, EXP2_TERMS), rest, vec_splat(1));
    return vec_select(distance < 6, vec_scale_moderately(mantissa, n), vec_splat(0));
}
#endif

#if ELEM_IS_FLOAT32
TN_INLINE Vec vec_gelu(Vec x) {
    Vec tail = vec_normal_tail(vec_abs(x));
    return x * vec_select(x < 0, tail, 1 - tail);
}
#else
TN_INLINE Vec vec_gelu(Vec x) {
    return x * 0.5 * (vec_erf(x * M_SQRT1_2) + 1);
}
#endif

/* (1 + tanh(u)) / 2 is sigmoid(2u). */
TN_INLINE Vec vec_gelu_tanh(Vec x) {
    const double slope = M_SQRT2 * M_2_SQRTPI;
    return vec_gated(x, x * vec_add_multiple(vec_splat((Elem)slope), x * x, 0.044715 * slope));
}

#endif
