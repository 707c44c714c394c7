/*
 * Places buffers in the arena. The arena is a few lanes, each holding one buffer at a time, so a
 * run keeps returning to the same lines of cache. A buffer sits in the middle of its lane: kernels
 * give each of two threads a half, and each core then writes only lines that it already owns.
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

struct TnLane {
    size_t size;
    size_t offset;
    uint32_t last; /* the last node to need its present buffer */
    TnLane *next;
};

enum {
    /* A buffer that is this much smaller than a lane would keep it from those that need it. */
    MOST_SLACK = 16,
    /* Only the newest lanes are tried, so that planning stays linear. */
    MOST_TRIED = 1024
};

/* The smallest lane that fits is best, and failing that, the largest. */
static bool is_better(const TnLane *lane, const TnLane *best, size_t size) {
    if (!best)
        return true;
    return best->size < size ? lane->size > best->size
                             : lane->size >= size && lane->size < best->size;
}

static TnLane *find_free_lane(TnLane *lanes, size_t size, uint32_t order) {
    TnLane *best = NULL;
    int tried = 0;
    for (TnLane *lane = lanes; lane && tried++ < MOST_TRIED; lane = lane->next)
        if (lane->last < order && lane->size / MOST_SLACK <= size && is_better(lane, best, size))
            best = lane;
    return best;
}

/* For a buffer that node number `order` is the first to need. */
static bool choose_lane(TnGraph *graph, TnLane **lanes, TnBuffer *buffer, uint32_t order) {
    if (!buffer || buffer->lane)
        return true;
    size_t size = tn_saturating_align(buffer->size, TN_ALIGNMENT);
    TnLane *lane = find_free_lane(*lanes, size, order);
    if (!lane) {
        lane = tn_slab_copy(graph->ctx, &graph->slab, &(TnLane){.next = *lanes}, 1, sizeof *lane);
        TN_TRY(lane);
        *lanes = lane;
    }
    lane->size = size > lane->size ? size : lane->size;
    lane->last = buffer->last;
    buffer->lane = lane;
    return true;
}

/* Nothing else ever uses the lane of an input or a state. */
static bool reserve_lane(TnGraph *graph, TnLane **lanes, TnBuffer *buffer) {
    if (buffer)
        buffer->last = UINT32_MAX;
    return choose_lane(graph, lanes, buffer, 0);
}

/* A state that other methods share stays where the file has it. */
static bool pin_lane(TnGraph *graph, const TnState *state) {
    TnBuffer *buffer = state->initial->buffer;
    TnLane lane = {.size = buffer->size, .offset = state->offset};
    return (buffer->lane = tn_slab_copy(graph->ctx, &graph->slab, &lane, 1, sizeof lane));
}

static void append_lanes(TnGraph *graph, TnLane *lanes) {
    for (TnLane *lane = lanes; lane; lane = lane->next) {
        lane->offset = graph->arena_size;
        graph->arena_size = tn_saturating_add(graph->arena_size, lane->size);
    }
}

size_t tn_buffer_offset(const TnBuffer *buffer) {
    /* Only the start of a dynamic buffer is sure to be used. */
    size_t margin = buffer->dynamic ? 0 : (buffer->lane->size - buffer->size) / 2;
    return buffer->lane->offset + margin / TN_ALIGNMENT * TN_ALIGNMENT;
}

/* States come first, so that a reset clears one range. */
bool tn_plan_memory(TnGraph *graph) {
    find_lifetimes(graph);
    TnLane *lanes = NULL;
    size_t shared_size = graph->arena_size = graph->method->code.shared_size;
    for (const TnState *state = graph->states; state; state = state->next)
        TN_TRY(state->offset < shared_size ? pin_lane(graph, state)
                                           : reserve_lane(graph, &lanes, state->initial->buffer));
    append_lanes(graph, lanes);
    graph->state_size = graph->arena_size;

    lanes = NULL;
    for (uint32_t i = 0; i < graph->method->code.inputs.count; i++)
        TN_TRY(reserve_lane(graph, &lanes, graph->inputs[i]->buffer));
    TN_FOR_EACH_NODE(node, graph) {
        for (uint32_t i = 0; i < node->out_count; i++)
            TN_TRY(choose_lane(graph, &lanes, node->outs[i]->buffer, node->order) &&
                   choose_lane(graph, &lanes, node->outs[i]->spare, node->order));
    }
    append_lanes(graph, lanes);
    TnBudget budget = {graph->program->options.memory_limit, 0};
    return tn_budget_allows(graph->ctx, &budget, graph->arena_size);
}
