/* Adds calls to a graph, and gives it its two ends. */
#include "graph/builder.h"

#include "graph/symbols.h"
#include "runtime/line.h"

/* A rejected call is no failure, but its cause is kept. Returns whether there was none. */
static bool set_rejection_aside(TnGraph *graph) {
    TnKernelContext *ctx = graph->ctx;
    if (tn_ok(ctx))
        return true;
    graph->rejection.status = ctx->status;
    tn_line_add(&(TnLine){graph->rejection.message, sizeof graph->rejection.message}, "%s",
                ctx->message);
    tn_context_clear(ctx);
    return false;
}

static const TnKernel *find_kernel(TnGraph *graph, TnOp op) {
    static const char *const names[] = {TN_OP_NAMES};
    if (!graph->kernels[op] && tn_ok(graph->ctx)) {
        tn_fail(graph->ctx, TN_NOT_FOUND, "missing operators: %s", names[op - 1]);
        set_rejection_aside(graph);
    }
    return graph->kernels[op];
}

/* Nodes. */

static TnVarList outs_in(TnVar **arg) {
    return (*arg)->items ? tn_items(*arg) : (TnVarList){arg, 1};
}

static bool adopt_outs(TnGraph *graph, TnNode *node) {
    const TnSchema *schema = node->kernel->schema;
    const int first_out = schema->arg_count - schema->out_count;
    size_t room = (size_t)first_out + 1;
    for (int i = first_out; i < schema->arg_count; i++)
        room += outs_in(&node->args[i]).count;
    TN_TRY(node->outs = tn_graph_take(graph, room, sizeof(TnVar *)));
    for (int i = first_out; i < schema->arg_count; i++)
        for (size_t item = 0; item < outs_in(&node->args[i]).count; item++)
            tn_adopt(node, graph->cursor->region, outs_in(&node->args[i]).items[item]);
    for (int i = 0; i < first_out; i++) {
        if (!(schema->args[i].flags & TN_ARG_IN_PLACE))
            continue;
        TN_ONLY_IF(tn_is_tensor(node->args[i]));
        TnVar *updated = tn_twin_var(graph, node->args[i]);
        TN_TRY(updated);
        updated->updates = &node->args[i];
        tn_adopt(node, graph->cursor->region, updated);
    }
    if (schema->result == TN_TYPE_NONE)
        return true;
    TN_TRY(node->result = tn_number_var(graph, tn_box_int(0)));
    tn_adopt(node, graph->cursor->region, node->result);
    return true;
}

static bool capture_inputs(TnGraph *graph, TnNode *node) {
    const TnSchema *schema = node->kernel->schema;
    TnRegion *region = graph->cursor->region;
    if (!region || region->yield)
        return true;
    /* A list may be in use outside the region too. */
    for (TnVar **arg = node->args; arg < node->args + schema->arg_count - schema->out_count; arg++)
        if ((*arg)->items)
            TN_TRY(*arg = tn_list_var(graph, (*arg)->value.tag, tn_items(*arg)));
    TN_FOR_EACH_INPUT(input, node) {
        TN_TRY(*input = tn_capture(graph, region, *input));
    }
    return true;
}

/* A user's kernel for a built-in operator has made none of that operator's promises. */
static bool keeps_promises(const TnNode *node) {
    const TnKernel *kernel = node->kernel;
    TN_ONLY_IF(kernel->flags & TN_KERNEL_BUILT_IN ||
               (kernel->schema->op == OP_NONE && !(kernel->flags & TN_KERNEL_OVERRIDE)));
    TN_FOR_EACH_INPUT(input, node) {
        TN_ONLY_IF(!(*input)->unbounded);
    }
    for (uint32_t i = 0; i < node->out_count; i++)
        TN_ONLY_IF(!node->outs[i]->unbounded);
    return true;
}

static bool are_all_made(TnVarList vars) {
    for (size_t i = 0; i < vars.count; i++)
        TN_ONLY_IF(vars.items[i]);
    return true;
}

/* The one of an operator's kernels that takes these arguments, or NULL if they are refused. */
static const TnKernel *serving_kernel(TnGraph *graph, const TnKernel *kernel, TnVar *const *vars) {
    TnValue args[TN_MAX_ARGS];
    const size_t count = kernel->schema->arg_count;
    if (!are_all_made((TnVarList){(TnVar **)vars, count}) || !tn_box_args(graph, vars, count, args))
        return NULL;
    kernel = tn_select_kernel(graph->ctx, kernel, args, count);
    set_rejection_aside(graph);
    return kernel;
}

static bool are_visible(const TnGraph *graph, const TnNode *node) {
    TN_FOR_EACH_INPUT(input, node) {
        TN_ONLY_IF((*input)->constant || (*input)->region == graph->cursor->region ||
                   graph->is_laid_out);
    }
    return true;
}

TnNode *tn_add_node(TnGraph *graph, const TnKernel *kernel, TnVar *const *args) {
    kernel = kernel ? serving_kernel(graph, kernel, args) : NULL;
    TnNode *node = kernel ? tn_graph_take(graph, 1, sizeof *node) : NULL;
    if (!node)
        return NULL;
    node->kernel = kernel;
    node->args =
        tn_slab_copy(graph->ctx, &graph->slab, args, kernel->schema->arg_count, sizeof(TnVar *));
    if (!node->args || !capture_inputs(graph, node) || !are_visible(graph, node) ||
        !adopt_outs(graph, node))
        return NULL;
    if (keeps_promises(node)) {
        node->op = (TnOp)kernel->schema->op;
        node->traits = kernel->schema->flags;
    }
    TN_FOR_EACH_INPUT(input, node) {
        (*input)->uses++;
    }
    tn_link_before(node, graph->cursor);
    tn_learn_sizes(node);
    return node;
}

/* Inference. */

static bool complete_inputs(TnGraph *graph, const TnSchema *schema, TnVarList given, TnVar **args) {
    const size_t count = (size_t)(schema->arg_count - schema->out_count);
    TN_ONLY_IF(given.count <= count && are_all_made(given));
    for (size_t i = 0; i < count; i++) {
        const TnValue *usual = schema->args[i].default_value;
        TN_ONLY_IF(i < given.count || usual);
        TN_TRY(args[i] = i < given.count ? given.items[i] : tn_constant_var(graph, *usual));
    }
    return true;
}

/* Whether shapes at the inputs' bounds are bounds themselves. Says if any input is dynamic. */
static bool can_infer(const TnNode *call, bool *dynamic) {
    *dynamic = false;
    TN_FOR_EACH_INPUT(input, call) {
        TN_ONLY_IF(tn_is_tensor(*input) ? !(*input)->unbounded : (*input)->constant);
        *dynamic |= (*input)->dynamic;
    }
    return true;
}

static bool plan_outs(TnGraph *graph, const TnKernel *kernel, TnVar *const *vars, TnPlan *plan) {
    const TnSchema *schema = kernel->schema;
    TnValue args[TN_MAX_ARGS] = {0};
    TN_TRY(tn_box_args(graph, vars, (size_t)(schema->arg_count - schema->out_count), args));
    if (tn_infer(graph->ctx, kernel, args, schema->arg_count, plan) &&
        plan->count > plan->capacity) {
        *plan = (TnPlan){.outs = tn_graph_take(graph, plan->count, sizeof(TnOutSpec)),
                         .capacity = plan->count};
        TN_TRY(plan->outs);
        tn_infer(graph->ctx, kernel, args, schema->arg_count, plan);
    }
    return set_rejection_aside(graph);
}

static bool infer_outs(TnGraph *graph, const TnKernel *kernel, TnVar **args) {
    const TnSchema *schema = kernel->schema;
    TnOutSpec specs[TN_MAX_OUTS];
    TnPlan plan = {.outs = specs, .capacity = TN_COUNT(specs)};
    bool dynamic;
    TN_ONLY_IF(can_infer(&(TnNode){.kernel = kernel, .args = args}, &dynamic) &&
               plan_outs(graph, kernel, args, &plan));
    TnVar **outs = tn_graph_take(graph, plan.count, sizeof(TnVar *));
    TN_TRY(outs);
    for (size_t i = 0; i < plan.count; i++)
        outs[i] =
            tn_shaped_var(graph, plan.outs[i].dtype, tn_shape_sizes(&plan.outs[i].shape), dynamic);
    for (int i = 0, arg = schema->arg_count - schema->out_count; i < schema->out_count; i++, arg++)
        args[arg] = schema->args[arg].type == TN_TYPE_TENSOR
                        ? outs[i]
                        : tn_list_var(graph, TN_TAG_TENSOR_LIST, (TnVarList){outs, plan.count});
    return true;
}

TnNode *tn_add_call(TnGraph *graph, const TnKernel *kernel, TnVarList inputs) {
    TnVar *args[TN_MAX_ARGS] = {0};
    bool is_complete = kernel && complete_inputs(graph, kernel->schema, inputs, args) &&
                       (kernel->schema->out_count == 0 || infer_outs(graph, kernel, args));
    return is_complete ? tn_add_node(graph, kernel, args) : NULL;
}

/* Notes that the graph needs the node's kernel, and returns its first out. */
static TnVar *note_emitted(TnGraph *graph, const TnNode *node) {
    if (!node)
        return NULL;
    const TnSchema *schema = node->kernel->schema;
    if (schema->key != TN_NO_KEY) {
        const TnVar *key = outs_in(&node->args[schema->key]).items[0];
        graph->emitted[schema->op] |= TN_ONLY(tn_tensor_of(key)->dtype);
    }
    return node->outs[0];
}

TnVar *tn_emit(TnGraph *graph, TnOp op, TnVarList inputs) {
    return note_emitted(graph, tn_add_call(graph, find_kernel(graph, op), inputs));
}

TnVar *tn_emit_into(TnGraph *graph, TnVar *out, TnOp op, TnVarList inputs) {
    const TnKernel *kernel = find_kernel(graph, op);
    TnVar *args[TN_MAX_ARGS] = {0};
    if (!kernel || !complete_inputs(graph, kernel->schema, inputs, args))
        return NULL;
    args[kernel->schema->arg_count - 1] = out;
    return note_emitted(graph, tn_add_node(graph, kernel, args));
}

TnNode *tn_emit_node(TnGraph *graph, TnOp op, TnVar *const *args) {
    TnNode *node = tn_add_node(graph, find_kernel(graph, op), args);
    note_emitted(graph, node);
    return node;
}

TnVar *tn_emit_again(TnGraph *graph, const TnNode *node, TnVar *self) {
    TnVar *args[TN_MAX_ARGS] = {self};
    const size_t count = node->kernel->schema->arg_count - 1U;
    for (size_t i = 1; i < count; i++)
        args[i] = node->args[i];
    TnVar *out = self ? tn_var_of_dtype(graph, node->outs[0], tn_tensor_of(self)->dtype) : NULL;
    return tn_emit_into(graph, out, node->op, (TnVarList){args, count});
}

TnVar *tn_emit_copy(TnGraph *graph, TnVar *var, TnVar *out) {
    if (!TN_EMIT_INTO(graph, out, OP_CLONE, var))
        return NULL;
    out->producer->op = OP_NONE;
    out->producer->traits &= TN_OP_PURE;
    return out;
}

TnVar *tn_emit_cast(TnGraph *graph, TnVar *var, TnDtype dtype) {
    if (!var || tn_tensor_of(var)->dtype == dtype)
        return var;
    return TN_EMIT_INTO(graph, tn_var_of_dtype(graph, var, dtype), OP_TO_COPY, var);
}

/* The two ends. */

static bool copy_list(TnGraph *graph, TnVarList vars, TnVarList *copy) {
    TN_ONLY_IF(are_all_made(vars));
    *copy =
        (TnVarList){tn_slab_copy(graph->ctx, &graph->slab, vars.items, vars.count, sizeof(TnVar *)),
                    vars.count};
    return copy->items;
}

bool tn_graph_set_inputs(TnGraph *graph, TnVarList inputs) {
    return copy_list(graph, inputs, &graph->inputs);
}

TnState *tn_add_state(TnGraph *graph, TnVar *initial) {
    TnState *state = initial ? tn_graph_take(graph, 1, sizeof *state) : NULL;
    if (!state)
        return NULL;
    *state = (TnState){initial, initial, .offset = SIZE_MAX, .next = graph->states};
    return graph->states = state;
}

bool tn_graph_set_outputs(TnGraph *graph, TnVarList outputs, TnVar *const *layouts) {
    TN_TRY(copy_list(graph, outputs, &graph->outputs));
    TN_TRY(graph->output_layouts = tn_graph_take(graph, outputs.count, sizeof(TnVar *)));
    for (size_t i = 0; i < outputs.count; i++)
        if (tn_is_tensor(outputs.items[i]))
            TN_TRY(graph->output_layouts[i] =
                       layouts ? layouts[i] : tn_var_like(graph, outputs.items[i]));
    TN_FOR_EACH_RESULT(result, graph) {
        TN_ONLY_IF(*result && ((*result)->constant || !(*result)->region));
        (*result)->uses++;
    }
    return !graph->cursor->region;
}
