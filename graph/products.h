/* The fused operators that come in several forms, and what those have in common. */
#ifndef TENON_GRAPH_PRODUCTS_H
#define TENON_GRAPH_PRODUCTS_H

#include "graph/graph.h"

/* Only quantized products have the last three. */
typedef enum TnProductPart {
    PACKED,
    BIAS,
    RESIDUAL,
    ACTIVATION,
    MINIMUM,
    MAXIMUM,
    SUM_QPARAMS,
    RESIDUAL_QPARAMS,
    OUT_QPARAMS
} TnProductPart;

static inline bool tn_is_linear(const TnNode *node) {
    return node->op == OP_TENON_LINEAR || node->op == OP_TENON_QUANTIZED_LINEAR;
}

static inline bool tn_is_packed_convolution(const TnNode *node) {
    return node->op == OP_TENON_CONVOLUTION || node->op == OP_TENON_QUANTIZED_CONVOLUTION;
}

static inline bool tn_is_product(const TnNode *node) {
    return tn_is_linear(node) || tn_is_packed_convolution(node);
}

static inline bool tn_is_quantized_product(const TnNode *node) {
    return node->op == OP_TENON_QUANTIZED_LINEAR || node->op == OP_TENON_QUANTIZED_CONVOLUTION;
}

/* From the residual on, all have their parts in the order above. */
static inline TnVar **tn_product_part(const TnNode *product, TnProductPart part) {
    static const uint8_t positions[][RESIDUAL + 1] = {
        {TENON_LINEAR_PACKED, TENON_LINEAR_BIAS, TENON_LINEAR_RESIDUAL},
        {TENON_QUANTIZED_LINEAR_PACKED, TENON_QUANTIZED_LINEAR_BIAS,
         TENON_QUANTIZED_LINEAR_RESIDUAL},
        {TENON_CONVOLUTION_PACKED, TENON_CONVOLUTION_BIAS, TENON_CONVOLUTION_RESIDUAL},
        {TENON_QUANTIZED_CONVOLUTION_PACKED, TENON_QUANTIZED_CONVOLUTION_BIAS,
         TENON_QUANTIZED_CONVOLUTION_RESIDUAL}};
    const uint8_t *own = positions[2 * !tn_is_linear(product) + tn_is_quantized_product(product)];
    return &product->args[part < RESIDUAL ? own[part] : own[RESIDUAL] + part - RESIDUAL];
}

static inline bool tn_is_attention(const TnNode *node) {
    return node->op == OP_TENON_ATTENTION || node->op == OP_TENON_ATTENTION_HIDDEN;
}

#endif
