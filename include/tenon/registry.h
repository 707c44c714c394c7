/*
 * The registry: kernels by operator name and dtype.
 *
 * Register from one thread; after that any number of threads may read. What a lookup returns
 * belongs to the registry and lasts as long as it does.
 */
#ifndef TENON_REGISTRY_H
#define TENON_REGISTRY_H

#include "tenon/call.h"

TN_BEGIN_DECLS

typedef struct TnRegistry TnRegistry;

/* An empty registry, or NULL on failure. It keeps using the context's allocator. */
TN_API TnRegistry *tn_registry_create(TnKernelContext *ctx);

/* NULL is ignored. */
TN_API void tn_registry_destroy(TnRegistry *registry);

/*
 * Adds kernels: all of them or, on failure, none. Generated tn_register_*() functions call this.
 * The structs are copied, but their schemas and strings must outlive the registry.
 *
 * A second kernel for a name and dtype fails with TN_ALREADY_EXISTS unless it is flagged
 * TN_KERNEL_OVERRIDE. Every later kernel of an operator must have the first one's signature, and
 * inherits its schema. Kernels that were resolved earlier do not see a later override.
 */
TN_API bool tn_registry_add(TnKernelContext *ctx, TnRegistry *registry,
                            const TnKernel *const *kernels, size_t count);

/*
 * The kernel for `name` ("aten::add.out") and the dtype of its key argument. With TN_NO_DTYPE it
 * is the operator's first kernel, through which tn_call() reaches the right one for each call.
 * Returns NULL on failure, with a message that offers the nearest names or the dtypes that exist.
 */
TN_API const TnKernel *tn_registry_resolve(TnKernelContext *ctx, const TnRegistry *registry,
                                           const char *name, TnDtype dtype);

/* The first kernel of `name`, or NULL if it is not registered, which is no failure. */
TN_API const TnKernel *tn_registry_find(const TnRegistry *registry, const char *name);

/*
 * Enumerates operators in the order of registration, giving the first kernel of each: pass NULL
 * to start, then the previous answer. Returns NULL at the end.
 */
TN_API const TnKernel *tn_registry_next(const TnRegistry *registry, const TnKernel *previous);

/* The key dtypes that `kernel` and those after it serve. */
TN_API TnDtypeSet tn_kernel_dtypes(const TnKernel *kernel);

TN_END_DECLS
#endif
