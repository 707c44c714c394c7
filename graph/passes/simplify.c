/* Drops calls that change nothing, joins views, and prefers the simplest spelling of each. */
#include "graph/passes/passes.h"

#include "graph/passes/patterns.h"
#include "tenon/view.h"

static TnVar *if_it_can_stand(TnVar *var, const TnNode *node) {
    return tn_can_stand_for(var, node->outs[0]) ? var : NULL;
}

static TnVar *simplify_reshape(TnGraph *graph, TnNode *node) {
    const TnNode *inner = tn_made_by(node->args[TN_SELF], OP_VIEW_COPY);
    if (inner &&
        tn_tensor_of(inner->args[TN_SELF])->dtype == tn_tensor_of(node->args[TN_SELF])->dtype) {
        /* A reshape of a permutation may have to copy, which is better done once. */
        TnVar *source = inner->args[TN_SELF];
        if (node->args[TN_SELF]->uses == 1 || !tn_made_by(source, OP_PERMUTE_COPY) ||
            tn_same_sizes(source, node->outs[0]))
            tn_set_input(graph, &node->args[TN_SELF], source);
    }
    /* Two dynamic dimensions could have the same bound, and change places. */
    bool is_static = !node->args[TN_SELF]->dynamic && node->args[VIEW_COPY_SIZE]->constant;
    return is_static ? if_it_can_stand(node->args[TN_SELF], node) : NULL;
}

static TnVar *simplify_permute(TnGraph *graph, const TnNode *node) {
    int64_t dims[TN_MAX_RANK];
    int64_t inner_dims[TN_MAX_RANK];
    if (!tn_permutation(node, dims))
        return NULL;
    TnVar *source = node->args[TN_SELF];
    const TnNode *inner = tn_made_by(source, OP_PERMUTE_COPY);
    bool joins = tn_permutation(inner, inner_dims);
    int rank = tn_tensor_of(source)->rank;
    bool idle = true;
    for (int i = 0; i < rank; i++) {
        dims[i] = joins ? inner_dims[dims[i]] : dims[i];
        idle &= dims[i] == i;
    }
    source = joins ? inner->args[TN_SELF] : source;
    if (idle)
        return if_it_can_stand(source, node);
    return joins ? tn_emit_permute(graph, source, (TnIntList){dims, (size_t)rank}) : NULL;
}

static bool slices_everything(const TnNode *node) {
    const TnVar *start = node->args[SLICE_COPY_TENSOR_START];
    const TnVar *end = node->args[SLICE_COPY_TENSOR_END];
    const TnTensor *source = tn_tensor_of(node->args[TN_SELF]);
    int64_t dim = node->args[SLICE_COPY_TENSOR_DIM]->value.integer;
    TN_ONLY_IF(node->args[SLICE_COPY_TENSOR_DIM]->constant && dim >= -source->rank &&
               dim < source->rank);
    int64_t bound = source->sizes[(dim + source->rank) % source->rank];
    return (tn_is_none(start) || tn_is_number(start, 0)) && end->constant &&
           (tn_is_none(end) || end->value.integer >= bound) &&
           tn_is_number(node->args[SLICE_COPY_TENSOR_STEP], 1);
}

static bool pads_nothing(const TnNode *node) {
    TN_ONLY_IF(node->args[CONSTANT_PAD_ND_PAD]->constant);
    TnIntList pads = node->args[CONSTANT_PAD_ND_PAD]->value.ints;
    for (size_t i = 0; i < pads.count; i++)
        TN_ONLY_IF(pads.items[i] == 0);
    return true;
}

/* Adding or dropping dimensions of size 1 is a reshape, which joins with its neighbours. */
static TnVar *as_reshape(TnGraph *graph, const TnNode *node) {
    TnVar *source = node->args[TN_SELF];
    const TnTensor *out = tn_tensor_of(node->outs[0]);
    TnTensor view = tn_view(tn_tensor_of(source));
    bool is_fixed = node->traits & TN_OP_VIEW ? tn_apply_view(graph, node, &view)
                                              : !node->outs[0]->dynamic && out->dtype == view.dtype;
    if (source->dynamic || !is_fixed || tn_numel(out) != tn_numel(tn_tensor_of(source)))
        return NULL;
    return tn_emit_reshape(graph, source, tn_sizes(out));
}

static void split_into_slices(TnGraph *graph, const TnNode *node) {
    TnVar *source = node->args[TN_SELF];
    TnIntList lengths = node->args[SPLIT_WITH_SIZES_COPY_SPLIT_SIZES]->value.ints;
    int64_t rank = tn_tensor_of(source)->rank;
    int64_t dim = node->args[SPLIT_WITH_SIZES_COPY_DIM]->value.integer;
    if (!node->args[SPLIT_WITH_SIZES_COPY_SPLIT_SIZES]->constant ||
        !node->args[SPLIT_WITH_SIZES_COPY_DIM]->constant || lengths.count != node->out_count ||
        dim < -rank || dim >= rank)
        return;
    int64_t start = 0;
    for (size_t i = 0; i < lengths.count; i++) {
        int64_t length = lengths.items[i];
        if (length < 0 || length > tn_tensor_of(source)->sizes[(dim + rank) % rank] - start)
            return;
        TnVar *out = node->outs[i];
        tn_replace(out, TN_EMIT_LIKE(graph, out, OP_SLICE_COPY_TENSOR, source,
                                     node->args[SPLIT_WITH_SIZES_COPY_DIM],
                                     tn_int_var(graph, start), tn_int_var(graph, start + length)));
        start += length;
    }
}

static TnVar *drop_indices(TnGraph *graph, const TnNode *node) {
    if (node->outs[1]->uses)
        return NULL;
    return tn_emit_into(graph, tn_var_like(graph, node->outs[0]), OP_TENON_MAX_POOL2D,
                        (TnVarList){node->args, MAX_POOL2D_WITH_INDICES_OUT});
}

/* What a static tensor's size is, its data aside. */
static TnVar *known_size(TnGraph *graph, const TnNode *node) {
    const TnTensor *tensor = tn_tensor_of(node->args[TN_SELF]);
    if (node->args[TN_SELF]->dynamic)
        return NULL;
    if (node->op == OP_SYM_NUMEL)
        return tn_int_var(graph, tn_numel(tensor));
    int64_t dim = node->args[SYM_SIZE_INT_DIM]->value.integer;
    if (!node->args[SYM_SIZE_INT_DIM]->constant || dim < -tensor->rank || dim >= tensor->rank)
        return NULL;
    return tn_int_var(graph, tensor->sizes[(dim + tensor->rank) % tensor->rank]);
}

static TnVar *simpler(TnGraph *graph, TnNode *node) {
    TnVar *first = node->args[TN_SELF];
    if (node->traits & TN_OP_COPY)
        return if_it_can_stand(first, node);
    switch (node->op) {
    case OP_COPY:
    case OP_COPY_IN_PLACE: return if_it_can_stand(node->args[COPY_SRC], node);
    case OP_VIEW_COPY: return simplify_reshape(graph, node);
    case OP_PERMUTE_COPY: return simplify_permute(graph, node);
    case OP_EXPAND_COPY:
        return tn_can_stand_for(first, node->outs[0]) &&
                       (first->dynamic || node->args[EXPAND_COPY_SIZE]->constant)
                   ? first
                   : as_reshape(graph, node);
    case OP_SLICE_COPY_TENSOR: return slices_everything(node) ? if_it_can_stand(first, node) : NULL;
    case OP_CONSTANT_PAD_ND: return pads_nothing(node) ? if_it_can_stand(first, node) : NULL;
    case OP_MAX_POOL2D_WITH_INDICES: return drop_indices(graph, node);
    case OP_SYM_SIZE_INT:
    case OP_SYM_NUMEL: return known_size(graph, node);
    default: return node->traits & TN_OP_RESHAPE ? as_reshape(graph, node) : NULL;
    }
}

static void simplify(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    if (node->op == OP_SPLIT_WITH_SIZES_COPY)
        split_into_slices(graph, node);
    else if (tn_is_pure(node) && node->out_count > 0)
        tn_replace(node->outs[0], simpler(graph, node));
}

/* A second round joins the views that the first one made. */
bool tn_simplify(TnGraph *graph) {
    for (int round = 0; round < 2; round++)
        TN_TRY(tn_rewrite(graph, simplify, NULL));
    return true;
}
