/* Turns matrix products and convolutions with constant weights into calls on packed weights. */
#include "interpreter/passes/passes.h"

#include "interpreter/passes/patterns.h"
#include "tenon/view.h"

/* The call that packs `weight`. It is made later, once epilogues have given it a scale. */
static TnVar *emit_pack(TnGraph *graph, TnVar *weight, TnVar *groups, TnIntList output_size) {
    const TnKernel *kernel = tn_find_kernel(graph, OP_PACK, TN_FLOAT32);
    bool bfloat16 = graph->program->options.precision == TN_PRECISION_BFLOAT16;
    TnVar *none = tn_none_var(graph);
    TnVar *args[] = {
        weight, none, groups, tn_ints_var(graph, output_size), tn_bool_var(graph, bfloat16), none};
    TnValue boxed[TN_COUNT(args)];
    if (!kernel || !weight || !tn_ok(graph->ctx) ||
        !tn_box_args(graph, args, TN_COUNT(args), boxed))
        return NULL;
    TnOutSpec spec;
    TnPlan plan = {.outs = &spec, .capacity = 1};
    if (!tn_infer(graph->ctx, kernel, boxed, TN_COUNT(args), &plan)) {
        tn_context_clear(graph->ctx);
        return NULL;
    }
    args[TN_COUNT(args) - 1] = tn_shaped_var(graph, spec.dtype, tn_shape_sizes(&spec.shape), false);
    return tn_emit(graph, OP_PACK, args, TN_COUNT(args));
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
    return TN_EMIT(
        graph, OP_PACKED_LINEAR, input, emit_pack(graph, weight, tn_int_var(graph, 1), TN_NO_INTS),
        tn_int_var(graph, features), bias, residual, none, none, none, tn_var_like(graph, out));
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
    const TnNode *pad = tn_made_only_by(*input, OP_PAD);
    TnIntList own = padding->value.ints;
    if (!pad || !pad->args[1]->constant || !tn_is_number(pad->args[2], 0) ||
        !tn_is_float32(pad->args[0]) || !padding->constant ||
        (own.count != 1 && own.count != (size_t)dims))
        return padding;
    TnIntList extra = pad->args[1]->value.ints;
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
    *input = pad->args[0];
    return tn_ints_var(graph, (TnIntList){sides, 2 * (size_t)dims});
}

static bool is_all_ones(const TnVar *list) {
    for (size_t i = 0; list->constant && i < list->value.ints.count; i++)
        TN_TRY(list->value.ints.items[i] == 1);
    return list->constant;
}

static TnVar *emit_convolution(TnGraph *graph, const TnNode *node) {
    enum { INPUT, WEIGHT, BIAS, STRIDE, PADDING, DILATION, TRANSPOSED, GROUPS = 8 };
    TnVar *const *args = node->args;
    const TnTensor *out = tn_tensor_of(node->outs[0]);
    int dims = out->rank - 2;
    if (dims < 1 || dims > 3 || !is_weight(args[WEIGHT], out->rank) ||
        !tn_is_float32(args[INPUT]) || !tn_is_float32(node->outs[0]) ||
        !(tn_is_none(args[BIAS]) || tn_is_float32(args[BIAS])) ||
        !tn_is_number(args[TRANSPOSED], false) || !args[GROUPS]->constant)
        return NULL;
    bool allows_winograd = graph->program->options.precision != TN_PRECISION_EXACT &&
                           is_all_ones(args[STRIDE]) && is_all_ones(args[DILATION]);
    TnVar *packed = emit_pack(graph, args[WEIGHT], args[GROUPS],
                              (TnIntList){out->sizes + 2, allows_winograd ? (size_t)dims : 0});
    TnVar *input = args[INPUT];
    TnVar *padding = absorb_padding(graph, &input, args[PADDING], dims);
    TnVar *none = tn_none_var(graph);
    return TN_EMIT(graph, OP_PACKED_CONVOLUTION, input, packed,
                   tn_ints_var(graph, tn_sizes(tn_tensor_of(args[WEIGHT]))), args[BIAS],
                   args[STRIDE], padding, args[DILATION], args[GROUPS], none, none, none, none,
                   tn_var_like(graph, node->outs[0]));
}

static TnVar *packed_form(TnGraph *graph, const TnNode *node) {
    TnVar *const *args = node->args;
    const TnVar *out = node->outs[0];
    if (node->op == OP_MM && is_weight(args[1], 2))
        return emit_product(graph, args[0], args[1], tn_none_var(graph), out);
    if (node->op == OP_BMM)
        return emit_product(graph, args[0], repeated_weight(graph, args[1]), tn_none_var(graph),
                            out);
    if (node->op == OP_ADDMM && is_weight(args[2], 2) && tn_is_number(args[3], 1) &&
        tn_is_number(args[4], 1))
        return emit_product(graph, args[1], args[2], args[0], out);
    if (node->op == OP_LINEAR && is_weight(args[1], 2))
        return emit_linear(graph, args[0], args[1], args[2], out);
    return node->op == OP_CONVOLUTION ? emit_convolution(graph, node) : NULL;
}

static void pack(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    if (node->op > OP_OTHER)
        tn_replace(node->outs[0], packed_form(graph, node));
}

bool tn_fuse_products(TnGraph *graph) {
    return tn_rewrite(graph, pack, NULL);
}
