/* AVX2's ways to do what portable.h describes. Part of vector.h. */
#include <immintrin.h>

typedef __m256i Register;

#define X86(name) _mm256_##name
#define X86_ROUND X86_FLOAT(round)

#if ELEM_BYTES == 1
#define BY_LANE(name) _mm256_##name##_epi8
#elif ELEM_BYTES == 2
#define BY_LANE(name) _mm256_##name##_epi16
#elif ELEM_BYTES == 4
#define BY_LANE(name) _mm256_##name##_epi32
#else
#define BY_LANE(name) _mm256_##name##_epi64
#endif

#define HAS_ANY
TN_INLINE bool vec_any(Mask mask) {
    return _mm256_movemask_epi8((Register)mask) != 0;
}

#if ELEM_BYTES != 2
#define HAS_LANE_BITS
TN_INLINE uint64_t vec_lane_bits(Mask mask) {
    return (uint32_t)(ELEM_BYTES == 1   ? _mm256_movemask_epi8((Register)mask)
                      : ELEM_BYTES == 4 ? _mm256_movemask_ps((__m256)mask)
                                        : _mm256_movemask_pd((__m256d)mask));
}
#endif

/* Masks go by words, so halves move in pairs, and then the last by itself. */
TN_INLINE __m128i first_pairs(size_t count) {
    return _mm_cmpgt_epi32(_mm_set1_epi32((int)count / 2), _mm_setr_epi32(0, 1, 2, 3));
}

TN_INLINE __m128i load_half_register(const uint16_t *from, size_t count) {
    if (count == 8)
        return _mm_loadu_si128((const __m128i *)from);
    __m128i last = _mm_set1_epi16((short)(count % 2 ? from[count - 1] : 0));
    __m128i place =
        _mm_cmpeq_epi16(_mm_set1_epi16((short)count), _mm_setr_epi16(1, 2, 3, 4, 5, 6, 7, 8));
    return _mm_maskload_epi32((const int *)from, first_pairs(count)) | (last & place);
}

TN_INLINE void store_half_register(uint16_t *to, __m128i halves, size_t count) {
    if (count == 8) {
        _mm_storeu_si128((__m128i *)to, halves);
        return;
    }
    _mm_maskstore_epi32((int *)to, first_pairs(count), halves);
    if (count % 2)
        to[count - 1] = (uint16_t)((__v8hi)halves)[count - 1];
}

TN_INLINE __m128i pack_halves(Register lanes) {
    return _mm_packus_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
}

TN_INLINE __m128i load_byte_register(const void *from, size_t count) {
    int64_t word = 0;
    memcpy(&word, from, count);
    return _mm_cvtsi64_si128(word);
}

TN_INLINE void store_low_bytes(void *to, Register words, size_t count) {
    __m128i halves = pack_halves(words & _mm256_set1_epi32(UINT8_MAX));
    int64_t word = _mm_cvtsi128_si64(_mm_packus_epi16(halves, halves));
    memcpy(to, &word, count);
}

#if ELEM_BYTES >= 4
TN_INLINE Register first_words(size_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count * (ELEM_BYTES / 4)),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

#define HAS_PARTS
TN_INLINE Vec vec_load_part(const Elem *from, size_t count) {
    return (Vec)_mm256_maskload_epi32((const int *)from, first_words(count));
}

TN_INLINE void vec_store_part(Elem *to, Vec v, size_t count) {
    _mm256_maskstore_epi32((int *)to, first_words(count), (Register)v);
}

#define HAS_BOOLS
TN_INLINE Mask vec_load_bools(const uint8_t *from, size_t count) {
    __m128i bytes = load_byte_register(from, count);
    return (Mask)(LANES == 8 ? _mm256_cvtepu8_epi32(bytes) : _mm256_cvtepu8_epi64(bytes)) > 0;
}

TN_INLINE void vec_store_bools(uint8_t *to, Mask mask, size_t count) {
    /* Packing takes each lane's zero high word with it, so 64-bit lanes are packed once more. */
    __m128i halves = pack_halves((Register)(mask & 1));
    if (LANES == 4)
        halves = _mm_packus_epi32(halves, halves);
    int64_t word = _mm_cvtsi128_si64(_mm_packus_epi16(halves, halves));
    memcpy(to, &word, count);
}
#endif

#include "runtime/simd/x86.h"
