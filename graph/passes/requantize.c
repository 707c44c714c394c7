/*
 * Has quantized products write codes, and read their residuals as codes.
 *
 * A model quantizes a layer's result before it adds a residual or applies an activation. A product
 * can round its sums in the same way without storing them, and so take in those calls as well.
 */
#include "graph/passes/passes.h"

#include <math.h>

#include "graph/passes/patterns.h"
#include "graph/passes/qparams.h"
#include "graph/passes/tails.h"

static TnDtype input_dtype(const TnNode *product) {
    return tn_tensor_of(product->args[TN_SELF])->dtype;
}

static bool find_quantized_tail(TnVar *end, TnTail *tail) {
    return tn_find_tail(end, 1, tail) && tn_is_quantized_product(tail->product);
}

static bool has_part(const TnNode *product, TnProductPart part) {
    const TnVar *var = *tn_product_part(product, part);
    return part >= SUM_QPARAMS ? var->value.floats.count > 0 : !tn_is_none(var);
}

/* A product that is yet to be emitted. */
typedef struct Draft {
    TnNode node;
    TnVar *args[TN_MAX_ARGS];
} Draft;

static void start_draft(Draft *draft, const TnNode *product) {
    *draft = (Draft){{.op = product->op, .args = draft->args}};
    for (int i = 0; i < product->kernel->schema->arg_count; i++)
        draft->args[i] = product->args[i];
}

static void change(Draft *draft, TnProductPart part, TnVar *var) {
    *tn_product_part(&draft->node, part) = var;
}

/* Emits it in the place of a tail's product, and then the tail's views. */
static TnVar *emit_draft(TnGraph *graph, Draft *draft, const TnTail *tail, TnDtype dtype) {
    TnVar *end =
        tn_emit_into(graph, tn_var_of_dtype(graph, tail->product->outs[0], dtype), draft->node.op,
                     (TnVarList){draft->args, tail->product->kernel->schema->arg_count - 1U});
    for (int i = tail->view_count - 1; i >= 0; i--)
        end = tn_emit_again(graph, tail->views[i], end);
    return end;
}

static TnVar *no_qparams(TnGraph *graph) {
    return tn_constant_var(graph, tn_box_floats((TnFloatList){0}));
}

static void write_codes(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    TnCoding coding;
    TnTail tail;
    if (!tn_match_quantizing(node, &coding) || !find_quantized_tail(coding.reals, &tail) ||
        input_dtype(tail.product) != tn_code_dtype(&coding))
        return;
    Draft draft;
    start_draft(&draft, tail.product);
    change(&draft, OUT_QPARAMS, tn_qparams_var(graph, coding.qparams));
    tn_replace(coding.codes, emit_draft(graph, &draft, &tail, tn_code_dtype(&coding)));
}

/* The code of a product's bound, or `absent` if it has none. */
static double code_of(const TnVar *bound, TnQParamList qparams, double absent) {
    double real;
    if (!tn_constant_number(bound, &real))
        return absent;
    const double code = rintf((float)real * (1 / (float)qparams.scale)) + qparams.zero_point;
    return fmin(fmax(code, qparams.min), qparams.max);
}

static void round_sums(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    TnCoding coding;
    TnTail tail;
    TnQParamList written;
    if (!tn_match_dequantizing(node, &coding) || !find_quantized_tail(coding.codes, &tail) ||
        has_part(tail.product, RESIDUAL) || has_part(tail.product, ACTIVATION) ||
        has_part(tail.product, SUM_QPARAMS) ||
        !tn_read_qparams(*tn_product_part(tail.product, OUT_QPARAMS), &written) ||
        !tn_same_coding(written, coding.qparams))
        return;
    TnQParamList sums = written;
    sums.max = code_of(*tn_product_part(tail.product, MAXIMUM), written, written.max);
    sums.min =
        fmin(code_of(*tn_product_part(tail.product, MINIMUM), written, written.min), sums.max);
    Draft draft;
    start_draft(&draft, tail.product);
    change(&draft, MINIMUM, tn_none_var(graph));
    change(&draft, MAXIMUM, tn_none_var(graph));
    change(&draft, SUM_QPARAMS, tn_qparams_var(graph, sums));
    change(&draft, OUT_QPARAMS, no_qparams(graph));
    tn_replace(coding.reals, emit_draft(graph, &draft, &tail, TN_FLOAT32));
}

/* If a product rounds its sums and has taken in nothing more, it is better off writing codes. */
static void undo_rounding(TnGraph *graph, TnNode *product) {
    TnQParamList sums;
    if (!tn_read_qparams(*tn_product_part(product, SUM_QPARAMS), &sums))
        return;
    for (TnProductPart part = RESIDUAL; part <= OUT_QPARAMS; part++)
        if (part != SUM_QPARAMS && has_part(product, part))
            return;
    Draft draft;
    start_draft(&draft, product);
    change(&draft, OUT_QPARAMS, *tn_product_part(product, SUM_QPARAMS));
    change(&draft, SUM_QPARAMS, no_qparams(graph));
    TnVar *codes = emit_draft(graph, &draft, &(TnTail){product}, input_dtype(product));
    tn_replace(product->outs[0], tn_emit_dequantize(graph, codes, sums));
}

static void read_residual_codes(TnGraph *graph, TnNode *product) {
    TnVar **residual = tn_product_part(product, RESIDUAL), *qparams;
    TnCoding coding;
    if (!tn_match_dequantizing((*residual)->producer, &coding) ||
        tn_code_dtype(&coding) != input_dtype(product) ||
        !(qparams = tn_qparams_var(graph, coding.qparams)))
        return;
    tn_set_input(graph, tn_product_part(product, RESIDUAL_QPARAMS), qparams);
    tn_set_input(graph, residual, coding.codes);
}

/* Rounding twice to the same codes, with only a clamp between, is rounding once. */
static void round_once(TnGraph *graph, TnNode *product) {
    TnQParamList sums, out;
    TnVar *none;
    if (tn_read_qparams(*tn_product_part(product, SUM_QPARAMS), &sums) &&
        tn_read_qparams(*tn_product_part(product, OUT_QPARAMS), &out) &&
        tn_same_coding(sums, out) && sums.min == out.min && sums.max == out.max &&
        !has_part(product, RESIDUAL) && !has_part(product, ACTIVATION) &&
        (none = no_qparams(graph)))
        tn_set_input(graph, tn_product_part(product, SUM_QPARAMS), none);
}

static void settle(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    if (!tn_is_quantized_product(node))
        return;
    read_residual_codes(graph, node);
    round_once(graph, node);
    undo_rounding(graph, node);
}

bool tn_fuse_requantizing(TnGraph *graph) {
    if (!graph->emitted[OP_TENON_QUANTIZED_LINEAR] &&
        !graph->emitted[OP_TENON_QUANTIZED_CONVOLUTION])
        return true;
    return tn_rewrite(graph, write_codes, NULL) && tn_rewrite(graph, round_sums, NULL) &&
           tn_fuse_epilogues(graph) && tn_rewrite(graph, write_codes, NULL) &&
           tn_rewrite(graph, settle, NULL) && tn_keep_codes(graph);
}
