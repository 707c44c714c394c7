/* Turns x * rsqrt(mean(x^2, last dimension) + eps) * weight into one call. */
#include "graph/passes/passes.h"

#include "graph/passes/patterns.h"

static bool is_square_of(const TnVar *var, const TnVar *x) {
    const TnNode *power = tn_made_by(var, OP_POW_TENSOR_SCALAR);
    TnVar *factors[2];
    if (power)
        return power->args[TN_SELF] == x &&
               tn_is_number(power->args[POW_TENSOR_SCALAR_EXPONENT], 2) && tn_is_float32(var);
    return tn_match_pair(var, OP_MUL, factors) && factors[0] == x && factors[1] == x;
}

static bool is_mean_square_of(const TnVar *var, const TnVar *x) {
    const TnNode *mean = tn_made_by(var, OP_MEAN);
    TN_ONLY_IF(mean && is_square_of(mean->args[TN_SELF], x) &&
               tn_is_number(mean->args[MEAN_KEEPDIM], true));
    const TnVar *dims = mean->args[MEAN_DIM];
    int rank = tn_tensor_of(x)->rank;
    TN_ONLY_IF(dims->constant && !tn_is_none(dims) && dims->value.ints.count == 1 && rank > 0);
    return dims->value.ints.items[0] == -1 || dims->value.ints.items[0] == rank - 1;
}

static TnVar *normalise(TnGraph *graph, TnVar *x, const TnVar *factor, const TnVar *out) {
    const TnNode *root = tn_made_by(factor, OP_RSQRT);
    double epsilon;
    if (!root || !tn_same_sizes(x, out) ||
        !is_mean_square_of(tn_match_offset(root->args[TN_SELF], &epsilon), x))
        return NULL;
    return TN_EMIT_LIKE(graph, out, OP_TENON_RMS_NORM, x, tn_none_var(graph),
                        tn_float_var(graph, epsilon));
}

static TnVar *add_weight(TnGraph *graph, const TnVar *normalised, TnVar *weight, const TnVar *out) {
    const TnNode *norm = tn_made_only_by(normalised, OP_TENON_RMS_NORM);
    const TnTensor *tensor = tn_tensor_of(normalised);
    if (!norm || !tn_is_none(norm->args[TENON_RMS_NORM_WEIGHT]) || weight->dynamic ||
        tensor->rank == 0 ||
        !tn_has_sizes(tn_tensor_of(weight), TN_INTS(tensor->sizes[tensor->rank - 1])))
        return NULL;
    return TN_EMIT_LIKE(graph, out, OP_TENON_RMS_NORM, norm->args[TN_SELF], weight,
                        norm->args[TENON_RMS_NORM_EPS]);
}

static void fuse(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    TnVar *factors[2];
    if (node->op != OP_MUL || !tn_match_pair(node->outs[0], OP_MUL, factors))
        return;
    TnVar *out = node->outs[0];
    TnVar *fused = NULL;
    for (int i = 0; i < 2 && !fused; i++) {
        fused = normalise(graph, factors[i], factors[1 - i], out);
        if (!fused)
            fused = add_weight(graph, factors[i], factors[1 - i], out);
    }
    tn_replace(out, fused);
}

bool tn_fuse_rms_norm(TnGraph *graph) {
    return tn_rewrite(graph, fuse, NULL);
}
