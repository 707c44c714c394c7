/* Drops calls that change nothing, joins views, and prefers the simplest spelling of each. */
#include "interpreter/passes/passes.h"

#include "interpreter/passes/patterns.h"
#include "interpreter/passes/views.h"
#include "tenon/view.h"

static TnVar *if_it_can_stand(TnVar *var, const TnNode *node) {
    return tn_can_stand_for(var, node->outs[0]) ? var : NULL;
}

static TnVar *simplify_reshape(TnGraph *graph, TnNode *node) {
    const TnNode *inner = tn_made_by(node->args[0], OP_RESHAPE);
    if (inner && tn_tensor_of(inner->args[0])->dtype == tn_tensor_of(node->args[0])->dtype) {
        /* A reshape of a permutation may have to copy, which is better done once. */
        TnVar *source = inner->args[0];
        if (node->args[0]->uses == 1 || !tn_made_by(source, OP_PERMUTE) ||
            tn_same_sizes(source, node->outs[0]))
            tn_set_arg(graph, node, 0, source);
    }
    /* Two dynamic dimensions could have the same bound, and change places. */
    bool is_static = !node->args[0]->dynamic && node->args[1]->constant;
    return is_static ? if_it_can_stand(node->args[0], node) : NULL;
}

static TnVar *simplify_permute(TnGraph *graph, const TnNode *node) {
    int64_t dims[TN_MAX_RANK];
    int64_t inner_dims[TN_MAX_RANK];
    if (!tn_permutation(node, dims))
        return NULL;
    TnVar *source = node->args[0];
    const TnNode *inner = tn_made_by(source, OP_PERMUTE);
    bool joins = tn_permutation(inner, inner_dims);
    int rank = tn_tensor_of(source)->rank;
    bool idle = true;
    for (int i = 0; i < rank; i++) {
        dims[i] = joins ? inner_dims[dims[i]] : dims[i];
        idle &= dims[i] == i;
    }
    source = joins ? inner->args[0] : source;
    if (idle)
        return if_it_can_stand(source, node);
    return joins ? tn_emit_permute(graph, source, (TnIntList){dims, (size_t)rank}) : NULL;
}

static bool slices_everything(const TnNode *node) {
    const TnVar *start = node->args[2];
    const TnVar *end = node->args[3];
    const TnTensor *source = tn_tensor_of(node->args[0]);
    int64_t dim = node->args[1]->value.integer;
    TN_TRY(node->args[1]->constant && dim >= -source->rank && dim < source->rank);
    int64_t bound = source->sizes[(dim + source->rank) % source->rank];
    return (tn_is_none(start) || tn_is_number(start, 0)) && end->constant &&
           (tn_is_none(end) || end->value.integer >= bound) && tn_is_number(node->args[4], 1);
}

static bool pads_nothing(const TnNode *node) {
    TN_TRY(node->args[1]->constant);
    TnIntList pads = node->args[1]->value.ints;
    for (size_t i = 0; i < pads.count; i++)
        TN_TRY(pads.items[i] == 0);
    return true;
}

/* Adding or dropping dimensions of size 1 is a reshape, which joins with its neighbours. */
static TnVar *as_reshape(TnGraph *graph, const TnNode *node) {
    TnVar *source = node->args[0];
    TnTensor view = tn_view(tn_tensor_of(source));
    if (source->dynamic || !tn_apply_view(graph, node, &view) ||
        tn_numel(&view) != tn_numel(tn_tensor_of(source)))
        return NULL;
    return tn_emit_reshape(graph, source, tn_sizes(&view));
}

static void split_into_slices(TnGraph *graph, const TnNode *node) {
    TnVar *source = node->args[0];
    TnIntList lengths = node->args[1]->value.ints;
    int64_t rank = tn_tensor_of(source)->rank;
    int64_t dim = node->args[2]->value.integer;
    if (!node->args[1]->constant || !node->args[2]->constant || lengths.count != node->out_count ||
        dim < -rank || dim >= rank)
        return;
    int64_t start = 0;
    for (size_t i = 0; i < lengths.count; i++) {
        int64_t length = lengths.items[i];
        if (length < 0 || length > tn_tensor_of(source)->sizes[(dim + rank) % rank] - start)
            return;
        TnVar *out = node->outs[i];
        tn_replace(out, TN_EMIT(graph, OP_SLICE, source, node->args[2], tn_int_var(graph, start),
                                tn_int_var(graph, start + length), tn_int_var(graph, 1),
                                tn_var_like(graph, out)));
        start += length;
    }
}

static TnVar *drop_indices(TnGraph *graph, const TnNode *node) {
    TnVar **args = node->args;
    if (node->outs[1]->uses)
        return NULL;
    return TN_EMIT(graph, OP_MAX_POOL, args[0], args[1], args[2], args[3], args[4], args[5],
                   tn_var_like(graph, node->outs[0]));
}

/* What a static tensor's size is, its data aside. */
static TnVar *known_size(TnGraph *graph, const TnNode *node) {
    const TnTensor *tensor = tn_tensor_of(node->args[0]);
    if (node->args[0]->dynamic)
        return NULL;
    if (node->op == OP_NUMEL)
        return tn_int_var(graph, tn_numel(tensor));
    int64_t dim = node->args[1]->value.integer;
    if (!node->args[1]->constant || dim < -tensor->rank || dim >= tensor->rank)
        return NULL;
    return tn_int_var(graph, tensor->sizes[(dim + tensor->rank) % tensor->rank]);
}

static TnVar *simpler(TnGraph *graph, TnNode *node) {
    TnVar *first = node->args[0];
    if (node->traits & TN_IS_COPY)
        return if_it_can_stand(first, node);
    switch (node->op) {
    case OP_COPY:
    case OP_COPY_IN_PLACE: return if_it_can_stand(node->args[1], node);
    case OP_RESHAPE: return simplify_reshape(graph, node);
    case OP_PERMUTE: return simplify_permute(graph, node);
    case OP_EXPAND:
        return tn_can_stand_for(first, node->outs[0]) && (first->dynamic || node->args[1]->constant)
                   ? first
                   : as_reshape(graph, node);
    case OP_SLICE: return slices_everything(node) ? if_it_can_stand(first, node) : NULL;
    case OP_PAD: return pads_nothing(node) ? if_it_can_stand(first, node) : NULL;
    case OP_SQUEEZE:
    case OP_UNSQUEEZE: return as_reshape(graph, node);
    case OP_MAX_POOL_WITH_INDICES: return drop_indices(graph, node);
    case OP_SIZE:
    case OP_NUMEL: return known_size(graph, node);
    default: return NULL;
    }
}

static void simplify(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    if (node->op == OP_SPLIT)
        split_into_slices(graph, node);
    else if (node->op > OP_OTHER)
        tn_replace(node->outs[0], simpler(graph, node));
}

/* A second round joins the views that the first one made. */
bool tn_simplify(TnGraph *graph) {
    for (int round = 0; round < 2; round++)
        TN_TRY(tn_rewrite(graph, simplify, NULL));
    return true;
}
