/* Shared libraries. */
#ifndef TENON_RUNTIME_OS_LIBRARY_H
#define TENON_RUNTIME_OS_LIBRARY_H

#include "tenon/context.h"

/* Opens the file at `path`, which is never searched for. NULL on failure. */
void *tn_open_library(TnKernelContext *ctx, const char *path);

/* NULL if the library does not export `name`. */
const void *tn_library_symbol(void *library, const char *name);

/* `library` may be NULL. */
void tn_close_library(void *library);

#endif
