/*
 * Random bits from Threefry-2x32 with 20 rounds (Salmon et al., "Parallel random numbers: as easy
 * as 1, 2, 3"). It only adds, rotates and xors 32-bit lanes, which every instruction set can.
 */
#include "kernels/random/random_loops.h"
#include "runtime/simd/transpose.h"

enum { ROUNDS = 20, CHAINS = VECTOR_BYTES > 16 ? 4 : 2 }; /* chains hide each other's latency */

TN_INLINE void encrypt(Bits *low, Bits *high, const uint32_t keys[3]) {
    static const uint8_t rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
    TN_UNROLL
    for (int round = 0; round <= ROUNDS; round++) {
        int rotation = rotations[round % 8], injection = round / 4;
        TN_UNROLL
        for (int i = 0; i < CHAINS; i++) {
            if (round % 4 == 0) {
                low[i] += keys[injection % 3];
                high[i] += keys[(injection + 1) % 3] + (uint32_t)injection;
            }
            if (round < ROUNDS) {
                low[i] += high[i];
                high[i] = (high[i] << rotation | high[i] >> (32 - rotation)) ^ low[i];
            }
        }
    }
}

void TN_LOOP(draw)(uint64_t *draws, uint64_t seed, uint64_t first, size_t count) {
    uint32_t keys[3] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
    keys[2] = keys[0] ^ keys[1] ^ 0x1BD11BDA;
    for (size_t done = 0; done < count; done += CHAINS * LANES, first += CHAINS * LANES) {
        Bits low[CHAINS], high[CHAINS];
        TN_UNROLL
        for (int i = 0; i < CHAINS; i++) {
            low[i] = vec_lane_numbers() + (uint32_t)(first + i * LANES);
            high[i] = (uint32_t)(first >> 32) - (Bits)(low[i] < (uint32_t)first);
        }
        encrypt(low, high, keys);
        TN_UNROLL
        for (int i = 0; i < 2 * CHAINS; i++)
            vec_store((Elem *)(draws + done) + i * LANES,
                      vec_zip((Vec)low[i / 2], (Vec)high[i / 2], i % 2));
    }
}
