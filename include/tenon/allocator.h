/* Where memory comes from. The library allocates through these and in no other way. */
#ifndef TENON_ALLOCATOR_H
#define TENON_ALLOCATOR_H

#include "tenon/base.h"

TN_BEGIN_DECLS

/* Tensor data and scratch start on a cache line. Kernels accept any element-aligned data. */
#define TN_ALIGNMENT 64

/* An allocator must outlive everything that it allocated. */
typedef struct TnAllocator {
    /* Returns NULL when out of memory. `alignment` is a power of two; `size` is never 0. */
    void *(*allocate)(void *state, size_t size, size_t alignment);
    /* Never given NULL. */
    void (*release)(void *state, void *memory);
    void *state;
} TnAllocator;

/* The C heap. Static storage; thread-safe. */
TN_API const TnAllocator *tn_heap_allocator(void);

/*
 * Hands out the caller's memory front to back, and takes back only the newest block. Pass
 * `&arena.allocator` wherever an allocator is wanted. An arena must not be moved or shared
 * between threads.
 */
typedef struct TnArena {
    TnAllocator allocator;
    char *memory;
    size_t size;
    size_t used;
    size_t peak;   /* the most that was ever used: the size that would have sufficed */
    size_t newest; /* offset of the newest block */
} TnArena;

/* `memory` stays the caller's. Calling this again empties the arena. */
TN_API void tn_arena_init(TnArena *arena, void *memory, size_t size);

TN_END_DECLS
#endif
