/*
 * A model that multiplies matrices of halves computes in float32 between its ends, so that all the
 * other passes serve it. Its weights, tables and states stay as they are, and so does whatever a
 * rounding could change by more than itself: a comparison, say, still gets halves.
 */
#include "graph/passes/passes.h"

#include "graph/passes/patterns.h"
#include "graph/passes/products.h"

static bool is_half(const TnVar *var) {
    return tn_is_tensor(var) && tn_is_half(tn_tensor_of(var)->dtype);
}

static bool multiplies_halves(const TnNode *node) {
    const TnOp op = node->op;
    return (op == OP_MM || op == OP_BMM || op == OP_ADDMM || op == OP_LINEAR ||
            op == OP_CONVOLUTION) &&
           is_half(node->outs[0]);
}

/* The float32 tensor that a half was rounded from, or NULL. */
static TnVar *unrounded(const TnVar *var) {
    const TnNode *cast = var->producer;
    const bool is_cast = is_half(var) && cast && cast->op != OP_NONE && cast->traits & TN_OP_COPY;
    return is_cast && tn_is_float32(cast->args[TN_SELF]) && tn_same_sizes(cast->args[TN_SELF], var)
               ? cast->args[TN_SELF]
               : NULL;
}

static TnVar *widen_tensor(TnGraph *graph, TnVar *var) {
    TnVar *wide = unrounded(var);
    return wide ? wide : is_half(var) ? tn_emit_cast(graph, var, TN_FLOAT32) : var;
}

static TnVar *widen_argument(TnGraph *graph, TnVar *arg) {
    if (!arg->items || arg->value.tag != TN_TAG_TENSOR_LIST)
        return widen_tensor(graph, arg);
    const TnVarList wide = {tn_graph_take(graph, tn_item_count(arg), sizeof(TnVar *)),
                            tn_item_count(arg)};
    for (size_t i = 0; wide.items && i < wide.count; i++)
        wide.items[i] = widen_tensor(graph, arg->items[i]);
    return wide.items ? tn_list_var(graph, TN_TAG_TENSOR_LIST, wide) : NULL;
}

static bool gains_by_widening(const TnNode *node) {
    const TnSchema *schema = node->kernel->schema;
    for (int i = 0; i < schema->arg_count; i++)
        TN_ONLY_IF(schema->args[i].type != TN_TYPE_DTYPE || tn_is_none(node->args[i]));
    if (node->traits & (TN_OP_VIEW | TN_OP_SELECTS))
        return unrounded(node->args[TN_SELF]);
    /* This one has no packed form, so its weight would be widened for good. */
    TN_ONLY_IF(node->op != OP_CONVOLUTION ||
               tn_is_number(node->args[CONVOLUTION_TRANSPOSED], false));
    return node->traits & TN_OP_CONTINUOUS;
}

static void widen_call(TnGraph *graph, const TnNode *node) {
    const TnSchema *schema = node->kernel->schema;
    TnVar *args[TN_MAX_ARGS];
    for (int i = 0; i < schema->arg_count; i++) {
        TnVar *arg = node->args[i];
        args[i] =
            i < schema->arg_count - schema->out_count
                ? widen_argument(graph, arg)
                : tn_var_of_dtype(graph, arg, is_half(arg) ? TN_FLOAT32 : tn_tensor_of(arg)->dtype);
    }
    const TnNode *wide = tn_emit_node(graph, node->op, args);
    if (!wide)
        return;
    const bool bfloat16 = tn_tensor_of(node->outs[0])->dtype == TN_BFLOAT16;
    TnVar *packed = tn_emit_packed(graph, wide, (TnPackingOptions){true, bfloat16});
    for (uint32_t i = 0; i < node->out_count; i++)
        tn_replace(node->outs[i], tn_emit_cast(graph, packed ? packed : wide->outs[i],
                                               tn_tensor_of(node->outs[i])->dtype));
}

static void widen(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    if (node->op == OP_NONE || node->out_count == 0)
        return;
    TnVar *out = node->outs[0];
    if (is_half(out) && gains_by_widening(node)) {
        widen_call(graph, node);
    } else if (node->traits & TN_OP_COPY && tn_is_float32(out)) {
        /* A model that casts there and back means to round. This pass's own nodes have no order. */
        TnVar *half = node->args[TN_SELF], *wide = unrounded(half);
        if (wide && half->producer->order == 0 && tn_can_stand_for(wide, out))
            tn_replace(out, wide);
    }
}

bool tn_widen_halves(TnGraph *graph) {
    bool has_half_product = false;
    TN_FOR_EACH_NODE(node, graph) {
        has_half_product |= multiplies_halves(node);
    }
    tn_number_nodes(graph);
    return !has_half_product || (tn_rewrite(graph, widen, NULL) && tn_merge_duplicates(graph));
}
