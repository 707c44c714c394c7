/* Compares layouts, and works out views whose arguments are known. */
#include "graph/views.h"

bool tn_same_sizes(const TnVar *a, const TnVar *b) {
    return a && b && tn_is_tensor(a) && tn_is_tensor(b) &&
           tn_has_sizes(tn_tensor_of(a), tn_sizes(tn_tensor_of(b)));
}

bool tn_same_layout(const TnTensor *a, const TnTensor *b) {
    TN_ONLY_IF(tn_has_sizes(a, tn_sizes(b)));
    for (int dim = 0; dim < a->rank; dim++)
        TN_ONLY_IF(a->sizes[dim] == 1 || a->strides[dim] == b->strides[dim]);
    return true;
}

bool tn_can_stand_for(const TnVar *with, const TnVar *var) {
    return tn_same_sizes(with, var) && tn_tensor_of(with)->dtype == tn_tensor_of(var)->dtype &&
           (var->dynamic || !with->dynamic);
}

bool tn_permutation(const TnNode *permute, int64_t *dims) {
    TN_ONLY_IF(permute && permute->args[PERMUTE_COPY_DIMS]->constant);
    TnIntList given = permute->args[PERMUTE_COPY_DIMS]->value.ints;
    const TnTensor *from = tn_tensor_of(permute->args[TN_SELF]);
    const TnTensor *to = tn_tensor_of(permute->outs[0]);
    int rank = from->rank;
    TN_ONLY_IF(given.count == (size_t)rank && to->rank == rank && to->dtype == from->dtype);
    uint32_t seen = 0;
    for (int i = 0; i < rank; i++) {
        TN_ONLY_IF(given.items[i] >= -rank && given.items[i] < rank);
        dims[i] = (given.items[i] + rank) % rank;
        seen |= 1U << dims[i];
        TN_ONLY_IF(to->sizes[i] == from->sizes[dims[i]]);
    }
    return seen == (1U << rank) - 1;
}

bool tn_apply_view(TnGraph *graph, const TnNode *node, TnTensor *view) {
    TnValue args[TN_MAX_ARGS];
    for (size_t i = 1; i + 1 < node->kernel->schema->arg_count; i++) {
        TN_ONLY_IF(node->args[i]->constant);
        args[i] = node->args[i]->value;
    }
    TN_TRY(tn_ok(graph->ctx));
    const TnTensor *out = tn_tensor_of(node->outs[0]);
    bool applied = tn_view_function(node->kernel->schema)(graph->ctx, args, view);
    tn_context_clear(graph->ctx);
    return applied && tn_tensor_of(node->args[TN_SELF])->dtype == out->dtype &&
           tn_has_sizes(view, tn_sizes(out));
}
