/* The arguments of tenon::pack_weight, tenon::linear and tenon::convolution. */
#ifndef TENON_INTERPRETER_PASSES_PRODUCTS_H
#define TENON_INTERPRETER_PASSES_PRODUCTS_H

#include "interpreter/passes/graph.h"

enum { PACK_WEIGHT, PACK_SCALE };
enum { PRODUCT_INPUT, PRODUCT_PACKED, PRODUCT_BIAS = 3 };

/* Both end with these, counted back from the end. */
typedef enum TnEpiloguePart { MAXIMUM = 2, MINIMUM, ACTIVATION, RESIDUAL } TnEpiloguePart;

static inline bool tn_is_product(const TnNode *node) {
    return node->op == OP_PACKED_LINEAR || node->op == OP_PACKED_CONVOLUTION;
}

static inline size_t tn_epilogue_index(const TnNode *product, TnEpiloguePart part) {
    return product->kernel->schema->arg_count - (size_t)part;
}

#endif
