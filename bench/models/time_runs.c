/* Prints the median nanoseconds of a run, for a model with one input that is too quick for Python.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tenon/ops.h"
#include "tenon/program.h"

enum { BATCHES = 201, RUNS_IN_BATCH = 1000 };

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double time_batch(TnKernelContext *ctx, TnInstance *instance, const TnValue *input) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int run = 0; run < RUNS_IN_BATCH; run++)
        tn_run(ctx, instance, input, 1);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return 1e9 * (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec);
}

static bool print_median(TnKernelContext *ctx, const TnMethod *method, TnInstance *instance) {
    TnTensor wanted, tensor;
    TN_CHECK(ctx,
             tn_method_input_count(method) == 1 &&
                 tn_method_input(method, 0, &wanted).tag == TN_TAG_TENSOR,
             "expected a model whose one input is a tensor");
    TN_TRY(tn_tensor_allocate(ctx, &tensor, wanted.dtype, tn_sizes(&wanted), TN_STATIC));
    tn_tensor_fill(ctx, &tensor, tn_float(0.5));

    TnValue input = tn_box_tensor(&tensor);
    double times[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++)
        times[batch] = time_batch(ctx, instance, &input);
    tn_tensor_release(&tensor);
    TN_TRY(tn_ok(ctx));

    qsort(times, BATCHES, sizeof *times, compare_doubles);
    printf("%.0f\n", times[BATCHES / 2] / RUNS_IN_BATCH);
    return true;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s MODEL.pte\n", argv[0]);
        return 2;
    }
    TnKernelContext ctx;
    tn_context_init(&ctx, tn_heap_allocator());
    TnRegistry *registry = tn_registry_create(&ctx);
    tn_register_ops(&ctx, registry);
    TnProgram *program = tn_program_open(&ctx, registry, argv[1], NULL, 0, NULL);
    const TnMethod *method = tn_program_method(&ctx, program, "forward");
    TnInstance *instance = tn_instance_create(&ctx, method);
    bool done = instance && print_median(&ctx, method, instance);
    if (!done)
        fprintf(stderr, "%s\n", ctx.message);

    tn_instance_destroy(instance);
    tn_program_destroy(program);
    tn_registry_destroy(registry);
    tn_context_release(&ctx);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
