/* Transposing a square of elements in registers. */
#ifndef TENON_RUNTIME_SIMD_TRANSPOSE_H
#define TENON_RUNTIME_SIMD_TRANSPOSE_H

#include "runtime/simd/vector.h"

/* Alternates the lanes of a and b, from their low halves if `half` is 0 and high halves if 1. */
TN_INLINE Vec vec_zip(Vec a, Vec b, int half) {
    Bits lane = vec_lane_numbers();
    return vec_shuffle(a, b, (lane >> 1) + (lane & 1) * LANES + (ElemBits)(half * LANES / 2));
}

/*
 * Interleaves `count` vectors, a power of two up to 16: read end to end, they then give lane 0 of
 * each, lane 1 of each, and so on. With LANES vectors that is a transpose.
 */
TN_INLINE void vec_interleave(Vec *rows, int count) {
    TN_UNROLL
    for (int round = 0; round < __builtin_ctz((unsigned)count); round++) {
        Vec zipped[16];
        TN_UNROLL
        for (int i = 0; i < count; i++)
            zipped[i] = vec_zip(rows[i / 2], rows[i / 2 + count / 2], i % 2);
        TN_UNROLL
        for (int i = 0; i < count; i++)
            rows[i] = zipped[i];
    }
}

#endif
