/* Makes the calls whose arguments are all constant, once, now. */
#include "graph/passes/passes.h"

#include "graph/passes/patterns.h"
#include "graph/passes/weights.h"
#include "runtime/arithmetic.h"
#include "runtime/layout.h"
#include "tenon/view.h"

/* A call may turn its constants into this much more, as dequantising does, or into a few MB. */
enum { MOST_GROWTH = 16, ALWAYS_WORTH_KEEPING = 16 << 20 };

static bool only_reads_constants(const TnNode *node) {
    TN_FOR_EACH_INPUT(input, node) {
        TN_ONLY_IF((*input)->constant);
    }
    for (uint32_t i = 0; i < node->out_count; i++)
        TN_ONLY_IF(!node->outs[i]->updates);
    return true;
}

static bool is_worth_keeping(const TnGraph *graph, const TnNode *node) {
    size_t read = 0;
    size_t written = 0;
    TN_FOR_EACH_INPUT(input, node) {
        TnSpan span = tn_is_tensor(*input) ? tn_span(tn_tensor_of(*input)) : (TnSpan){0, 0};
        read = tn_saturating_add(read, span.end - span.begin);
    }
    for (uint32_t i = 0; i < node->out_count; i++)
        if (tn_is_tensor(node->outs[i]))
            written = tn_saturating_add(written, tn_nbytes(tn_tensor_of(node->outs[i])));
    const TnBudget *budget = graph->options.budget;
    return written <= (budget->limit - budget->spent) / 2 &&
           (written <= ALWAYS_WORTH_KEEPING || written / MOST_GROWTH <= read);
}

static bool fold_view(TnGraph *graph, const TnNode *node) {
    const TnVar *source = node->args[TN_SELF];
    TnTensor view = tn_view(tn_tensor_of(source));
    TN_ONLY_IF(tn_apply_view(graph, node, &view));
    TnVar *folded = tn_constant_view_var(graph, source, &view);
    tn_replace(node->outs[0], folded);
    return folded;
}

static bool call(TnGraph *graph, TnNode *node) {
    size_t count = node->kernel->schema->arg_count;
    for (uint32_t i = 0; i < node->out_count; i++) {
        TnVar *out = node->outs[i];
        if (!tn_is_tensor(out))
            continue;
        TN_TRY(tn_tensor_of(out)->data || tn_hold_data(graph, out));
        tn_tensor_of(out)->dynamism = out->dynamic ? TN_DYNAMIC_BOUND : TN_STATIC;
    }
    TnValue args[TN_MAX_ARGS];
    return tn_box_args(graph, node->args, count, args) &&
           tn_call(graph->ctx, node->kernel, args, count,
                   node->result ? &node->result->value : NULL);
}

bool tn_compute_now(TnGraph *graph, TnNode *node) {
    if (call(graph, node)) {
        for (uint32_t i = 0; i < node->out_count; i++)
            tn_make_constant(node->outs[i]);
        return true;
    }
    TN_TRY(graph->ctx->status != TN_OUT_OF_MEMORY && graph->ctx->status != TN_LIMIT_EXCEEDED);
    /* What is wrong with a call is for the run to report, as it does without the passes. */
    tn_context_clear(graph->ctx);
    return tn_refuse(graph, "a call on constants fails");
}

/* A region reads constants directly, and need not capture what it no longer uses. */
static void fold_captures(TnGraph *graph, const TnNode *opening) {
    TnVarList captures = tn_items(opening->args[BORDER_CAPTURES]);
    for (size_t i = 0; i < captures.count; i++) {
        TnVar *parameter = tn_parameter(opening, i), *captured = captures.items[i];
        if (tn_is_none(captured) || (parameter->uses && !captured->constant))
            continue;
        TnVar *none = tn_none_var(graph);
        if (!none)
            return;
        tn_replace(parameter, parameter->uses ? captured : NULL);
        tn_set_input(graph, &captures.items[i], none);
    }
}

typedef struct Folding {
    bool keeps_weights;
    bool sound;
} Folding;

static void fold(TnGraph *graph, TnNode *node, void *state) {
    Folding *folding = state;
    if (node->body)
        fold_captures(graph, node);
    if (!folding->sound || !tn_is_pure(node) || node->op == OP_TENON_PACK_WEIGHT ||
        !only_reads_constants(node) || (folding->keeps_weights && tn_widens_weight(node)))
        return;
    if (!(node->traits & TN_OP_VIEW && fold_view(graph, node)) && is_worth_keeping(graph, node))
        folding->sound = tn_compute_now(graph, node);
}

bool tn_fold_constants(TnGraph *graph) {
    Folding folding = {.sound = true};
    return tn_rewrite(graph, fold, &folding) && folding.sound;
}

bool tn_fold_all_but_weights(TnGraph *graph) {
    Folding folding = {.keeps_weights = true, .sound = true};
    return tn_rewrite(graph, fold, &folding) && folding.sound;
}
