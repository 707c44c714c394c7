/* The allocator over a caller's memory. */
#include "tenon/allocator.h"

static void *arena_allocate(void *state, size_t size, size_t alignment) {
    TnArena *arena = state;
    size_t padding = -((uintptr_t)arena->memory + arena->used) & (alignment - 1);
    size_t room = arena->size - arena->used;
    if (padding > room || size > room - padding)
        return NULL;
    arena->newest = arena->used + padding;
    arena->used = arena->newest + size;
    if (arena->used > arena->peak)
        arena->peak = arena->used;
    return arena->memory + arena->newest;
}

static void arena_release(void *state, void *memory) {
    TnArena *arena = state;
    if (memory == arena->memory + arena->newest)
        arena->used = arena->newest;
}

void tn_arena_init(TnArena *arena, void *memory, size_t size) {
    *arena = (TnArena){{arena_allocate, arena_release, arena}, .memory = memory, .size = size};
}
