/* The fused operators that come in two forms, and what those have in common. */
#ifndef TENON_GRAPH_PRODUCTS_H
#define TENON_GRAPH_PRODUCTS_H

#include "graph/graph.h"

typedef enum TnProductPart { PACKED, BIAS, RESIDUAL, ACTIVATION, MINIMUM, MAXIMUM } TnProductPart;

static inline bool tn_is_product(const TnNode *node) {
    return node->op == OP_TENON_LINEAR || node->op == OP_TENON_CONVOLUTION;
}

static inline TnVar **tn_product_part(const TnNode *product, TnProductPart part) {
    static const uint8_t positions[][2] = {
        [PACKED] = {TENON_LINEAR_PACKED, TENON_CONVOLUTION_PACKED},
        [BIAS] = {TENON_LINEAR_BIAS, TENON_CONVOLUTION_BIAS},
        [RESIDUAL] = {TENON_LINEAR_RESIDUAL, TENON_CONVOLUTION_RESIDUAL},
        [ACTIVATION] = {TENON_LINEAR_ACTIVATION, TENON_CONVOLUTION_ACTIVATION},
        [MINIMUM] = {TENON_LINEAR_MIN, TENON_CONVOLUTION_MIN},
        [MAXIMUM] = {TENON_LINEAR_MAX, TENON_CONVOLUTION_MAX}};
    return &product->args[positions[part][product->op == OP_TENON_CONVOLUTION]];
}

static inline bool tn_is_attention(const TnNode *node) {
    return node->op == OP_TENON_ATTENTION || node->op == OP_TENON_ATTENTION_HIDDEN;
}

#endif
