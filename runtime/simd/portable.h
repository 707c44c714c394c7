/* The operations that instruction sets have their own ways to do, in plain C. Part of vector.h. */

#if LANES == 1
static inline Vec vec_load_part(const Elem *from, size_t count) {
    return (Vec){count ? *from : 0};
}

static inline void vec_store_part(Elem *to, Vec v, size_t count) {
    if (count)
        *to = v[0];
}
#elif !defined(HAS_PARTS)
/* The first `count` lanes, for count <= LANES. The others are zero, and their memory untouched. */
static inline Vec vec_load_part(const Elem *from, size_t count) {
    Vec v = {0};
    memcpy(&v, from, count * sizeof(Elem));
    return v;
}

static inline void vec_store_part(Elem *to, Vec v, size_t count) {
    memcpy(to, &v, count * sizeof(Elem));
}
#endif

#ifndef HAS_BOOLS
typedef uint8_t LaneBytes __attribute__((vector_size(LANES)));

/* Between a mask and `count` bools, for count <= LANES. */
TN_INLINE Mask vec_load_bools(const uint8_t *from, size_t count) {
    LaneBytes bytes = {0};
    memcpy(&bytes, from, count);
    return __builtin_convertvector(bytes, Mask) != 0;
}

TN_INLINE void vec_store_bools(uint8_t *to, Mask mask, size_t count) {
    LaneBytes bytes = __builtin_convertvector(mask, LaneBytes) & 1;
    memcpy(to, &bytes, count);
}
#endif

#ifndef HAS_ANY
TN_INLINE bool vec_any(Mask mask) {
    uint64_t words[2] = {0};
    memcpy(words, &mask, sizeof mask);
    return words[0] | words[1];
}
#endif

#ifndef HAS_LANE_BITS
/* Bit i says whether lane i holds. */
TN_INLINE uint64_t vec_lane_bits(Mask mask) {
    uint64_t bits = 0;
    for (int i = 0; i < LANES; i++)
        bits |= (uint64_t)(mask[i] & 1) << i;
    return bits;
}
#endif

#ifndef HAS_MIN_MAX
/* These give `b` if either is NaN. */
TN_INLINE Vec vec_min(Vec a, Vec b) {
    return vec_select(a < b, a, b);
}
TN_INLINE Vec vec_max(Vec a, Vec b) {
    return vec_select(a > b, a, b);
}
#endif

#if ELEM_IS_FLOAT
/* Applies a scalar function to each lane. */
TN_INLINE Vec vec_each(Vec v, Elem function(Elem)) {
    for (int i = 0; i < LANES; i++)
        v[i] = function(v[i]);
    return v;
}
#endif

#if ELEM_IS_FLOAT && !defined(HAS_FMA)
/* a * b + c, rounded once where HAS_FMA is defined and twice elsewhere. */
TN_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return a * b + c;
}
static inline Vec vec_sqrt(Vec v) {
    return vec_each(v, ELEM_LIBM(sqrt));
}
static inline Vec vec_floor(Vec v) {
    return vec_each(v, ELEM_LIBM(floor));
}
static inline Vec vec_ceil(Vec v) {
    return vec_each(v, ELEM_LIBM(ceil));
}
static inline Vec vec_trunc(Vec v) {
    return vec_each(v, ELEM_LIBM(trunc));
}

/* To the nearest integer, and ties to even. */
static inline Vec vec_round(Vec v) {
    return vec_each(v, ELEM_LIBM(rint));
}
#endif

#if ELEM_IS_FLOAT32 && !defined(HAS_HALVES)
typedef uint16_t Halves __attribute__((vector_size(2 * LANES)));

/* Between `count` 16-bit values and the low halves of lanes, for count <= LANES. */
TN_INLINE Bits vec_load_halves(const uint16_t *from, size_t count) {
    Halves halves = {0};
    memcpy(&halves, from, count * sizeof *from);
    return __builtin_convertvector(halves, Bits);
}

TN_INLINE void vec_store_halves(uint16_t *to, Bits bits, size_t count) {
    Halves halves = __builtin_convertvector(bits, Halves);
    memcpy(to, &halves, count * sizeof *to);
}
#endif

#if ELEM_IS_FLOAT32 && !defined(HAS_FLOAT16)
static inline Vec vec_load_float16(const uint16_t *from, size_t count) {
    Vec v = {0};
    for (size_t i = 0; i < count; i++)
        v[i] = tn_float16_to_float(from[i]);
    return v;
}

static inline void vec_store_float16(uint16_t *to, Vec v, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = tn_float_to_float16(v[i]);
}
#endif

#if ELEM_IS_FLOAT32
TN_INLINE Vec vec_load_bfloat16(const uint16_t *from, size_t count) {
    return (Vec)(vec_load_halves(from, count) << 16);
}

TN_INLINE void vec_store_bfloat16(uint16_t *to, Vec v, size_t count) {
    Bits bits = (Bits)v, rounded = bits + 0x7fff + (bits >> 16 & 1);
    vec_store_halves(to, (Bits)vec_select(vec_is_nan(v), vec_splat(NAN), (Vec)rounded) >> 16,
                     count);
}
#endif

#if defined(TN_ELEM_i32) && !defined(HAS_SHORT_INTEGERS)
/* Between lanes and `count` shorter integers, for count <= LANES. Storing wraps. */
TN_INLINE Vec vec_load_int16(const int16_t *from, size_t count) {
    Vec v = {0};
    for (size_t i = 0; i < count; i++)
        v[i] = from[i];
    return v;
}

TN_INLINE Vec vec_load_int8(const int8_t *from, size_t count) {
    Vec v = {0};
    for (size_t i = 0; i < count; i++)
        v[i] = from[i];
    return v;
}

TN_INLINE void vec_store_int16(int16_t *to, Vec v, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = (int16_t)v[i];
}

TN_INLINE void vec_store_int8(int8_t *to, Vec v, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = (int8_t)v[i];
}
#endif
