/* The ways in which loops sweep a matrix to combine its elements, for formulas to fill in. */
#ifndef TENON_KERNELS_LOOPS_FOLD_H
#define TENON_KERNELS_LOOPS_FOLD_H

#include "runtime/arithmetic.h"
#include "runtime/simd/vector.h"

typedef Vec Combine(Vec a, Vec b);

/* Two running results. A formula that needs one leaves the other for the compiler to drop. */
typedef struct Totals {
    Vec first, second;
} Totals;

/* Takes in the `count` elements from `col` of a row that `state` describes. */
typedef Totals FoldStep(Totals totals, const void *state, int64_t col, size_t count);

/* Totals run in several chains, to hide latency, and for a short way, to bound rounding errors. */
#ifdef __OPTIMIZE_SIZE__
enum { CHAINS = 1, CHAIN_LENGTH = 64 };
#else
enum { CHAINS = 4, CHAIN_LENGTH = 16 };
#endif

/* `count` elements, and `filler` in the other lanes. */
TN_INLINE Vec vec_load_or(const Elem *from, size_t count, Vec filler) {
    if (count == LANES)
        return vec_load(from);
    return vec_select(vec_first_lanes(count), vec_load_part(from, count), filler);
}

TN_INLINE Totals combine_totals(Totals a, Totals b, Combine combine) {
    return (Totals){combine(a.first, b.first), combine(a.second, b.second)};
}

/* Sweeps a row, leaving totals whose lanes are still to be combined. */
TN_INLINE Totals fold_row(const void *state, int64_t cols, FoldStep step, Combine combine,
                          Elem identity) {
    const Totals empty = {vec_splat(identity), vec_splat(identity)};
    Totals totals = empty;
    int64_t col = 0;
    while (col + CHAINS * LANES <= cols) {
        Totals chains[4] = {empty, empty, empty, empty};
        int64_t end = tn_min(cols, col + CHAIN_LENGTH * CHAINS * LANES);
        for (; col + CHAINS * LANES <= end; col += CHAINS * LANES) {
            TN_UNROLL
            for (int i = 0; i < CHAINS; i++)
                chains[i] = step(chains[i], state, col + i * LANES, LANES);
        }
        if (CHAINS > 1)
            chains[0] = combine_totals(combine_totals(chains[0], chains[1], combine),
                                       combine_totals(chains[2], chains[3], combine), combine);
        totals = combine_totals(totals, chains[0], combine);
    }
    for (; CHAINS > 1 && col + LANES <= cols; col += LANES)
        totals = step(totals, state, col, LANES);
    return col < cols ? step(totals, state, col, (size_t)(cols - col) % LANES) : totals;
}

/*
 * Lane i of the result combines the lanes of `vectors[i]`, for i below `count` <= LANES. That takes
 * two shuffles a vector, none waiting for another. The array is overwritten.
 */
TN_INLINE Vec fold_each(Vec *vectors, int64_t count, Combine combine) {
    const Bits evens = vec_lane_numbers() * 2, odds = evens + 1;
    for (int lanes = LANES; lanes > 1; lanes /= 2, count = (count + 1) / 2) {
        for (int64_t i = 0; i < count; i += 2) {
            Vec a = vectors[i], b = vectors[tn_min(i + 1, count - 1)];
            vectors[i >> 1] = combine(vec_shuffle(a, b, evens), vec_shuffle(a, b, odds));
        }
    }
    return vectors[0];
}

/* Handles the `count` elements from `col` of whatever `state` describes. */
typedef void SweepStep(const void *state, int64_t col, size_t count);

TN_INLINE void sweep(const void *state, int64_t cols, SweepStep step) {
    int64_t col = 0;
    for (; col + LANES <= cols; col += LANES)
        step(state, col, LANES);
    if (col < cols)
        step(state, col, (size_t)(cols - col) % LANES);
}

#endif
