/* Lays out what enters and leaves a graph, and what enters and leaves its regions. */
#include "graph/builder.h"
#include "graph/memory/layout.h"
#include "graph/rewrite.h"
#include "graph/views.h"
#include "runtime/layout.h"

static bool copy_contiguous(TnGraph *graph, TnVar **var) {
    TnTensor layout = *tn_tensor_of(*var);
    tn_tensor_set_dim_order(&layout, NULL);
    return (*var = tn_copy_to_buffer(graph, *var, &layout));
}

/* Regions. */

/* A jump reads the flags of a tensor side by side. */
static bool lay_out_condition(TnGraph *graph, TnVar **condition) {
    const TnVar *var = *condition;
    bool is_readable = !tn_is_tensor(var) ||
                       (var->constant ? tn_is_contiguous(tn_tensor_of(var)) : var->contiguous) ||
                       tn_tensor_of(var)->rank == 0;
    return is_readable || copy_contiguous(graph, condition);
}

static bool lay_out_opening(TnGraph *graph, TnNode *node) {
    TnVarList captures = tn_items(node->args[BORDER_CAPTURES]);
    for (size_t i = 0; i < captures.count; i++)
        tn_parameter(node, i)->replacement = captures.items[i];
    if (node->kind == TN_NODE_THEN)
        return lay_out_condition(graph, node->args[BORDER_OPERANDS]->items);
    for (size_t i = 0; node->kind == TN_NODE_LOOP && i < node->body->targets.count; i++) {
        TnVar *carried = node->body->targets.items[i];
        if (!tn_is_tensor(carried))
            continue;
        TN_TRY(tn_own_buffer(graph, carried));
        carried->buffer->carrier = node->body;
    }
    return true;
}

/* The outs of a `cond` follow its first branch, so a channels-last stretch goes on through it. */
static bool lay_out_cond_outs(TnGraph *graph, TnVar *const *results, TnVarList outs) {
    for (size_t i = 0; i < outs.count; i++) {
        TnVar *out = outs.items[i];
        if (!tn_is_tensor(out))
            continue;
        uint8_t order[TN_MAX_RANK];
        tn_tensor_dim_order(tn_tensor_of(results[i]), order);
        if (!out->unbounded && !tn_may_overlap_itself(tn_tensor_of(results[i])))
            tn_tensor_set_dim_order(tn_tensor_of(out), order);
        TN_TRY(tn_own_buffer(graph, out));
    }
    return true;
}

/* What is read from one carried value for another is set aside before any is written. */
static bool lay_out_loop_end(TnGraph *graph, TnNode *yield) {
    TnVarList carried = yield->region->targets;
    TnVar **results = yield->args[BORDER_OPERANDS]->items;
    for (size_t i = 0; i <= carried.count; i++) {
        bool is_carried = results[i]->buffer && results[i]->buffer->carrier == yield->region;
        if (is_carried && (i == carried.count || !tn_is_in_place(results[i], carried.items[i])))
            TN_TRY(copy_contiguous(graph, &results[i]));
        if (i < carried.count && tn_is_tensor(carried.items[i]))
            tn_take_place_of(yield->outs[i], carried.items[i]);
    }
    return lay_out_condition(graph, &results[carried.count]);
}

bool tn_lay_out_border(TnGraph *graph, TnNode *node) {
    if (node->body)
        return lay_out_opening(graph, node);
    const TnRegion *region = node->region;
    if (region->opening->kind == TN_NODE_LOOP)
        return lay_out_loop_end(graph, node);
    return region->then ||
           lay_out_cond_outs(graph, node->args[BORDER_OPERANDS]->items, region->targets);
}

/* The graph's two ends. */

bool tn_lay_out_sources(TnGraph *graph) {
    for (size_t i = 0; i < graph->inputs.count; i++) {
        TnVar *input = graph->inputs.items[i];
        if (!tn_is_tensor(input))
            continue;
        TN_TRY(tn_own_buffer(graph, input));
        input->buffer->is_input = true;
    }
    for (const TnState *state = graph->states; state; state = state->next) {
        TN_TRY(tn_own_buffer(graph, state->initial));
        state->initial->buffer->is_state = true;
    }
    return true;
}

static bool is_in_state(const TnVar *var) {
    return var->buffer && var->buffer->is_state;
}

/* An output has the strides of its layout, and outlives the updates of the states. */
static bool lay_out_output(TnGraph *graph, TnVar **output, const TnTensor *wanted) {
    const TnVar *var = *output;
    bool fits = var->moves || var->unbounded ? var->contiguous && tn_is_contiguous(wanted)
                                             : tn_same_layout(tn_tensor_of(var), wanted);
    if (fits && !is_in_state(var))
        return true;
    if (!tn_has_sizes(wanted, tn_sizes(tn_tensor_of(var))))
        return copy_contiguous(graph, output);
    return (*output = tn_copy_to_buffer(graph, *output, wanted));
}

/* What is read from one state for another is set aside before any is written. */
static bool write_states_back(TnGraph *graph) {
    for (TnState *state = graph->states; state; state = state->next)
        if (is_in_state(state->final) && !tn_is_in_place(state->final, state->initial))
            TN_TRY(state->final =
                       tn_copy_to_buffer(graph, state->final, tn_tensor_of(state->initial)));
    for (TnState *state = graph->states; state; state = state->next) {
        if (tn_is_in_place(state->final, state->initial))
            continue;
        state->final = tn_emit_copy(graph, state->final, tn_var_like(graph, state->initial));
        if (!state->final)
            return tn_refuse(graph, "aten::clone.out is not registered");
        tn_take_place_of(state->final, state->initial);
    }
    return true;
}

bool tn_lay_out_results(TnGraph *graph) {
    for (size_t i = 0; i < graph->outputs.count; i++)
        if (tn_is_tensor(graph->outputs.items[i]))
            TN_TRY(lay_out_output(graph, &graph->outputs.items[i],
                                  tn_tensor_of(graph->output_layouts[i])));
    return write_states_back(graph);
}
