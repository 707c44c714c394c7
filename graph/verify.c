/* Checks the order of definitions, the nesting of regions, the counts of uses, and the shapes. */
#include "graph/verify.h"

#include <inttypes.h>

static bool is_source(const TnGraph *graph, const TnVar *var) {
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (graph->inputs.items[i] == var)
            return true;
    for (const TnState *state = graph->states; state; state = state->next)
        if (state->initial == var)
            return true;
    return false;
}

static bool check_read(TnGraph *graph, const TnVar *var, const TnRegion *region, uint32_t order) {
    TnKernelContext *ctx = graph->ctx;
    TN_CHECK(ctx, !var->replacement, "it reads a variable that was replaced");
    if (var->constant) {
        TN_CHECK(ctx,
                 !tn_is_tensor(var) || tn_numel(tn_tensor_of(var)) == 0 ||
                     (tn_tensor_of(var)->data && (!var->held || var->held->memory)),
                 "it reads a constant that has no data");
        return true;
    }
    const TnNode *producer = var->producer;
    TN_CHECK(ctx,
             producer ? producer->previous->next == producer && producer->order < order
                      : is_source(graph, var),
             "it reads a variable that nothing before it defines");
    while (graph->is_laid_out && region && region != var->region)
        region = region->parent;
    TN_CHECK(ctx, region == var->region, "it reads a variable of another region");
    TN_CHECK(ctx, !graph->is_laid_out || !tn_is_tensor(var) || var->buffer || var->moves,
             "it reads a tensor that lies nowhere");
    return true;
}

static bool has_fixed_shapes(const TnNode *node) {
    const TnSchema *schema = node->kernel->schema;
    TN_ONLY_IF(schema->shape && !(schema->flags & TN_OP_DATA_DEPENDENT) &&
               node->out_count <= TN_MAX_OUTS);
    TN_FOR_EACH_INPUT(input, node) {
        TN_ONLY_IF(tn_is_tensor(*input) ? !(*input)->dynamic : (*input)->constant);
    }
    return true;
}

static bool check_shapes(TnGraph *graph, const TnNode *node) {
    const size_t count = node->kernel->schema->arg_count;
    TnValue args[TN_MAX_ARGS];
    TnOutSpec specs[TN_MAX_OUTS];
    TnPlan plan = {.outs = specs, .capacity = TN_COUNT(specs)};
    TN_TRY(tn_box_args(graph, node->args, count, args) &&
           tn_infer(graph->ctx, node->kernel, args, count, &plan));
    for (size_t i = 0; i < plan.count && i < node->out_count; i++) {
        const TnTensor *out = tn_tensor_of(node->outs[i]);
        TN_CHECK(graph->ctx,
                 tn_dtype_in(out->dtype, specs[i].accepts) &&
                     (node->outs[i]->dynamic || tn_has_sizes(out, tn_shape_sizes(&specs[i].shape))),
                 "its out is %s%s, but it computes %s%s", tn_dtype_name(out->dtype),
                 TN_SIZES_TEXT(out), tn_dtype_name(specs[i].dtype),
                 tn_ints_text(tn_shape_sizes(&specs[i].shape)).chars);
    }
    return true;
}

/* `*open` is the region that the nodes so far have left open. */
static bool check_node(TnGraph *graph, const TnNode *node, const TnRegion **open) {
    TnKernelContext *ctx = graph->ctx;
    TN_CHECK(ctx, node->region == *open, "it stands outside its region");
    TN_CHECK(ctx, node->kind != TN_NODE_ELSE || node->previous == node->body->then->yield,
             "something stands between two branches");
    if (node->body)
        *open = node->body;
    if (node->kind == TN_NODE_YIELD) {
        TN_CHECK(ctx, *open && (*open)->yield == node, "it ends no region");
        *open = (*open)->parent;
    }
    TN_FOR_EACH_INPUT(input, node) {
        TN_TRY(check_read(graph, *input, node->region, node->order));
    }
    for (uint32_t i = 0; i < node->out_count; i++)
        TN_CHECK(ctx,
                 node->outs[i]->constant ||
                     (node->outs[i]->producer == node && node->outs[i]->region == *open),
                 "its out belongs elsewhere");
    return !has_fixed_shapes(node) || check_shapes(graph, node);
}

static void add_to_uses(TnGraph *graph, uint32_t amount) {
    TN_FOR_EACH_NODE(node, graph) {
        TN_FOR_EACH_INPUT(input, node) {
            (*input)->uses += amount;
        }
    }
    TN_FOR_EACH_RESULT(result, graph) {
        (*result)->uses += amount;
    }
}

/* Taking every use away should leave none. */
static bool check_uses(TnGraph *graph) {
    const TnNode *miscounted = NULL;
    add_to_uses(graph, UINT32_MAX);
    TN_FOR_EACH_NODE(node, graph) {
        for (uint32_t i = 0; i < node->out_count; i++)
            miscounted = node->outs[i]->uses ? node : miscounted;
    }
    add_to_uses(graph, 1);
    TN_CHECK(graph->ctx, !miscounted, "node %" PRIu32 ": the uses of its out are miscounted",
             miscounted->order);
    return true;
}

bool tn_verify_graph(TnGraph *graph) {
    const TnRegion *open = NULL;
    TN_TRY(tn_ok(graph->ctx));
    tn_number_nodes(graph);
    TN_FOR_EACH_NODE(node, graph) {
        if (!check_node(graph, node, &open))
            return tn_fail_within(graph->ctx, "node %" PRIu32, node->order);
    }
    TN_CHECK(graph->ctx, !open, "a region has no end");
    TN_FOR_EACH_RESULT(result, graph) {
        if (!check_read(graph, *result, NULL, UINT32_MAX))
            return tn_fail_within(graph->ctx, "the graph's end");
    }
    return graph->is_laid_out || check_uses(graph);
}
