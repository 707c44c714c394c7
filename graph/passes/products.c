/* Turns matrix products and convolutions with constant weights into calls on packed weights. */
#include "graph/passes/passes.h"

#include "graph/passes/patterns.h"

/* The call that packs `weight`. It is made later, once epilogues have given it a scale. */
static TnVar *emit_pack(TnGraph *graph, TnVar *weight, TnVar *groups, TnIntList output_size) {
    return TN_EMIT(graph, OP_TENON_PACK_WEIGHT, weight, tn_none_var(graph), groups,
                   tn_ints_var(graph, output_size),
                   tn_bool_var(graph, graph->options.precision == TN_PRECISION_BFLOAT16));
}

static bool is_weight(const TnVar *var, int rank) {
    return var->constant && tn_is_float32(var) && tn_tensor_of(var)->rank == rank &&
           tn_numel(tn_tensor_of(var)) > 0;
}

/* `weight` is [out features, in features], and `addend` is None, a bias or a residual. */
static TnVar *emit_linear(TnGraph *graph, TnVar *input, TnVar *weight, TnVar *addend,
                          const TnVar *out) {
    if (!weight || !addend || !tn_is_float32(input) || !tn_is_float32(out))
        return NULL;
    const TnTensor *result = tn_tensor_of(out);
    int64_t features = tn_tensor_of(weight)->sizes[0];
    if (result->rank == 0 || result->sizes[result->rank - 1] != features)
        return NULL;
    TnVar *none = tn_none_var(graph);
    TnVar *bias = none;
    TnVar *residual = none;
    if (tn_is_float32(addend) && tn_has_sizes(tn_tensor_of(addend), TN_INTS(features)))
        bias = addend;
    else if (tn_is_float32(addend) && tn_same_sizes(addend, out))
        residual = addend;
    else if (!tn_is_none(addend))
        return NULL;
    return TN_EMIT_LIKE(graph, out, OP_TENON_LINEAR, input,
                        emit_pack(graph, weight, tn_int_var(graph, 1), TN_NO_INTS),
                        tn_int_var(graph, features), bias, residual);
}

static TnVar *emit_product(TnGraph *graph, TnVar *left, TnVar *right, TnVar *addend,
                           const TnVar *out) {
    return emit_linear(graph, left, tn_emit_permute(graph, right, TN_INTS(1, 0)), addend, out);
}

/* A matrix product with a batch is written as a bmm with the weight repeated. */
static TnVar *repeated_weight(TnGraph *graph, TnVar *var) {
    const TnTensor *tensor = tn_tensor_of(var);
    bool repeats = is_weight(var, 3) && (tensor->sizes[0] == 1 || tensor->strides[0] == 0);
    return repeats ? tn_emit_select(graph, var, 0, 0) : NULL;
}

/* Takes zeros that were padded on beforehand into the convolution's own padding. */
static TnVar *absorb_padding(TnGraph *graph, TnVar **input, TnVar *padding, int dims) {
    const TnNode *pad = tn_made_only_by(*input, OP_CONSTANT_PAD_ND);
    TnIntList own = padding->value.ints;
    if (!pad || !pad->args[CONSTANT_PAD_ND_PAD]->constant ||
        !tn_is_number(pad->args[CONSTANT_PAD_ND_VALUE], 0) || !tn_is_float32(pad->args[TN_SELF]) ||
        !padding->constant || (own.count != 1 && own.count != (size_t)dims))
        return padding;
    TnIntList extra = pad->args[CONSTANT_PAD_ND_PAD]->value.ints;
    int64_t sides[2 * 3];
    for (int dim = 0; dim < dims; dim++)
        sides[dim] = sides[dims + dim] = own.items[own.count == 1 ? 0 : dim];
    for (size_t i = 0; i < extra.count; i++) {
        int64_t dim = dims - 1 - (int64_t)(i / 2);
        if (extra.items[i] == 0)
            continue;
        if (dim < 0 || extra.items[i] < 0)
            return padding;
        int64_t *side = &sides[(int64_t)(i % 2) * dims + dim];
        if (__builtin_add_overflow(*side, extra.items[i], side))
            return padding;
    }
    *input = pad->args[TN_SELF];
    return tn_ints_var(graph, (TnIntList){sides, 2 * (size_t)dims});
}

static bool is_all_ones(const TnVar *list) {
    for (size_t i = 0; list->constant && i < list->value.ints.count; i++)
        TN_ONLY_IF(list->value.ints.items[i] == 1);
    return list->constant;
}

static TnVar *emit_convolution(TnGraph *graph, const TnNode *node) {
    TnVar *const *args = node->args;
    const TnTensor *out = tn_tensor_of(node->outs[0]);
    int dims = out->rank - 2;
    if (dims < 1 || dims > 3 || !is_weight(args[CONVOLUTION_WEIGHT], out->rank) ||
        !tn_is_float32(args[CONVOLUTION_INPUT]) || !tn_is_float32(node->outs[0]) ||
        !(tn_is_none(args[CONVOLUTION_BIAS]) || tn_is_float32(args[CONVOLUTION_BIAS])) ||
        !tn_is_number(args[CONVOLUTION_TRANSPOSED], false) || !args[CONVOLUTION_GROUPS]->constant)
        return NULL;
    bool allows_winograd = graph->options.precision != TN_PRECISION_EXACT &&
                           is_all_ones(args[CONVOLUTION_STRIDE]) &&
                           is_all_ones(args[CONVOLUTION_DILATION]);
    TnVar *packed = emit_pack(graph, args[CONVOLUTION_WEIGHT], args[CONVOLUTION_GROUPS],
                              (TnIntList){out->sizes + 2, allows_winograd ? (size_t)dims : 0});
    TnVar *input = args[CONVOLUTION_INPUT];
    TnVar *padding = absorb_padding(graph, &input, args[CONVOLUTION_PADDING], dims);
    return TN_EMIT_LIKE(graph, node->outs[0], OP_TENON_CONVOLUTION, input, packed,
                        tn_ints_var(graph, tn_sizes(tn_tensor_of(args[CONVOLUTION_WEIGHT]))),
                        args[CONVOLUTION_BIAS], args[CONVOLUTION_STRIDE], padding,
                        args[CONVOLUTION_DILATION], args[CONVOLUTION_GROUPS]);
}

static TnVar *packed_form(TnGraph *graph, const TnNode *node) {
    TnVar *const *args = node->args;
    const TnVar *out = node->outs[0];
    if (node->op == OP_MM && is_weight(args[MM_MAT2], 2))
        return emit_product(graph, args[MM_SELF], args[MM_MAT2], tn_none_var(graph), out);
    if (node->op == OP_BMM)
        return emit_product(graph, args[BMM_SELF], repeated_weight(graph, args[BMM_MAT2]),
                            tn_none_var(graph), out);
    if (node->op == OP_ADDMM && is_weight(args[ADDMM_MAT2], 2) &&
        tn_is_number(args[ADDMM_BETA], 1) && tn_is_number(args[ADDMM_ALPHA], 1))
        return emit_product(graph, args[ADDMM_MAT1], args[ADDMM_MAT2], args[ADDMM_SELF], out);
    if (node->op == OP_LINEAR && is_weight(args[LINEAR_WEIGHT], 2))
        return emit_linear(graph, args[LINEAR_INPUT], args[LINEAR_WEIGHT], args[LINEAR_BIAS], out);
    return node->op == OP_CONVOLUTION ? emit_convolution(graph, node) : NULL;
}

static void pack(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    if (node->op != OP_NONE && node->out_count > 0)
        tn_replace(node->outs[0], packed_form(graph, node));
}

bool tn_fuse_products(TnGraph *graph) {
    return tn_rewrite(graph, pack, NULL);
}
