/*
 * Places buffers in the arena. The arena is a few bins, each holding one buffer at a time, so a
 * run keeps returning to the same lines of cache. A buffer sits in the middle of its bin: kernels
 * give each of two threads a half, and each core then writes only lines that it already owns.
 */
#include "graph/memory/memory.h"

#include "runtime/arithmetic.h"

static void keep_buffer(TnBuffer *buffer, uint32_t order) {
    if (buffer && buffer->last < order)
        buffer->last = order;
}

/* Extends the life of each buffer that `var` may lie in. */
static void keep_until(const TnVar *var, uint32_t order) {
    keep_buffer(var->buffer, order);
    for (; var->moves; var = var->producer->args[TN_SELF])
        keep_buffer(var->spare, order);
}

static void find_lifetimes(TnGraph *graph) {
    tn_number_nodes(graph);
    TN_FOR_EACH_NODE(node, graph) {
        TN_FOR_EACH_INPUT(input, node) {
            keep_until(*input, tn_last_reader(node));
        }
        for (uint32_t i = 0; i < node->out_count; i++)
            keep_until(node->outs[i], node->order);
    }
    TN_FOR_EACH_RESULT(result, graph) {
        keep_until(*result, UINT32_MAX);
    }
}

typedef struct TnBin {
    size_t size;
    size_t offset;
    uint32_t last; /* the last node to need its present buffer */
    struct TnBin *next;
} TnBin;

enum {
    /* A buffer that is this much smaller than a bin would keep it from those that need it. */
    MOST_SLACK = 16,
    /* Only the newest bins are tried, so that planning stays linear. */
    MOST_TRIED = 1024
};

/* The smallest bin that fits is best, and failing that, the largest. */
static bool is_better(const TnBin *bin, const TnBin *best, size_t size) {
    if (!best)
        return true;
    return best->size < size ? bin->size > best->size : bin->size >= size && bin->size < best->size;
}

static TnBin *find_free_bin(TnBin *bins, size_t size, uint32_t order) {
    TnBin *best = NULL;
    int tried = 0;
    for (TnBin *bin = bins; bin && tried++ < MOST_TRIED; bin = bin->next)
        if (bin->last < order && bin->size / MOST_SLACK <= size && is_better(bin, best, size))
            best = bin;
    return best;
}

/* For a buffer that node number `order` is the first to need. */
static bool choose_bin(TnGraph *graph, TnBin **bins, TnBuffer *buffer, uint32_t order) {
    if (!buffer || buffer->bin)
        return true;
    size_t size = tn_saturating_align(buffer->size, TN_ALIGNMENT);
    TnBin *bin = find_free_bin(*bins, size, order);
    if (!bin) {
        bin = tn_slab_copy(graph->ctx, &graph->slab, &(TnBin){.next = *bins}, 1, sizeof *bin);
        TN_TRY(bin);
        *bins = bin;
    }
    bin->size = size > bin->size ? size : bin->size;
    bin->last = buffer->last;
    buffer->bin = bin;
    return true;
}

/* Nothing else ever uses the bin of an input or a state. */
static bool reserve_bin(TnGraph *graph, TnBin **bins, TnBuffer *buffer) {
    if (buffer)
        buffer->last = UINT32_MAX;
    return choose_bin(graph, bins, buffer, 0);
}

/* A state that other graphs share stays where they have it. */
static bool pin_bin(TnGraph *graph, const TnState *state) {
    TnBuffer *buffer = state->initial->buffer;
    TnBin bin = {.size = buffer->size, .offset = state->offset};
    return (buffer->bin = tn_slab_copy(graph->ctx, &graph->slab, &bin, 1, sizeof bin));
}

static void append_bins(TnGraph *graph, TnBin *bins) {
    for (TnBin *bin = bins; bin; bin = bin->next) {
        bin->offset = graph->arena_size;
        graph->arena_size = tn_saturating_add(graph->arena_size, bin->size);
    }
}

size_t tn_buffer_offset(const TnBuffer *buffer) {
    /* Only the start of a dynamic buffer is sure to be used. */
    size_t margin = buffer->dynamic ? 0 : (buffer->bin->size - buffer->size) / 2;
    return buffer->bin->offset + margin / TN_ALIGNMENT * TN_ALIGNMENT;
}

/* States come first, so that a reset clears one range. */
bool tn_plan_memory(TnGraph *graph) {
    find_lifetimes(graph);
    TnBin *bins = NULL;
    size_t shared_size = graph->arena_size = graph->shared_size;
    for (const TnState *state = graph->states; state; state = state->next)
        TN_TRY(state->offset < shared_size ? pin_bin(graph, state)
                                           : reserve_bin(graph, &bins, state->initial->buffer));
    append_bins(graph, bins);
    graph->state_size = graph->arena_size;

    bins = NULL;
    for (size_t i = 0; i < graph->inputs.count; i++)
        TN_TRY(reserve_bin(graph, &bins, graph->inputs.items[i]->buffer));
    TN_FOR_EACH_NODE(node, graph) {
        TnVarList written = node->kind == TN_NODE_YIELD ? node->region->targets
                                                        : (TnVarList){node->outs, node->out_count};
        for (size_t i = 0; i < written.count; i++)
            TN_TRY(choose_bin(graph, &bins, written.items[i]->buffer, node->order) &&
                   choose_bin(graph, &bins, written.items[i]->spare, node->order));
    }
    append_bins(graph, bins);
    TnBudget budget = {graph->options.arena_limit, 0};
    return tn_budget_allows(graph->ctx, &budget, graph->arena_size);
}
