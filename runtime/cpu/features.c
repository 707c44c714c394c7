/* Asks the CPU. The compiler's runtime keeps the answers, so the library needs no global. */
#include "runtime/cpu/features.h"

#include "runtime/os/capabilities.h"

#if defined(__x86_64__)
/* Every CPU with these has F16C, which not all compilers can ask about. */
static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2");
}

static bool has_avx512(void) {
    return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#endif

bool tn_cpu_has(TnCpuFeature feature) {
#if defined(__x86_64__)
    __builtin_cpu_init();
#endif
    switch (feature) {
#if defined(__x86_64__)
    case TN_CPU_AVX2: return has_avx2();
    case TN_CPU_AVX512: return has_avx512();
    case TN_CPU_AVX512_BF16: return __builtin_cpu_supports("avx512bf16");
    case TN_CPU_AVX512_VNNI: return __builtin_cpu_supports("avx512vnni");
#if __GNUC__ >= 11 || __clang_major__ >= 19 /* older ones cannot ask */
    case TN_CPU_AVX_VNNI: return __builtin_cpu_supports("avxvnni");
#endif
#elif defined(__aarch64__)
    case TN_CPU_NEON: return true;
    case TN_CPU_DOTPROD: return tn_arm_capabilities().dotprod;
    case TN_CPU_I8MM: return tn_arm_capabilities().i8mm;
#endif
    default: return feature == TN_CPU_ANY;
    }
}
