/* Means, weighted sums and maxima over windows of rows. */
#include "kernels/window/window_loops.h"

#include "runtime/arithmetic.h"
#include "runtime/simd/vector.h"
#include "runtime/tile.h"
#include "tenon/allocator.h"

/*
 * How many vectors go through a window together. Bytes take fewer, as each of their vectors
 * has four sums.
 */
#if !defined(TN_TARGET_baseline) && !defined(TN_ELEM_i64) && !defined(TN_ELEM_u8)
enum { GROUP = 4 };
#else
enum { GROUP = 1 };
#endif

#ifdef TN_ELEM_u8
typedef int32_t Weight;
#else
typedef Elem Weight;
#endif

/* One window's part of a few columns. */
typedef struct Strip {
    int64_t from, to; /* offsets of the first tap and of the result */
    int64_t tap_stride;
    int64_t last; /* how far the last vector is from the first; it may overlap the others */
    TnWindow window;
    const Weight *weights;
} Strip;

/* Makes `vectors` results of `lanes` elements each. */
typedef void Combine(const TnWindowPass *pass, Strip strip, int vectors, size_t lanes);

TN_INLINE int64_t column_of(Strip strip, int vector) {
    return vector < GROUP / 2 ? vector * LANES : strip.last - (GROUP - 1 - vector) * LANES;
}

TN_INLINE Vec load_tap(const void *rows, Strip strip, int64_t tap, int vector, size_t lanes) {
    return vec_load_upto(
        (const Elem *)rows + strip.from + tap * strip.tap_stride + column_of(strip, vector), lanes);
}

TN_INLINE void store_result(void *rows, Strip strip, int vector, Vec result, size_t lanes) {
    vec_store_upto((Elem *)rows + strip.to + column_of(strip, vector), result, lanes);
}

#ifdef TN_ELEM_u8
typedef int32_t Sums __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t Quads __attribute__((vector_size(VECTOR_BYTES)));

TN_INLINE Quads clamped_to_byte(Sums sums) {
    sums &= ~(sums >> 31);
    return (Quads)(sums | (UINT8_MAX - sums) >> 31) & UINT8_MAX;
}

/* The four bytes of each 32-bit lane are summed apart, so no lane has to move. */
TN_INLINE void weighted_strip(const TnWindowPass *pass, Strip strip, int vectors, size_t lanes) {
    (void)vectors;
    Sums half = (Sums){0} + (1 << pass->fraction_bits >> 1), sums[4] = {half, half, half, half};
    for (int64_t tap = 0; tap < strip.window.count; tap++) {
        Quads bytes = (Quads)load_tap(pass->from, strip, tap, 0, lanes);
        TN_UNROLL
        for (int i = 0; i < 4; i++)
            sums[i] += (Sums)(bytes >> 8 * i & UINT8_MAX) * strip.weights[tap];
    }
    Quads result = {0};
    TN_UNROLL
    for (int i = 0; i < 4; i++)
        result |= clamped_to_byte(sums[i] >> pass->fraction_bits) << 8 * i;
    store_result(pass->to, strip, 0, (Vec)result, lanes);
}
#else
TN_INLINE void weighted_strip(const TnWindowPass *pass, Strip strip, int vectors, size_t lanes) {
    Vec sums[GROUP] = {0};
    for (int64_t tap = 0; tap < strip.window.count; tap++) {
        Vec weight = vec_splat(strip.weights[tap]);
        TN_UNROLL
        for (int i = 0; i < vectors; i++)
            sums[i] = vec_fma(weight, load_tap(pass->from, strip, tap, i, lanes), sums[i]);
    }
    TN_UNROLL
    for (int i = 0; i < vectors; i++)
        store_result(pass->to, strip, i, sums[i], lanes);
}
#endif

#ifndef TN_ELEM_u8
TN_INLINE Vec least_value(const TnWindowPass *pass) {
    return vec_splat(ELEM_IS_FLOAT ? ELEM_LOWEST : (Elem)pass->least_integer);
}

TN_INLINE void max_strip(const TnWindowPass *pass, Strip strip, int vectors, size_t lanes) {
    Vec best[GROUP] = {0};
    TN_UNROLL
    for (int i = 0; i < vectors; i++)
        best[i] = least_value(pass);
    for (int64_t tap = 0; tap < strip.window.count; tap++) {
        TN_UNROLL
        for (int i = 0; i < vectors; i++) {
            Vec value = load_tap(pass->from, strip, tap, i, lanes);
            best[i] = vec_select(vec_is_nan(value), value, vec_max(value, best[i]));
        }
    }
    TN_UNROLL
    for (int i = 0; i < vectors; i++)
        store_result(pass->to, strip, i, best[i], lanes);
}

/*
 * After another axis has been pooled, later taps may hold earlier positions, so ties must
 * compare the positions.
 */
TN_INLINE Mask wins(Vec value, Mask position, Vec best, Mask best_position, bool carried) {
    if (!carried)
        return (value > best) | vec_is_nan(value);
    Mask earlier = position < best_position;
    return (value > best) | ((value == best) & earlier) |
           (vec_is_nan(value) & ~(vec_is_nan(best) & earlier));
}

TN_INLINE void argmax_strip(const TnWindowPass *pass, Strip strip, int vectors, size_t lanes,
                            bool carried) {
    Bits own = (Bits){0} + (ElemBits)(strip.window.first * pass->unit);
    bool empty = strip.window.count == 0;
    Vec best[GROUP] = {0}, positions[GROUP] = {0};
    TN_UNROLL
    for (int i = 0; i < vectors; i++) {
        best[i] = empty ? least_value(pass) : load_tap(pass->from, strip, 0, i, lanes);
        positions[i] = (Vec)own;
        if (carried && !empty)
            positions[i] = (Vec)(own + (Bits)load_tap(pass->from_positions, strip, 0, i, lanes));
    }
    for (int64_t tap = 1; tap < strip.window.count; tap++) {
        own += (ElemBits)(pass->step * pass->unit);
        TN_UNROLL
        for (int i = 0; i < vectors; i++) {
            Vec value = load_tap(pass->from, strip, tap, i, lanes);
            Bits position =
                carried ? own + (Bits)load_tap(pass->from_positions, strip, tap, i, lanes) : own;
            Mask better = wins(value, (Mask)position, best[i], (Mask)positions[i], carried);
            best[i] = vec_select(better, value, best[i]);
            positions[i] = vec_select(better, (Vec)position, positions[i]);
        }
    }
    TN_UNROLL
    for (int i = 0; i < vectors; i++) {
        store_result(pass->to, strip, i, best[i], lanes);
        store_result(pass->to_positions, strip, i, positions[i], lanes);
    }
}

TN_INLINE void first_argmax_strip(const TnWindowPass *pass, Strip strip, int vectors,
                                  size_t lanes) {
    argmax_strip(pass, strip, vectors, lanes, false);
}

TN_INLINE void later_argmax_strip(const TnWindowPass *pass, Strip strip, int vectors,
                                  size_t lanes) {
    argmax_strip(pass, strip, vectors, lanes, true);
}
#endif

/* Takes a strip through every window. Returns how far the prefetching has come. */
TN_INLINE const char *combine_strip(const TnWindowPass *pass, Strip strip, const char *upcoming,
                                    int vectors, size_t lanes, Combine combine) {
    const int64_t start = strip.from - pass->origin * pass->row_stride;
    const int64_t prefetched = (strip.last + (int64_t)lanes) * ELEM_BYTES * pass->upcoming_rate;
    for (const TnWindow *window = pass->windows; window < pass->windows + pass->count; window++) {
        for (int64_t i = 0; TN_UNLIKELY(i < prefetched); i += TN_ALIGNMENT)
            __builtin_prefetch(upcoming + i, 0, 2);
        upcoming += prefetched;
        for (int i = 0; !TN_SMALL && pass->prefetches_to && i < vectors; i++)
            prefetch((Elem *)pass->to + strip.to + column_of(strip, i), STREAM_AHEAD);
        strip.window = *window;
        strip.from = start + window->first * pass->row_stride;
        combine(pass, strip, vectors, lanes);
        strip.to += pass->length;
        if (combine == weighted_strip)
            strip.weights += pass->taps;
    }
    return upcoming;
}

/* A row ends with vectors that overlap earlier ones, which is cheaper than masking. */
TN_INLINE void combine_windows(const TnWindowPass *shared, Combine combine) {
    const TnWindowPass pass = *shared; /* which no store can alias */
    const char *upcoming = pass.upcoming;
    for (int64_t outer = 0; outer < pass.outer; outer++) {
        for (int64_t column = 0; column < pass.length;) {
            int64_t left = pass.length - column,
                    width = GROUP > 1 && left > GROUP / 2 * LANES ? GROUP * LANES : LANES;
            int64_t at = tn_max(tn_min(column, pass.length - LANES), 0);
            Strip strip = {outer * pass.outer_stride + at, outer * pass.count * pass.length + at,
                           pass.step * pass.row_stride, .weights = pass.weights};
            if (width > LANES) {
                strip.last = tn_min(left, width) - LANES;
                upcoming = combine_strip(&pass, strip, upcoming, GROUP, LANES, combine);
            } else if (VECTOR_BYTES > 16 && pass.length >= LANES) {
                upcoming = combine_strip(&pass, strip, upcoming, 1, LANES, combine);
            } else {
                upcoming = combine_strip(&pass, strip, upcoming, 1,
                                         (size_t)tn_min(pass.length, LANES), combine);
            }
            column += width;
        }
    }
}

#if ELEM_IS_FLOAT || defined(TN_ELEM_i64)
TN_INLINE void mean_strip(const TnWindowPass *pass, Strip strip, int vectors, size_t lanes) {
    Vec sums[GROUP] = {0};
    for (int64_t tap = 0; tap < strip.window.count; tap++) {
        TN_UNROLL
        for (int i = 0; i < vectors; i++)
            sums[i] = vec_add(sums[i], load_tap(pass->from, strip, tap, i, lanes));
    }
    Elem divisor = ELEM_IS_FLOAT ? (Elem)strip.window.divisor : 1;
    TN_UNROLL
    for (int i = 0; i < vectors; i++)
        store_result(pass->to, strip, i, sums[i] / divisor, lanes);
}

static void mean(const TnWindowPass *pass) {
    combine_windows(pass, mean_strip);
}
#endif

#if ELEM_IS_FLOAT || defined(TN_ELEM_u8)
static void weighted(const TnWindowPass *pass) {
    combine_windows(pass, weighted_strip);
}
#endif

#ifndef TN_ELEM_u8
static void max(const TnWindowPass *pass) {
    combine_windows(pass, max_strip);
}

static void argmax(const TnWindowPass *pass) {
    if (pass->from_positions)
        combine_windows(pass, later_argmax_strip);
    else
        combine_windows(pass, first_argmax_strip);
}
#endif

#if ELEM_IS_FLOAT
const TnWindowLoops TN_LOOP(window) = {{mean, weighted, max, argmax}};
#elif defined(TN_ELEM_i64)
const TnWindowLoops TN_LOOP(window) = {{mean, NULL, max, argmax}};
#elif defined(TN_ELEM_i32)
const TnWindowLoops TN_LOOP(window) = {{NULL, NULL, max, argmax}};
#else
const TnWindowLoops TN_LOOP(window) = {{NULL, weighted}};
#endif
