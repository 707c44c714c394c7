/* Recognises tensors of 8-bit codes, and the calls that quantize and dequantize them. */
#ifndef TENON_GRAPH_PASSES_QPARAMS_H
#define TENON_GRAPH_PASSES_QPARAMS_H

#include "graph/graph.h"

/* In the order of the lists that the quantized products take. */
typedef struct TnQParamList {
    double scale, zero_point, min, max;
} TnQParamList;

/* Float32 on one side of a call, and codes with one constant scale on the other. */
typedef struct TnCoding {
    TnVar *codes, *reals;
    TnQParamList qparams;
} TnCoding;

/* These take NULL. */
bool tn_match_quantizing(const TnNode *node, TnCoding *coding);
bool tn_match_dequantizing(const TnNode *node, TnCoding *coding);

static inline TnDtype tn_code_dtype(const TnCoding *coding) {
    return tn_tensor_of(coding->codes)->dtype;
}

/* Whether codes may have every value of their dtype. */
static inline bool tn_has_full_range(TnQParamList qparams) {
    return qparams.max - qparams.min == UINT8_MAX;
}

/* Whether the same codes stand for the same numbers. */
static inline bool tn_same_coding(TnQParamList a, TnQParamList b) {
    return (float)a.scale == (float)b.scale && a.zero_point == b.zero_point;
}

TnVar *tn_qparams_var(TnGraph *graph, TnQParamList qparams);

/* From such a variable. Returns false if its list is empty. */
bool tn_read_qparams(const TnVar *var, TnQParamList *qparams);

TnVar *tn_emit_quantize(TnGraph *graph, TnVar *reals, TnQParamList qparams, TnDtype dtype);
TnVar *tn_emit_dequantize(TnGraph *graph, TnVar *codes, TnQParamList qparams);

#endif
