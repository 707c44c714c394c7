/* Many small objects that are freed together, within a budget. */
#ifndef TENON_RUNTIME_SLAB_H
#define TENON_RUNTIME_SLAB_H

#include "tenon/context.h"

/* What is left of a limit on memory. Several slabs may draw on one. */
typedef struct TnBudget {
    uint64_t limit;
    uint64_t spent;
} TnBudget;

/* Zero it, then set `budget`. Memory comes from the context's allocator. */
typedef struct TnSlab {
    TnBudget *budget;
    struct TnSlabBlock *blocks;
    char *spare;
    size_t spare_size;
    size_t size; /* of all its blocks */
} TnSlab;

/* Fails with TN_LIMIT_EXCEEDED unless `size` more bytes are within the limit. */
bool tn_budget_allows(TnKernelContext *ctx, const TnBudget *budget, uint64_t size);

/* `count` zeroed objects, or NULL on failure. A count of 0 is no failure. */
void *tn_slab_take(TnKernelContext *ctx, TnSlab *slab, size_t count, size_t size);

/* A block of its own, whose pages stay untouched until they are needed. */
void *tn_slab_take_uninitialised(TnKernelContext *ctx, TnSlab *slab, size_t size);

/* tn_slab_take(), holding a copy of `items`. */
void *tn_slab_copy(TnKernelContext *ctx, TnSlab *slab, const void *items, size_t count,
                   size_t size);

/* The same for a string. */
const char *tn_slab_string(TnKernelContext *ctx, TnSlab *slab, const char *string);

void tn_slab_release(TnSlab *slab, const TnAllocator *allocator);

#endif
