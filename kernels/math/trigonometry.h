/* The trigonometric functions and their inverses, on vectors. */
#ifndef TENON_KERNELS_MATH_TRIGONOMETRY_H
#define TENON_KERNELS_MATH_TRIGONOMETRY_H

#include "kernels/math/library.h"
#include "kernels/math/math.h"

/* x + x^3 P(x^2) */
#define ODD_POLYNOMIAL(x, square, terms) vec_fma(VEC_POLYNOMIAL(square, terms), (square) * (x), x)

/* Pi in three parts, each the rounding of what the earlier ones leave. */
#define PI_HIGH BY_PRECISION(0x1.921fb6p+1F, 0x1.921fb54442d18p+1)
#define PI_MIDDLE BY_PRECISION(-0x1.777a5cp-24F, 0x1.1a62633145c07p-53)
#define PI_LOW BY_PRECISION(-0x1.ee59dap-49F, -0x1.f1976b7ed8fbcp-109)

__attribute__((noinline, unused)) static Vec library_sin(Vec x) {
    return LIBRARY_CALL(sin, x);
}
__attribute__((noinline, unused)) static Vec library_cos(Vec x) {
    return LIBRARY_CALL(cos, x);
}
__attribute__((noinline, unused)) static Vec library_tan(Vec x) {
    return LIBRARY_CALL(tan, x);
}

#ifdef HAS_FMA
TN_INLINE Vec flip_sign(Vec x, Bits sign) {
    return (Vec)((Bits)x ^ (sign & SIGN_BIT));
}

/* x - turns * pi. The first step cancels exactly, because it is fused. */
TN_INLINE Vec reduce(Vec x, Vec turns) {
    x = vec_add_multiple(x, turns, -PI_HIGH);
    return vec_add_multiple(vec_add_multiple(x, turns, -PI_MIDDLE), turns, -PI_LOW);
}

/* The sign bit is set where the integer n is odd. */
TN_INLINE Bits parity(Vec n) {
    return (Bits)(n + ROUNDER) << (8 * ELEM_BYTES - 1);
}

/* Three parts of pi do not reduce huge angles. */
TN_INLINE Vec unless_huge(Vec result, Vec x, Vec exact(Vec)) {
    Mask is_huge = (vec_abs(x) > BY_PRECISION(1e5F, 1e12)) & (vec_abs(x) < ELEM_HIGHEST);
    return TN_UNLIKELY(vec_any(is_huge)) ? vec_select(is_huge, exact(x), result) : result;
}

TN_INLINE Vec sine(Vec x) {
    Vec angle = vec_abs(x), n = vec_nearest_multiple(angle, M_1_PI), r = reduce(angle, n);
    Vec result = flip_sign(ODD_POLYNOMIAL(r, r * r, SIN_TERMS), parity(n) ^ (Bits)x);
    return unless_huge(result, x, library_sin);
}

TN_INLINE Vec cosine(Vec x) {
    Vec angle = vec_abs(x), n = vec_round(vec_add_multiple(vec_splat(0.5F), angle, M_1_PI));
    Vec r = reduce(angle, n - 0.5F);
    Vec result = flip_sign(ODD_POLYNOMIAL(r, r * r, SIN_TERMS), parity(n));
    /* Near 0 the result rounds to 1, and must be neither more nor less. */
    result = vec_select(angle < BY_PRECISION(0x1p-12F, 0x1p-27), vec_splat(1), result);
    return unless_huge(vec_at_least(vec_at_most(result, 1), -1), x, library_cos);
}

TN_INLINE Vec tangent(Vec x) {
    Vec angle = vec_abs(x), n = vec_nearest_multiple(angle, M_2_PI), r = reduce(angle, n * 0.5F);
    Vec near = ODD_POLYNOMIAL(r, r * r, TAN_TERMS);
    Vec result = vec_select(parity(n) != 0, -1 / near, near);
    return unless_huge(flip_sign(result, (Bits)x), x, library_tan);
}
#else
#define sine library_sin
#define cosine library_cos
#define tangent library_tan
#endif

/* asin(a) up to 1/2, and beyond that half of acos(a). */
TN_INLINE Vec arcsine_core(Vec a, Mask is_large) {
    Vec square = vec_select(is_large, (1 - a) * 0.5F, a * a);
    Vec root = vec_select(is_large, vec_sqrt(square), a);
    return ODD_POLYNOMIAL(root, square, ASIN_TERMS);
}

TN_INLINE Vec arcsine(Vec x) {
    Mask is_large = vec_abs(x) > 0.5F;
    Vec core = arcsine_core(vec_abs(x), is_large);
    Vec large = vec_add_multiple(vec_splat(PI_HIGH / 2), core, -2);
    return vec_copysign(vec_select(is_large, large, core), x);
}

TN_INLINE Vec arccosine(Vec x) {
    Mask is_large = vec_abs(x) > 0.5F;
    Vec core = arcsine_core(vec_abs(x), is_large), doubled = core + core;
    Vec large = vec_select(x < 0, PI_HIGH - doubled, doubled);
    return vec_select(is_large, large, PI_HIGH / 2 - vec_copysign(core, x));
}

/* The angle of a point in the first quadrant, from its smaller coordinate over its larger. */
TN_INLINE Vec angle_of_ratio(Vec ratio, Mask is_steep) {
    Vec angle = ODD_POLYNOMIAL(ratio, ratio * ratio, ATAN_TERMS);
    return vec_select(is_steep, PI_HIGH / 2 - angle, angle);
}

TN_INLINE Vec arctangent(Vec x) {
    Vec slope = vec_abs(x);
    return vec_copysign(angle_of_ratio(vec_min(1 / slope, slope), slope > 1), x);
}

TN_INLINE Vec arctangent2(Vec y, Vec x) {
    Vec rise = vec_abs(y), run = vec_abs(x);
    Mask is_steep = rise > run;
    Vec ratio = vec_select(is_steep, run, rise) / vec_select(is_steep, rise, run);
    /* Two zeros lie on the axis, and two infinities on the diagonal. */
    ratio = vec_select(rise == run, vec_select(run == 0, run, vec_splat(1)), ratio);
    Vec angle = angle_of_ratio(ratio, is_steep);
    return vec_copysign(vec_select((Mask)x < 0, PI_HIGH - angle, angle), y);
}

#endif
