/* The small matchers and makers that several passes share. */
#include "interpreter/passes/patterns.h"

#include "interpreter/passes/symbols.h"
#include "tenon/view.h"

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

bool tn_same_sizes(const TnVar *a, const TnVar *b) {
    return a && b && tn_is_tensor(a) && tn_is_tensor(b) &&
           tn_has_sizes(tn_tensor_of(a), tn_sizes(tn_tensor_of(b)));
}

bool tn_same_layout(const TnTensor *a, const TnTensor *b) {
    TN_TRY(tn_has_sizes(a, tn_sizes(b)));
    for (int dim = 0; dim < a->rank; dim++)
        TN_TRY(a->sizes[dim] == 1 || a->strides[dim] == b->strides[dim]);
    return true;
}

bool tn_can_stand_for(const TnVar *with, const TnVar *var) {
    return tn_same_sizes(with, var) && tn_tensor_of(with)->dtype == tn_tensor_of(var)->dtype &&
           (var->dynamic || !with->dynamic);
}

bool tn_constant_number(const TnVar *var, double *number) {
    TN_TRY(var && var->constant);
    if (tn_is_number_tag(var->value.tag)) {
        *number = tn_scalar_real(tn_unbox_scalar(&var->value));
        return true;
    }
    TN_TRY(tn_is_tensor(var));
    const TnTensor *tensor = tn_tensor_of(var);
    TN_TRY(tn_numel(tensor) > 0 && !tn_is_complex(tensor->dtype));
    for (int dim = 0; dim < tensor->rank; dim++)
        TN_TRY(tensor->sizes[dim] == 1 || tensor->strides[dim] == 0);
    *number = tn_scalar_real(tn_scalar_load(tensor->dtype, tensor->data));
    return true;
}

bool tn_is_number(const TnVar *var, double number) {
    double found;
    return tn_constant_number(var, &found) && found == number;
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
        !tn_is_number(node->args[2], 1))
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
    TN_TRY(node && (op == OP_MUL || tn_is_number(node->args[2], 1)));
    operands[0] = node->args[0];
    operands[1] = node->args[1];
    return tn_is_float32(var) && tn_is_float32(operands[0]) && tn_is_float32(operands[1]);
}

bool tn_permutation(const TnNode *permute, int64_t *dims) {
    TN_TRY(permute && permute->args[1]->constant);
    TnIntList given = permute->args[1]->value.ints;
    const TnTensor *from = tn_tensor_of(permute->args[0]);
    const TnTensor *to = tn_tensor_of(permute->outs[0]);
    int rank = from->rank;
    TN_TRY(given.count == (size_t)rank && to->rank == rank && to->dtype == from->dtype);
    uint32_t seen = 0;
    for (int i = 0; i < rank; i++) {
        TN_TRY(given.items[i] >= -rank && given.items[i] < rank);
        dims[i] = (given.items[i] + rank) % rank;
        seen |= 1U << dims[i];
        TN_TRY(to->sizes[i] == from->sizes[dims[i]]);
    }
    return seen == (1U << rank) - 1;
}

TnVar *tn_named_size(TnGraph *graph, const TnVar *var, int dim) {
    int rank = tn_tensor_of(var)->rank;
    if (tn_size_is_known(var, dim))
        return tn_int_var(graph, tn_tensor_of(var)->sizes[dim]);
    const TnNode *linear = tn_made_by(var, OP_PACKED_LINEAR);
    const TnNode *reshape = tn_made_by(linear ? linear->args[0] : var, OP_RESHAPE);
    if (!reshape || tn_item_count(reshape->args[1]) != (size_t)rank)
        return NULL;
    const TnVar *list = reshape->args[1];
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
    return tn_list_var(graph, TN_TAG_INT_LIST, items, (size_t)rank);
}

/* An out for `var` seen through a view. */
static TnVar *view_out(TnGraph *graph, const TnVar *var, const TnTensor *view) {
    return tn_shaped_var(graph, view->dtype, tn_sizes(view), var->dynamic);
}

TnVar *tn_emit_reshape(TnGraph *graph, TnVar *var, TnIntList sizes) {
    if (!var)
        return NULL;
    return TN_EMIT(graph, OP_RESHAPE, var, tn_ints_var(graph, sizes),
                   tn_shaped_var(graph, tn_tensor_of(var)->dtype, sizes, false));
}

TnVar *tn_emit_permute(TnGraph *graph, TnVar *var, TnIntList dims) {
    if (!var)
        return NULL;
    TnTensor view = tn_view(tn_tensor_of(var));
    if (!tn_view_permute(graph->ctx, &view, dims))
        return NULL;
    return TN_EMIT(graph, OP_PERMUTE, var, tn_ints_var(graph, dims), view_out(graph, var, &view));
}

TnVar *tn_emit_select(TnGraph *graph, TnVar *var, int dim, int64_t index) {
    if (!var)
        return NULL;
    TnTensor view = tn_view(tn_tensor_of(var));
    if (!tn_view_select(graph->ctx, &view, dim, index))
        return NULL;
    return TN_EMIT(graph, OP_SELECT, var, tn_int_var(graph, dim), tn_int_var(graph, index),
                   view_out(graph, var, &view));
}

TnVar *tn_emit_unsqueeze(TnGraph *graph, TnVar *var, int dim) {
    if (!var)
        return NULL;
    TnTensor view = tn_view(tn_tensor_of(var));
    if (!tn_view_unsqueeze(graph->ctx, &view, dim))
        return NULL;
    return TN_EMIT(graph, OP_UNSQUEEZE, var, tn_int_var(graph, dim), view_out(graph, var, &view));
}

TnVar *tn_emit_copy(TnGraph *graph, TnVar *var, TnVar *out) {
    if (!TN_EMIT(graph, OP_CLONE, var, tn_none_var(graph), out))
        return NULL;
    if (out->producer->op == OP_CLONE)
        out->producer->op = OP_OTHER;
    out->producer->traits = 0;
    return out;
}
