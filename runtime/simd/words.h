/* Vectors of int32 with as many lanes as `Vec`, for floats that are stored as small integers. */
#ifndef TENON_RUNTIME_SIMD_WORDS_H
#define TENON_RUNTIME_SIMD_WORDS_H

#include "runtime/simd/vector.h"

typedef int32_t Words __attribute__((vector_size(4 * LANES)));

/* Between words and `count` bytes, for count <= LANES. Loading extends signs, and storing wraps. */
#if ELEM_BYTES == 4 && defined(X86)
TN_INLINE Words words_load_bytes(const void *from, size_t count) {
    return (Words)X86(cvtepi8_epi32)(load_byte_register(from, count));
}

TN_INLINE void words_store_bytes(void *to, Words words, size_t count) {
    store_low_bytes(to, (Register)words, count);
}
#else
typedef int8_t WordBytes __attribute__((vector_size(LANES)));

TN_INLINE Words words_load_bytes(const void *from, size_t count) {
    WordBytes bytes = {0};
    memcpy(&bytes, from, count);
    return __builtin_convertvector(bytes, Words);
}

TN_INLINE void words_store_bytes(void *to, Words words, size_t count) {
    WordBytes bytes = __builtin_convertvector(words, WordBytes);
    memcpy(to, &bytes, count);
}
#endif

#if ELEM_IS_FLOAT32
/* To the nearest integer, which must fit, and ties to even. */
TN_INLINE Words words_round(Vec v) {
#if defined(X86)
    return (Words)X86(cvtps_epi32)(v);
#elif defined(NEON)
    return vcvtnq_s32_f32(v);
#else
    return __builtin_convertvector(vec_round(v), Words);
#endif
}

/* Four vectors of values that fit in int8, as one vector of bytes. */
TN_INLINE Bits words_pack_bytes(const Words *words) {
#if defined(X86)
    /* Packing works within pieces of 16 bytes, which leaves groups of four to be put in order. */
    const Vec mixed =
        (Vec)X86(packs_epi16)(X86(packs_epi32)((Register)words[0], (Register)words[1]),
                              X86(packs_epi32)((Register)words[2], (Register)words[3]));
    const Bits lane = vec_lane_numbers();
    return (Bits)vec_shuffle(mixed, mixed, lane % (LANES / 4) * 4 + lane / (LANES / 4));
#elif defined(NEON)
    return (Bits)vuzp1q_s8((int8x16_t)vuzp1q_s16((int16x8_t)words[0], (int16x8_t)words[1]),
                           (int8x16_t)vuzp1q_s16((int16x8_t)words[2], (int16x8_t)words[3]));
#else
    Bits bytes = {0};
    for (int i = 0; i < 4; i++)
        words_store_bytes((char *)&bytes + i * LANES, words[i], LANES);
    return bytes;
#endif
}
#endif

#endif
