/* The allocator on the C heap, alone in its file so that a build without one never links it. */
#include <stdlib.h>

#include "runtime/arithmetic.h"
#include "runtime/os/pages.h"
#include "tenon/allocator.h"

static void *heap_allocate(void *state, size_t size, size_t alignment) {
    (void)state;
    /* C11 wants the size to be a multiple of the alignment. */
    size = tn_saturating_align(size, alignment);
    void *memory = size <= PTRDIFF_MAX ? aligned_alloc(alignment, size) : NULL;
    tn_prefer_huge_pages(memory, size);
    return memory;
}

static void heap_release(void *state, void *memory) {
    (void)state;
    free(memory);
}

const TnAllocator *tn_heap_allocator(void) {
    static const TnAllocator heap = {heap_allocate, heap_release, NULL};
    return &heap;
}
