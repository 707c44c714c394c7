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

#endif
