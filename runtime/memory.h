/* Allocation that reports its failure. */
#ifndef TENON_RUNTIME_MEMORY_H
#define TENON_RUNTIME_MEMORY_H

#include "tenon/context.h"

/* Uninitialised bytes from `allocator`, which may be NULL; or NULL with a failure. */
void *tn_allocate_from(TnKernelContext *ctx, const TnAllocator *allocator, size_t size,
                       size_t alignment);

#endif
