/* Loads kernels from shared libraries. Builds for systems without dlopen() leave this file out. */
#include "tenon/plugin.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* dlopen() would search the library path for a name without a slash. */
static void *open_library(TnKernelContext *ctx, const char *path) {
    char anchored[4096];
    int length = snprintf(anchored, sizeof anchored, "%s%s", strchr(path, '/') ? "" : "./", path);
    if (length < 0 || (size_t)length >= sizeof anchored) {
        tn_fail(ctx, TN_IO_ERROR, "the path is longer than %zu bytes", sizeof anchored - 1);
        return NULL;
    }
    void *library = dlopen(anchored, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        tn_fail(ctx, TN_IO_ERROR, "%s", dlerror());
    return library;
}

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
    void *library = open_library(ctx, path);
    if (library && register_files(ctx, registry, dlsym(library, "tn_plugin_index")))
        return library;
    tn_fail_within(ctx, "plugin %.200s", path);
    tn_plugin_unload(library);
    return NULL;
}

void tn_plugin_unload(TnPlugin *plugin) {
    if (plugin)
        dlclose(plugin);
}
