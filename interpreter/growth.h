/*
 * The allocator of an instance's unbounded tensors. It enforces the memory limit, and it frees
 * nothing in the middle of a run, because a view may still point into a tensor's old memory.
 */
#ifndef TENON_INTERPRETER_GROWTH_H
#define TENON_INTERPRETER_GROWTH_H

#include "runtime/slab.h"

typedef struct TnGrowth {
    TnAllocator allocator;
    const TnAllocator *source;
    TnBudget budget;
    struct TnGrownBlock *blocks;
    bool reached_limit; /* with the latest request */
} TnGrowth;

void tn_growth_init(TnGrowth *growth, const TnAllocator *source, TnBudget budget);

/* Frees the blocks that tensors have given back or, with `everything`, all of them. */
void tn_growth_collect(TnGrowth *growth, bool everything);

#endif
