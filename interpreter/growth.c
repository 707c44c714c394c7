/* Keeps the blocks of unbounded tensors in a list, each behind a header. */
#include "interpreter/growth.h"

typedef struct TnGrownBlock {
    struct TnGrownBlock *next;
    size_t size;
    bool released;
} TnGrownBlock;

enum { HEADER_SIZE = TN_ALIGNMENT };

static void *allocate(void *state, size_t size, size_t alignment) {
    TnGrowth *growth = state;
    growth->reached_limit = size > growth->budget.limit - growth->budget.spent;
    if (growth->reached_limit || alignment > HEADER_SIZE || size > SIZE_MAX - HEADER_SIZE)
        return NULL;
    TnGrownBlock *block =
        growth->source->allocate(growth->source->state, HEADER_SIZE + size, HEADER_SIZE);
    if (!block)
        return NULL;
    *block = (TnGrownBlock){growth->blocks, size, false};
    growth->blocks = block;
    growth->budget.spent += size;
    return (char *)block + HEADER_SIZE;
}

static void release(void *state, void *memory) {
    (void)state;
    TnGrownBlock *block = (void *)((char *)memory - HEADER_SIZE);
    block->released = true;
}

void tn_growth_init(TnGrowth *growth, const TnAllocator *source, TnBudget budget) {
    *growth = (TnGrowth){{allocate, release, growth}, source, budget, NULL};
}

void tn_growth_collect(TnGrowth *growth, bool everything) {
    for (TnGrownBlock **link = &growth->blocks; *link;) {
        TnGrownBlock *block = *link;
        if (block->released || everything) {
            *link = block->next;
            growth->budget.spent -= block->size;
            tn_release(growth->source, block);
        } else {
            link = &block->next;
        }
    }
}
