/* Scalar conversions of float16 and bfloat16, without branches so that loops vectorise. */
#ifndef TENON_RUNTIME_HALF_H
#define TENON_RUNTIME_HALF_H

#include <stdint.h>
#include <string.h>

static inline uint32_t tn_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float tn_float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float tn_bfloat16_to_float(uint16_t half) {
    return tn_float_from_bits((uint32_t)half << 16);
}

static inline uint16_t tn_float_to_bfloat16(float value) {
    uint32_t bits = tn_float_bits(value);
    uint32_t rounded = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    return (uint16_t)((bits & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : rounded);
}

static inline float tn_float16_to_float(uint16_t half) {
    uint32_t sign = (uint32_t)(half & 0x8000) << 16, magnitude = half & 0x7fff;
    uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
    uint32_t subnormal = tn_float_bits((float)(int32_t)magnitude * 0x1p-24F);
    return tn_float_from_bits(sign | (magnitude < 0x400 ? subnormal : normal));
}

static inline uint16_t tn_float_to_float16(float value) {
    uint32_t bits = tn_float_bits(value), magnitude = bits & 0x7fffffff;
    uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    /* Next to 0.5 floats are 2^-24 apart, as subnormal halves are, so the addition rounds. */
    uint32_t subnormal = tn_float_bits(tn_float_from_bits(magnitude) + 0.5F) - tn_float_bits(0.5F);
    uint32_t finite = magnitude < 113U << 23 ? subnormal : normal;
    uint32_t beyond = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
    return (uint16_t)((bits >> 16 & 0x8000) | (magnitude < 143U << 23 ? finite : beyond));
}

/* Rounds so that a second rounding, to either half type, gives what one rounding would have. */
static inline float tn_round_to_odd(double value) {
    float nearest = (float)value;
    double error = __builtin_fabs((double)nearest) - __builtin_fabs(value);
    uint32_t truncated = tn_float_bits(nearest) - (error > 0);
    return tn_float_from_bits(truncated | (error > 0) | (error < 0));
}

#endif
