/* Rotary embedding. Each product is rounded, so the bits are those of the separate operators. */
#include "kernels/attention/rotary_loops.h"

#include "runtime/arithmetic.h"
#include "runtime/simd/transpose.h"

static void rotate_pairs(float *out, const float *input, const float *cosines, const float *sines,
                         int64_t pairs) {
    int64_t pair = 0;
#if LANES > 1 && !TN_SMALL
    const Bits lanes = vec_lane_numbers();
    for (; pair + LANES <= pairs; pair += LANES) {
        const Vec cosine = vec_load(cosines + pair), sine = vec_load(sines + pair);
        TN_UNROLL
        for (int half = 0; half < 2; half++) {
            const int64_t at = 2 * pair + half * LANES;
            const Vec x = vec_load(input + at), swapped = vec_shuffle(x, x, lanes ^ 1);
            vec_store(out + at,
                      x * vec_zip(cosine, cosine, half) + swapped * vec_zip(-sine, sine, half));
        }
    }
#endif
    for (; pair < pairs; pair++) {
        const float real = input[2 * pair], imaginary = input[2 * pair + 1];
        out[2 * pair] = real * cosines[pair] - imaginary * sines[pair];
        out[2 * pair + 1] = real * sines[pair] + imaginary * cosines[pair];
    }
}

static void rotate_halves(float *out, const float *input, const float *cosines, const float *sines,
                          int64_t pairs) {
    for (int64_t low = 0, high = pairs; low < pairs; low += LANES, high += LANES) {
        const size_t count = (size_t)tn_min(pairs - low, LANES);
        const Vec x = vec_load_upto(input + low, count), y = vec_load_upto(input + high, count);
        const Vec first =
            x * vec_load_upto(cosines + low, count) - y * vec_load_upto(sines + low, count);
        const Vec second =
            y * vec_load_upto(cosines + high, count) + x * vec_load_upto(sines + high, count);
        vec_store_upto(out + low, first, count);
        vec_store_upto(out + high, second, count);
    }
}

const TnRotaryLoops TN_LOOP(rotary) = {rotate_pairs, rotate_halves};
