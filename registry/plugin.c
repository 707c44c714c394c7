/* Loads kernels from shared libraries. Builds for systems without them leave this file out. */
#include "tenon/plugin.h"

#include <inttypes.h>

#include "runtime/os/library.h"

static bool count_kernels(TnKernelContext *ctx, const TnPluginIndex *index, size_t *count) {
    if (!index)
        return tn_fail(ctx, TN_INVALID_ARGUMENT,
                       "it holds no kernels; link the C file that tenon-gen wrote into it, "
                       "compiled with -fPIC");
    for (const TnPluginFile *const *file = index->begin; file < index->end; file++) {
        if ((*file)->abi_version != TN_ABI_VERSION)
            return tn_fail(ctx, TN_UNSUPPORTED,
                           "it was built for ABI version %" PRIu32 ", but Tenon " TN_VERSION
                           " has ABI version %d; generate and compile it again",
                           (*file)->abi_version, TN_ABI_VERSION);
        *count += (*file)->count;
    }
    return true;
}

/* One registration for all files keeps the whole plugin all-or-nothing. */
static bool register_files(TnKernelContext *ctx, TnRegistry *registry, const TnPluginIndex *index) {
    size_t total = 0;
    TN_TRY(count_kernels(ctx, index, &total));
    if (total == 0)
        return true;
    const TnKernel **kernels = tn_allocate(ctx, total, sizeof(const TnKernel *));
    TN_TRY(kernels);
    size_t count = 0;
    for (const TnPluginFile *const *file = index->begin; file < index->end; file++)
        for (size_t i = 0; i < (*file)->count; i++)
            kernels[count++] = (*file)->kernels[i];
    bool ok = tn_registry_add(ctx, registry, kernels, count);
    tn_release(ctx->allocator, (void *)kernels);
    return ok;
}

TnPlugin *tn_plugin_load(TnKernelContext *ctx, TnRegistry *registry, const char *path) {
    if (!tn_ok(ctx))
        return NULL;
    if (!registry || !path) {
        tn_fail(ctx, TN_INVALID_ARGUMENT, "loading a plugin takes a registry and a path");
        return NULL;
    }
    void *library = tn_open_library(ctx, path);
    if (library && register_files(ctx, registry, tn_library_symbol(library, "tn_plugin_index")))
        return library;
    tn_fail_within(ctx, "plugin %.200s", path);
    tn_plugin_unload(library);
    return NULL;
}

void tn_plugin_unload(TnPlugin *plugin) {
    tn_close_library(plugin);
}
