/*
 * A small interpreter on the public headers. It knows no operator: it resolves each by name, takes
 * defaults from its schema, and plans its memory with its shape function before running anything.
 *
 *     calculator "aten::arange.out 6.0" "aten::view_copy.out %0 [2,3]" \
 *         "aten::_softmax.out %1 1 false"
 *
 * Each argument is a step. %N is the result of step N.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tenon/tenon.h>

enum { MAX_STEPS = 16 };

typedef struct Step {
    const TnKernel *kernel;
    TnValue args[TN_MAX_ARGS];
    int64_t lists[TN_MAX_ARGS][TN_MAX_RANK];
    TnTensor out;
    size_t offset; /* of the out in the plan's memory */
} Step;

typedef struct Plan {
    Step steps[MAX_STEPS];
    int count;
    size_t memory, scratch;
} Plan;

/* A list is read into `items`. The call itself refuses a value of the wrong type. */
static bool read_value(TnKernelContext *ctx, Plan *plan, char *word, int64_t *items,
                       TnValue *value) {
    char *end = word;
    if (word[0] == '%') {
        long step = strtol(word + 1, &end, 10);
        TN_CHECK(ctx, step >= 0 && step < plan->count, "%s is not an earlier step", word);
        *value = tn_box_tensor(&plan->steps[step].out);
    } else if (word[0] == '[') {
        size_t count = 0;
        while (count < TN_MAX_RANK && (*end == '[' || *end == ','))
            items[count++] = strtoll(end + 1, &end, 10);
        end += *end == ']';
        *value = tn_box_ints((TnIntList){items, count});
    } else if (strcmp(word, "true") == 0 || strcmp(word, "false") == 0) {
        end += strlen(word);
        *value = tn_box_bool(word[0] == 't');
    } else {
        *value = strchr(word, '.') ? tn_box_float(strtod(word, &end))
                                   : tn_box_int(strtoll(word, &end, 10));
    }
    TN_CHECK(ctx, *end == '\0', "cannot read '%s'", word);
    return true;
}

static bool plan_step(TnKernelContext *ctx, const TnRegistry *registry, Plan *plan, char *text) {
    TN_CHECK(ctx, plan->count < MAX_STEPS, "expected at most %d steps", MAX_STEPS);
    Step *step = &plan->steps[plan->count];
    const char *name = strtok(text, " ");
    TN_TRY(step->kernel = tn_registry_resolve(ctx, registry, name ? name : "", TN_NO_DTYPE));
    const TnSchema *schema = step->kernel->schema;
    for (int i = 0; i < schema->arg_count - schema->out_count; i++) {
        char *word = strtok(NULL, " ");
        if (word)
            TN_TRY(read_value(ctx, plan, word, step->lists[i], &step->args[i]));
        else if (schema->args[i].default_value)
            step->args[i] = *schema->args[i].default_value;
    }
    TN_CHECK(ctx, !strtok(NULL, " "), "too many arguments for %s", schema->text);

    TnOutSpec spec;
    TnPlan inferred = {.outs = &spec, .capacity = 1};
    TN_TRY(tn_infer(ctx, step->kernel, step->args, schema->arg_count, &inferred));
    TN_CHECK(ctx, inferred.count == 1, "expected an operator with one out");
    TN_TRY(tn_tensor_wrap(ctx, &step->out, spec.dtype, tn_shape_sizes(&spec.shape), NULL));
    step->args[schema->arg_count - 1] = tn_box_tensor(&step->out);
    step->offset = plan->memory;
    size_t lines = tn_nbytes(&step->out) / TN_ALIGNMENT + 1;
    TN_CHECK(ctx, !__builtin_add_overflow(plan->memory, lines * TN_ALIGNMENT, &plan->memory),
             "the steps need too much memory");
    plan->scratch = inferred.scratch > plan->scratch ? inferred.scratch : plan->scratch;
    plan->count++;
    return true;
}

static bool run(TnKernelContext *ctx, Plan *plan, char *memory) {
    for (int i = 0; i < plan->count; i++) {
        Step *step = &plan->steps[i];
        step->out.data = memory + step->offset;
        if (!tn_call(ctx, step->kernel, step->args, step->kernel->schema->arg_count, NULL))
            return tn_fail_within(ctx, "step %d", i);
    }
    return true;
}

static void print(const TnTensor *tensor) {
    printf("%s %s:", tn_dtype_name(tensor->dtype), TN_SIZES_TEXT(tensor));
    for (size_t at = 0; at < tn_nbytes(tensor); at += tn_dtype_size(tensor->dtype))
        printf(" %.4g", tn_scalar_real(tn_scalar_load(tensor->dtype, (char *)tensor->data + at)));
    putchar('\n');
}

int main(int argc, char **argv) {
    static Plan plan;
    TnKernelContext ctx;
    tn_context_init(&ctx, tn_heap_allocator());
    TnRegistry *registry = tn_registry_create(&ctx);
    tn_register_ops(&ctx, registry);
    for (int i = 1; i < argc && tn_ok(&ctx); i++)
        if (!plan_step(&ctx, registry, &plan, argv[i]))
            tn_fail_within(&ctx, "step %d", plan.count);

    char *memory = tn_allocate(&ctx, plan.memory, 1);
    if (tn_context_reserve_scratch(&ctx, plan.scratch) && run(&ctx, &plan, memory) && plan.count)
        print(&plan.steps[plan.count - 1].out);
    else
        fprintf(stderr, "%s\n", tn_ok(&ctx) ? "usage: calculator STEP..." : ctx.message);

    tn_release(ctx.allocator, memory);
    tn_registry_destroy(registry);
    tn_context_release(&ctx);
    return !tn_ok(&ctx) || !plan.count;
}
