/* Fused multiply-adds as fast as the core can do them. */
#include "runtime/simd/vector.h"

/* Enough independent sums to hide the latency. */
enum { SUMS = 12 };

/* Returns the floating-point operations done. */
double TN_LOOP(peak)(int64_t rounds) {
    static volatile Elem opaque = 0.5F;
    Vec factor = vec_splat(opaque), sums[SUMS];
    TN_UNROLL
    for (int i = 0; i < SUMS; i++)
        sums[i] = vec_splat(opaque);
    for (int64_t round = 0; round < rounds; round++) {
        TN_UNROLL
        for (int i = 0; i < SUMS; i++)
            sums[i] = vec_fma(sums[i], factor, factor);
    }
    TN_UNROLL
    for (int i = 0; i < SUMS; i++)
        opaque = sums[i][0] / 2;
    int64_t operations = rounds * 2 * LANES * SUMS;
    return (double)operations;
}
