/*
 * Decides where each tensor lies. Until here tensors have been values; now each gets strides and a
 * buffer, views share their input's, and a result may take over that of an input that dies with it.
 */
#include "graph/memory/layout.h"

#include "graph/products.h"
#include "graph/rewrite.h"
#include "graph/views.h"
#include "runtime/layout.h"

/* A use of a view counts as a use of what it shows. */
static void find_last_uses(TnGraph *graph) {
    tn_number_nodes(graph);
    TN_FOR_EACH_RESULT(result, graph) {
        (*result)->last_use = UINT32_MAX;
    }
    for (TnNode *node = graph->nodes.previous; node != &graph->nodes; node = node->previous) {
        uint32_t last = node->traits & TN_OP_VIEW ? node->outs[0]->last_use : tn_last_reader(node);
        TN_FOR_EACH_INPUT(input, node) {
            if ((*input)->last_use < last)
                (*input)->last_use = last;
        }
    }
}

/* Whether `node` is the last to need the buffer of `var`, which `var` covers once and whole. */
static bool dies_at(const TnVar *var, const TnNode *node) {
    TN_ONLY_IF(var->buffer && !var->moves);
    while (var->producer && var->producer->is_view) {
        TN_ONLY_IF(var->producer->op == OP_VIEW_COPY || var->producer->op == OP_PERMUTE_COPY);
        var = var->producer->args[TN_SELF];
    }
    return var->last_use == node->order && !var->whole;
}

static void set_channels_last(TnTensor *tensor) {
    uint8_t order[TN_MAX_RANK] = {0};
    for (int position = 1; position < tensor->rank; position++)
        order[position] = (uint8_t)(position + 1 < tensor->rank ? position + 1 : 1);
    tn_tensor_set_dim_order(tensor, order);
}

/* The largest input of the out's rank that is not a broadcast. */
static const TnTensor *leading_input(const TnNode *node, int rank) {
    const TnTensor *leader = NULL;
    TN_FOR_EACH_INPUT(input, node) {
        const TnTensor *tensor = tn_is_tensor(*input) ? tn_tensor_of(*input) : NULL;
        if (tensor && !(*input)->constant && tensor->rank == rank &&
            !tn_may_overlap_itself(tensor) && (!leader || tn_numel(tensor) > tn_numel(leader)))
            leader = tensor;
    }
    return leader;
}

static void choose_strides(const TnNode *node, TnTensor *out) {
    const TnTensor *leader =
        node->traits & TN_OP_KEEPS_LAYOUT ? leading_input(node, out->rank) : NULL;
    if (!(node->kernel->flags & TN_KERNEL_STRIDED))
        return;
    if (tn_is_packed_convolution(node) || node->op == OP_CONVOLUTION) {
        set_channels_last(out);
    } else if (tn_is_attention(node) && out->rank == 4) {
        /* The heads will be joined next. */
        tn_tensor_set_dim_order(out, (const uint8_t[]){0, 2, 1, 3});
    } else if (leader) {
        uint8_t order[TN_MAX_RANK];
        tn_tensor_dim_order(leader, order);
        tn_tensor_set_dim_order(out, order);
    }
}

static bool can_overwrite(const TnNode *node, const TnVar *input, const TnVar *out) {
    TN_ONLY_IF(
        tn_can_stand_for(input, out) && input->dynamic == out->dynamic && dies_at(input, node) &&
        (node->traits & TN_OP_UPDATE || !(input->buffer->is_input || input->buffer->is_state)) &&
        tn_same_layout(tn_tensor_of(input), tn_tensor_of(out)));
    TN_FOR_EACH_INPUT(other, node) {
        bool may_alias =
            tn_is_product(node) ? other == tn_product_part(node, RESIDUAL) : *other == input;
        TN_ONLY_IF(may_alias || (*other)->buffer != input->buffer);
    }
    return true;
}

/*
 * Writing over an input keeps the work in lines that are in the cache already, and it saves an
 * update of a key-value cache from copying the rest.
 */
static const TnVar *reusable_input(const TnNode *node) {
    const TnVar *out = node->outs[0];
    if (tn_is_product(node)) {
        const TnVar *residual = *tn_product_part(node, RESIDUAL);
        return can_overwrite(node, residual, out) ? residual : NULL;
    }
    if (!(node->traits & (TN_OP_IN_PLACE | TN_OP_UPDATE)) ||
        !(node->kernel->flags & TN_KERNEL_ALIASED))
        return NULL;
    if (node->traits & TN_OP_UPDATE)
        return can_overwrite(node, node->args[TN_SELF], out) ? node->args[TN_SELF] : NULL;
    TN_FOR_EACH_INPUT(input, node) {
        if (can_overwrite(node, *input, out))
            return *input;
    }
    return NULL;
}

static bool lay_out_update(TnGraph *graph, TnNode *node, TnVar *updated) {
    TnVar *old = *updated->updates;
    if (!tn_same_sizes(old, updated))
        return tn_refuse(graph, "a call changes the shape of what it updates");
    if (!dies_at(old, node)) {
        old = tn_copy_to_buffer(graph, old, tn_tensor_of(updated));
        TN_TRY(old);
        tn_set_input(graph, updated->updates, old);
    }
    tn_take_place_of(updated, old);
    updated->dynamic = old->dynamic;
    return true;
}

static bool lay_out_node(TnGraph *graph, TnNode *node) {
    if (node->kind != TN_NODE_CALL)
        return tn_lay_out_border(graph, node);
    if (node->traits & TN_OP_VIEW && tn_lay_out_view(graph, node))
        return true;
    if (node->op == OP_CAT && node->outs[0]->buffer)
        return tn_complete_concatenation(graph, node);
    for (uint32_t i = 0; i < node->out_count; i++) {
        TnVar *out = node->outs[i];
        if (out->updates) {
            TN_TRY(lay_out_update(graph, node, out));
        } else if (tn_is_tensor(out)) {
            choose_strides(node, tn_tensor_of(out));
            if (tn_place_part(graph, out))
                continue;
            const TnVar *reused = i == 0 ? reusable_input(node) : NULL;
            if (reused)
                tn_take_place_of(out, reused);
            else
                TN_TRY(tn_own_buffer(graph, out));
        }
    }
    return tn_ok(graph->ctx);
}

bool tn_lay_out(TnGraph *graph) {
    find_last_uses(graph);
    tn_find_parts(graph);
    graph->is_laid_out = true;
    TN_TRY(tn_lay_out_sources(graph));
    TN_FOR_EACH_NODE(node, graph) {
        graph->cursor = node;
        tn_follow_replacements(node);
        TN_TRY(lay_out_node(graph, node));
    }
    graph->cursor = &graph->nodes;
    return tn_lay_out_results(graph);
}
