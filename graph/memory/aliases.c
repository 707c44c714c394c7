/* Lays out views: at a fixed place if all is known, and otherwise for each run to work out. */
#include "graph/memory/layout.h"
#include "graph/views.h"
#include "tenon/view.h"

/* Chains of views are walked for each use, so a copy ends one that is longer than any real one. */
enum { DEEPEST_VIEW = 32 };

static bool lay_out_fixed_view(TnGraph *graph, const TnNode *node) {
    const TnVar *source = node->args[TN_SELF];
    TnVar *out = node->outs[0];
    TN_ONLY_IF(source->buffer && !source->dynamic && !source->moves);
    /* With a stand-in for its data, a view's address tells its offset. */
    TnTensor view = tn_view(tn_tensor_of(source));
    char *const origin = view.data = graph;
    TN_ONLY_IF(tn_apply_view(graph, node, &view));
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
    if (node->op == OP_VIEW_COPY || node->op == OP_EXPAND_COPY)
        args[node->op == OP_VIEW_COPY ? (int)VIEW_COPY_SIZE : (int)EXPAND_COPY_SIZE] =
            tn_box_ints(tn_sizes(out));
    else if (node->op == OP_SLICE_COPY_TENSOR)
        args[SLICE_COPY_TENSOR_START] = args[SLICE_COPY_TENSOR_END] = tn_box_none();
    else if (node->op == OP_SELECT_COPY_INT)
        args[SELECT_COPY_INT_INDEX] = tn_box_int(0);
    bool applied = tn_view_function(node->kernel->schema)(graph->ctx, args, view);
    tn_context_clear(graph->ctx);
    TN_ONLY_IF(applied && view->rank == out->rank && view->dtype == out->dtype);
    for (int dim = 0; dim < out->rank; dim++)
        view->sizes[dim] = out->sizes[dim];
    return true;
}

static bool lay_out_moving_view(TnGraph *graph, const TnNode *node) {
    const TnVar *source = node->args[TN_SELF];
    TnVar *out = node->outs[0];
    TnTensor view = tn_view(tn_tensor_of(source));
    bool contiguous = source->constant ? tn_is_contiguous(&view) : source->contiguous;
    view.data = NULL;
    TN_ONLY_IF(estimate_view(graph, node, &view));
    if (node->op == OP_VIEW_COPY && !contiguous)
        TN_TRY(out->spare = tn_new_buffer(graph, out));
    *tn_tensor_of(out) = view;
    out->moves = true;
    out->contiguous = contiguous && node->traits & TN_OP_RESHAPE;
    return true;
}

bool tn_lay_out_view(TnGraph *graph, TnNode *node) {
    TN_ONLY_IF(node->args[TN_SELF]->view_depth < DEEPEST_VIEW);
    bool varies = node->args[TN_SELF]->moves || node->args[TN_SELF]->dynamic;
    for (size_t i = 1; i + 1 < node->kernel->schema->arg_count; i++)
        varies |= !node->args[i]->constant;
    node->is_view = varies ? lay_out_moving_view(graph, node) : lay_out_fixed_view(graph, node);
    TN_ONLY_IF(node->is_view);
    node->outs[0]->buffer = node->args[TN_SELF]->buffer;
    node->outs[0]->view_depth = node->args[TN_SELF]->view_depth + 1;
    return true;
}
