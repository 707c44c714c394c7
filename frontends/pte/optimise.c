/* Lifts each method into a graph, runs the passes over it, and lowers it again. */
#include "frontends/pte/optimise.h"

#include "frontends/pte/bundle.h"
#include "frontends/pte/delegates.h"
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

/* Takes a method through a graph. If that is refused, returns why. */
static const char *rebuild(TnKernelContext *ctx, Optimiser *optimiser, TnMethod *method,
                           bool with_passes) {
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
    const bool is_rebuilt =
        tn_lift_method(&graph, &method->code) &&
        (with_passes ? tn_optimise_graph(&graph, NULL) : tn_plan_graph(&graph)) &&
        tn_lower_graph(&graph, program, method);
    if (is_rebuilt)
        optimiser->packed = packed;
    else if (!with_passes) /* there is then no other way to run it */
        tn_fail(ctx, TN_UNSUPPORTED, "it has delegates and cannot be a graph: %s",
                graph.refusal ? graph.refusal : graph.rejection.message);
    tn_graph_release(&graph);
    return is_rebuilt      ? NULL
           : graph.refusal ? graph.refusal
                           : "it has a call that the passes cannot follow";
}

/* A method with delegates runs only as a graph, with the passes or without. */
static bool optimise_method(TnKernelContext *ctx, Optimiser *optimiser, TnMethod *method) {
    TnProgram *program = optimiser->program;
    if (!method->problem && !program->options.no_passes)
        method->unoptimised = rebuild(ctx, optimiser, method, true);
    if (tn_ok(ctx) && !method->problem && method->unoptimised && method->delegate_calls)
        rebuild(ctx, optimiser, method, false);
    if (ctx->status == TN_UNSUPPORTED || ctx->status == TN_NOT_FOUND)
        tn_excuse_failure(ctx, program, method);
    if (method->problem)
        method->unoptimised = "it cannot run";
    return tn_ok(ctx) || tn_fail_within(ctx, "method '%s'", method->name);
}

TnProgram *tn_optimise(TnKernelContext *ctx, TnProgram *program, TnReleasePages *release_pages) {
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
    return tn_require_runnable(ctx, program);
}

TnProgram *tn_read_whole(TnKernelContext *ctx, const TnRegistry *registry, TnBytes file,
                         const TnBytes *data, size_t data_count, const TnLoadOptions *options) {
    TnBytes model;
    TnProgram *program =
        tn_ok(ctx) && tn_unbundle(ctx, file, &model)
            ? tn_read_program(ctx, registry, model, data, data_count, options, tn_read_delegate)
            : NULL;
    if (!program || tn_read_test_cases(ctx, program, file))
        return program;
    tn_program_destroy(program);
    return NULL;
}

TnProgram *tn_program_load(TnKernelContext *ctx, const TnRegistry *registry, TnBytes model,
                           const TnBytes *data, size_t data_count, const TnLoadOptions *options) {
    TnProgram *program = tn_read_whole(ctx, registry, model, data, data_count, options);
    return program ? tn_optimise(ctx, program, NULL) : NULL;
}
