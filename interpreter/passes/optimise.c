/* Runs the passes, in order, over each method. */
#include "interpreter/passes/optimise.h"

#include "interpreter/passes/passes.h"

static bool (*const passes[])(TnGraph *graph) = {
    tn_build_graph,

    tn_simplify,
    tn_merge_duplicates,
    tn_fold_constants,

    tn_fuse_activations,
    tn_fuse_rms_norm,
    tn_fuse_attention,
    tn_fuse_products,
    tn_fuse_epilogues,

    /* Fusing leaves views side by side, views of constants, and weights to pack. */
    tn_simplify,
    tn_merge_duplicates,
    tn_fold_constants,

    tn_pack_weights,
    tn_fuse_chains,
    tn_lay_out,
    tn_plan_memory,
    tn_lower_graph,
};

/* The most by which packing, and dequantising before it, may multiply a file's weights. */
enum { WEIGHT_GROWTH = 16 };

/* `shared` has what does not change from one method to the next, and gains the packed weights. */
static bool optimise_method(TnGraph *shared, TnMethod *method) {
    TnGraph graph = *shared;
    graph.method = method;
    graph.cursor = graph.nodes.next = graph.nodes.previous = &graph.nodes;
    for (size_t i = 0; i < TN_COUNT(passes) && passes[i](&graph); i++)
        continue;
    tn_graph_release(&graph);
    if (!method->unoptimised)
        shared->packed = graph.packed;
    return tn_ok(graph.ctx) || tn_fail_within(graph.ctx, "optimising method '%s'", method->name);
}

TnProgram *tn_optimise(TnKernelContext *ctx, TnProgram *program, TnReleasePages *release_pages) {
    if (program->options.no_passes)
        return program;
    if (__builtin_add_overflow(program->budget.limit, WEIGHT_GROWTH * program->file_size,
                               &program->budget.limit))
        program->budget.limit = UINT64_MAX;
    TnGraph shared = {.ctx = ctx,
                      .program = program,
                      .release_pages = release_pages,
                      .slab.budget = &program->budget};
    for (size_t i = 0; i < program->method_count; i++) {
        if (!optimise_method(&shared, &program->methods[i])) {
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
