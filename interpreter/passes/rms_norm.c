/* Turns x * rsqrt(mean(x^2, last dimension) + eps) * weight into one call. */
#include "interpreter/passes/passes.h"

#include "interpreter/passes/patterns.h"

static bool is_square_of(const TnVar *var, const TnVar *x) {
    const TnNode *power = tn_made_by(var, OP_POW_SCALAR);
    TnVar *factors[2];
    if (power)
        return power->args[0] == x && tn_is_number(power->args[1], 2) && tn_is_float32(var);
    return tn_match_pair(var, OP_MUL, factors) && factors[0] == x && factors[1] == x;
}

static bool is_mean_square_of(const TnVar *var, const TnVar *x) {
    const TnNode *mean = tn_made_by(var, OP_MEAN);
    TN_TRY(mean && is_square_of(mean->args[0], x) && tn_is_number(mean->args[2], true));
    const TnVar *dims = mean->args[1];
    int rank = tn_tensor_of(x)->rank;
    TN_TRY(dims->constant && !tn_is_none(dims) && dims->value.ints.count == 1 && rank > 0);
    return dims->value.ints.items[0] == -1 || dims->value.ints.items[0] == rank - 1;
}

static TnVar *normalise(TnGraph *graph, TnVar *x, const TnVar *factor, const TnVar *out) {
    const TnNode *root = tn_made_by(factor, OP_RSQRT);
    double epsilon;
    if (!root || !tn_same_sizes(x, out) ||
        !is_mean_square_of(tn_match_offset(root->args[0], &epsilon), x))
        return NULL;
    return TN_EMIT(graph, OP_RMS_NORM, x, tn_none_var(graph), tn_float_var(graph, epsilon),
                   tn_var_like(graph, out));
}

static TnVar *add_weight(TnGraph *graph, const TnVar *normalised, TnVar *weight, const TnVar *out) {
    const TnNode *norm = tn_made_only_by(normalised, OP_RMS_NORM);
    const TnTensor *tensor = tn_tensor_of(normalised);
    if (!norm || !tn_is_none(norm->args[1]) || weight->dynamic || tensor->rank == 0 ||
        !tn_has_sizes(tn_tensor_of(weight), TN_INTS(tensor->sizes[tensor->rank - 1])))
        return NULL;
    return TN_EMIT(graph, OP_RMS_NORM, norm->args[0], weight, norm->args[2],
                   tn_var_like(graph, out));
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
