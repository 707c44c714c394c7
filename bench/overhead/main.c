/*
 * What a lookup and a tiny call cost.
 *
 *     overhead lookup|DTYPE COUNT   repeats one, for callgrind to count its instructions
 *     overhead                      times both, and lookups among ever more operators
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tenon/tenon.h"

enum { MOST_OPERATORS = 30000, TIMED_REPEATS = 2000000 };

static TnKernelContext ctx;
static TnRegistry *registry;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* Looks up each built-in operator in turn. */
static void look_up(long repeats) {
    const char *names[1024];
    size_t count = 0;
    for (const TnKernel *kernel = NULL;
         count < TN_COUNT(names) && (kernel = tn_registry_next(registry, kernel));)
        if (tn_dtype_in(TN_FLOAT32, tn_kernel_dtypes(kernel)))
            names[count++] = kernel->schema->name;
    for (long i = 0; i < repeats && count > 0; i++)
        tn_registry_resolve(&ctx, registry, names[(size_t)i % count], TN_FLOAT32);
}

static void add_four(TnDtype dtype, long repeats) {
    int64_t data[3][4] = {0};
    TnTensor tensors[3];
    for (int i = 0; i < 3; i++)
        tn_tensor_wrap(&ctx, &tensors[i], dtype, TN_INTS(4), data[i]);
    const TnKernel *add = tn_registry_resolve(&ctx, registry, "aten::add.out", dtype);
    TnValue args[] = {tn_box_tensor(&tensors[0]), tn_box_tensor(&tensors[1]), tn_box_int(1),
                      tn_box_tensor(&tensors[2])};
    for (long i = 0; i < repeats; i++)
        tn_call(&ctx, add, args, TN_COUNT(args), NULL);
}

/* Nanoseconds for a lookup of names scattered over a registry of `count` operators. */
static double time_lookups_among(long count) {
    static char names[MOST_OPERATORS][32];
    static TnSchema schemas[MOST_OPERATORS];
    TnRegistry *many = tn_registry_create(&ctx);
    for (long i = 0; i < count; i++) {
        snprintf(names[i], sizeof names[i], "many::op_%05ld.out", i);
        schemas[i] = (TnSchema){.name = names[i]};
        TnKernel kernel = {&schemas[i], .dtypes = TN_ANY_DTYPE};
        tn_registry_add(&ctx, many, (const TnKernel *[]){&kernel}, 1);
    }
    double start = now();
    for (long i = 0; i < TIMED_REPEATS; i++)
        tn_registry_resolve(&ctx, many, names[i * 7919 % count], TN_FLOAT32);
    double elapsed = now() - start;
    tn_registry_destroy(many);
    return elapsed / TIMED_REPEATS;
}

static void print_times(void) {
    double start = now();
    add_four(TN_FLOAT32, TIMED_REPEATS);
    printf("boxed add.out of 4 floats: %.1f ns\n", (now() - start) / TIMED_REPEATS);
    for (long count = MOST_OPERATORS / 100; count <= MOST_OPERATORS; count *= 10)
        printf("lookup among %ld operators: %.1f ns\n", count, time_lookups_among(count));
}

int main(int argc, char **argv) {
    tn_context_init(&ctx, tn_heap_allocator());
    registry = tn_registry_create(&ctx);
    tn_register_ops(&ctx, registry);
    if (argc == 3 && strcmp(argv[1], "lookup") == 0)
        look_up(strtol(argv[2], NULL, 10));
    else if (argc == 3)
        add_four(tn_dtype_named(argv[1]), strtol(argv[2], NULL, 10));
    else if (tn_ok(&ctx))
        print_times();
    tn_registry_destroy(registry);
    fputs(ctx.message, stderr);
    return !tn_ok(&ctx);
}
