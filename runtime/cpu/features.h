/* What a CPU can do beyond its instruction set. A feature adds kernels to a table. */
#ifndef TENON_RUNTIME_CPU_FEATURES_H
#define TENON_RUNTIME_CPU_FEATURES_H

#include <stdbool.h>

typedef enum TnCpuFeature {
    TN_CPU_ANY, /* what every CPU has */
    TN_CPU_AVX2,
    TN_CPU_AVX_VNNI,
    TN_CPU_AVX512,
    TN_CPU_AVX512_BF16,
    TN_CPU_AVX512_VNNI,
    TN_CPU_NEON,
    TN_CPU_DOTPROD,
    TN_CPU_I8MM
} TnCpuFeature;

/* Thread-safe, and cheap enough for every call. */
bool tn_cpu_has(TnCpuFeature feature);

#endif
