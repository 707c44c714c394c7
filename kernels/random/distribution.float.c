/* Turning random bits into values. */
#include "kernels/math/math.h"
#include "kernels/random/random_loops.h"

enum { BITS = 8 * ELEM_BYTES, HALF_GROUP = TN_RANDOM_GROUP / 2 };

/* The top `precision` bits, fewer than all, as a fraction. */
TN_INLINE Vec fraction(Bits bits, int precision) {
    return __builtin_convertvector((Mask)(bits >> (BITS - precision)), Vec) *
           (1 / (Elem)((ElemBits)1 << precision));
}

static void uniform(void *bits, size_t count, int precision) {
    for (Elem *at = bits; at < (Elem *)bits + count; at += LANES)
        vec_store(at, fraction((Bits)vec_load(at), precision));
}

/* For |x| <= pi/4, by its Taylor series. */
TN_INLINE Vec small_sine(Vec x) {
    Vec sum = vec_splat(1);
    TN_UNROLL
    for (int n = BY_PRECISION(9, 17); n > 1; n -= 2)
        sum = vec_fma(sum, x * x * (-1 / (Elem)(n * (n - 1))), vec_splat(1));
    return x * sum;
}

/*
 * Box and Muller's method, pairing the two halves of a group. The angle falls in one quarter of
 * the circle, and two spare bits mirror it into the others.
 */
TN_INLINE void make_normal_pair(Elem *first, Elem *second) {
    Bits for_radius = (Bits)vec_load(first), for_angle = (Bits)vec_load(second);
    Vec radius = vec_sqrt(vec_abs(2 * vec_log(fraction(for_radius | 2, BITS - 1))));
    Vec sine = small_sine((fraction(for_angle, BITS - 2) - (Elem)0.5) * (Elem)M_PI_2);
    Vec cosine = vec_sqrt(1 - sine * sine);
    radius = (Vec)((Bits)radius | for_angle << (BITS - 1));
    Mask swaps = (for_angle & 2) != 0;
    vec_store(first, radius * vec_select(swaps, sine, cosine));
    vec_store(second, radius * vec_select(swaps, cosine, sine));
}

static void normal(void *bits, size_t count) {
    for (Elem *group = bits; group < (Elem *)bits + count; group += TN_RANDOM_GROUP)
        for (int i = 0; i < HALF_GROUP; i += LANES)
            make_normal_pair(group + i, group + HALF_GROUP + i);
}

static void exponential(void *bits, size_t count, double rate) {
    const Elem below_one = BY_PRECISION(0x1.fffffep-1F, 0x1.fffffffffffffp-1);
    for (Elem *at = bits; at < (Elem *)bits + count; at += LANES) {
        Vec chance = vec_at_most(fraction((Bits)vec_load(at) | 2, BITS - 1), below_one);
        vec_store(at, vec_log1p(-chance) * (Elem)(-1 / rate));
    }
}

static void dropout(void *bits, size_t count, double p, const void *input, uint8_t *kept) {
    Vec scale = vec_splat(p < 1 ? (Elem)(1 / (1 - p)) : 0);
    ElemBits threshold = (ElemBits)(p * (double)SIGN_BIT);
    for (size_t i = 0; i < count; i += LANES) {
        size_t lanes = count - i < LANES ? count - i : LANES;
        Mask keeps = (Bits)vec_load((Elem *)bits + i) >> 1 >= threshold;
        Vec value = vec_load_upto((const Elem *)input + i, lanes);
        vec_store((Elem *)bits + i, value * (Vec)((Mask)scale & keeps));
        if (lanes == LANES)
            vec_store_bools(kept + i, keeps, LANES);
        else
            vec_store_bools(kept + i, keeps, lanes);
    }
}

const TnDistributionLoops TN_LOOP(distribution) = {uniform, normal, exponential, dropout};
