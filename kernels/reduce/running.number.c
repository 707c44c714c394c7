/* Running extremes, and running sums of exponentials. */
#include "kernels/common/line_loops.h"
#include "runtime/arithmetic.h"
#include "runtime/simd/vector.h"
#if ELEM_IS_FLOAT
#include "kernels/math/math.h"
#endif

TN_INLINE bool is_nan(Elem x) {
    return ELEM_IS_FLOAT && __builtin_isnan((double)x);
}

/* An extreme soon lasts for many elements, so whole vectors that cannot beat it are filled at once.
 */
TN_INLINE void find_extremes(Elem *values, int64_t *indices, int64_t index_stride,
                             const Elem *input, int64_t length, bool greatest) {
    Elem best = input[0];
    int64_t best_index = 0;
    for (int64_t first = 0; first < length; first += LANES) {
        const int64_t end = tn_min(first + LANES, length);
        if (end - first == LANES && index_stride == 1) {
            Vec x = vec_load(input + first);
            if (!vec_any((greatest ? x >= best : x <= best) | vec_is_nan(x))) {
                vec_store(values + first, vec_splat(best));
                for (int i = 0; i < LANES; i++)
                    indices[first + i] = best_index;
                continue;
            }
        }
        for (int64_t i = first; i < end; i++) {
            bool wins = (greatest ? input[i] >= best : input[i] <= best) | is_nan(input[i]);
            values[i] = best = wins ? input[i] : best;
            indices[i * index_stride] = best_index = wins ? i : best_index;
        }
    }
}

static void extremes(void *values, int64_t *indices, int64_t index_stride, const void *input,
                     int64_t length, bool greatest) {
    if (greatest)
        find_extremes(values, indices, index_stride, input, length, true);
    else
        find_extremes(values, indices, index_stride, input, length, false);
}

#if ELEM_IS_FLOAT
/* The sum so far is exp(peak) * (1 + rest), so nothing overflows and small terms are not lost. */
static void log_sums(void *out, const void *input, int64_t length) {
    enum { BLOCK = 16 * LANES };
    Elem peaks[BLOCK + 1], terms[BLOCK] = {0};
    double rest = -1;
    peaks[BLOCK] = ELEM_LOWEST;
    for (int64_t first = 0; first < length; first += BLOCK) {
        const Elem *x = (const Elem *)input + first;
        const int64_t count = tn_min(BLOCK, length - first);
        peaks[0] = peaks[BLOCK];
        for (int64_t i = 0; i < count; i++)
            peaks[i + 1] = x[i] > peaks[i] ? x[i] : peaks[i];
        for (int64_t i = 0; i < count; i += LANES) {
            size_t lanes = (size_t)tn_min(count - i, LANES);
            Vec value = vec_load_upto(x + i, lanes), peak = vec_load_upto(peaks + i, lanes);
            Vec gap = vec_select(value == peak, vec_splat(0), vec_abs(value - peak));
            vec_store(terms + i, vec_exp_nonpositive(-gap));
        }
        for (int64_t i = 0; i < count; i++) {
            rest = x[i] > peaks[i] ? (rest + 1) * terms[i] : rest + terms[i];
            terms[i] = (Elem)rest;
        }
        for (int64_t i = 0; i < count; i += LANES) {
            size_t lanes = (size_t)tn_min(count - i, LANES);
            Vec sums = vec_load_upto(peaks + i + 1, lanes) + vec_log1p(vec_load(terms + i));
            vec_store_upto((Elem *)out + first + i, sums, lanes);
        }
    }
}

const TnRunningLoops TN_LOOP(running) = {extremes, log_sums};
#else
const TnRunningLoops TN_LOOP(running) = {extremes};
#endif
