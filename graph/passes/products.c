/* Turns matrix products and convolutions with constant weights into calls on packed weights. */
#include "graph/passes/products.h"

#include <math.h>

#include "graph/passes/passes.h"
#include "graph/passes/patterns.h"
#include "graph/passes/qparams.h"
#include "graph/passes/weights.h"

/* The call that packs `weight`. It is made later, once epilogues have given it a scale. */
static TnVar *emit_pack(TnGraph *graph, const TnVar *weight, TnVar *groups, TnIntList output_size,
                        TnPackingOptions options) {
    TnStoredWeight stored;
    if (!tn_find_weight(graph, weight, options.only_narrow, &stored))
        return NULL;
    return TN_EMIT(
        graph, OP_TENON_PACK_WEIGHT, stored.weight, stored.scale, groups,
        tn_ints_var(graph, output_size),
        tn_bool_var(graph, options.bfloat16 || graph->options.precision == TN_PRECISION_BFLOAT16));
}

static bool holds_bytes(const TnVar *var) {
    return var && tn_is_tensor(var) &&
           (tn_tensor_of(var)->dtype == TN_INT8 || tn_tensor_of(var)->dtype == TN_UINT8);
}

/* An input as the quantized products take it. */
typedef struct Codes {
    TnVar *codes, *scales, *zero_points;
    double padding; /* the zero point if it is constant, and otherwise NaN */
} Codes;

/* Zero points that were chosen to fit are sure to be codes. */
static bool were_chosen(const TnVar *zero_points, TnDtype dtype) {
    const TnNode *reshape = tn_made_by(zero_points, OP_VIEW_COPY);
    const TnNode *node = (reshape ? reshape->args[TN_SELF] : zero_points)->producer;
    double min, max;
    if (node && node->op == OP_QUANTIZED_CHOOSE_QPARAMS_TENSOR)
        return tn_constant_number(node->args[QUANTIZED_CHOOSE_QPARAMS_TENSOR_QUANT_MIN], &min) &&
               tn_constant_number(node->args[QUANTIZED_CHOOSE_QPARAMS_TENSOR_QUANT_MAX], &max) &&
               min >= (dtype == TN_INT8 ? INT8_MIN : 0) &&
               max <= (dtype == TN_INT8 ? INT8_MAX : UINT8_MAX);
    return node && dtype == TN_INT8 &&
           (node->op == OP_TENON_QUANTIZE_TOKENS ||
            node->op == OP_QUANTIZED_CHOOSE_QPARAMS_PER_TOKEN_ASYMMETRIC);
}

/* Scales may vary by the rows of a linear layer, or else by the images of a convolution. */
static bool find_codes(TnGraph *graph, const TnVar *input, bool by_rows, Codes *found) {
    const TnNode *node = input->producer;
    TnCoding coding;
    if (tn_match_dequantizing(node, &coding)) {
        *found =
            (Codes){coding.codes, tn_element_var(graph, TN_FLOAT32, tn_float(coding.qparams.scale)),
                    tn_element_var(graph, TN_INT32, tn_float(coding.qparams.zero_point)),
                    coding.qparams.zero_point};
        return true;
    }
    TN_ONLY_IF(node && (node->op == OP_QUANTIZED_DEQUANTIZE_PER_TENSOR_TENSOR ||
                        (by_rows ? node->op == OP_QUANTIZED_DEQUANTIZE_PER_TOKEN
                                 : node->op == OP_QUANTIZED_DEQUANTIZE_PER_CHANNEL &&
                                       tn_is_number(
                                           node->args[QUANTIZED_DEQUANTIZE_PER_CHANNEL_AXIS], 0))));
    *found = (Codes){node->args[TN_SELF], node->args[QUANTIZED_DEQUANTIZE_PER_TOKEN_SCALES],
                     node->args[QUANTIZED_DEQUANTIZE_PER_TOKEN_ZERO_POINTS], NAN};
    return holds_bytes(found->codes) &&
           were_chosen(found->zero_points, tn_tensor_of(found->codes)->dtype);
}

/* Some weights suit only some products, as their shape functions say. */
static TnVar *if_it_gives(TnVar *result, const TnVar *out) {
    return tn_can_stand_for(result, out) ? result : NULL;
}

/* `weight` is [out features, in features], and `addend` is None, a bias or a residual. */
static TnVar *emit_linear(TnGraph *graph, TnVar *input, TnVar *weight, TnVar *addend,
                          const TnVar *out, TnPackingOptions options) {
    if (!weight || !addend || !tn_is_float32(input) || !tn_is_float32(out) ||
        tn_tensor_of(weight)->rank != 2)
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
    TnVar *packed = emit_pack(graph, weight, tn_int_var(graph, 1), TN_NO_INTS, options);
    TnVar *cols = tn_int_var(graph, features), *quantized = NULL;
    Codes codes;
    if (holds_bytes(packed) && find_codes(graph, input, true, &codes))
        quantized = if_it_gives(TN_EMIT(graph, OP_TENON_QUANTIZED_LINEAR, codes.codes, codes.scales,
                                        codes.zero_points, packed, cols, bias, residual),
                                out);
    return quantized
               ? quantized
               : TN_EMIT_LIKE(graph, out, OP_TENON_LINEAR, input, packed, cols, bias, residual);
}

static bool may_be_weight(const TnVar *var) {
    while (var->producer && var->producer->traits & TN_OP_VIEW)
        var = var->producer->args[TN_SELF];
    return var->constant || tn_widens_weight(var->producer);
}

static TnVar *transposed(TnGraph *graph, TnVar *matrix) {
    return matrix && may_be_weight(matrix) ? tn_emit_permute(graph, matrix, TN_INTS(1, 0)) : NULL;
}

/* A matrix product with a batch is written as a bmm with the weight repeated. */
static TnVar *repeated_weight(TnGraph *graph, TnVar *var) {
    const TnTensor *tensor = tn_tensor_of(var);
    const TnNode *expand = tn_made_by(var, OP_EXPAND_COPY);
    const TnTensor *repeated = expand ? tn_tensor_of(expand->args[TN_SELF]) : tensor;
    const bool repeats = tensor->rank == 3 && !var->dynamic && may_be_weight(var) &&
                         (repeated->rank < 3 || repeated->sizes[0] == 1 ||
                          (var->constant && tensor->strides[0] == 0));
    return repeats ? tn_emit_select(graph, var, 0, 0) : NULL;
}

/* Takes what stands for zero and was padded on beforehand into the convolution's own padding. */
static TnVar *absorb_padding(TnGraph *graph, TnVar **input, TnVar *padding, int dims, double zero) {
    const TnNode *pad = tn_made_only_by(*input, OP_CONSTANT_PAD_ND);
    TnIntList own = padding->value.ints;
    if (!pad || !pad->args[CONSTANT_PAD_ND_PAD]->constant ||
        !tn_is_number(pad->args[CONSTANT_PAD_ND_VALUE], zero) ||
        tn_tensor_of(pad->args[TN_SELF])->dtype != tn_tensor_of(*input)->dtype ||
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

static TnVar *emit_convolution(TnGraph *graph, const TnNode *node, TnPackingOptions options) {
    TnVar *const *args = node->args, *weight = args[CONVOLUTION_WEIGHT], *out = node->outs[0];
    const int dims = tn_tensor_of(out)->rank - 2;
    if (dims < 1 || dims > 3 || tn_tensor_of(weight)->rank != dims + 2 ||
        !tn_is_float32(args[CONVOLUTION_INPUT]) || !tn_is_float32(out) ||
        !(tn_is_none(args[CONVOLUTION_BIAS]) || tn_is_float32(args[CONVOLUTION_BIAS])) ||
        !tn_is_number(args[CONVOLUTION_TRANSPOSED], false) || !args[CONVOLUTION_GROUPS]->constant)
        return NULL;
    bool allows_winograd = graph->options.precision != TN_PRECISION_EXACT &&
                           tn_is_all_ones(args[CONVOLUTION_STRIDE]) &&
                           tn_is_all_ones(args[CONVOLUTION_DILATION]);
    TnVar *packed = emit_pack(
        graph, weight, args[CONVOLUTION_GROUPS],
        (TnIntList){tn_tensor_of(out)->sizes + 2, allows_winograd ? (size_t)dims : 0}, options);
    TnVar *input = args[CONVOLUTION_INPUT],
          *sizes = tn_ints_var(graph, tn_sizes(tn_tensor_of(weight)));
    TnVar *padding = absorb_padding(graph, &input, args[CONVOLUTION_PADDING], dims, 0);
    Codes codes;
    if (padding && holds_bytes(packed) && find_codes(graph, input, false, &codes)) {
        padding = absorb_padding(graph, &codes.codes, padding, dims, codes.padding);
        return if_it_gives(TN_EMIT(graph, OP_TENON_QUANTIZED_CONVOLUTION, codes.codes, codes.scales,
                                   codes.zero_points, packed, sizes, args[CONVOLUTION_BIAS],
                                   args[CONVOLUTION_STRIDE], padding, args[CONVOLUTION_DILATION],
                                   args[CONVOLUTION_GROUPS]),
                           out);
    }
    const TnVarList inputs =
        TN_VARS(input, packed, sizes, args[CONVOLUTION_BIAS], args[CONVOLUTION_STRIDE], padding,
                args[CONVOLUTION_DILATION], args[CONVOLUTION_GROUPS]);
    return holds_bytes(packed)
               ? if_it_gives(tn_emit(graph, OP_TENON_CONVOLUTION, inputs), out)
               : tn_emit_into(graph, tn_var_like(graph, out), OP_TENON_CONVOLUTION, inputs);
}

/* It has its int8 weight and scales as tenon::pack_weight takes them. */
static TnVar *emit_mixed_linear(TnGraph *graph, const TnNode *node) {
    TnVar *input = node->args[QUANTIZED_MIXED_LINEAR_INPUT],
          *weight = node->args[QUANTIZED_MIXED_LINEAR_WEIGHT],
          *scales = node->args[QUANTIZED_MIXED_LINEAR_WEIGHT_SCALES];
    if (!weight->constant || !scales->constant || !tn_is_float32(input) ||
        !tn_is_none(node->args[QUANTIZED_MIXED_LINEAR_WEIGHT_ZERO_POINTS]) ||
        tn_tensor_of(weight)->rank != 2)
        return NULL;
    return if_it_gives(TN_EMIT(graph, OP_TENON_LINEAR, input,
                               TN_EMIT(graph, OP_TENON_PACK_WEIGHT, weight, scales),
                               tn_int_var(graph, tn_tensor_of(weight)->sizes[0])),
                       node->outs[0]);
}

TnVar *tn_emit_packed(TnGraph *graph, const TnNode *node, TnPackingOptions options) {
    TnVar *const *args = node->args;
    const TnVar *out = node->outs[0];
    if (node->op == OP_MM)
        return emit_linear(graph, args[MM_SELF], transposed(graph, args[MM_MAT2]),
                           tn_none_var(graph), out, options);
    if (node->op == OP_BMM)
        return emit_linear(graph, args[BMM_SELF],
                           transposed(graph, repeated_weight(graph, args[BMM_MAT2])),
                           tn_none_var(graph), out, options);
    if (node->op == OP_ADDMM && tn_is_number(args[ADDMM_BETA], 1) &&
        tn_is_number(args[ADDMM_ALPHA], 1))
        return emit_linear(graph, args[ADDMM_MAT1], transposed(graph, args[ADDMM_MAT2]),
                           args[ADDMM_SELF], out, options);
    if (node->op == OP_LINEAR)
        return emit_linear(graph, args[LINEAR_INPUT], args[LINEAR_WEIGHT], args[LINEAR_BIAS], out,
                           options);
    if (node->op == OP_QUANTIZED_MIXED_LINEAR)
        return emit_mixed_linear(graph, node);
    return node->op == OP_CONVOLUTION ? emit_convolution(graph, node, options) : NULL;
}

static void pack(TnGraph *graph, TnNode *node, void *state) {
    if (node->op != OP_NONE && node->out_count > 0)
        tn_replace(node->outs[0], tn_emit_packed(graph, node, *(TnPackingOptions *)state));
}

bool tn_fuse_products(TnGraph *graph) {
    return tn_rewrite(graph, pack, &(TnPackingOptions){0});
}

bool tn_fuse_narrow_products(TnGraph *graph) {
    return tn_rewrite(graph, pack, &(TnPackingOptions){.only_narrow = true});
}
