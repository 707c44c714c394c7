/* Interleaving and transposing vectors in registers. */
#ifndef TENON_RUNTIME_SIMD_TRANSPOSE_H
#define TENON_RUNTIME_SIMD_TRANSPOSE_H

#include "runtime/simd/vector.h"

/* Alternates the lanes of a and b, from their low halves if `half` is 0 and high halves if 1. */
TN_INLINE Vec vec_zip(Vec a, Vec b, int half) {
    Bits lane = vec_lane_numbers();
    return vec_shuffle(a, b, (lane >> 1) + (lane & 1) * LANES + (ElemBits)(half * LANES / 2));
}

/*
 * A vector is made of 16-byte pieces. Shuffles that keep lanes within their piece, or that move
 * whole pieces, are one instruction everywhere, so the functions below use no others.
 */
#define PIECES (VECTOR_BYTES < 16 ? 1 : VECTOR_BYTES / 16)
#define PIECE_LANES (LANES / PIECES)

TN_INLINE Vec vec_zip_within_pieces(Vec a, Vec b, int half) {
#if PIECES == 1
    return vec_zip(a, b, half);
#else
    return (Vec)(half ? BY_LANE(unpackhi)((Register)a, (Register)b)
                      : BY_LANE(unpacklo)((Register)a, (Register)b));
#endif
}

TN_INLINE Vec vec_zip_pieces(Vec a, Vec b, int half) {
#if PIECES > 1
    typedef long long Longs __attribute__((vector_size(VECTOR_BYTES)));
    Longs x = (Longs)a, y = (Longs)b;
#endif
#if PIECES == 4
    return (Vec)(half ? __builtin_shufflevector(x, y, 4, 5, 12, 13, 6, 7, 14, 15)
                      : __builtin_shufflevector(x, y, 0, 1, 8, 9, 2, 3, 10, 11));
#elif PIECES == 2
    return (Vec)(half ? __builtin_shufflevector(x, y, 2, 3, 6, 7)
                      : __builtin_shufflevector(x, y, 0, 1, 4, 5));
#else
    return half ? b : a;
#endif
}

/* The most vectors that are shuffled together. */
#define MAX_GROUP (LANES < 16 ? LANES : 16)

/*
 * Riffles each group of `size` vectors like a deck of cards, log2(`ways`) times. The cards are
 * whole pieces, or else the lanes within each piece.
 */
TN_INLINE void vec_riffle(Vec *rows, int count, int size, int ways, bool of_pieces) {
    const int rounds = __builtin_ctz((unsigned)ways);
    TN_UNROLL
    for (int round = 0; round < rounds; round++) {
        Vec zipped[MAX_GROUP];
        TN_UNROLL
        for (int i = 0; i < count; i += 2) {
            const int first = i / size * size + i % size / 2;
            Vec a = rows[first], b = rows[first + size / 2];
            zipped[i] = of_pieces ? vec_zip_pieces(a, b, 0) : vec_zip_within_pieces(a, b, 0);
            zipped[i + 1] = of_pieces ? vec_zip_pieces(a, b, 1) : vec_zip_within_pieces(a, b, 1);
        }
        TN_UNROLL
        for (int i = 0; i < count; i++)
            rows[i] = zipped[i];
    }
}

/* Renames vectors that stood in lines of `width` so that they stand column by column. */
TN_INLINE void vec_regroup(Vec *to, const Vec *from, int count, int width) {
    TN_UNROLL
    for (int i = 0; i < count; i++)
        to[i % width * (count / width) + i / width] = from[i];
}

/*
 * Interleaves `count` vectors, a power of two from 2 to MAX_GROUP: read end to end, they then give
 * lane 0 of each, lane 1 of each, and so on. With LANES vectors that is a transpose.
 */
TN_INLINE void vec_interleave(Vec *rows, int count) {
    const int lanes = count < PIECE_LANES ? count : PIECE_LANES;
    const int pieces = count < PIECES ? count : PIECES;
    Vec regrouped[MAX_GROUP];
    vec_riffle(rows, count, lanes, lanes, false);
    vec_regroup(regrouped, rows, count, lanes);
    vec_riffle(regrouped, count, pieces, pieces, true);
    vec_regroup(rows, regrouped, count, pieces);
}

/* Undoes vec_interleave(): enough riffles put any deck back in order. */
TN_INLINE void vec_deinterleave(Vec *rows, int count) {
    const int lanes = count < PIECE_LANES ? count : PIECE_LANES;
    const int pieces = count < PIECES ? count : PIECES;
    Vec regrouped[MAX_GROUP];
    vec_regroup(regrouped, rows, count, count / pieces);
    vec_riffle(regrouped, count, pieces, PIECES, true);
    vec_regroup(rows, regrouped, count, count / lanes);
    vec_riffle(rows, count, lanes, PIECE_LANES, false);
}

#endif
