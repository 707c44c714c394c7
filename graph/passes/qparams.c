/* Quantizing and dequantizing by tensor have the same arguments after the first. */
#include "graph/passes/qparams.h"

#include "graph/passes/patterns.h"

enum {
    SCALE = QUANTIZED_QUANTIZE_PER_TENSOR_SCALE,
    ZERO_POINT = QUANTIZED_QUANTIZE_PER_TENSOR_ZERO_POINT,
    QUANT_MIN = QUANTIZED_QUANTIZE_PER_TENSOR_QUANT_MIN,
    QUANT_MAX = QUANTIZED_QUANTIZE_PER_TENSOR_QUANT_MAX,
    DTYPE = QUANTIZED_QUANTIZE_PER_TENSOR_DTYPE
};

static bool match_coding(const TnNode *node, TnCoding *coding) {
    TnQParamList *found = &coding->qparams;
    const TnDtype dtype = tn_code_dtype(coding);
    TN_ONLY_IF((dtype == TN_INT8 || dtype == TN_UINT8) && tn_is_number(node->args[DTYPE], dtype) &&
               tn_is_float32(coding->reals) && tn_same_sizes(coding->codes, coding->reals) &&
               tn_constant_number(node->args[SCALE], &found->scale) &&
               tn_constant_number(node->args[ZERO_POINT], &found->zero_point) &&
               tn_constant_number(node->args[QUANT_MIN], &found->min) &&
               tn_constant_number(node->args[QUANT_MAX], &found->max));
    const double lowest = dtype == TN_INT8 ? INT8_MIN : 0, highest = lowest + UINT8_MAX;
    return found->scale > 1e-30 && found->scale < 1e30 && lowest <= found->zero_point &&
           found->zero_point <= highest && lowest <= found->min && found->min <= found->max &&
           found->max <= highest;
}

bool tn_match_quantizing(const TnNode *node, TnCoding *coding) {
    TN_ONLY_IF(node && node->op == OP_QUANTIZED_QUANTIZE_PER_TENSOR);
    *coding = (TnCoding){node->outs[0], node->args[TN_SELF]};
    return match_coding(node, coding);
}

bool tn_match_dequantizing(const TnNode *node, TnCoding *coding) {
    TN_ONLY_IF(node && node->op == OP_QUANTIZED_DEQUANTIZE_PER_TENSOR);
    *coding = (TnCoding){node->args[TN_SELF], node->outs[0]};
    return match_coding(node, coding);
}

TnVar *tn_qparams_var(TnGraph *graph, TnQParamList qparams) {
    const double items[] = {qparams.scale, qparams.zero_point, qparams.min, qparams.max};
    return tn_floats_var(graph, (TnFloatList){items, TN_COUNT(items)});
}

bool tn_read_qparams(const TnVar *var, TnQParamList *qparams) {
    const TnFloatList list = var->value.floats;
    TN_ONLY_IF(list.count == 4);
    *qparams = (TnQParamList){list.items[0], list.items[1], list.items[2], list.items[3]};
    return true;
}

static TnVar *emit(TnGraph *graph, TnOp op, TnVar *input, TnQParamList qparams, TnDtype codes,
                   TnDtype result) {
    return TN_EMIT_INTO(
        graph, tn_var_of_dtype(graph, input, result), op, input, tn_float_var(graph, qparams.scale),
        tn_int_var(graph, (int64_t)qparams.zero_point), tn_int_var(graph, (int64_t)qparams.min),
        tn_int_var(graph, (int64_t)qparams.max), tn_int_var(graph, codes));
}

TnVar *tn_emit_quantize(TnGraph *graph, TnVar *reals, TnQParamList qparams, TnDtype dtype) {
    return reals ? emit(graph, OP_QUANTIZED_QUANTIZE_PER_TENSOR, reals, qparams, dtype, dtype)
                 : NULL;
}

TnVar *tn_emit_dequantize(TnGraph *graph, TnVar *codes, TnQParamList qparams) {
    return codes ? emit(graph, OP_QUANTIZED_DEQUANTIZE_PER_TENSOR, codes, qparams,
                        tn_tensor_of(codes)->dtype, TN_FLOAT32)
                 : NULL;
}
