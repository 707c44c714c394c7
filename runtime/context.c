/* A context's life and settings. */
#include "tenon/context.h"

const char *tn_version(void) {
    return TN_VERSION;
}

void tn_context_init(TnKernelContext *ctx, const TnAllocator *allocator) {
    *ctx = (TnKernelContext){.allocator = allocator};
    for (TnIsa isa = TN_ISA_BASELINE; isa < TN_ISA_COUNT; isa++)
        if (tn_isa_available(isa))
            ctx->isa = isa;
}

bool tn_context_set_isa(TnKernelContext *ctx, TnIsa isa) {
    TN_TRY(tn_ok(ctx));
    if (!tn_isa_available(isa))
        return tn_fail(ctx, TN_UNSUPPORTED, "this CPU or build lacks the instruction set %s",
                       tn_isa_name(isa));
    ctx->isa = isa;
    return true;
}

void tn_context_release(TnKernelContext *ctx) {
    tn_context_set_scratch(ctx, NULL, 0);
}

void tn_context_seed(TnKernelContext *ctx, uint64_t seed) {
    ctx->random_seed = seed;
    ctx->random_counter = 0;
}
