/* Powers of floats, as exp(y log(x)) with the logarithm in twice the precision. */
#include "kernels/elementwise/formula.h"
#include "kernels/math/math.h"

#ifdef HAS_FMA
/* A number as the sum of two, of which `low` is far the smaller. */
typedef struct Wide {
    Vec high, low;
} Wide;

/* `a` is 0, or no smaller than `b`. */
TN_INLINE Wide exact_sum(Vec a, Vec b) {
    Vec high = a + b;
    return (Wide){high, a - high + b};
}

TN_INLINE Wide wide_product(Wide a, Vec b) {
    Vec high = a.high * b;
    return (Wide){high, vec_fma(a.low, b, vec_fma(a.high, b, -high))};
}

/* log(m) = 2s + 2s^3/3 + 2s^5/5 + ..., where s = (m - 1) / (m + 1). Two terms must be wide. */
TN_INLINE Wide wide_log(Vec x) {
    static const Elem later_terms[] = {2. / 5,  2. / 7,  2. / 9,  2. / 11, 2. / 13, 2. / 15,
                                       2. / 17, 2. / 19, 2. / 21, 2. / 23, 2. / 25};
    const Elem two_thirds = (Elem)2 / 3;
    const double two_thirds_low = BY_PRECISION(-0x1p-24, 0x1p-53) / 3;
    Vec n, f = vec_split_any_mantissa(x, &n) - 1;
    Wide divisor = exact_sum(vec_splat(2), f);
    Vec inverse = 1 / divisor.high, s = f * inverse, z = s * s;
    Vec s_low = vec_fma(-s, divisor.low, vec_fma(-s, divisor.high, f)) * inverse;
    Wide cube = wide_product((Wide){z, vec_fma(s, s, -z)}, s);
    Wide second = wide_product(cube, vec_splat(two_thirds));
    Vec later = vec_fma(vec_horner(z, later_terms, BY_PRECISION(5, 11)), z,
                        vec_splat((Elem)two_thirds_low));

    Wide first_sum = exact_sum(n * (Elem)LN2_HIGH, s + s),
         sum = exact_sum(first_sum.high, second.high);
    Vec low = vec_add_multiple(first_sum.low + sum.low + second.low, n, LN2_LOW);
    low = vec_fma(s_low + s_low, vec_fma(z, z, z + 1), low);
    Wide logarithm = exact_sum(sum.high, vec_fma(cube.high, later, low));
    return (Wide){vec_mend_log(logarithm.high, x), logarithm.low};
}

TN_INLINE Vec wide_exp(Wide x) {
    Vec bounded = vec_at_least(vec_at_most(x.high, EXP_HIGHEST), EXP_LOWEST);
    ExpParts parts = vec_split_exp(bounded);
    parts.rest += vec_select(bounded == x.high, x.low, vec_splat(0));
    return vec_scale(vec_exp_near_zero(parts.rest), parts.n);
}

TN_INLINE Vec power(Vec x, Vec y) {
    Vec base = vec_abs(x), half = y * 0.5F, result = wide_exp(wide_product(wide_log(base), y));
    result = vec_select((base == 1) | (y == 0), vec_splat(1), result);
    Mask is_whole = vec_trunc(y) == y, is_odd = is_whole & (vec_trunc(half) != half);
    /* Not a select of vec_copysign(), which clang 14 miscompiles for AVX-512. */
    result = (Vec)((Bits)result | ((Bits)x & (Bits)is_odd & SIGN_BIT));
    return vec_select((x < 0) & (x > ELEM_LOWEST) & ~is_whole, vec_splat(NAN), result);
}
#else
static Vec power(Vec x, Vec y) {
    return vec_each_pair(x, y, ELEM_LIBM(pow));
}
#endif

void TN_LOOP(map_pow)(const TnMapWork *work) {
    map_long_binary(work, power);
}
