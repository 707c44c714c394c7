/* The CPU's own controls: a thread's floating-point mode, and the hint that it is spinning. */
#ifndef TENON_RUNTIME_CPU_CONTROL_H
#define TENON_RUNTIME_CPU_CONTROL_H

#include "tenon/base.h"

/* How results are rounded, and whether subnormals are flushed to zero. */
typedef uint64_t TnFloatMode;

#if defined(__x86_64__)
static inline TnFloatMode tn_float_mode(void) {
    const uint32_t exception_flags = 0x3F;
    return __builtin_ia32_stmxcsr() & ~exception_flags;
}

static inline void tn_set_float_mode(TnFloatMode mode) {
    __builtin_ia32_ldmxcsr((uint32_t)mode);
}

static inline void tn_spin_hint(void) {
    __builtin_ia32_pause();
}
#elif defined(__aarch64__)
static inline TnFloatMode tn_float_mode(void) {
    TnFloatMode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static inline void tn_set_float_mode(TnFloatMode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

static inline void tn_spin_hint(void) {
    __asm__ volatile("yield");
}
#else
static inline TnFloatMode tn_float_mode(void) {
    return 0;
}

static inline void tn_set_float_mode(TnFloatMode mode) {
    (void)mode;
}

static inline void tn_spin_hint(void) {}
#endif

#endif
