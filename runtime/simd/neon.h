/* NEON's ways to do what portable.h describes. Part of vector.h. */
#include <arm_neon.h>

#define HAS_ANY
TN_INLINE bool vec_any(Mask mask) {
    return vmaxvq_u32((uint32x4_t)mask) != 0;
}

#if ELEM_IS_FLOAT
#if ELEM_BYTES == 4
#define NEON(name) name##q_f32
#else
#define NEON(name) name##q_f64
#endif

#define HAS_FMA
TN_INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return NEON(vfma)(c, a, b);
}
TN_INLINE Vec vec_sqrt(Vec v) {
    return NEON(vsqrt)(v);
}
TN_INLINE Vec vec_floor(Vec v) {
    return NEON(vrndm)(v);
}
TN_INLINE Vec vec_ceil(Vec v) {
    return NEON(vrndp)(v);
}
TN_INLINE Vec vec_trunc(Vec v) {
    return NEON(vrnd)(v);
}
TN_INLINE Vec vec_round(Vec v) {
    return NEON(vrndn)(v);
}
#endif

#if ELEM_IS_FLOAT32
#define HAS_FLOAT16
TN_INLINE Vec vec_load_float16(const uint16_t *from, size_t count) {
    uint16x4_t halves = {0};
    memcpy(&halves, from, count * sizeof *from);
    return vcvt_f32_f16(vreinterpret_f16_u16(halves));
}

TN_INLINE void vec_store_float16(uint16_t *to, Vec v, size_t count) {
    uint16x4_t halves = vreinterpret_u16_f16(vcvt_f16_f32(v));
    memcpy(to, &halves, count * sizeof *to);
}
#endif
