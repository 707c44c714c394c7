/* Runs model.pte, which needs the custom operator, with the kernels linked into the program. */
#include <stdio.h>

#include <tenon/tenon.h>

#include "filters.h"

enum { LENGTH = 8 };

static void print_row(const char *label, const float *values) {
    printf("%-7s", label);
    for (int i = 0; i < LENGTH; i++)
        printf(" %3g", values[i]);
    putchar('\n');
}

int main(void) {
    TnKernelContext ctx;
    tn_context_init(&ctx, tn_heap_allocator());

    /* After a failure the calls that follow do nothing, so one check at the end will do. */
    TnRegistry *registry = tn_registry_create(&ctx);
    tn_register_ops(&ctx, registry);
    tn_register_filters(&ctx, registry);
    TnProgram *program = tn_program_open(&ctx, registry, "model.pte", NULL, 0, NULL);
    TnInstance *instance = tn_instance_create(&ctx, tn_program_method(&ctx, program, "forward"));

    float signal[LENGTH] = {1, 2, 90, 4, 5, -6, -7, -8};
    TnTensor input;
    tn_tensor_wrap(&ctx, &input, TN_FLOAT32, TN_INTS(1, LENGTH), signal);
    bool ok = tn_run(&ctx, instance, (TnValue[]){tn_box_tensor(&input)}, 1);
    if (ok) {
        print_row("input", signal);
        print_row("output", tn_instance_output(instance, 0)->tensor->data);
    } else {
        fprintf(stderr, "%s\n", ctx.message);
    }

    tn_instance_destroy(instance);
    tn_program_destroy(program);
    tn_registry_destroy(registry);
    tn_context_release(&ctx);
    return ok ? 0 : 1;
}
