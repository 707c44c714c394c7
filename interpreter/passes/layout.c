/*
 * Decides where each tensor lies. Until here tensors have been values; now each gets strides and a
 * buffer, views share their input's, and a result may take over that of an input that dies with it.
 */
#include "interpreter/passes/passes.h"

#include "interpreter/passes/layout.h"
#include "interpreter/passes/patterns.h"
#include "interpreter/passes/products.h"
#include "interpreter/passes/views.h"
#include "runtime/layout.h"
#include "tenon/view.h"

/* Chains of views are walked for each use, so a copy ends one that is longer than any real one. */
enum { DEEPEST_VIEW = 32 };

static TnBuffer *new_buffer(TnGraph *graph, const TnVar *var) {
    TnBuffer *buffer = tn_slab_take(graph->ctx, &graph->slab, 1, sizeof *buffer);
    if (buffer)
        *buffer = (TnBuffer){.size = tn_nbytes(tn_tensor_of(var)), .dynamic = var->dynamic};
    return buffer;
}

bool tn_own_buffer(TnGraph *graph, TnVar *var) {
    var->contiguous = tn_is_contiguous(tn_tensor_of(var));
    return (var->buffer = new_buffer(graph, var));
}

static void take_place_of(TnVar *var, const TnVar *old) {
    *tn_tensor_of(var) = *tn_tensor_of(old);
    var->buffer = old->buffer;
    var->offset = old->offset;
    var->contiguous = old->contiguous;
}

/* A use of a view counts as a use of what it shows. */
static void find_last_uses(TnGraph *graph) {
    tn_number_nodes(graph);
    for (size_t i = 0; i < graph->result_count; i++)
        graph->results[i]->last_use = UINT32_MAX;
    for (TnNode *node = graph->nodes.previous; node != &graph->nodes; node = node->previous) {
        uint32_t last = node->traits & TN_IS_VIEW ? node->outs[0]->last_use : node->order;
        TN_FOR_EACH_INPUT(input, node) {
            if ((*input)->last_use < last)
                (*input)->last_use = last;
        }
    }
}

/* Whether `node` is the last to need the buffer of `var`, which `var` covers once and whole. */
static bool dies_at(const TnVar *var, const TnNode *node) {
    TN_TRY(var->buffer && !var->moves);
    while (var->producer && var->producer->is_view) {
        TN_TRY(var->producer->op == OP_RESHAPE || var->producer->op == OP_PERMUTE);
        var = var->producer->args[0];
    }
    return var->last_use == node->order && !var->whole;
}

/* Views. */

static bool lay_out_fixed_view(TnGraph *graph, const TnNode *node) {
    const TnVar *source = node->args[0];
    TnVar *out = node->outs[0];
    TN_TRY(source->buffer && !source->dynamic && !source->moves);
    /* With a stand-in for its data, a view's address tells its offset. */
    TnTensor view = tn_view(tn_tensor_of(source));
    char *const origin = view.data = graph;
    TN_TRY(tn_apply_view(graph, node, &view));
    out->offset = source->offset + ((uintptr_t)view.data - (uintptr_t)origin);
    view.data = NULL;
    *tn_tensor_of(out) = view;
    out->dynamic = false;
    out->contiguous = tn_is_contiguous(&view);
    return true;
}

/* The strides that a view will have when all is at its largest, to guide the choices after it. */
static bool estimate_view(TnGraph *graph, const TnNode *node, TnTensor *view) {
    const TnTensor *out = tn_tensor_of(node->outs[0]);
    TnValue args[TN_MAX_ARGS];
    TN_TRY(tn_box_args(graph, node->args, node->kernel->schema->arg_count, args));
    if (node->op == OP_RESHAPE || node->op == OP_EXPAND)
        args[1] = tn_box_ints(tn_sizes(out));
    else if (node->op == OP_SLICE)
        args[2] = args[3] = tn_box_none();
    else if (node->op == OP_SELECT)
        args[2] = tn_box_int(0);
    bool applied = tn_view_function(node->op)(graph->ctx, args, view);
    tn_context_clear(graph->ctx);
    TN_TRY(applied && view->rank == out->rank && view->dtype == out->dtype);
    for (int dim = 0; dim < out->rank; dim++)
        view->sizes[dim] = out->sizes[dim];
    return true;
}

static bool lay_out_moving_view(TnGraph *graph, const TnNode *node) {
    const TnVar *source = node->args[0];
    TnVar *out = node->outs[0];
    TnTensor view = tn_view(tn_tensor_of(source));
    bool contiguous = source->constant ? tn_is_contiguous(&view) : source->contiguous;
    view.data = NULL;
    TN_TRY(estimate_view(graph, node, &view));
    bool keeps_order = node->op == OP_RESHAPE || node->op == OP_SQUEEZE || node->op == OP_UNSQUEEZE;
    if (node->op == OP_RESHAPE && !contiguous)
        TN_TRY(out->spare = new_buffer(graph, out));
    *tn_tensor_of(out) = view;
    out->moves = true;
    out->contiguous = contiguous && keeps_order;
    return true;
}

static bool lay_out_view(TnGraph *graph, TnNode *node) {
    TN_TRY(node->args[0]->view_depth < DEEPEST_VIEW);
    bool varies = node->args[0]->moves || node->args[0]->dynamic;
    for (size_t i = 1; i + 1 < node->kernel->schema->arg_count; i++)
        varies |= !node->args[i]->constant;
    node->is_view = varies ? lay_out_moving_view(graph, node) : lay_out_fixed_view(graph, node);
    TN_TRY(node->is_view);
    node->outs[0]->buffer = node->args[0]->buffer;
    node->outs[0]->view_depth = node->args[0]->view_depth + 1;
    return true;
}

/* Results. */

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
    const TnTensor *leader = node->traits & TN_KEEPS_LAYOUT ? leading_input(node, out->rank) : NULL;
    if (!(node->kernel->flags & TN_KERNEL_STRIDED))
        return;
    if (node->op == OP_PACKED_CONVOLUTION || node->op == OP_CONVOLUTION) {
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
    TN_TRY(tn_can_stand_for(input, out) && input->dynamic == out->dynamic && dies_at(input, node) &&
           (node->traits & TN_IS_UPDATE || !(input->buffer->is_input || input->buffer->is_state)) &&
           tn_same_layout(tn_tensor_of(input), tn_tensor_of(out)));
    TN_FOR_EACH_INPUT(other, node) {
        bool may_alias = tn_is_product(node)
                             ? other == &node->args[tn_epilogue_index(node, RESIDUAL)]
                             : *other == input;
        TN_TRY(may_alias || (*other)->buffer != input->buffer);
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
        const TnVar *residual = node->args[tn_epilogue_index(node, RESIDUAL)];
        return can_overwrite(node, residual, out) ? residual : NULL;
    }
    if (!(node->traits & (TN_MAY_REUSE | TN_IS_UPDATE)) ||
        !(node->kernel->flags & TN_KERNEL_ALIASED))
        return NULL;
    if (node->traits & TN_IS_UPDATE)
        return can_overwrite(node, node->args[0], out) ? node->args[0] : NULL;
    TN_FOR_EACH_INPUT(input, node) {
        if (can_overwrite(node, *input, out))
            return *input;
    }
    return NULL;
}

static TnVar *copy_to_buffer(TnGraph *graph, TnVar *var, const TnTensor *layout) {
    TnVar *copy = tn_emit_copy(graph, var, tn_tensor_var(graph, layout, var->dynamic));
    if (!copy)
        tn_leave_method(graph, "aten::clone.out is not registered");
    return copy && tn_own_buffer(graph, copy) ? copy : NULL;
}

static bool lay_out_update(TnGraph *graph, TnNode *node, TnVar *updated) {
    TnVar *old = *updated->updates;
    TN_TRY(tn_same_sizes(old, updated));
    if (!dies_at(old, node)) {
        old = copy_to_buffer(graph, old, tn_tensor_of(updated));
        TN_TRY(old);
        tn_set_arg(graph, node, (size_t)(updated->updates - node->args), old);
    }
    take_place_of(updated, old);
    updated->dynamic = old->dynamic;
    return true;
}

static bool lay_out_node(TnGraph *graph, TnNode *node) {
    if (node->traits & TN_IS_VIEW && lay_out_view(graph, node))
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
                take_place_of(out, reused);
            else
                TN_TRY(tn_own_buffer(graph, out));
        }
    }
    return tn_ok(graph->ctx);
}

/* The method's two ends. */

static bool lay_out_sources(TnGraph *graph) {
    for (uint32_t i = 0; i < graph->method->code.inputs.count; i++) {
        if (!tn_is_tensor(graph->inputs[i]))
            continue;
        TN_TRY(tn_own_buffer(graph, graph->inputs[i]));
        graph->inputs[i]->buffer->is_input = true;
    }
    for (const TnState *state = graph->states; state; state = state->next) {
        TN_TRY(tn_own_buffer(graph, state->initial));
        state->initial->buffer->is_state = true;
    }
    return true;
}

static bool is_in_place(const TnVar *final, const TnVar *initial) {
    return final->buffer == initial->buffer && !final->moves && final->offset == 0 &&
           tn_same_layout(tn_tensor_of(final), tn_tensor_of(initial));
}

static bool is_in_state(const TnVar *var) {
    return var->buffer && var->buffer->is_state;
}

/* Outputs have the strides that the file gives them, and outlive the updates of the states. */
static bool lay_out_outputs(TnGraph *graph) {
    const TnCode *code = &graph->method->code;
    for (uint32_t i = 0; i < code->outputs.count; i++) {
        TnVar **output = &graph->results[i];
        if (!tn_is_tensor(*output))
            continue;
        TnTensor wanted;
        tn_spec_describe(tn_slot_tensor(code, code->outputs.items[i]), &wanted);
        bool fits = (*output)->moves ? (*output)->contiguous && tn_is_contiguous(&wanted)
                                     : tn_same_layout(tn_tensor_of(*output), &wanted);
        if (!tn_has_sizes(&wanted, tn_sizes(tn_tensor_of(*output)))) {
            wanted = *tn_tensor_of(*output);
            tn_tensor_set_dim_order(&wanted, NULL);
        }
        if (!fits || is_in_state(*output))
            TN_TRY(*output = copy_to_buffer(graph, *output, &wanted));
    }
    return true;
}

/* What is read from one state for another is set aside before any is written. */
static bool write_states_back(TnGraph *graph) {
    TnVar **finals = graph->results + graph->method->code.outputs.count;
    TnVar **final = finals;
    for (const TnState *state = graph->states; state; state = state->next, final++)
        if (is_in_state(*final) && !is_in_place(*final, state->initial))
            TN_TRY(* final = copy_to_buffer(graph, *final, tn_tensor_of(state->initial)));
    final = finals;
    for (const TnState *state = graph->states; state; state = state->next, final++) {
        if (is_in_place(*final, state->initial))
            continue;
        *final = tn_emit_copy(graph, *final, tn_var_like(graph, state->initial));
        if (!*final)
            return tn_leave_method(graph, "aten::clone.out is not registered");
        take_place_of(*final, state->initial);
    }
    return true;
}

bool tn_lay_out(TnGraph *graph) {
    find_last_uses(graph);
    tn_find_parts(graph);
    TN_TRY(lay_out_sources(graph));
    TN_FOR_EACH_NODE(node, graph) {
        graph->cursor = node;
        TN_TRY(lay_out_node(graph, node));
    }
    graph->cursor = &graph->nodes;
    return lay_out_outputs(graph) && write_states_back(graph);
}
