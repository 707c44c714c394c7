/* A bump allocator over blocks that grow with the pool, so that a small program stays small. */
#include "interpreter/pool.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/arithmetic.h"

typedef struct TnPoolBlock {
    struct TnPoolBlock *next;
    int64_t objects[];
} TnPoolBlock;

enum { OBJECT_ALIGNMENT = sizeof(int64_t), SMALLEST_BLOCK = 512 };

bool tn_budget_allows(TnKernelContext *ctx, const TnBudget *budget, uint64_t size) {
    if (size <= budget->limit - budget->spent && size <= SIZE_MAX / 2)
        return true;
    return tn_fail(ctx, TN_LIMIT_EXCEEDED,
                   "the program asks for %" PRIu64
                   " more bytes, beyond the memory limit of %" PRIu64,
                   size, budget->limit);
}

static void *add_block(TnKernelContext *ctx, TnPool *pool, size_t size) {
    if (!tn_budget_allows(ctx, pool->budget, size))
        return NULL;
    TnPoolBlock *block = tn_allocate(ctx, 1, sizeof *block + size);
    if (!block)
        return NULL;
    block->next = pool->blocks;
    pool->blocks = block;
    pool->size += size;
    pool->budget->spent += size;
    return block->objects;
}

void *tn_pool_take(TnKernelContext *ctx, TnPool *pool, size_t count, size_t size) {
    size_t bytes = tn_saturating_align(tn_saturating_bytes((int64_t)count, size), OBJECT_ALIGNMENT);
    if (!pool->spare || bytes > pool->spare_size) {
        size_t block_size = SMALLEST_BLOCK + pool->size / 16;
        if (bytes > block_size / 2)
            return add_block(ctx, pool, bytes);
        char *block = add_block(ctx, pool, block_size);
        if (!block)
            return NULL;
        pool->spare = block;
        pool->spare_size = block_size;
    }
    void *objects = pool->spare;
    pool->spare += bytes;
    pool->spare_size -= bytes;
    return objects;
}

void *tn_pool_copy(TnKernelContext *ctx, TnPool *pool, const void *items, size_t count,
                   size_t size) {
    void *copy = tn_pool_take(ctx, pool, count, size);
    if (copy && count)
        memcpy(copy, items, count * size);
    return copy;
}

void tn_pool_release(TnPool *pool, const TnAllocator *allocator) {
    while (pool->blocks) {
        TnPoolBlock *block = pool->blocks;
        pool->blocks = block->next;
        tn_release(allocator, block);
    }
    pool->budget->spent -= pool->size;
    *pool = (TnPool){.budget = pool->budget};
}
