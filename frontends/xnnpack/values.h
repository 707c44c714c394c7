/*
 * A partition's values, as variables of a graph.
 *
 * A function here that returns NULL or false has failed, or has had a call rejected by the builder.
 */
#ifndef TENON_FRONTENDS_XNNPACK_VALUES_H
#define TENON_FRONTENDS_XNNPACK_VALUES_H

#include "frontends/xnnpack/format.h"
#include "frontends/xnnpack/partition.h"
#include "graph/builder.h"

/*
 * XNNPACK's images are NHWC, and our operators' are NCHW, whatever their strides. So an image is
 * kept as NCHW for as long as its nodes allow, and the transposes around them cost nothing.
 */
typedef struct TnXnnTensor {
    TnVar *var;
    bool is_nchw; /* it has 4 dimensions, and `var` has them in our order instead of the blob's */
} TnXnnTensor;

typedef struct TnXnnValue {
    TnXnnTensor stored; /* codes, if it is statically quantized; no `var` until it is defined */
    TnFlatTable tensor, parameters;
    TnXnnDatatype datatype;
    TnXnnScheme scheme;
} TnXnnValue;

/* The table of a value's datatype and dimensions, whether or not it is quantized. */
static inline TnFlatTable tn_xnn_tensor_table(TnFlatTable value) {
    const TnFlatTable table = tn_flat_table(value, XNN_UNION_TABLE);
    return tn_flat_number(value, XNN_UNION_TYPE, 1) == QUANTIZED_VALUE
               ? tn_flat_table(table, QUANTIZED_TENSOR)
               : table;
}

static inline bool tn_xnn_check_intact(TnKernelContext *ctx, const TnPartition *partition) {
    TN_CHECK_FILE(ctx, !partition->buffer.damaged,
                  "it is damaged: it refers to something that it does not hold");
    return true;
}

/* Reads and checks what the blob says of a value. A constant is then defined. */
bool tn_xnn_read_value(TnGraph *graph, const TnPartition *partition, TnFlatTable table,
                       TnXnnValue *value);

/* The dtype in which a value is stored. */
TnDtype tn_xnn_dtype(const TnXnnValue *value);

/* A defined value in real numbers: dequantized, if it is quantized. */
TnXnnTensor tn_xnn_load(TnGraph *graph, const TnPartition *partition, const TnXnnValue *value);

/* Defines a value, by quantizing or casting real numbers as its type asks. */
bool tn_xnn_store(TnGraph *graph, TnXnnValue *value, TnXnnTensor real);

/* The variable with its dimensions in the blob's order, or for an image in ours. */
TnVar *tn_xnn_as_written(TnGraph *graph, TnXnnTensor tensor);
TnVar *tn_xnn_as_nchw(TnGraph *graph, TnXnnTensor tensor);

static inline int tn_xnn_rank(TnXnnTensor tensor) {
    return tn_tensor_of(tensor.var)->rank;
}

/* Where an axis of the blob's is in the variable. */
static inline int64_t tn_xnn_axis(TnXnnTensor tensor, int64_t axis) {
    return !tensor.is_nchw || axis <= 0 || axis > 3 ? axis : axis % 3 + 1;
}

/* Reads a vector of at most TN_MAX_RANK sizes. */
bool tn_xnn_read_sizes(TnKernelContext *ctx, TnFlatTable table, int field, TnShape *sizes);

#endif
