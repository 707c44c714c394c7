/* Makes and releases a graph, and walks it. */
#include "graph/graph.h"

void tn_graph_init(TnGraph *graph, TnKernelContext *ctx, const TnGraphOptions *options) {
    *graph = (TnGraph){.ctx = ctx, .options = *options, .slab.budget = options->budget};
    graph->cursor = graph->nodes.next = graph->nodes.previous = &graph->nodes;
    for (const TnKernel *first = NULL; (first = tn_registry_next(options->registry, first));)
        if (first->schema->op != OP_NONE && first->schema->op < OP_COUNT)
            graph->kernels[first->schema->op] = first;
}

void tn_free_held(TnGraph *graph, TnHeld *held) {
    if (held->memory)
        graph->options.budget->spent -= held->size;
    tn_release(graph->ctx->allocator, held->memory);
    held->memory = NULL;
}

void tn_graph_release(TnGraph *graph) {
    for (TnHeld *held = graph->held; held; held = held->next)
        tn_free_held(graph, held);
    tn_slab_release(&graph->slab, graph->ctx->allocator);
}

void tn_link_before(TnNode *node, TnNode *next) {
    node->region = next->region;
    node->next = next;
    node->previous = next->previous;
    node->previous->next = next->previous = node;
}

bool tn_box_args(TnGraph *graph, TnVar *const *vars, size_t count, TnValue *args) {
    for (size_t i = 0; i < count; i++) {
        const TnVar *var = vars[i];
        args[i] = var->value;
        if (!var->items)
            continue;
        size_t length = tn_item_count(var);
        if (var->value.tag == TN_TAG_INT_LIST) {
            int64_t *ints = tn_slab_take(graph->ctx, &graph->slab, length, sizeof *ints);
            for (size_t item = 0; ints && item < length; item++)
                ints[item] = var->items[item]->value.integer;
            args[i].ints.items = ints;
        } else {
            TnTensor **tensors = tn_slab_take(graph->ctx, &graph->slab, length, sizeof(TnTensor *));
            for (size_t item = 0; tensors && item < length; item++)
                tensors[item] = tn_optional_tensor(&var->items[item]->value);
            args[i].tensors.items = tensors;
        }
    }
    return tn_ok(graph->ctx);
}

TnVar **tn_next_input(const TnNode *node, TnInputCursor *cursor) {
    const TnSchema *schema = node->kernel->schema;
    while (cursor->arg < (size_t)(schema->arg_count - schema->out_count)) {
        TnVar **arg = &node->args[cursor->arg];
        if (!(*arg)->items) {
            cursor->arg++;
            return arg;
        }
        if (cursor->item < tn_item_count(*arg))
            return &(*arg)->items[cursor->item++];
        *cursor = (TnInputCursor){cursor->arg + 1, 0};
    }
    return NULL;
}

TnVar **tn_next_result(const TnGraph *graph, TnResultCursor *cursor) {
    if (cursor->output < graph->outputs.count)
        return &graph->outputs.items[cursor->output++];
    TnState *state = cursor->state;
    cursor->state = state ? state->next : NULL;
    return state ? &state->final : NULL;
}

uint32_t tn_number_nodes(TnGraph *graph) {
    uint32_t count = 0;
    TN_FOR_EACH_NODE(node, graph) {
        node->order = ++count;
    }
    return count;
}
