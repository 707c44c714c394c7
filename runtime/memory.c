/* A context's memory: allocations, and the scratch stack. */
#include "runtime/memory.h"

#include <stdalign.h>
#include <string.h>

#include "runtime/arithmetic.h"

/* Heads a block that was allocated because the scratch buffer, then in use, could not move. */
typedef struct TnSpill {
    struct TnSpill *older;
    size_t offset; /* where it would have begun in a large enough buffer */
} TnSpill;

void *tn_allocate_from(TnKernelContext *ctx, const TnAllocator *allocator, size_t size,
                       size_t alignment) {
    if (!tn_ok(ctx))
        return NULL;
    void *memory = NULL;
    if (allocator && size <= PTRDIFF_MAX)
        memory = allocator->allocate(allocator->state, size ? size : 1, alignment);
    if (!memory)
        tn_fail(ctx, TN_OUT_OF_MEMORY, "out of memory: cannot allocate %zu bytes%s", size,
                allocator ? "" : " without an allocator");
    return memory;
}

void *tn_allocate(TnKernelContext *ctx, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;
    void *memory = tn_allocate_from(ctx, ctx->allocator, bytes, alignof(max_align_t));
    return memory ? memset(memory, 0, bytes) : NULL;
}

void tn_release(const TnAllocator *allocator, void *memory) {
    if (memory)
        allocator->release(allocator->state, memory);
}

void tn_context_set_scratch(TnKernelContext *ctx, void *memory, size_t size) {
    tn_scratch_rewind(ctx, 0);
    if (!ctx->scratch.borrowed)
        tn_release(ctx->allocator, ctx->scratch.memory);
    size_t skipped = -(uintptr_t)memory & (TN_ALIGNMENT - 1);
    ctx->scratch = (TnScratch){.borrowed = memory != NULL};
    if (memory && size >= skipped) {
        ctx->scratch.memory = (char *)memory + skipped;
        ctx->scratch.size = size - skipped;
    }
}

static bool fail_short_of_scratch(TnKernelContext *ctx, size_t needed) {
    return tn_fail(ctx, TN_OUT_OF_MEMORY, "needs %zu bytes of scratch, but the context has %zu",
                   needed, ctx->scratch.size);
}

bool tn_context_reserve_scratch(TnKernelContext *ctx, size_t size) {
    TnScratch *scratch = &ctx->scratch;
    if (size <= scratch->size || !tn_ok(ctx))
        return tn_ok(ctx);
    if (scratch->borrowed || scratch->used)
        return fail_short_of_scratch(ctx, size);
    tn_release(ctx->allocator, scratch->memory);
    scratch->memory = tn_allocate_from(ctx, ctx->allocator, size, TN_ALIGNMENT);
    scratch->size = scratch->memory ? size : 0;
    return tn_ok(ctx);
}

static void *spill(TnKernelContext *ctx, size_t size) {
    size = tn_saturating_add(size, TN_ALIGNMENT);
    TnSpill *block = tn_allocate_from(ctx, ctx->allocator, size, TN_ALIGNMENT);
    if (!block)
        return NULL;
    *block = (TnSpill){ctx->scratch.spills, ctx->scratch.used};
    ctx->scratch.spills = block;
    return (char *)block + TN_ALIGNMENT;
}

void *tn_scratch(TnKernelContext *ctx, size_t size) {
    /* Nothing is ever written here; it lets an empty request succeed without a buffer. */
    alignas(TN_ALIGNMENT) static const char nothing[1];
    TnScratch *scratch = &ctx->scratch;
    if (size == 0)
        return tn_ok(ctx) ? (void *)nothing : NULL;

    size_t end = tn_saturating_add(scratch->used, tn_saturating_align(size, TN_ALIGNMENT));
    void *memory = NULL;
    if (end > scratch->size && scratch->used && !scratch->borrowed) {
        memory = spill(ctx, size);
    } else {
        /* An idle buffer grows to the peak, so that a call that spilled once does not again. */
        bool grows = !scratch->used && !scratch->borrowed && scratch->peak > end;
        if (tn_context_reserve_scratch(ctx, grows ? scratch->peak : end))
            memory = scratch->memory + scratch->used;
    }
    if (memory) {
        scratch->used = end;
        scratch->peak = end > scratch->peak ? end : scratch->peak;
    }
    return memory;
}

void tn_scratch_rewind(TnKernelContext *ctx, size_t mark) {
    TnScratch *scratch = &ctx->scratch;
    scratch->used = mark;
    while (scratch->spills && scratch->spills->offset >= mark) {
        TnSpill *newest = scratch->spills;
        scratch->spills = newest->older;
        tn_release(ctx->allocator, newest);
    }
}
