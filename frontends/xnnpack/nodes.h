/* What each kind of node computes. */
#ifndef TENON_FRONTENDS_XNNPACK_NODES_H
#define TENON_FRONTENDS_XNNPACK_NODES_H

#include "frontends/xnnpack/values.h"

enum { TN_XNN_MOST_INPUTS = 5 };

typedef struct TnXnnKind TnXnnKind;

typedef struct TnXnnNode {
    TnGraph *graph;
    const TnXnnKind *kind;
    TnFlatTable table;
    uint64_t flags;
    TnXnnTensor inputs[TN_XNN_MOST_INPUTS]; /* in real numbers; one that is absent is None */
    int declared_rank;                      /* of its output. The sizes cannot be trusted. */
} TnXnnNode;

/* Gives no `var` if it fails, or if the builder rejects a call. */
typedef TnXnnTensor TnXnnEmit(const TnXnnNode *node);

/* A node's table has its inputs side by side, then its output, then its flags. */
struct TnXnnKind {
    const char *name;
    TnXnnEmit *emit; /* NULL if Tenon has nothing for it */
    TnOp op;         /* for an `emit` that serves several kinds */
    uint8_t first_input, input_count;
    uint8_t required;  /* inputs; the rest may be absent */
    bool only_moves;   /* it takes quantized codes as they are */
    bool concatenates; /* its table has room for four inputs, and a fifth at its end */
};

/* The kind with this tag in the blob, or NULL. */
const TnXnnKind *tn_xnn_kind(uint64_t tag);

/* x limited to [min, max], either of which may be infinite. */
TnVar *tn_xnn_clamp(TnGraph *graph, TnVar *x, double min, double max);

/* images.c */
TnXnnEmit tn_xnn_convolution, tn_xnn_depthwise_convolution, tn_xnn_transposed_convolution;
TnXnnEmit tn_xnn_max_pool, tn_xnn_average_pool, tn_xnn_global_average_pool, tn_xnn_resize;

/* Fails, for a node that is well formed but that no exporter writes. */
static inline TnXnnTensor tn_xnn_unsupported(const TnXnnNode *node, const char *what) {
    tn_fail(node->graph->ctx, TN_UNSUPPORTED, "Tenon does not run one with %s", what);
    return (TnXnnTensor){0};
}

/* A filter or a bias in the dtype of the node's first input, which in half precision it may lack.
 */
static inline TnVar *tn_xnn_like_input(const TnXnnNode *node, TnVar *var) {
    return var && tn_is_none(var)
               ? var
               : tn_emit_cast(node->graph, var, tn_tensor_of(node->inputs[0].var)->dtype);
}

#endif
