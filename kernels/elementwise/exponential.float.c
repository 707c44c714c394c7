/* Exponentials, logarithms, the hyperbolic functions, and the activations made of them. */
#include "kernels/elementwise/formula.h"
#include "kernels/math/math.h"

/* From here on, sqrt(x^2 + 1) is x. */
#define ONE_IS_NEGLIGIBLE ((Elem)0x1p30)

TN_INLINE Vec binary_log(Vec x) {
    LogParts parts = vec_split_log(x);
    return vec_mend_log(vec_add_multiple(parts.n, parts.rest, M_LOG2E), x);
}

/* log10(2) is in two parts, so that powers of ten come out whole. */
TN_INLINE Vec decimal_log(Vec x) {
    LogParts parts = vec_split_log(x);
    Vec small = vec_add_multiple(parts.n * (Elem)4.605038981195214e-6, parts.rest, M_LOG10E);
    return vec_mend_log(vec_add_multiple(small, parts.n, 0x1.344p-2), x);
}

TN_INLINE Vec hyperbolic_sine(Vec x) {
    Vec magnitude = vec_abs(x), half = vec_expm1_scaled(magnitude, -1);
    Vec finite = vec_at_most(half, (Elem)0x1p100);
    Vec result = vec_add_multiple(half, finite / (finite + 0.5F), 0.5);
    return vec_select(magnitude < (Elem)0x1p-100, x, vec_copysign(result, x));
}

TN_INLINE Vec hyperbolic_cosine(Vec x) {
    ExpParts parts = vec_split_exp(vec_at_most(vec_abs(x), EXP_HIGHEST));
    Vec half = vec_scale(vec_exp_near_zero(parts.rest), parts.n - 1);
    return vec_at_least(half + 0.25F / half, 1);
}

/* log1p(moderate), or log(2x) where x is so large that `moderate` may have overflowed. */
TN_INLINE Vec log_of_doubled(Vec moderate, Vec x) {
    Mask is_large = x > ONE_IS_NEGLIGIBLE;
    Vec logarithm = vec_log1p(vec_select(is_large, x - 1, moderate));
    return vec_select(is_large, logarithm + (Elem)M_LN2, logarithm);
}

TN_INLINE Vec area_sine(Vec x) {
    Vec a = vec_abs(x);
    return vec_copysign(log_of_doubled(vec_fma(a, a / (vec_sqrt(a * a + 1) + 1), a), a), x);
}

TN_INLINE Vec area_cosine(Vec x) {
    Vec excess = vec_select(x < 1, vec_splat(NAN), x - 1);
    return log_of_doubled(excess + vec_sqrt(vec_fma(excess, excess, excess + excess)), x);
}

TN_INLINE Vec area_tangent(Vec x) {
    Vec a = vec_abs(x);
    return vec_copysign(vec_log1p((a + a) / (1 - a)) * 0.5F, x);
}

TN_INLINE Vec logit(Vec x, Vec low, Vec high) {
    x = vec_select(x < low, low, vec_min(high, x));
    return vec_log(x / (1 - x));
}

TN_INLINE Vec elu(Vec x, Vec negative_scale, Vec scale, Vec input_scale) {
    return vec_select(x <= 0, vec_expm1(x * input_scale) * negative_scale, x * scale);
}

void TN_LOOP(map_exp)(const TnMapWork *work) {
    map_unary(work, vec_exp);
}
void TN_LOOP(map_expm1)(const TnMapWork *work) {
    map_long_unary(work, vec_expm1);
}
void TN_LOOP(map_log)(const TnMapWork *work) {
    map_long_unary(work, vec_log);
}
void TN_LOOP(map_log2)(const TnMapWork *work) {
    map_long_unary(work, binary_log);
}
void TN_LOOP(map_log10)(const TnMapWork *work) {
    map_long_unary(work, decimal_log);
}
void TN_LOOP(map_log1p)(const TnMapWork *work) {
    map_long_unary(work, vec_log1p);
}
void TN_LOOP(map_sinh)(const TnMapWork *work) {
    map_long_unary(work, hyperbolic_sine);
}
void TN_LOOP(map_cosh)(const TnMapWork *work) {
    map_long_unary(work, hyperbolic_cosine);
}
void TN_LOOP(map_tanh)(const TnMapWork *work) {
    map_long_unary(work, vec_tanh);
}
void TN_LOOP(map_asinh)(const TnMapWork *work) {
    map_long_unary(work, area_sine);
}
void TN_LOOP(map_acosh)(const TnMapWork *work) {
    map_long_unary(work, area_cosine);
}
void TN_LOOP(map_atanh)(const TnMapWork *work) {
    map_long_unary(work, area_tangent);
}
void TN_LOOP(map_erf)(const TnMapWork *work) {
    map_long_unary(work, vec_erf);
}
void TN_LOOP(map_sigmoid)(const TnMapWork *work) {
    map_long_unary(work, vec_sigmoid);
}
void TN_LOOP(map_silu)(const TnMapWork *work) {
    map_long_unary(work, vec_silu);
}
void TN_LOOP(map_gelu)(const TnMapWork *work) {
    map_long_unary(work, vec_gelu);
}
void TN_LOOP(map_gelu_tanh)(const TnMapWork *work) {
    map_long_unary(work, vec_gelu_tanh);
}
void TN_LOOP(map_glu)(const TnMapWork *work) {
    map_long_binary(work, vec_gated);
}
void TN_LOOP(map_logit)(const TnMapWork *work) {
    map(work, (Formula){.inputs = 1, .ternary = logit, .is_long = true});
}
void TN_LOOP(map_elu)(const TnMapWork *work) {
    map(work, (Formula){.inputs = 1, .quaternary = elu, .is_long = true});
}
