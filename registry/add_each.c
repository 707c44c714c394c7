/* Registers kernels that lie apart in memory, as generated ones do. */
#include "tenon/plugin.h"

bool tn_registry_add_each(TnKernelContext *ctx, TnRegistry *registry,
                          const TnKernel *const *kernels, size_t count) {
    if (count == 0)
        return tn_ok(ctx);
    TnKernel *copies = tn_allocate(ctx, count, sizeof *copies);
    TN_TRY(copies);
    for (size_t i = 0; i < count; i++)
        copies[i] = *kernels[i];
    bool ok = tn_registry_add(ctx, registry, copies, count);
    tn_release(ctx->allocator, copies);
    return ok;
}
