/* What AVX2 and AVX-512 spell alike, but for the prefix that X86() adds. Part of vector.h. */

#if ELEM_IS_FLOAT
#if ELEM_BYTES == 4
#define X86_FLOAT(name) X86(name##_ps)
#else
#define X86_FLOAT(name) X86(name##_pd)
#endif

#define HAS_FMA
TN_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return X86_FLOAT(fmadd)(a, b, c);
}
TN_INLINE Vec vec_sqrt(Vec v) {
    return X86_FLOAT(sqrt)(v);
}
TN_INLINE Vec vec_floor(Vec v) {
    return X86_ROUND(v, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}
TN_INLINE Vec vec_ceil(Vec v) {
    return X86_ROUND(v, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC);
}
TN_INLINE Vec vec_trunc(Vec v) {
    return X86_ROUND(v, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}
TN_INLINE Vec vec_round(Vec v) {
    return X86_ROUND(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

#define HAS_MIN_MAX
TN_INLINE Vec vec_min(Vec a, Vec b) {
    return X86_FLOAT(min)(a, b);
}
TN_INLINE Vec vec_max(Vec a, Vec b) {
    return X86_FLOAT(max)(a, b);
}
#else
#if defined(TN_ELEM_u8)
#define X86_INTEGER(name) X86(name##_epu8)
#elif defined(TN_ELEM_i32)
#define X86_INTEGER(name) X86(name##_epi32)
#elif defined(TN_ELEM_i64) && VECTOR_BYTES == 64
#define X86_INTEGER(name) X86(name##_epi64)
#endif

#ifdef X86_INTEGER
#define HAS_MIN_MAX
TN_INLINE Vec vec_min(Vec a, Vec b) {
    return (Vec)X86_INTEGER(min)((Register)a, (Register)b);
}
TN_INLINE Vec vec_max(Vec a, Vec b) {
    return (Vec)X86_INTEGER(max)((Register)a, (Register)b);
}
#endif
#endif

#if ELEM_IS_FLOAT32
#define HAS_HALVES
TN_INLINE Bits vec_load_halves(const uint16_t *from, size_t count) {
    return (Bits)X86(cvtepu16_epi32)(load_half_register(from, count));
}

TN_INLINE void vec_store_halves(uint16_t *to, Bits bits, size_t count) {
    store_half_register(to, pack_halves((Register)bits), count);
}

#define HAS_FLOAT16
TN_INLINE Vec vec_load_float16(const uint16_t *from, size_t count) {
    return X86(cvtph_ps)(load_half_register(from, count));
}

TN_INLINE void vec_store_float16(uint16_t *to, Vec v, size_t count) {
    store_half_register(to, X86(cvtps_ph)(v, _MM_FROUND_TO_NEAREST_INT), count);
}
#endif

#ifdef TN_ELEM_i32
#define HAS_SHORT_INTEGERS
TN_INLINE Vec vec_load_int16(const int16_t *from, size_t count) {
    return (Vec)X86(cvtepi16_epi32)(load_half_register((const uint16_t *)from, count));
}

TN_INLINE Vec vec_load_int8(const int8_t *from, size_t count) {
    return (Vec)X86(cvtepi8_epi32)(load_byte_register(from, count));
}

TN_INLINE void vec_store_int16(int16_t *to, Vec v, size_t count) {
    store_half_register((uint16_t *)to, pack_halves((Register)(v & UINT16_MAX)), count);
}

TN_INLINE void vec_store_int8(int8_t *to, Vec v, size_t count) {
    store_low_bytes(to, (Register)v, count);
}
#endif
