/* The field numbers of the XNNPACK delegate's schema.fbs, table by table, and its constants. */
#ifndef TENON_FRONTENDS_XNNPACK_FORMAT_H
#define TENON_FRONTENDS_XNNPACK_FORMAT_H

enum { GRAPH_NODES = 1, GRAPH_VALUES, GRAPH_CONSTANT_BUFFERS = 6, GRAPH_CONSTANT_DATA = 8 };
enum { CONSTANT_OFFSET, CONSTANT_SIZE, CONSTANT_KEY };
enum { CONSTANT_BUFFER_STORAGE };

/* A node and a value are each a table that starts with a union. */
enum { XNN_UNION_TYPE, XNN_UNION_TABLE, NODE_OUTPUT_RANGE = 3 };
enum { RANGE_MIN, RANGE_MAX };

enum { PLAIN_VALUE = 1, QUANTIZED_VALUE };
enum {
    VALUE_DATATYPE,
    VALUE_DIMS = 2,
    VALUE_CONSTANT,
    VALUE_EXTERNAL_ID,
    VALUE_FLAGS,
    VALUE_ID,
    VALUE_DQ_DATATYPE /* only in old files */
};
enum { VALUE_IS_INPUT = 1, VALUE_IS_OUTPUT = 2 };
enum { QUANTIZED_TENSOR, QUANTIZED_SCHEME, QUANTIZED_PARAMETERS };

typedef enum TnXnnScheme {
    NOT_QUANTIZED,
    PER_CHANNEL,
    PER_TENSOR,
    PER_TOKEN,
    PER_GROUP
} TnXnnScheme;
enum { PER_CHANNEL_SCALES, PER_CHANNEL_DIM, PER_CHANNEL_SCALE_BUFFER };
enum { PER_TENSOR_SCALE, PER_TENSOR_ZERO_POINT };
enum { PER_TOKEN_DIMS };
enum { PER_GROUP_SCALES, PER_GROUP_DIM, PER_GROUP_SIZE, PER_GROUP_SCALE_BUFFER = 4 };

typedef enum TnXnnDatatype {
    XNN_FP32 = 1,
    XNN_FP16,
    XNN_QINT8,
    XNN_QUINT8,
    XNN_QINT32,
    XNN_QCINT8,
    XNN_QCINT32,
    XNN_QCINT4,
    XNN_QDINT8,
    XNN_QBINT4,
    XNN_QPINT8,
    XNN_INT32,
    XNN_PFP32,
    XNN_BF16
} TnXnnDatatype;

/* A node's input that is absent. */
#define NO_VALUE UINT32_MAX

/* The tables of nodes. nodes.c has where each keeps its inputs and its output. */
enum { TRANSPOSE_ORDER = 1 };
enum { RESIZE_HEIGHT, RESIZE_WIDTH };
enum { PAD_BEFORE, PAD_AFTER, PAD_VALUE };
enum { CONCATENATE_AXIS, CONCATENATE_FIFTH_INPUT = 7 };
enum { ACTIVATION_PARAMETER };
enum { RESHAPE_SIZES = 1 };
enum { SLICE_OFFSETS = 1, SLICE_SIZES };

/* Convolutions and pools start alike. Each of the last three has a height and then a width. */
enum {
    WINDOW_TOP,
    WINDOW_RIGHT,
    WINDOW_BOTTOM,
    WINDOW_LEFT,
    WINDOW_SIZE,
    WINDOW_STRIDE = 6,
    WINDOW_DILATION = 8
};
enum { CONV_GROUP_INPUTS = 10, CONV_GROUP_OUTPUTS, CONV_GROUPS, CONV_ADJUSTMENT };

/* Flags of nodes. */
enum { TRANSPOSES_WEIGHTS = 1, FOLLOWS_TENSORFLOW = 4, ALIGNS_CORNERS = 8 };

#endif
