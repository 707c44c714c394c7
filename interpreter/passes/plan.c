/*
 * Places buffers in the arena. In the order of the nodes, each takes the lowest gap that fits, so
 * a run keeps returning to the same few lines of cache.
 */
#include "interpreter/passes/passes.h"

#include "runtime/arithmetic.h"

/* Extends the life of each buffer that `var` may lie in. */
static void keep_until(const TnVar *var, uint32_t order) {
    if (var->buffer)
        var->buffer->last = order;
    for (; var->moves; var = var->producer->args[0])
        if (var->spare)
            var->spare->last = order;
}

static void find_lifetimes(TnGraph *graph) {
    tn_number_nodes(graph);
    TN_FOR_EACH_NODE(node, graph) {
        TN_FOR_EACH_INPUT(input, node) {
            keep_until(*input, node->order);
        }
        for (uint32_t i = 0; i < node->out_count; i++)
            keep_until(node->outs[i], node->order);
    }
    for (size_t i = 0; i < graph->result_count; i++)
        keep_until(graph->results[i], UINT32_MAX);
}

/* Beyond this many buffers at once, their space is given up, so that planning stays linear. */
enum { MOST_LIVE = 1024 };

typedef struct Planner {
    TnGraph *graph;
    TnBuffer *live; /* in order of offset */
    size_t floor;   /* where the buffers that live for ever end */
} Planner;

static size_t end_of(const TnBuffer *buffer) {
    return tn_saturating_align(tn_saturating_add(buffer->offset, buffer->size), TN_ALIGNMENT);
}

static void place(Planner *planner, TnBuffer *buffer) {
    if (!buffer || buffer->is_placed)
        return;
    TnBuffer **link = &planner->live;
    for (buffer->offset = planner->floor; *link && (*link)->offset < end_of(buffer);
         link = &(*link)->next)
        buffer->offset = end_of(*link);
    buffer->is_placed = true;
    buffer->next = *link;
    *link = buffer;
    if (end_of(buffer) > planner->graph->arena_size)
        planner->graph->arena_size = end_of(buffer);
}

static void raise_floor(Planner *planner) {
    planner->live = NULL;
    planner->floor = planner->graph->arena_size;
}

static void place_for_ever(Planner *planner, TnBuffer *buffer) {
    if (!buffer)
        return;
    place(planner, buffer);
    raise_floor(planner);
}

static void retire(Planner *planner, uint32_t order) {
    int kept = 0;
    for (TnBuffer **link = &planner->live; *link;) {
        if ((*link)->last < order) {
            *link = (*link)->next;
        } else {
            link = &(*link)->next;
            kept++;
        }
    }
    if (kept > MOST_LIVE)
        raise_floor(planner);
}

/* States come first, so that a reset clears one range. Inputs are never overwritten by chance. */
bool tn_plan_memory(TnGraph *graph) {
    find_lifetimes(graph);
    Planner planner = {graph, NULL, 0};
    for (const TnState *state = graph->states; state; state = state->next)
        place_for_ever(&planner, state->initial->buffer);
    graph->state_size = planner.floor;
    for (uint32_t i = 0; i < graph->method->code.inputs.count; i++)
        place_for_ever(&planner, graph->inputs[i]->buffer);
    TN_FOR_EACH_NODE(node, graph) {
        retire(&planner, node->order);
        for (uint32_t i = 0; i < node->out_count; i++) {
            place(&planner, node->outs[i]->buffer);
            place(&planner, node->outs[i]->spare);
        }
    }
    TnBudget budget = {graph->program->options.memory_limit, 0};
    return tn_budget_allows(graph->ctx, &budget, graph->arena_size);
}
