/*
 * Keeps tensors quantized through the calls that only move their elements. Dequantizing sinks below
 * those, and quantizing rises above a concatenation, until the two meet and cancel.
 */
#include "graph/passes/passes.h"

#include "graph/passes/patterns.h"
#include "graph/passes/qparams.h"

/* Whether quantizing gives back the codes that `reals` were dequantized from. */
static TnVar *same_codes(const TnVar *reals, const TnCoding *wanted) {
    TnCoding given, first;
    if (!tn_match_dequantizing(reals->producer, &given) ||
        tn_code_dtype(&given) != tn_code_dtype(wanted) ||
        !tn_same_coding(given.qparams, wanted->qparams))
        return NULL;
    const bool fits =
        tn_has_full_range(wanted->qparams) ||
        (tn_match_quantizing(given.codes->producer, &first) &&
         first.qparams.min >= wanted->qparams.min && first.qparams.max <= wanted->qparams.max);
    return fits ? given.codes : NULL;
}

static TnVar *concatenate_codes(TnGraph *graph, const TnNode *cat, const TnCoding *coding) {
    const TnVarList parts = tn_items(cat->args[CAT_TENSORS]);
    TnVar **codes = tn_graph_take(graph, parts.count, sizeof(TnVar *));
    for (size_t i = 0; codes && i < parts.count; i++) {
        codes[i] = same_codes(parts.items[i], coding);
        if (!codes[i] && tn_is_float32(parts.items[i]))
            codes[i] =
                tn_emit_quantize(graph, parts.items[i], coding->qparams, tn_code_dtype(coding));
    }
    return codes ? TN_EMIT_LIKE(
                       graph, coding->codes, OP_CAT,
                       tn_list_var(graph, TN_TAG_TENSOR_LIST, (TnVarList){codes, parts.count}),
                       cat->args[CAT_DIM])
                 : NULL;
}

static TnVar *raise_quantizing(TnGraph *graph, const TnCoding *coding) {
    const TnNode *cat = tn_made_only_by(coding->reals, OP_CAT);
    TnVar *codes = cat ? concatenate_codes(graph, cat, coding) : same_codes(coding->reals, coding);
    return tn_can_stand_for(codes, coding->codes) ? codes : NULL;
}

/* A dilated window may be all padding, which gives -infinity, and no code stands for that. */
static bool only_selects(const TnNode *node) {
    return node->traits & TN_OP_SELECTS && (node->op != OP_TENON_MAX_POOL2D ||
                                            tn_is_all_ones(node->args[TENON_MAX_POOL2D_DILATION]));
}

static TnVar *sink_dequantizing(TnGraph *graph, const TnNode *node) {
    const TnNode *dequantize = node->args[TN_SELF]->producer;
    const bool is_view = node->traits & TN_OP_VIEW && node->op != OP_EXPAND_COPY;
    if (!dequantize || !tn_is_float32(node->outs[0]) || !tn_is_float32(node->args[TN_SELF]))
        return NULL;
    if (is_view && dequantize->op == OP_QUANTIZED_DEQUANTIZE_PER_TENSOR_TENSOR) {
        TnVar *args[QUANTIZED_DEQUANTIZE_PER_TENSOR_TENSOR_OUT];
        for (size_t i = 0; i < TN_COUNT(args); i++)
            args[i] =
                i ? dequantize->args[i] : tn_emit_again(graph, node, dequantize->args[TN_SELF]);
        return tn_emit_into(graph, tn_var_like(graph, node->outs[0]), dequantize->op,
                            (TnVarList){args, TN_COUNT(args)});
    }
    TnCoding coding;
    if (!tn_match_dequantizing(dequantize, &coding) || coding.codes->constant)
        return NULL;
    TnVar *moved = NULL;
    if (is_view || only_selects(node))
        moved = tn_emit_again(graph, node, coding.codes);
    else if (node->op == OP_CONSTANT_PAD_ND && tn_is_number(node->args[CONSTANT_PAD_ND_VALUE], 0))
        moved = TN_EMIT_INTO(graph, tn_var_of_dtype(graph, node->outs[0], tn_code_dtype(&coding)),
                             OP_CONSTANT_PAD_ND, coding.codes, node->args[CONSTANT_PAD_ND_PAD],
                             tn_int_var(graph, (int64_t)coding.qparams.zero_point));
    return tn_emit_dequantize(graph, moved, coding.qparams);
}

static void keep(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    TnCoding coding;
    if (tn_match_quantizing(node, &coding))
        tn_replace(node->outs[0], raise_quantizing(graph, &coding));
    else if (node->op != OP_NONE && node->out_count == 1 && tn_is_tensor(node->outs[0]))
        tn_replace(node->outs[0], sink_dequantizing(graph, node));
}

bool tn_keep_codes(TnGraph *graph) {
    return tn_rewrite(graph, keep, NULL);
}
