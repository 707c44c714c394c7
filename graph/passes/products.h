/* The packed form of one product, for a pass that has just made it. */
#ifndef TENON_GRAPH_PASSES_PRODUCTS_H
#define TENON_GRAPH_PASSES_PRODUCTS_H

#include "graph/graph.h"

typedef struct TnPackingOptions {
    bool only_narrow; /* it leaves products with float32 weights alone */
    bool bfloat16;    /* the input may be rounded to it */
} TnPackingOptions;

/* Emits what can replace the out of `node`. Returns NULL unless that is a product with a weight. */
TnVar *tn_emit_packed(TnGraph *graph, const TnNode *node, TnPackingOptions options);

#endif
