/* AVX-512's ways to do what portable.h describes. Part of vector.h. */
#include <immintrin.h>

typedef __m512i Register;

#define X86(name) _mm512_##name
#define X86_ROUND X86_FLOAT(roundscale)

#if ELEM_BYTES == 1
#define BY_LANE(name) _mm512_##name##_epi8
#define LANE_BITS _mm512_movepi8_mask
#elif ELEM_BYTES == 2
#define BY_LANE(name) _mm512_##name##_epi16
#define LANE_BITS _mm512_movepi16_mask
#elif ELEM_BYTES == 4
#define BY_LANE(name) _mm512_##name##_epi32
#define LANE_BITS _mm512_movepi32_mask
#else
#define BY_LANE(name) _mm512_##name##_epi64
#define LANE_BITS _mm512_movepi64_mask
#endif

TN_INLINE uint64_t first_bits(size_t count) {
    return _bzhi_u64(UINT64_MAX, (unsigned)count);
}

#define HAS_PARTS
TN_INLINE Vec vec_load_part(const Elem *from, size_t count) {
    return (Vec)BY_LANE(maskz_loadu)(first_bits(count), from);
}

TN_INLINE void vec_store_part(Elem *to, Vec v, size_t count) {
    BY_LANE(mask_storeu)(to, first_bits(count), (Register)v);
}

#define HAS_ANY
TN_INLINE bool vec_any(Mask mask) {
    return LANE_BITS((Register)mask) != 0;
}

#define HAS_LANE_BITS
TN_INLINE uint64_t vec_lane_bits(Mask mask) {
    return LANE_BITS((Register)mask);
}

#define HAS_BOOLS
#if LANES <= 16
TN_INLINE Mask vec_load_bools(const uint8_t *from, size_t count) {
    __m128i bytes = _mm_maskz_loadu_epi8((__mmask16)first_bits(count), from);
    return (Mask)BY_LANE(cvtepu8)(bytes) != 0;
}

TN_INLINE void vec_store_bools(uint8_t *to, Mask mask, size_t count) {
    __m128i bytes = _mm_maskz_set1_epi8(LANE_BITS((Register)mask), 1);
    _mm_mask_storeu_epi8(to, (__mmask16)first_bits(count), bytes);
}
#else
TN_INLINE Mask vec_load_bools(const uint8_t *from, size_t count) {
    Register bytes = _mm512_maskz_loadu_epi8(first_bits(count), from);
    return (Mask)BY_LANE(movm)(_mm512_test_epi8_mask(bytes, bytes));
}

TN_INLINE void vec_store_bools(uint8_t *to, Mask mask, size_t count) {
    Register bytes = _mm512_maskz_set1_epi8(LANE_BITS((Register)mask), 1);
    _mm512_mask_storeu_epi8(to, first_bits(count), bytes);
}
#endif

TN_INLINE __m256i load_half_register(const uint16_t *from, size_t count) {
    if (__builtin_constant_p(count) && count == 16)
        return _mm256_loadu_si256((const __m256i *)from);
    return _mm256_maskz_loadu_epi16((__mmask16)first_bits(count), from);
}

TN_INLINE void store_half_register(uint16_t *to, __m256i halves, size_t count) {
    if (__builtin_constant_p(count) && count == 16)
        _mm256_storeu_si256((__m256i *)to, halves);
    else
        _mm256_mask_storeu_epi16(to, (__mmask16)first_bits(count), halves);
}

TN_INLINE __m256i pack_halves(Register lanes) {
    return _mm512_cvtepi32_epi16(lanes);
}

TN_INLINE __m128i load_byte_register(const void *from, size_t count) {
    return _mm_maskz_loadu_epi8((__mmask16)first_bits(count), from);
}

TN_INLINE void store_low_bytes(void *to, Register words, size_t count) {
    _mm_mask_storeu_epi8(to, (__mmask16)first_bits(count), _mm512_cvtepi32_epi8(words));
}

#include "runtime/simd/x86.h"
