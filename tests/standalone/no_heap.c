/*
 * no_heap MODEL.pte ISA THREADS BYTES: runs a model on zeros within BYTES of memory, and fails if
 * anything in the process calls the C heap meanwhile. Needs glibc.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "tenon/tenon.h"

static atomic_int heap_calls;

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

TN_API void *malloc(size_t size) {
    heap_calls++;
    return __libc_malloc(size);
}

TN_API void *calloc(size_t count, size_t size) {
    heap_calls++;
    return __libc_calloc(count, size);
}

TN_API void *realloc(void *memory, size_t size) {
    heap_calls++;
    return __libc_realloc(memory, size);
}

TN_API void *aligned_alloc(size_t alignment, size_t size) {
    heap_calls++;
    return __libc_memalign(alignment, size);
}
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */

static bool run_on_zeros(TnKernelContext *ctx, const TnMethod *method) {
    TnInstance *instance = tn_instance_create(ctx, method);
    TN_TRY(instance);
    TnValue inputs[TN_MAX_ARGS];
    size_t count = tn_method_input_count(method);
    TN_CHECK(ctx, count <= TN_COUNT(inputs), "the model has too many inputs for this test");
    for (int run = 0; run < 3; run++) {
        for (size_t i = 0; i < count; i++) {
            inputs[i] = *tn_instance_input(instance, i);
            if (inputs[i].tag == TN_TAG_TENSOR)
                tn_tensor_fill(ctx, inputs[i].tensor, tn_int(0));
        }
        tn_run(ctx, instance, inputs, count);
    }
    return tn_ok(ctx);
}

static bool run_within(TnKernelContext *host, const TnMethod *method, size_t size) {
    TnArena arena;
    tn_arena_init(&arena, aligned_alloc(TN_ALIGNMENT, size), size);
    TnKernelContext ctx;
    tn_context_init(&ctx, &arena.allocator);
    tn_context_set_isa(&ctx, host->isa);
    ctx.threads = host->threads;

    TN_CHECK(host, atomic_exchange(&heap_calls, 0) > 0, "calls of the heap are not being counted");
    TN_CHECK(host, run_on_zeros(&ctx, method), "%s", ctx.message);
    TN_CHECK(host, heap_calls == 0, "the run called the heap %d times", heap_calls);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 5)
        return 2;
    TnKernelContext ctx;
    tn_context_init(&ctx, tn_heap_allocator());
    tn_context_set_isa(&ctx, tn_isa_named(argv[2]));
    ctx.threads = tn_threads_create(&ctx, (int)strtol(argv[3], NULL, 10));
    TnRegistry *registry = tn_registry_create(&ctx);
    tn_register_ops(&ctx, registry);
    TnProgram *program = tn_program_open(&ctx, registry, argv[1], NULL, 0, NULL);
    const TnMethod *method = tn_program_method(&ctx, program, "forward");
    bool ok = method && run_within(&ctx, method, strtoull(argv[4], NULL, 10));
    puts(ok ? "it suffices" : ctx.message);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
