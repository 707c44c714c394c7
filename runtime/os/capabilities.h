/* The extensions of an Arm CPU, which only the system may ask it about. */
#ifndef TENON_RUNTIME_OS_CAPABILITIES_H
#define TENON_RUNTIME_OS_CAPABILITIES_H

#include <stdbool.h>

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

typedef struct TnArmCapabilities {
    bool dotprod, i8mm;
} TnArmCapabilities;

static inline TnArmCapabilities tn_arm_capabilities(void) {
#if defined(__aarch64__) && defined(__linux__)
    return (TnArmCapabilities){getauxval(AT_HWCAP) & HWCAP_ASIMDDP,
                               getauxval(AT_HWCAP2) & HWCAP2_I8MM};
#else
    return (TnArmCapabilities){false, false};
#endif
}

#endif
