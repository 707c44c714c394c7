/* The ways in which loops sweep a matrix to combine its elements, for formulas to fill in. */
#ifndef TENON_KERNELS_COMMON_FOLD_H
#define TENON_KERNELS_COMMON_FOLD_H

#include "runtime/arithmetic.h"
#include "runtime/simd/stored.h"

/* Before a loop that is short, but would only grow by being unrolled. */
#define ROLLED _Pragma("GCC unroll 1")

/*
 * A total is kept in several accumulators to hide latency, and restarted often to bound its
 * rounding error.
 */
#if TN_SMALL
enum { CHAINS = LANES > 1 ? 1 : 4, CHAIN_LENGTH = 64 };
#else
enum { CHAINS = 4, CHAIN_LENGTH = 16 };
#endif

/* Loops that can read and write halves get a copy for each, where instructions convert them. */
#if defined(HAS_FLOAT16) && !TN_SMALL
#define TAKES_HALVES true
#else
#define TAKES_HALVES false
#endif

TN_INLINE void with_storage(TnDtype dtype, const void *job, void loop(const void *job, Storage)) {
    if (!TAKES_HALVES || dtype == TN_FLOAT32)
        loop(job, STORED_PLAIN);
    else if (dtype == TN_FLOAT16)
        loop(job, STORED_NARROW);
    else
        loop(job, STORED_OTHER_NARROW);
}

/* Elements in memory. */
typedef struct Elements {
    char *data;
    Storage storage;
} Elements;

TN_INLINE Elements elements_at(const void *data, Storage storage, int64_t offset) {
    return (Elements){(char *)data + offset * (int64_t)stored_size(storage), storage};
}

TN_INLINE Vec load_at(Elements from, int64_t at, size_t count) {
    return vec_load_stored(elements_at(from.data, from.storage, at).data, from.storage, count);
}

TN_INLINE void prefetch_at(Elements from, int64_t at, size_t ahead) {
    prefetch(elements_at(from.data, from.storage, at).data, ahead);
}

TN_INLINE void store_at(Elements to, int64_t at, Vec v, size_t count) {
    vec_store_stored(elements_at(to.data, to.storage, at).data, to.storage, v, count);
}

/* `v` in the first `count` lanes, and `filler` in the others. */
TN_INLINE Vec vec_pad(Vec v, size_t count, Vec filler) {
    return count == LANES ? v : vec_select(vec_first_lanes(count), v, filler);
}

typedef Vec Combine(Vec a, Vec b);

/* Two running results. A formula that needs one leaves the other for the compiler to drop. */
typedef struct Totals {
    Vec first, second;
} Totals;

/* Takes in the `count` elements at offset `at` of whatever `state` describes. */
typedef Totals FoldStep(Totals totals, const void *state, int64_t at, size_t count);

TN_INLINE Totals combine_totals(Totals a, Totals b, Combine combine) {
    return (Totals){combine(a.first, b.first), combine(a.second, b.second)};
}

/* Takes `steps` steps of `count` elements, `stride` apart: along a row, or down some columns. */
TN_INLINE Totals fold_steps(const void *state, size_t steps, int64_t stride, size_t count,
                            FoldStep step, Combine combine, Elem identity) {
    const Totals empty = {vec_splat(identity), vec_splat(identity)};
    Totals totals = empty;
    int64_t at = 0;
    for (size_t rounds = steps / CHAINS; rounds > 0;) {
        Totals chains[4] = {empty, empty, empty, empty};
        ROLLED
        do {
            TN_UNROLL
            for (int i = 0; i < CHAINS; i++)
                chains[i] = step(chains[i], state, at + i * stride, count);
            at += CHAINS * stride;
        } while (--rounds % CHAIN_LENGTH != 0);
        if (CHAINS > 1)
            chains[0] = combine_totals(combine_totals(chains[0], chains[1], combine),
                                       combine_totals(chains[2], chains[3], combine), combine);
        totals = combine_totals(totals, chains[0], combine);
    }
    ROLLED
    for (size_t left = steps % CHAINS; left > 0; left--, at += stride)
        totals = step(totals, state, at, count);
    return totals;
}

/* Sweeps a row, leaving totals whose lanes are still to be combined. */
TN_INLINE Totals fold_row(const void *state, int64_t cols, FoldStep step, Combine combine,
                          Elem identity) {
    size_t steps = (size_t)cols / LANES, rest = (size_t)cols % LANES;
    Totals totals = fold_steps(state, steps, LANES, LANES, step, combine, identity);
    return rest ? step(totals, state, cols - (int64_t)rest, rest) : totals;
}

/* Bytes cannot be shuffled across a wide vector, so their halves meet through memory. */
TN_INLINE Vec fold_bytes(Vec *vectors, int64_t count, Combine combine) {
    vectors[count] = vectors[0];
    ROLLED
    for (int half = LANES / 2; half > 0; half /= 2) {
        ROLLED
        for (int64_t i = 0; i < count; i++)
            vectors[i] = combine(vectors[i], vec_load((const Elem *)&vectors[i] + half));
    }
    Elem *results = (Elem *)vectors;
    ROLLED
    for (int64_t i = 1; i < count; i++)
        results[i] = results[i * LANES];
    return vectors[0];
}

/*
 * Lane i of the result combines the lanes of `vectors[i]`, for i below `count`. That takes two
 * shuffles a vector, none waiting for another. The array is overwritten; it has LANES vectors, and
 * one more for bytes.
 */
TN_INLINE Vec fold_each(Vec *vectors, int64_t count, Combine combine) {
    if (ELEM_BYTES == 1)
        return fold_bytes(vectors, count, combine);
    ROLLED
    for (int64_t i = count; i < LANES; i++)
        vectors[i] = vectors[0];
    const Bits evens = vec_lane_numbers() * 2, odds = evens + 1;
    TN_UNROLL
    for (int round = 1; round <= __builtin_ctz(LANES); round++) {
        TN_UNROLL
        for (int i = 0; i < LANES >> round; i++)
            vectors[i] = combine(vec_shuffle(vectors[2 * i], vectors[2 * i + 1], evens),
                                 vec_shuffle(vectors[2 * i], vectors[2 * i + 1], odds));
    }
    return vectors[0];
}

/* Handles the `count` elements from `col` of whatever `state` describes. */
typedef void SweepStep(const void *state, int64_t col, size_t count);

TN_INLINE void sweep(const void *state, int64_t cols, SweepStep step) {
    size_t rest = (size_t)cols % LANES;
    int64_t whole = cols - (int64_t)rest;
    for (int64_t col = 0; col < whole; col += LANES)
        step(state, col, LANES);
    if (rest)
        step(state, whole, rest);
}

#endif
