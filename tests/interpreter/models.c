/* What the interpreter's tests share. */
#include "tests/interpreter/models.h"

#include <stdio.h>
#include <string.h>

#include "frontends/pte/optimise.h"
#include "graph/passes/passes.h"
#include "graph/verify.h"

TnBytes read_program_file(const char *name) {
    char path[256];
    snprintf(path, sizeof path, PROGRAMS "%s", name);
    FILE *stream = fopen(path, "rb");
    ck_assert_msg(stream, "cannot open %s", path);
    TnTensor *room = OUT(TN_UINT8, TN_INTS(1 << 16));
    size_t size = fread(room->data, 1, tn_nbytes(room), stream);
    fclose(stream);
    return (TnBytes){room->data, size};
}

bool start_model(TnKernelContext *context, TnProgram *program, Model *model) {
    *model = (Model){program};
    return program && (model->method = tn_program_method(context, program, "forward")) &&
           (model->instance = tn_instance_create(context, model->method));
}

Model open_model(const char *name, bool passes) {
    char path[256];
    snprintf(path, sizeof path, PROGRAMS "%s.pte", name);
    const char *data = PROGRAMS "external.ptd";
    TnLoadOptions options = {.no_passes = !passes};
    Model model;
    ASSERT_OK(start_model(ctx, tn_program_open(ctx, builtins(), path, &data, 1, &options), &model));
    return model;
}

Model load_model(TnBytes bytes, bool passes) {
    TnLoadOptions options = {.no_passes = !passes};
    Model model;
    ASSERT_OK(start_model(ctx, tn_program_load(ctx, builtins(), bytes, NULL, 0, &options), &model));
    return model;
}

void close_model(Model *model) {
    tn_instance_destroy(model->instance);
    tn_program_destroy(model->program);
}

size_t recorded(const TnProgram *program, const char *kind, int call, TnValue values[MOST_VALUES]) {
    char name[32];
    snprintf(name, sizeof name, "%s%d", kind, call);
    const TnMethod *method = tn_program_method(ctx, program, name);
    if (!method) {
        tn_context_clear(ctx);
        return 0;
    }
    TnInstance *instance = tn_instance_create(ctx, method);
    ASSERT_OK(instance && tn_run(ctx, instance, NULL, 0));
    size_t count = tn_method_output_count(method);
    for (size_t i = 0; i < count; i++) {
        values[i] = *tn_instance_output(instance, i);
        if (values[i].tag == TN_TAG_TENSOR)
            values[i].tensor = tn_test_strided(fixture, values[i].tensor);
    }
    tn_instance_destroy(instance);
    return count;
}

void expect_recorded_answers(const Model *model) {
    TnValue inputs[MOST_VALUES];
    TnValue answers[MOST_VALUES];
    int call = 0;
    for (size_t count; (count = recorded(model->program, "inputs", call, inputs)); call++) {
        ASSERT_OK(tn_run(ctx, model->instance, inputs, count));
        const TnValue *answer = answers;
        const TnValue *end = answers + recorded(model->program, "outputs", call, answers);
        for (size_t i = 0; i < tn_method_output_count(model->method); i++) {
            const TnValue *output = tn_instance_output(model->instance, i);
            if (output->tag == TN_TAG_NONE)
                continue;
            ck_assert(answer < end && output->tag == answer->tag);
            if (output->tag == TN_TAG_TENSOR)
                ASSERT_OK(tn_test_within(ctx, output->tensor, answer->tensor, 1e-5, 1e-5));
            else
                ck_assert(tn_scalar_real(tn_unbox_scalar(output)) ==
                          tn_scalar_real(tn_unbox_scalar(answer)));
            answer++;
        }
        ck_assert(answer == end);
    }
    ck_assert_int_gt(call, 0);
}

int count_steps(const TnMethod *method, const char *text) {
    int count = 0;
    for (size_t step = 0; step < tn_method_step_count(method); step++) {
        char line[512];
        tn_method_step_text(method, step, line, sizeof line);
        count += strstr(line, text) != NULL;
    }
    return count;
}

bool verify_passes(const TnMethod *method) {
    TnBudget budget = {TN_DEFAULT_MEMORY_LIMIT};
    TnGraph graph;
    tn_graph_init(&graph, ctx, &(TnGraphOptions){builtins(), &budget, TN_DEFAULT_MEMORY_LIMIT});
    bool is_sound =
        tn_lift_method(&graph, &method->code) && tn_optimise_graph(&graph, tn_verify_graph);
    tn_graph_release(&graph);
    return is_sound ||
           tn_fail(ctx, TN_UNSUPPORTED, "%s", graph.refusal ? graph.refusal : "no graph");
}

TnRegistry *registry_without(const char *absent) {
    TnRegistry *registry = tn_registry_create(ctx);
    for (const TnKernel *first = NULL; (first = tn_registry_next(builtins(), first));)
        for (const TnKernel *kernel = first; kernel; kernel = kernel->next)
            if (strncmp(kernel->schema->name, absent, strlen(absent)) != 0)
                ASSERT_OK(tn_registry_add(ctx, registry, &kernel, 1));
    return registry;
}
