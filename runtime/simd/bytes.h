/* Copying and filling runs that may be too short to pay for a call, or to fill a vector. */
#ifndef TENON_RUNTIME_SIMD_BYTES_H
#define TENON_RUNTIME_SIMD_BYTES_H

#include "runtime/simd/vector.h"

/* Before loops whose count is unknown, and those that the compiler must leave whole. */
#if TN_SMALL
#define TN_UNROLL_BY_4
#else
#define TN_UNROLL_BY_4 _Pragma("GCC unroll 4")
#endif
#define TN_NO_UNROLL _Pragma("GCC unroll 1")

/* In a loop that would get worse if the compiler vectorised it, or turned it into a call. */
TN_INLINE void keep_as_written(void) {
    __asm__("");
}

/* Writes the first and the last `width` of `bytes`, which overlap in the middle. */
TN_INLINE void write_ends(Elem *to, size_t bytes, const Elem *from, bool advances, size_t width) {
    memcpy(to, from, width);
    memcpy((char *)to + bytes - width, (const char *)from + (advances ? bytes - width : 0), width);
}

/* For 1 to LANES - 1 elements. */
TN_INLINE void write_short(Elem *to, size_t count, const Elem *from, bool advances) {
    size_t bytes = count * sizeof(Elem);
    if (VECTOR_BYTES > 32 && bytes >= 32)
        write_ends(to, bytes, from, advances, VECTOR_BYTES / 2);
    else if (VECTOR_BYTES > 16 && bytes >= 16)
        write_ends(to, bytes, from, advances, 16);
    else if (ELEM_BYTES == 8 || bytes >= 8)
        write_ends(to, bytes, from, advances, 8);
    else if (ELEM_BYTES == 4 || bytes >= 4)
        write_ends(to, bytes, from, advances, 4);
    else if (ELEM_BYTES == 2 || bytes >= 2)
        write_ends(to, bytes, from, advances, 2);
    else
        *to = *from;
}

/* How many elements, from 1 to LANES, lie before the next aligned vector. */
TN_INLINE size_t before_alignment(const Elem *place) {
    return LANES - (uintptr_t)place / sizeof(Elem) % LANES;
}

/* Runs longer than this go to the C library. */
#if TN_SMALL
#define LONGEST_INLINE_RUN 0
#else
#define LONGEST_INLINE_RUN (32 * LANES)
#endif

/* `count` is at least 1. */
TN_INLINE void copy_elements(Elem *to, const Elem *from, size_t count) {
    if (count > LONGEST_INLINE_RUN || LONGEST_INLINE_RUN == 0) {
        memcpy(to, from, count * sizeof(Elem));
    } else if (count < LANES) {
        write_short(to, count, from, true);
    } else {
        vec_store(to, vec_load(from));
        for (size_t i = count > 4 * LANES ? before_alignment(to) : LANES; i < count - LANES;
             i += LANES) {
            vec_store(to + i, vec_load(from + i));
            keep_as_written();
        }
        vec_store(to + count - LANES, vec_load(from + count - LANES));
    }
}

/* `count` is at least 1. */
TN_INLINE void fill_elements(Elem *to, Elem value, size_t count) {
    Vec copies = vec_splat(value);
    if (count < LANES) {
        write_short(to, count, (const Elem *)&copies, false);
        return;
    }
    vec_store(to, copies);
    TN_UNROLL_BY_4
    for (size_t i = before_alignment(to); i < count - LANES; i += LANES)
        vec_store(to + i, copies);
    vec_store(to + count - LANES, copies);
}

#endif
