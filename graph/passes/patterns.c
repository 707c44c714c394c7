/* The small matchers and makers that several passes share. */
#include "graph/passes/patterns.h"

#include "graph/products.h"
#include "graph/symbols.h"

TnNode *tn_made_by(const TnVar *var, TnOp op) {
    TnNode *node = var ? var->producer : NULL;
    return node && node->op == op && node->outs[0] == var ? node : NULL;
}

TnNode *tn_made_only_by(const TnVar *var, TnOp op) {
    return var && var->uses == 1 ? tn_made_by(var, op) : NULL;
}

bool tn_is_float32(const TnVar *var) {
    return var && tn_is_tensor(var) && tn_tensor_of(var)->dtype == TN_FLOAT32;
}

bool tn_constant_number(const TnVar *var, double *number) {
    TN_ONLY_IF(var && var->constant);
    if (tn_is_number_tag(var->value.tag)) {
        *number = tn_scalar_real(tn_unbox_scalar(&var->value));
        return true;
    }
    TN_ONLY_IF(tn_is_tensor(var));
    const TnTensor *tensor = tn_tensor_of(var);
    TN_ONLY_IF(tn_numel(tensor) > 0 && !tn_is_complex(tensor->dtype));
    for (int dim = 0; dim < tensor->rank; dim++)
        TN_ONLY_IF(tensor->sizes[dim] == 1 || tensor->strides[dim] == 0);
    *number = tn_scalar_real(tn_scalar_load(tensor->dtype, tensor->data));
    return true;
}

bool tn_is_number(const TnVar *var, double number) {
    double found;
    return tn_constant_number(var, &found) && found == number;
}

bool tn_is_all_ones(const TnVar *list) {
    for (size_t i = 0; list->constant && i < list->value.ints.count; i++)
        TN_ONLY_IF(list->value.ints.items[i] == 1);
    return list->constant;
}

bool tn_is_last_dim(const TnVar *var, const TnVar *tensor) {
    int rank = tn_tensor_of(tensor)->rank;
    return rank > 0 && (tn_is_number(var, -1) || tn_is_number(var, rank - 1));
}

static TnVar *match_operand(const TnNode *node, size_t index, double *number) {
    TnVar *operand = node->args[index];
    bool matches = tn_is_float32(node->outs[0]) && tn_can_stand_for(operand, node->outs[0]) &&
                   tn_constant_number(node->args[1 - index], number);
    return matches ? operand : NULL;
}

static TnVar *match_either_operand(const TnNode *node, double *number) {
    TnVar *operand = match_operand(node, 0, number);
    return operand ? operand : match_operand(node, 1, number);
}

TnVar *tn_match_offset(const TnVar *var, double *number) {
    const TnNode *node = var ? var->producer : NULL;
    if (!node || (node->op != OP_ADD && node->op != OP_ADD_SCALAR) ||
        !tn_is_number(node->args[ADD_ALPHA], 1))
        return NULL;
    return match_either_operand(node, number);
}

TnVar *tn_match_scaling(const TnVar *var, double *number) {
    const TnNode *node = var ? var->producer : NULL;
    if (node && (node->op == OP_MUL || node->op == OP_MUL_SCALAR))
        return match_either_operand(node, number);
    if (!node || (node->op != OP_DIV && node->op != OP_DIV_SCALAR))
        return NULL;
    TnVar *operand = match_operand(node, 0, number);
    if (operand)
        *number = 1 / *number;
    return operand;
}

bool tn_match_pair(const TnVar *var, TnOp op, TnVar *operands[2]) {
    const TnNode *node = tn_made_by(var, op);
    TN_ONLY_IF(node && (op == OP_MUL || tn_is_number(node->args[ADD_ALPHA], 1)));
    operands[0] = node->args[ADD_SELF];
    operands[1] = node->args[ADD_OTHER];
    return tn_is_float32(var) && tn_is_float32(operands[0]) && tn_is_float32(operands[1]);
}

TnVar *tn_named_size(TnGraph *graph, const TnVar *var, int dim) {
    int rank = tn_tensor_of(var)->rank;
    if (tn_size_is_known(var, dim))
        return tn_int_var(graph, tn_tensor_of(var)->sizes[dim]);
    const TnNode *linear = var->producer && tn_is_linear(var->producer) ? var->producer : NULL;
    const TnNode *reshape = tn_made_by(linear ? linear->args[TN_SELF] : var, OP_VIEW_COPY);
    if (!reshape || tn_item_count(reshape->args[VIEW_COPY_SIZE]) != (size_t)rank)
        return NULL;
    const TnVar *list = reshape->args[VIEW_COPY_SIZE];
    TnVar *size = list->items ? list->items[dim] : tn_int_var(graph, list->value.ints.items[dim]);
    return tn_is_number(size, -1) ? NULL : size;
}

TnVar *tn_named_sizes(TnGraph *graph, const TnVar *var) {
    TnVar *items[TN_MAX_RANK];
    int rank = tn_tensor_of(var)->rank;
    int unknown = 0;
    for (int dim = 0; dim < rank; dim++) {
        items[dim] = tn_named_size(graph, var, dim);
        if (!items[dim] && unknown++ == 0)
            items[dim] = tn_int_var(graph, -1);
    }
    return tn_list_var(graph, TN_TAG_INT_LIST, (TnVarList){items, (size_t)rank});
}

TnVar *tn_emit_reshape(TnGraph *graph, TnVar *var, TnIntList sizes) {
    TnVar *out = var ? tn_shaped_var(graph, tn_tensor_of(var)->dtype, sizes, false) : NULL;
    return TN_EMIT_INTO(graph, out, OP_VIEW_COPY, var, tn_ints_var(graph, sizes));
}

TnVar *tn_emit_permute(TnGraph *graph, TnVar *var, TnIntList dims) {
    return TN_EMIT(graph, OP_PERMUTE_COPY, var, tn_ints_var(graph, dims));
}

TnVar *tn_emit_select(TnGraph *graph, TnVar *var, int dim, int64_t index) {
    return TN_EMIT(graph, OP_SELECT_COPY_INT, var, tn_int_var(graph, dim),
                   tn_int_var(graph, index));
}
