/* Prints each function's worst error over the float32 numbers: ulp [STRIDE [FUNCTION ...]] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/functions.h"

/* The numbers are dealt out in this many hands, for threads to share. */
enum { HANDS = 64, MAX_STRIDE = 1 << 24 };

typedef struct Sweep {
    const Function *function;
    uint32_t stride;
    bool succeeded[HANDS];
    WorstError worst[HANDS][TN_ISA_COUNT];
} Sweep;

static void sweep_hands(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    Sweep *sweep = argument;
    for (int64_t hand = begin; hand < end; hand++)
        sweep->succeeded[hand] = sweep_float32(sweep->function, (uint32_t)hand * sweep->stride,
                                               HANDS * sweep->stride, sweep->worst[hand]);
}

/* Prints a row of the table, and returns whether it is within the bound. */
static bool report(const TnKernelContext *ctx, const Function *function, uint32_t stride) {
    Sweep sweep = {function, stride};
    tn_parallel_for(ctx, HANDS, 1, sweep_hands, &sweep);
    bool passed = true;
    printf("| %s |", function->name);
    for (TnIsa isa = TN_ISA_BASELINE; isa < TN_ISA_COUNT; isa++) {
        WorstError worst = {0};
        for (int hand = 0; hand < HANDS; hand++) {
            passed &= sweep.succeeded[hand];
            if (sweep.worst[hand][isa].error > worst.error)
                worst = sweep.worst[hand][isa];
        }
        if (tn_isa_available(isa))
            printf(is_compound(function) ? " %.1e |" : " %.2f |", worst.error);
        if (worst.error > error_bound(function)) {
            fprintf(stderr, "%s(%a) on %s is beyond its bound\n", function->name, worst.input,
                    tn_isa_name(isa));
            passed = false;
        }
    }
    puts("");
    fflush(stdout);
    return passed;
}

static bool is_chosen(const Function *function, int argc, char **argv) {
    for (int i = 2; i < argc; i++)
        if (strcmp(argv[i], function->name) == 0)
            return true;
    return argc <= 2;
}

int main(int argc, char **argv) {
    long stride = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    if (stride < 1 || stride > MAX_STRIDE) {
        fprintf(stderr, "usage: ulp [STRIDE [FUNCTION ...]], with STRIDE up to %d\n", MAX_STRIDE);
        return 2;
    }
    TnKernelContext ctx;
    tn_context_init(&ctx, tn_heap_allocator());
    TnThreads *threads = tn_threads_create(&ctx, 0);
    ctx.threads = threads;
    printf("| function |");
    for (TnIsa isa = TN_ISA_BASELINE; isa < TN_ISA_COUNT; isa++)
        if (tn_isa_available(isa))
            printf(" %s |", tn_isa_name(isa));
    puts("");
    bool passed = true;
    for (int i = 0; i < FUNCTION_COUNT; i++)
        if (is_chosen(&functions[i], argc, argv))
            passed &= report(&ctx, &functions[i], (uint32_t)stride);
    tn_threads_destroy(threads);
    return !passed;
}
