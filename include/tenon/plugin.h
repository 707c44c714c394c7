/*
 * Plugins: shared libraries of kernels. Compile what tenon-gen wrote and the kernels with
 * `-fPIC -shared`, and the result is one; it may hold any number of YAML files.
 */
#ifndef TENON_PLUGIN_H
#define TENON_PLUGIN_H

#include "tenon/registry.h"

TN_BEGIN_DECLS

typedef struct TnPlugin TnPlugin;

/*
 * Opens the library at `path`, which is never searched for, and registers its kernels: all of them
 * or, on failure, none. Returns NULL on failure; a plugin built for another TN_ABI_VERSION fails
 * with TN_UNSUPPORTED. Opening a library runs its code, so load only what you trust. Like any
 * registration, this must not run while another thread uses the registry.
 */
TN_API TnPlugin *tn_plugin_load(TnKernelContext *ctx, TnRegistry *registry, const char *path);

/* Destroy the registry first: its kernels live in the plugin. NULL is ignored. */
TN_API void tn_plugin_unload(TnPlugin *plugin);

/* The rest is for generated code. */

/* One YAML file of a plugin. `abi_version` comes first in every version. */
typedef struct TnPluginFile {
    uint32_t abi_version;
    const TnKernel *const *kernels;
    size_t count;
} TnPluginFile;

/* What a plugin exports as `tn_plugin_index`. Its layout never changes. */
typedef struct TnPluginIndex {
    const TnPluginFile *const *begin;
    const TnPluginFile *const *end;
} TnPluginIndex;

/*
 * Lists a file's kernels in the index. The linker gathers the files in one section and keeps one of
 * the identical indexes, so a plugin needs no constructor and no list of its files.
 */
#if defined(__PIC__) && defined(__ELF__)
#define TN_PLUGIN_KERNELS(kernels, count)                                                          \
    static const TnPluginFile tn_plugin_file = {TN_ABI_VERSION, kernels, count};                   \
    static const TnPluginFile *const tn_plugin_entry                                               \
        __attribute__((used, retain, section("tn_plugin_files"))) = &tn_plugin_file;               \
    extern const TnPluginFile *const __start_tn_plugin_files[]                                     \
        __attribute__((visibility("hidden")));                                                     \
    extern const TnPluginFile *const __stop_tn_plugin_files[]                                      \
        __attribute__((visibility("hidden")));                                                     \
    TN_API __attribute__((weak))                                                                   \
    const TnPluginIndex tn_plugin_index = {__start_tn_plugin_files, __stop_tn_plugin_files};
#else
#define TN_PLUGIN_KERNELS(kernels, count)
#endif

TN_END_DECLS
#endif
