/* Which instruction sets this build and this CPU have. */
#include <string.h>

#include "runtime/cpu/features.h"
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
    if (isa == TN_ISA_AVX2 || isa == TN_ISA_AVX512)
        return tn_cpu_has(isa == TN_ISA_AVX2 ? TN_CPU_AVX2 : TN_CPU_AVX512);
#elif TN_HAS_NEON_LOOPS
    if (isa == TN_ISA_NEON)
        return tn_cpu_has(TN_CPU_NEON);
#endif
    return isa == TN_ISA_BASELINE;
}
