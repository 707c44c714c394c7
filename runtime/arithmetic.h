/* Small integer arithmetic on sizes. */
#ifndef TENON_RUNTIME_ARITHMETIC_H
#define TENON_RUNTIME_ARITHMETIC_H

#include "tenon/base.h"

static inline int64_t tn_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}
static inline int64_t tn_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}
static inline int64_t tn_abs(int64_t a) {
    return a < 0 ? -a : a;
}

/* For a >= 0 and b > 0. */
static inline int64_t tn_ceil_div(int64_t a, int64_t b) {
    return a / b + (a % b != 0);
}
static inline int64_t tn_round_up(int64_t a, int64_t b) {
    return tn_ceil_div(a, b) * b;
}

/* These stop at SIZE_MAX, which no allocator grants. */
static inline size_t tn_saturating_add(size_t a, size_t b) {
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t tn_saturating_bytes(int64_t count, size_t size) {
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

/* `alignment` is a power of two. */
static inline size_t tn_saturating_align(size_t size, size_t alignment) {
    return tn_saturating_add(size, -size & (alignment - 1));
}

#endif
