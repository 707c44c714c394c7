/*
 * Included before the runtime, the registry and the kernels by a build with TINY=1. A failed check
 * then reports its place, and its text takes no flash. The same call on a full build gives the
 * cause.
 */
#ifndef TENON_RUNTIME_TERSE_H
#define TENON_RUNTIME_TERSE_H

#include "tenon/context.h"

__attribute__((noinline, unused)) static void refuse_here(TnKernelContext *ctx, const char *file,
                                                          int line) {
    tn_fail(ctx, TN_INVALID_ARGUMENT, "refused at %s:%d", file, line);
}

#define TN_TERSE

#undef TN_CHECK
#define TN_CHECK(ctx, condition, ...)                                                              \
    do {                                                                                           \
        if (TN_UNLIKELY(!(condition))) {                                                           \
            (void)sizeof(tn_fail(ctx, TN_INVALID_ARGUMENT, __VA_ARGS__));                          \
            refuse_here(ctx, __FILE__, __LINE__);                                                  \
            return false;                                                                          \
        }                                                                                          \
    } while (0)

#endif
