/* Means, weighted sums and maxima over windows of rows. */
#include "kernels/loops/window.h"

#include "runtime/arithmetic.h"
#include "runtime/simd/vector.h"
#include "tenon/allocator.h"

#ifdef TN_ELEM_u8
const TnWindowLoops TN_LOOP(window) = {{NULL}};
#else

/* Vectors that share one trip through a window's taps. */
#if !defined(TN_TARGET_baseline) && !defined(TN_ELEM_i64)
enum { GROUP = 4 };
#else
enum { GROUP = 1 };
#endif

/* One window's part of a few columns. */
typedef struct Strip {
    int64_t from, to; /* offsets of the first tap and of the result */
    int64_t tap_stride;
    int64_t last; /* how far the last vector is from the first; it may overlap the others */
    TnWindow window;
    const Elem *weights;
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

TN_INLINE Vec finish_weighted(Vec sum, int fraction_bits) {
#ifdef TN_ELEM_i32
    Vec rounded = (sum + (1 << fraction_bits >> 1)) >> fraction_bits;
    return vec_min(vec_max(rounded, vec_splat(0)), vec_splat(UINT8_MAX));
#else
    (void)fraction_bits;
    return sum;
#endif
}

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
        store_result(pass->to, strip, i, finish_weighted(sums[i], pass->fraction_bits), lanes);
}

TN_INLINE Vec least_value(const TnWindowPass *pass) {
    return vec_splat(ELEM_IS_FLOAT ? ELEM_LOWEST : (Elem)pass->least_integer);
}

TN_INLINE void max_strip(const TnWindowPass *pass, Strip strip, int vectors, size_t lanes) {
    Vec best[GROUP];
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

/* Once positions are carried from another axis, taps no longer come in their order. */
TN_INLINE Mask wins(Vec value, Mask position, Vec best, Mask best_position, bool carried) {
    if (!carried)
        return (value > best) | vec_is_nan(value);
    Mask earlier = position < best_position;
    return (value > best) | ((value == best) & earlier) |
           (vec_is_nan(value) & ~(vec_is_nan(best) & earlier));
}

TN_INLINE void argmax_strip(const TnWindowPass *pass, Strip strip, int vectors, size_t lanes,
                            bool carried) {
    Bits own = (Bits){0} + (ElemBits)strip.window.first * (ElemBits)pass->unit;
    bool empty = strip.window.count == 0;
    Vec best[GROUP], positions[GROUP];
    TN_UNROLL
    for (int i = 0; i < vectors; i++) {
        best[i] = empty ? least_value(pass) : load_tap(pass->from, strip, 0, i, lanes);
        positions[i] = (Vec)own;
        if (carried && !empty)
            positions[i] = (Vec)(own + (Bits)load_tap(pass->from_positions, strip, 0, i, lanes));
    }
    for (int64_t tap = 1; tap < strip.window.count; tap++) {
        own += (ElemBits)pass->step * (ElemBits)pass->unit;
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

TN_INLINE void combine_at(const TnWindowPass *pass, Strip strip, int64_t column, int vectors,
                          size_t lanes, Combine combine) {
    strip.from += column;
    strip.to += column;
    const char *upcoming = pass->upcoming + strip.to * ELEM_BYTES * pass->upcoming_rate;
    for (int64_t i = 0; i < vectors * VECTOR_BYTES * pass->upcoming_rate; i += TN_ALIGNMENT)
        __builtin_prefetch(upcoming + i, 0, 2);
    combine(pass, strip, vectors, lanes);
}

/* A row ends with vectors that overlap earlier ones, which is cheaper than masking. */
TN_INLINE void combine_row(const TnWindowPass *pass, Strip strip, Combine combine) {
    int64_t column = 0, length = pass->length;
    for (; GROUP > 1 && length - column > GROUP / 2 * LANES; column += GROUP * LANES) {
        strip.last = tn_min(length - column, GROUP * LANES) - LANES;
        combine_at(pass, strip, column, GROUP, LANES, combine);
    }
    strip.last = 0;
    if (length < LANES)
        combine_at(pass, strip, 0, 1, (size_t)length % LANES, combine);
    else
        for (; column < length; column += LANES)
            combine_at(pass, strip, tn_min(column, length - LANES), 1, LANES, combine);
}

TN_INLINE void combine_windows(const TnWindowPass *shared, Combine combine, bool weighted) {
    const TnWindowPass pass = *shared; /* which no store can alias */
    Strip strip = {.tap_stride = pass.step * pass.row_stride};
    for (int64_t outer = 0; outer < pass.outer; outer++) {
        for (int64_t i = 0; i < pass.count; i++, strip.to += pass.length) {
            strip.window = pass.windows[i];
            strip.from =
                outer * pass.outer_stride + (strip.window.first - pass.origin) * pass.row_stride;
            if (weighted)
                strip.weights = (const Elem *)pass.weights + i * pass.taps;
            combine_row(&pass, strip, combine);
        }
    }
}

static void mean(const TnWindowPass *pass) {
    combine_windows(pass, mean_strip, false);
}

static void weighted(const TnWindowPass *pass) {
    combine_windows(pass, weighted_strip, true);
}

static void max(const TnWindowPass *pass) {
    combine_windows(pass, max_strip, false);
}

static void argmax(const TnWindowPass *pass) {
    if (pass->from_positions)
        combine_windows(pass, later_argmax_strip, false);
    else
        combine_windows(pass, first_argmax_strip, false);
}

const TnWindowLoops TN_LOOP(window) = {{mean, weighted, max, argmax}};
#endif
