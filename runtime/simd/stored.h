/* Loading and storing vectors whose elements are kept in a narrower dtype than they compute in. */
#ifndef TENON_RUNTIME_SIMD_STORED_H
#define TENON_RUNTIME_SIMD_STORED_H

#include "runtime/simd/vector.h"

/*
 * Float32 computes for float16 and bfloat16, and int32 for int16 and int8. Uint8 can hold int8
 * with a bias, which keeps its order. Bools are masks.
 */
typedef enum Storage { STORED_PLAIN, STORED_NARROW, STORED_OTHER_NARROW, STORED_BOOLS } Storage;

enum { INT8_BIAS = 128 };

#if ELEM_IS_FLOAT32
#define NARROW_DTYPE TN_FLOAT16
#define OTHER_NARROW_BYTES 2
#define STORED_IN_PAIRS STORED_OTHER_NARROW

/* The low (0) or high (1) half of each lane, of the storage that takes no shuffle to widen. */
TN_INLINE Vec vec_from_pairs(Bits pairs, int half) {
    return (Vec)(half ? pairs & 0xffff0000 : pairs << 16);
}

TN_INLINE Vec vec_load_narrow(const void *from, Storage storage, size_t count) {
    return storage == STORED_NARROW ? vec_load_float16(from, count)
                                    : vec_load_bfloat16(from, count);
}

TN_INLINE void vec_store_narrow(void *to, Storage storage, Vec v, size_t count) {
    if (storage == STORED_NARROW)
        vec_store_float16(to, v, count);
    else
        vec_store_bfloat16(to, v, count);
}
#elif defined(TN_ELEM_i32)
#define NARROW_DTYPE TN_INT16
#define OTHER_NARROW_BYTES 1
#define STORED_IN_PAIRS STORED_NARROW

TN_INLINE Vec vec_from_pairs(Bits pairs, int half) {
    return (Vec)(half ? pairs : pairs << 16) >> 16;
}

TN_INLINE Vec vec_load_narrow(const void *from, Storage storage, size_t count) {
    return storage == STORED_NARROW ? vec_load_int16(from, count) : vec_load_int8(from, count);
}

TN_INLINE void vec_store_narrow(void *to, Storage storage, Vec v, size_t count) {
    if (storage == STORED_NARROW)
        vec_store_int16(to, v, count);
    else
        vec_store_int8(to, v, count);
}
#elif defined(TN_ELEM_u8)
#define NARROW_DTYPE TN_INT8
#define OTHER_NARROW_BYTES 1

TN_INLINE Vec vec_load_narrow(const void *from, Storage storage, size_t count) {
    (void)storage;
    return vec_load_upto(from, count) ^ INT8_BIAS;
}

TN_INLINE void vec_store_narrow(void *to, Storage storage, Vec v, size_t count) {
    (void)storage;
    vec_store_upto(to, v ^ INT8_BIAS, count);
}
#else
#define OTHER_NARROW_BYTES 0
#endif

/* For a dtype that this element type computes for. */
TN_INLINE Storage storage_of(TnDtype dtype) {
#if defined(NARROW_DTYPE) && !defined(TN_FLOAT32_ONLY)
    if (dtype != ELEM_DTYPE && dtype != TN_BOOL)
        return dtype == NARROW_DTYPE ? STORED_NARROW : STORED_OTHER_NARROW;
#endif
    (void)dtype;
    return STORED_PLAIN;
}

TN_INLINE size_t stored_size(Storage storage) {
    if (storage == STORED_PLAIN || ELEM_BYTES == 1)
        return ELEM_BYTES;
    if (storage == STORED_OTHER_NARROW)
        return OTHER_NARROW_BYTES;
    return storage == STORED_BOOLS ? 1 : 2;
}

/* `count` is at most LANES. */
TN_INLINE Vec vec_load_stored(const void *from, Storage storage, size_t count) {
    if (storage == STORED_BOOLS)
        return (Vec)vec_load_bools(from, count);
#ifdef NARROW_DTYPE
    if (storage != STORED_PLAIN)
        return vec_load_narrow(from, storage, count);
#endif
    return vec_load_upto(from, count);
}

TN_INLINE void vec_store_stored(void *to, Storage storage, Vec v, size_t count) {
    if (storage == STORED_BOOLS)
        vec_store_bools(to, (Mask)v, count);
#ifdef NARROW_DTYPE
    else if (storage != STORED_PLAIN)
        vec_store_narrow(to, storage, v, count);
#endif
    else
        vec_store_upto(to, v, count);
}

/* A vector's worth of copies of an element of `size` bytes: 1, 2, or a whole lane. */
TN_INLINE Bits vec_repeat_bytes(const void *element, size_t size) {
    const ElemBits ones = (ElemBits)-1;
    if (size == ELEM_BYTES)
        return *(const ElemBits *)element + (Bits){0};
    return (ElemBits)(size == 1 ? ones / UINT8_MAX * *(const uint8_t *)element
                                : ones / UINT16_MAX * *(const uint16_t *)element) +
           (Bits){0};
}

#endif
