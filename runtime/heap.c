/* The allocator on the C heap, alone in its file so that a build without one never links it. */
#include <stdlib.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include "runtime/arithmetic.h"
#include "tenon/allocator.h"

/* Packed weights stream through memory on each run, and with small pages outrun the TLB. */
static void prefer_huge_pages(char *memory, size_t size) {
#ifdef MADV_HUGEPAGE
    const size_t huge_page = 2 << 20, skipped = -(uintptr_t)memory % huge_page;
    if (memory && size >= 2 * huge_page)
        madvise(memory + skipped, (size - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
#else
    (void)memory, (void)size;
#endif
}

static void *heap_allocate(void *state, size_t size, size_t alignment) {
    (void)state;
    /* C11 wants the size to be a multiple of the alignment. */
    size = tn_saturating_align(size, alignment);
    void *memory = size <= PTRDIFF_MAX ? aligned_alloc(alignment, size) : NULL;
    prefer_huge_pages(memory, size);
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
