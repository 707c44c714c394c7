/* A variable is named after its producer's place in the graph, so printing needs no table. */
#include "graph/print.h"

#include <inttypes.h>

static void add_type(TnLine *text, const TnVar *var) {
    const TnTensor *tensor = tn_tensor_of(var);
    if (var->unbounded)
        tn_line_add(text, "%s[?]", tn_dtype_name(tensor->dtype));
    else
        tn_line_add_type(text, tensor->dtype, tn_sizes(tensor), var->dynamic);
}

static void add_name(TnLine *text, const TnGraph *graph, const TnVar *var) {
    const TnNode *producer = var->producer;
    for (uint32_t i = 0; producer && i < producer->out_count; i++) {
        if (producer->outs[i] == var && i == 0)
            tn_line_add(text, "%%%" PRIu32, producer->order);
        else if (producer->outs[i] == var)
            tn_line_add(text, "%%%" PRIu32 ".%" PRIu32, producer->order, i);
    }
    for (uint32_t i = 0; !producer && i < graph->inputs.count; i++)
        if (graph->inputs.items[i] == var)
            tn_line_add(text, "%%in%" PRIu32, i);
    int index = 0;
    for (const TnState *state = graph->states; !producer && state; state = state->next, index++)
        if (state->initial == var)
            tn_line_add(text, "%%state%d", index);
}

static void add_items(TnLine *text, const TnGraph *graph, TnVarList vars) {
    for (size_t i = 0; i < vars.count; i++) {
        const TnVar *var = vars.items[i];
        tn_line_add(text, "%s", i ? ", " : "");
        if (!var->constant)
            add_name(text, graph, var);
        else if (tn_is_tensor(var))
            add_type(text, var);
        else
            tn_line_add_constant(text, &var->value);
    }
}

static bool has_default(const TnNode *node, int arg) {
    const TnValue *usual = node->kernel->schema->args[arg].default_value;
    const TnValue *value = &node->args[arg]->value;
    TN_ONLY_IF(usual && node->args[arg]->constant && value->tag == usual->tag);
    switch (value->tag) {
    case TN_TAG_NONE: return true;
    case TN_TAG_BOOL: return value->boolean == usual->boolean;
    case TN_TAG_INT: return value->integer == usual->integer;
    default: return false;
    }
}

static void add_call(TnLine *text, const TnGraph *graph, const TnNode *node) {
    const TnSchema *schema = node->kernel->schema;
    int count = schema->arg_count - schema->out_count;
    while (count > 0 && has_default(node, count - 1))
        count--;
    tn_line_add(text, "%s%s(", node->is_view ? "view as " : "", schema->name);
    for (int i = 0; i < count; i++) {
        const bool is_list = node->args[i]->items;
        tn_line_add(text, "%s%s", i ? ", " : "", is_list ? "[" : "");
        add_items(text, graph, is_list ? tn_items(node->args[i]) : (TnVarList){&node->args[i], 1});
        tn_line_add(text, "%s", is_list ? "]" : "");
    }
    tn_line_add(text, ")");
}

static void add_border(TnLine *text, const TnGraph *graph, const TnNode *node) {
    static const char *const names[] = {[TN_NODE_THEN] = "if",
                                        [TN_NODE_ELSE] = "else",
                                        [TN_NODE_LOOP] = "loop",
                                        [TN_NODE_YIELD] = "yield"};
    tn_line_add(text, "%s(", names[node->kind]);
    add_items(text, graph, tn_items(node->args[BORDER_OPERANDS]));
    tn_line_add(text, ")%s", tn_item_count(node->args[BORDER_CAPTURES]) ? " with " : "");
    add_items(text, graph, tn_items(node->args[BORDER_CAPTURES]));
}

static void add_outs(TnLine *text, const TnGraph *graph, const TnNode *node) {
    for (uint32_t i = 0; i < node->out_count; i++) {
        add_items(text, graph, (TnVarList){&node->outs[i], 1});
        if (tn_is_tensor(node->outs[i]) && !node->outs[i]->constant) {
            tn_line_add(text, " ");
            add_type(text, node->outs[i]);
        }
        tn_line_add(text, "%s", i + 1 < node->out_count ? ", " : " = ");
    }
}

void tn_print_graph(TnGraph *graph, TnLine *text) {
    tn_number_nodes(graph);
    TN_FOR_EACH_NODE(node, graph) {
        tn_line_add(text, "%*s", node->region ? 2 * node->region->depth : 0, "");
        add_outs(text, graph, node);
        (node->kind == TN_NODE_CALL ? add_call : add_border)(text, graph, node);
        tn_line_add(text, "\n");
    }
    const char *separator = "return ";
    TN_FOR_EACH_RESULT(result, graph) {
        tn_line_add(text, "%s", separator);
        add_items(text, graph, (TnVarList){result, 1});
        separator = ", ";
    }
}
