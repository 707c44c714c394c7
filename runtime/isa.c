/* Which instruction sets this build and this CPU have. */
#include <string.h>

#include "runtime/loops.h"

static const char names[TN_ISA_COUNT][sizeof "baseline"] = {"baseline", "avx2", "avx512", "neon"};

const char *tn_isa_name(TnIsa isa) {
    return (unsigned)isa < TN_ISA_COUNT ? names[isa] : "unknown";
}

TnIsa tn_isa_named(const char *name) {
    TnIsa isa = TN_ISA_BASELINE;
    while (isa < TN_ISA_COUNT && strcmp(name, names[isa]) != 0)
        isa++;
    return isa;
}

bool tn_isa_available(TnIsa isa) {
#if TN_HAS_X86_LOOPS
    __builtin_cpu_init();
    /* Every CPU with these has F16C, which not all compilers can ask about. */
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi2");
    if (isa == TN_ISA_AVX2)
        return avx2;
    if (isa == TN_ISA_AVX512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#elif TN_HAS_NEON_LOOPS
    if (isa == TN_ISA_NEON)
        return true;
#endif
    return isa == TN_ISA_BASELINE;
}

bool tn_context_set_isa(TnKernelContext *ctx, TnIsa isa) {
    TN_TRY(tn_ok(ctx));
    if (!tn_isa_available(isa))
        return tn_fail(ctx, TN_UNSUPPORTED, "this CPU or build lacks the instruction set %s",
                       tn_isa_name(isa));
    ctx->isa = isa;
    return true;
}
