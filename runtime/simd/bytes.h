/* Copying a run of bytes that may be too short to pay for a call. */
#ifndef TENON_RUNTIME_SIMD_BYTES_H
#define TENON_RUNTIME_SIMD_BYTES_H

#include "runtime/simd/vector.h"

/* For `width` <= `count` <= 2 * `width`: the two moves overlap in the middle. */
TN_INLINE void copy_both_ends(char *to, const char *from, size_t count, size_t width) {
    memcpy(to, from, width);
    memcpy(to + count - width, from + count - width, width);
}

/* Copies `count` elements, at least one. In a loop over equal rows the branches cost nothing. */
TN_INLINE void copy_elements(Elem *to, const Elem *from, size_t count) {
    size_t bytes = count * sizeof(Elem);
#ifdef __OPTIMIZE_SIZE__
    memcpy(to, from, bytes);
#else
    if (bytes > 32 * VECTOR_BYTES) {
        memcpy(to, from, bytes);
    } else if (count >= LANES) {
        for (size_t i = 0; i + LANES < count; i += LANES) {
            vec_store(to + i, vec_load(from + i));
            __asm__(""); /* or the compiler turns the loop back into a call */
        }
        vec_store(to + count - LANES, vec_load(from + count - LANES));
    } else if (bytes >= 32) {
        copy_both_ends((char *)to, (const char *)from, bytes, 32);
    } else if (bytes >= 16) {
        copy_both_ends((char *)to, (const char *)from, bytes, 16);
    } else if (bytes >= 8 || ELEM_BYTES == 8) {
        copy_both_ends((char *)to, (const char *)from, bytes, 8);
    } else if (bytes >= 4 || ELEM_BYTES == 4) {
        copy_both_ends((char *)to, (const char *)from, bytes, 4);
    } else if (bytes >= 2 || ELEM_BYTES == 2) {
        copy_both_ends((char *)to, (const char *)from, bytes, 2);
    } else {
        *to = *from;
    }
#endif
}

#endif
