/*
 * Packs a graph's weights, side by side in one block and in the order of their use. A matrix that
 * an earlier graph has packed is shared with it.
 */
#include "graph/passes/passes.h"

#include "graph/passes/patterns.h"
#include "runtime/arithmetic.h"
#include "runtime/layout.h"

struct TnPackedWeight {
    TnTensor weight, scale; /* the latter is all zeros for None */
    TnDtype format;
    void *data;
    const TnPackedWeight *next;
};

/* A borrowed matrix with borrowed scales is the same wherever it is used. */
static bool is_shareable(const TnGraph *graph, const TnNode *node) {
    const TnVar *weight = node->args[TENON_PACK_WEIGHT_WEIGHT];
    return graph->options.packed && !weight->held && tn_tensor_of(weight)->rank == 2 &&
           !node->args[TENON_PACK_WEIGHT_SCALE]->held;
}

static TnPackedWeight describe(const TnNode *node) {
    const TnVar *scale = node->args[TENON_PACK_WEIGHT_SCALE];
    const TnTensor *out = tn_tensor_of(node->outs[0]);
    return (TnPackedWeight){*tn_tensor_of(node->args[TENON_PACK_WEIGHT_WEIGHT]),
                            tn_is_none(scale) ? (TnTensor){0} : *tn_tensor_of(scale), out->dtype,
                            out->data};
}

static bool is_same_weight(const TnPackedWeight *a, const TnPackedWeight *b) {
    return a->format == b->format && tn_same_elements(&a->weight, &b->weight) &&
           tn_same_elements(&a->scale, &b->scale);
}

static const TnPackedWeight **list_for(TnGraph *graph, const TnNode *node) {
    uintptr_t address = (uintptr_t)tn_tensor_of(node->args[TENON_PACK_WEIGHT_WEIGHT])->data;
    TnPackedSet *set = graph->options.packed;
    return &set->lists[address % TN_COUNT(set->lists)];
}

static void *packed_earlier(TnGraph *graph, const TnNode *node) {
    const TnPackedWeight *packed = is_shareable(graph, node) ? *list_for(graph, node) : NULL;
    const TnPackedWeight wanted = describe(node);
    while (packed && !is_same_weight(packed, &wanted))
        packed = packed->next;
    return packed ? packed->data : NULL;
}

static size_t packed_size(const TnNode *node) {
    return tn_saturating_align(tn_nbytes(tn_tensor_of(node->outs[0])), TN_ALIGNMENT);
}

static bool is_waiting(const TnNode *node) {
    return node->op == OP_TENON_PACK_WEIGHT && !node->outs[0]->constant;
}

static bool pack(TnGraph *graph, TnNode *node) {
    const TnVar *weight = node->args[TENON_PACK_WEIGHT_WEIGHT];
    TN_TRY(tn_compute_now(graph, node));
    TnSpan span = tn_span(tn_tensor_of(weight));
    if (graph->options.on_packed && !weight->held)
        graph->options.on_packed(graph->options.state, tn_tensor_of(weight)->data,
                                 span.end - span.begin);
    if (!is_shareable(graph, node))
        return true;
    const TnPackedWeight **list = list_for(graph, node);
    TnPackedWeight packed = describe(node);
    packed.next = *list;
    *list = tn_slab_copy(graph->ctx, graph->options.packed->slab, &packed, 1, sizeof packed);
    return *list;
}

/* Finds the weights that are packed already, and returns the size of the others. */
static size_t share_weights(TnGraph *graph) {
    size_t size = 0;
    TN_FOR_EACH_NODE(node, graph) {
        if (!is_waiting(node))
            continue;
        TnVar *out = node->outs[0];
        tn_tensor_of(out)->data = packed_earlier(graph, node);
        if (tn_tensor_of(out)->data)
            tn_make_constant(out);
        else
            size = tn_saturating_add(size, packed_size(node));
    }
    return size;
}

static void place_weights(TnGraph *graph, TnHeld *block) {
    char *place = block->memory;
    TN_FOR_EACH_NODE(node, graph) {
        if (!is_waiting(node))
            continue;
        tn_tensor_of(node->outs[0])->data = place;
        place += packed_size(node);
    }
}

static void pack_the_rest(TnGraph *graph, TnNode *node, void *state) {
    bool *sound = state;
    *sound = *sound && (!is_waiting(node) || pack(graph, node));
}

bool tn_pack_weights(TnGraph *graph) {
    size_t size = share_weights(graph);
    TnHeld *block = size ? tn_hold(graph, size) : NULL;
    if (block)
        place_weights(graph, block);
    TN_TRY(tn_ok(graph->ctx));
    /* A weight is in memory twice while it is packed, so a huge one goes while little else is. */
    TN_FOR_EACH_NODE(node, graph) {
        if (is_waiting(node) && packed_size(node) > size / 8)
            TN_TRY(pack(graph, node));
    }
    bool sound = true;
    return tn_rewrite(graph, pack_the_rest, &sound) && sound;
}
