/* Shared libraries with POSIX. */
#include "runtime/os/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* dlopen() would search the library path for a name without a slash. */
void *tn_open_library(TnKernelContext *ctx, const char *path) {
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

const void *tn_library_symbol(void *library, const char *name) {
    return dlsym(library, name);
}

void tn_close_library(void *library) {
    if (library)
        dlclose(library);
}
