/* A bump allocator over blocks that grow with the slab, so that a small program stays small. */
#include "runtime/slab.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/arithmetic.h"
#include "runtime/memory.h"

typedef struct TnSlabBlock {
    struct TnSlabBlock *next;
    int64_t objects[];
} TnSlabBlock;

enum { OBJECT_ALIGNMENT = sizeof(int64_t), SMALLEST_BLOCK = 512 };

bool tn_budget_allows(TnKernelContext *ctx, const TnBudget *budget, uint64_t size) {
    if (size <= budget->limit - budget->spent && size <= SIZE_MAX / 2)
        return true;
    return tn_fail(ctx, TN_LIMIT_EXCEEDED,
                   "the program asks for %" PRIu64
                   " more bytes, beyond the memory limit of %" PRIu64,
                   size, budget->limit);
}

void *tn_slab_take_uninitialised(TnKernelContext *ctx, TnSlab *slab, size_t size) {
    if (!tn_budget_allows(ctx, slab->budget, size))
        return NULL;
    TnSlabBlock *block =
        tn_allocate_from(ctx, ctx->allocator, sizeof *block + size, _Alignof(max_align_t));
    if (!block)
        return NULL;
    block->next = slab->blocks;
    slab->blocks = block;
    slab->size += size;
    slab->budget->spent += size;
    return block->objects;
}

static void *add_block(TnKernelContext *ctx, TnSlab *slab, size_t size) {
    void *objects = tn_slab_take_uninitialised(ctx, slab, size);
    return objects ? memset(objects, 0, size) : NULL;
}

void *tn_slab_take(TnKernelContext *ctx, TnSlab *slab, size_t count, size_t size) {
    size_t bytes = tn_saturating_align(tn_saturating_bytes((int64_t)count, size), OBJECT_ALIGNMENT);
    if (!slab->spare || bytes > slab->spare_size) {
        size_t block_size = SMALLEST_BLOCK + slab->size / 16;
        if (bytes > block_size / 2)
            return add_block(ctx, slab, bytes);
        char *block = add_block(ctx, slab, block_size);
        if (!block)
            return NULL;
        slab->spare = block;
        slab->spare_size = block_size;
    }
    void *objects = slab->spare;
    slab->spare += bytes;
    slab->spare_size -= bytes;
    return objects;
}

void *tn_slab_copy(TnKernelContext *ctx, TnSlab *slab, const void *items, size_t count,
                   size_t size) {
    void *copy = tn_slab_take(ctx, slab, count, size);
    if (copy && count)
        memcpy(copy, items, count * size);
    return copy;
}

const char *tn_slab_string(TnKernelContext *ctx, TnSlab *slab, const char *string) {
    return tn_slab_copy(ctx, slab, string, strlen(string) + 1, 1);
}

void tn_slab_release(TnSlab *slab, const TnAllocator *allocator) {
    while (slab->blocks) {
        TnSlabBlock *block = slab->blocks;
        slab->blocks = block->next;
        tn_release(allocator, block);
    }
    slab->budget->spent -= slab->size;
    *slab = (TnSlab){.budget = slab->budget};
}
