/* Each function takes the arguments of the operator that it stands in for. */
#include "interpreter/passes/views.h"

#include "tenon/view.h"

static bool reshape(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    TnShape shape;
    return tn_resolve_sizes(ctx, args[1].ints, tn_numel(view), &shape) &&
           tn_view_try_reshape(view, tn_shape_sizes(&shape));
}

static bool permute(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    return tn_view_permute(ctx, view, args[1].ints);
}

static bool transpose(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    return tn_view_transpose(ctx, view, args[1].integer, args[2].integer);
}

static bool expand(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    return tn_view_expand(ctx, view, args[1].ints);
}

static bool slice(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    const int64_t *start = tn_optional_int(&args[2]);
    const int64_t *end = tn_optional_int(&args[3]);
    return tn_view_slice(ctx, view, args[1].integer, start ? *start : 0, end ? *end : INT64_MAX,
                         args[4].integer);
}

static bool select_index(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    return tn_view_select(ctx, view, args[1].integer, args[2].integer);
}

static bool squeeze(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    return tn_view_squeeze(ctx, view, args[1].ints);
}

static bool unsqueeze(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    return tn_view_unsqueeze(ctx, view, args[1].integer);
}

TnViewFunction *tn_view_function(TnOp op) {
    static TnViewFunction *const functions[] = {
        [OP_RESHAPE] = reshape, [OP_PERMUTE] = permute,    [OP_TRANSPOSE] = transpose,
        [OP_EXPAND] = expand,   [OP_SLICE] = slice,        [OP_SELECT] = select_index,
        [OP_SQUEEZE] = squeeze, [OP_UNSQUEEZE] = unsqueeze};
    return functions[op];
}

bool tn_apply_view(TnGraph *graph, const TnNode *node, TnTensor *view) {
    TnValue args[TN_MAX_ARGS];
    for (size_t i = 1; i + 1 < node->kernel->schema->arg_count; i++) {
        TN_TRY(node->args[i]->constant);
        args[i] = node->args[i]->value;
    }
    TN_TRY(tn_ok(graph->ctx));
    const TnTensor *out = tn_tensor_of(node->outs[0]);
    bool applied = tn_view_function(node->op)(graph->ctx, args, view);
    tn_context_clear(graph->ctx);
    return applied && view->dtype == out->dtype && tn_has_sizes(view, tn_sizes(out));
}
