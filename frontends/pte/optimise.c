/* Lifts each method into a graph, runs the passes over it, and lowers it again. */
#include "frontends/pte/optimise.h"

#include "graph/passes/passes.h"
#include "interpreter/lower.h"

/* The most by which packing, and dequantising before it, may multiply a file's weights. */
enum { WEIGHT_GROWTH = 16 };

typedef struct Optimiser {
    TnProgram *program;
    TnReleasePages *release_pages;
    TnPackedSet packed; /* by the methods so far */
} Optimiser;

static void release_weight(const void *state, const void *weight, size_t size) {
    const Optimiser *optimiser = state;
    optimiser->release_pages(optimiser->program, (TnBytes){weight, size});
}

static bool optimise_method(TnKernelContext *ctx, Optimiser *optimiser, TnMethod *method) {
    TnProgram *program = optimiser->program;
    TnPackedSet packed = optimiser->packed;
    const TnGraphOptions options = {.registry = program->registry,
                                    .budget = &program->budget,
                                    .arena_limit = program->options.memory_limit,
                                    .precision = program->options.precision,
                                    .packed = program->method_count > 1 ? &packed : NULL,
                                    .on_packed = optimiser->release_pages ? release_weight : NULL,
                                    .state = optimiser};
    TnGraph graph;
    tn_graph_init(&graph, ctx, &options);
    if (method->problem)
        method->unoptimised = "it cannot run";
    else if (tn_lift_method(&graph, &method->code) && tn_optimise_graph(&graph, NULL) &&
             tn_lower_graph(&graph, program, method))
        optimiser->packed = packed;
    else
        method->unoptimised =
            graph.refusal ? graph.refusal : "it has a call that the passes cannot follow";
    tn_graph_release(&graph);
    return tn_ok(ctx) || tn_fail_within(ctx, "optimising method '%s'", method->name);
}

TnProgram *tn_optimise(TnKernelContext *ctx, TnProgram *program, TnReleasePages *release_pages) {
    if (program->options.no_passes)
        return program;
    if (__builtin_add_overflow(program->budget.limit, WEIGHT_GROWTH * program->file_size,
                               &program->budget.limit))
        program->budget.limit = UINT64_MAX;
    Optimiser optimiser = {program, release_pages, {.slab = &program->slab}};
    for (size_t i = 0; i < program->method_count; i++) {
        if (!optimise_method(ctx, &optimiser, &program->methods[i])) {
            tn_program_destroy(program);
            return NULL;
        }
    }
    return program;
}

TnProgram *tn_program_load(TnKernelContext *ctx, const TnRegistry *registry, TnBytes model,
                           const TnBytes *data, size_t data_count, const TnLoadOptions *options) {
    TnProgram *program = tn_program_load_plain(ctx, registry, model, data, data_count, options);
    return program ? tn_optimise(ctx, program, NULL) : NULL;
}
