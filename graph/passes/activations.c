/* Recognises activations that the exporter, or the model's author, spelled out step by step. */
#include "graph/passes/passes.h"

#include <math.h>

#include "graph/passes/patterns.h"

static bool is_near(double found, double expected) {
    return fabs(found - expected) <= 1e-6 * fabs(expected);
}

static TnVar *scaled_by(const TnVar *var, double factor) {
    double found;
    TnVar *operand = tn_match_scaling(var, &found);
    return operand && is_near(found, factor) ? operand : NULL;
}

/* The x of tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)) + 1. */
static TnVar *match_gelu_gate(const TnVar *var) {
    double one;
    const TnNode *tanh_node = tn_made_by(tn_match_offset(var, &one), OP_TANH);
    TnVar *terms[2];
    if (!tanh_node || one != 1 ||
        !tn_match_pair(scaled_by(tanh_node->args[TN_SELF], sqrt(M_2_PI)), OP_ADD, terms))
        return NULL;
    for (int i = 0; i < 2; i++) {
        const TnNode *cube = tn_made_by(scaled_by(terms[1 - i], 0.044715), OP_POW_TENSOR_SCALAR);
        if (cube && cube->args[TN_SELF] == terms[i] &&
            tn_is_number(cube->args[POW_TENSOR_SCALAR_EXPONENT], 3))
            return terms[i];
    }
    return NULL;
}

/* The half may multiply either factor. */
static TnVar *match_gelu(const TnVar *linear, const TnVar *gate) {
    TnVar *x = match_gelu_gate(gate);
    if (x && scaled_by(linear, 0.5) == x)
        return x;
    x = match_gelu_gate(scaled_by(gate, 0.5));
    return x == linear ? x : NULL;
}

static void fuse(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    TnVar *factors[2];
    if (node->op != OP_MUL || !tn_match_pair(node->outs[0], OP_MUL, factors))
        return;
    TnVar *out = node->outs[0];
    for (int i = 0; i < 2 && !out->replacement; i++) {
        const TnNode *sigmoid = tn_made_by(factors[1 - i], OP_SIGMOID);
        TnVar *x = match_gelu(factors[i], factors[1 - i]);
        if (sigmoid && sigmoid->args[TN_SELF] == factors[i])
            tn_replace(out, TN_EMIT_LIKE(graph, out, OP_SILU, factors[i]));
        else if (tn_same_sizes(x, out))
            tn_replace(out, TN_EMIT_LIKE(graph, out, OP_GELU, x,
                                         tn_constant_var(graph, tn_box_string("tanh"))));
    }
}

bool tn_fuse_activations(TnGraph *graph) {
    return tn_rewrite(graph, fuse, NULL);
}
