/* The table of node kinds, and those that are not about images. Each is spelled as PyTorch exports
 * it. */
#include "frontends/xnnpack/nodes.h"

#include <math.h>

/* A result in the same order of dimensions as the first input. */
static TnXnnTensor like_first(const TnXnnNode *node, TnVar *var) {
    return (TnXnnTensor){var, node->inputs[0].is_nchw};
}

static TnVar *as_written(const TnXnnNode *node, int input) {
    return tn_xnn_as_written(node->graph, node->inputs[input]);
}

/* Elementwise nodes. */

static TnXnnTensor identity(const TnXnnNode *node) {
    return node->inputs[0];
}

static TnXnnTensor unary(const TnXnnNode *node) {
    return like_first(node, TN_EMIT(node->graph, node->kind->op, node->inputs[0].var));
}

static TnXnnTensor activation(const TnXnnNode *node) {
    TnVar *parameter = tn_float_var(node->graph, tn_flat_float(node->table, ACTIVATION_PARAMETER));
    return like_first(node, TN_EMIT(node->graph, node->kind->op, node->inputs[0].var, parameter));
}

static TnXnnTensor approximate_gelu(const TnXnnNode *node) {
    TnVar *approximation = tn_constant_var(node->graph, tn_box_string("tanh"));
    return like_first(node, TN_EMIT(node->graph, OP_GELU, node->inputs[0].var, approximation));
}

static TnXnnTensor square(const TnXnnNode *node) {
    return like_first(node, TN_EMIT(node->graph, OP_POW_TENSOR_SCALAR, node->inputs[0].var,
                                    tn_int_var(node->graph, 2)));
}

TnVar *tn_xnn_clamp(TnGraph *graph, TnVar *x, double min, double max) {
    if (max == INFINITY && (min == 0 || min == -INFINITY))
        return min == 0 ? TN_EMIT(graph, OP_RELU, x) : x;
    return TN_EMIT(graph, OP_CLAMP, x,
                   min == -INFINITY ? tn_none_var(graph) : tn_float_var(graph, min),
                   max == INFINITY ? tn_none_var(graph) : tn_float_var(graph, max));
}

static TnXnnTensor hardswish(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    TnVar *x = node->inputs[0].var;
    TnVar *gate = tn_xnn_clamp(graph, TN_EMIT(graph, OP_ADD_SCALAR, x, tn_int_var(graph, 3)), 0, 6);
    return like_first(
        node, TN_EMIT(graph, OP_DIV_SCALAR, TN_EMIT(graph, OP_MUL, x, gate), tn_int_var(graph, 6)));
}

/* An operand that broadcasts against `other`. A lone number loses the dimension that XNNPACK gives
 * it. */
static TnVar *broadcast_operand(TnGraph *graph, TnXnnTensor operand, TnXnnTensor other) {
    const int rank = tn_xnn_rank(operand);
    if (!operand.var->dynamic && tn_numel(tn_tensor_of(operand.var)) == 1 && rank == 1 &&
        tn_xnn_rank(other) >= 1 && tn_numel(tn_tensor_of(other.var)) != 1)
        return TN_EMIT(graph, OP_VIEW_COPY, operand.var, tn_ints_var(graph, TN_NO_INTS));
    if (!other.is_nchw || rank > 4)
        return tn_xnn_rank(other) > 4 ? tn_xnn_as_written(graph, operand) : operand.var;
    for (int missing = 4 - rank; missing > 0; missing--)
        operand.var = TN_EMIT(graph, OP_UNSQUEEZE_COPY, operand.var, tn_int_var(graph, 0));
    return tn_xnn_as_nchw(graph, operand);
}

/* Brings the first two inputs to one order of dimensions, and says whether that is NCHW. */
static bool align_operands(const TnXnnNode *node, TnVar *operands[2]) {
    const TnXnnTensor a = node->inputs[0], b = node->inputs[1];
    operands[0] = broadcast_operand(node->graph, a, b);
    operands[1] = broadcast_operand(node->graph, b, a);
    return (a.is_nchw || b.is_nchw) && tn_xnn_rank(a) <= 4 && tn_xnn_rank(b) <= 4;
}

static TnXnnTensor binary(const TnXnnNode *node) {
    TnVar *operands[2];
    const bool is_nchw = align_operands(node, operands);
    return (TnXnnTensor){TN_EMIT(node->graph, node->kind->op, operands[0], operands[1]), is_nchw};
}

static TnXnnTensor prelu(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    TnVar *operands[2];
    const bool is_nchw = align_operands(node, operands);
    TnVar *x = operands[0], *is_positive = TN_EMIT(graph, OP_GT_SCALAR, x, tn_int_var(graph, 0));
    return (TnXnnTensor){TN_EMIT(graph, OP_WHERE_SELF, is_positive, x,
                                 TN_EMIT(graph, OP_MUL, tn_xnn_like_input(node, operands[1]), x)),
                         is_nchw};
}

/* Products. */

static TnXnnTensor fully_connected(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    TnVar *weight = tn_xnn_like_input(node, as_written(node, 1));
    if (node->flags & TRANSPOSES_WEIGHTS)
        weight = TN_EMIT(graph, OP_PERMUTE_COPY, weight, tn_ints_var(graph, TN_INTS(1, 0)));
    return (TnXnnTensor){TN_EMIT(graph, OP_LINEAR, as_written(node, 0), weight,
                                 tn_xnn_like_input(node, as_written(node, 2)))};
}

static TnXnnTensor batch_multiply(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    TnVar *right = tn_xnn_like_input(node, as_written(node, 1));
    if (node->flags & TRANSPOSES_WEIGHTS)
        right = TN_EMIT(graph, OP_PERMUTE_COPY, right, tn_ints_var(graph, TN_INTS(0, 2, 1)));
    return (TnXnnTensor){TN_EMIT(graph, OP_BMM, as_written(node, 0), right)};
}

static TnXnnTensor softmax(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    const TnXnnTensor x = node->inputs[0];
    TnVar *dim = tn_int_var(graph, x.is_nchw ? tn_xnn_axis(x, 3) : -1);
    return like_first(node, TN_EMIT(graph, OP_SOFTMAX, x.var, dim, tn_bool_var(graph, false)));
}

static TnXnnTensor attention(const TnXnnNode *node) {
    enum { QUERY, KEY, VALUE, SCALE, MASK };
    TnGraph *graph = node->graph;
    TnVar *inputs[TN_XNN_MOST_INPUTS];
    for (int i = 0; i < TN_XNN_MOST_INPUTS; i++)
        inputs[i] = tn_emit_cast(graph, as_written(node, i), TN_FLOAT32);
    return (TnXnnTensor){TN_EMIT(graph, OP_TENON_ATTENTION,
                                 TN_EMIT(graph, OP_MUL, inputs[QUERY], inputs[SCALE]), inputs[KEY],
                                 inputs[VALUE], inputs[MASK], tn_float_var(graph, 1))};
}

/* Nodes that move data. */

/* Reads a list that has an item for each dimension of the first input. */
static bool read_per_axis(const TnXnnNode *node, int field, TnShape *list) {
    TnKernelContext *ctx = node->graph->ctx;
    TN_TRY(tn_xnn_read_sizes(ctx, node->table, field, list));
    TN_CHECK_FILE(ctx, list->rank == tn_xnn_rank(node->inputs[0]),
                  "it lists %d dimensions for an input of %d", list->rank,
                  tn_xnn_rank(node->inputs[0]));
    return true;
}

static bool has_order(const TnShape *order, TnIntList wanted) {
    for (size_t i = 0; i < wanted.count; i++)
        TN_ONLY_IF(order->rank == (int)wanted.count && order->sizes[i] == wanted.items[i]);
    return true;
}

static TnXnnTensor transpose(const TnXnnNode *node) {
    const TnXnnTensor x = node->inputs[0];
    TnShape order;
    if (!read_per_axis(node, TRANSPOSE_ORDER, &order))
        return (TnXnnTensor){0};
    for (int i = 0; i < order.rank; i++)
        order.sizes[i] = tn_xnn_axis(x, order.sizes[i]);
    if (has_order(&order, TN_INTS(0, 2, 3, 1)) || has_order(&order, TN_INTS(0, 1, 2, 3)))
        return (TnXnnTensor){x.var, order.sizes[3] == 1};
    return (TnXnnTensor){TN_EMIT(node->graph, OP_PERMUTE_COPY, x.var,
                                 tn_ints_var(node->graph, tn_shape_sizes(&order)))};
}

static TnXnnTensor reshape(const TnXnnNode *node) {
    TnShape shape;
    if (!tn_xnn_read_sizes(node->graph->ctx, node->table, RESHAPE_SIZES, &shape))
        return (TnXnnTensor){0};
    int inferred = 0;
    for (int dim = 0; dim < shape.rank; dim++) {
        inferred += shape.sizes[dim] == 0;
        shape.sizes[dim] -= shape.sizes[dim] == 0;
    }
    if (inferred > 1)
        return tn_xnn_unsupported(
            node, "several dynamic sizes, since the file does not say what they are");
    return (TnXnnTensor){TN_EMIT(node->graph, OP_VIEW_COPY, as_written(node, 0),
                                 tn_ints_var(node->graph, tn_shape_sizes(&shape)))};
}

static TnXnnTensor slice(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    TnXnnTensor x = node->inputs[0];
    TnShape offsets, sizes;
    if (!read_per_axis(node, SLICE_OFFSETS, &offsets) || !read_per_axis(node, SLICE_SIZES, &sizes))
        return (TnXnnTensor){0};
    for (int axis = 0; x.var && axis < sizes.rank; axis++) {
        const int64_t dim = tn_xnn_axis(x, axis), whole = tn_tensor_of(x.var)->sizes[dim];
        const int64_t start = offsets.sizes[axis],
                      end = sizes.sizes[axis] ? start + sizes.sizes[axis] : whole;
        if (end > whole)
            return tn_xnn_unsupported(node, "a range beyond its input");
        if (start > 0 || end < whole)
            x.var = TN_EMIT(graph, OP_SLICE_COPY_TENSOR, x.var, tn_int_var(graph, dim),
                            tn_int_var(graph, start), tn_int_var(graph, end));
    }
    return x;
}

static TnXnnTensor pad(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    const TnXnnTensor x = node->inputs[0];
    TnShape before, after;
    if (!read_per_axis(node, PAD_BEFORE, &before) || !read_per_axis(node, PAD_AFTER, &after))
        return (TnXnnTensor){0};
    int64_t pads[2 * TN_MAX_RANK]; /* from the last dimension */
    for (int axis = 0; axis < before.rank; axis++) {
        int64_t *pair = &pads[2 * (before.rank - 1 - tn_xnn_axis(x, axis))];
        pair[0] = before.sizes[axis];
        pair[1] = after.sizes[axis];
    }
    return like_first(node, TN_EMIT(graph, OP_CONSTANT_PAD_ND, x.var,
                                    tn_ints_var(graph, (TnIntList){pads, 2 * (size_t)before.rank}),
                                    tn_float_var(graph, tn_flat_float(node->table, PAD_VALUE))));
}

static TnXnnTensor concatenate(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    const size_t count = node->kind->input_count;
    TnXnnTensor whole = {0};
    for (size_t i = 0; i < count; i++)
        whole.is_nchw |= node->inputs[i].is_nchw;
    TnVar *parts[TN_XNN_MOST_INPUTS];
    for (size_t i = 0; i < count; i++)
        parts[i] = whole.is_nchw ? tn_xnn_as_nchw(graph, node->inputs[i]) : node->inputs[i].var;
    const int32_t axis = (int32_t)tn_flat_number(node->table, CONCATENATE_AXIS, 4);
    whole.var =
        TN_EMIT(graph, OP_CAT, tn_list_var(graph, TN_TAG_TENSOR_LIST, (TnVarList){parts, count}),
                tn_int_var(graph, tn_xnn_axis(whole, axis < 0 && whole.is_nchw ? axis + 4 : axis)));
    return whole;
}

/* In the order of their tags, from 1. */
static const TnXnnKind kinds[] = {
    {"Add", binary, OP_ADD, 0, 2, 2},
    {"FullyConnected", fully_connected, OP_NONE, 0, 3, 2},
    {"Softmax", softmax, OP_NONE, 0, 1, 1},
    {"Sigmoid", unary, OP_SIGMOID, 0, 1, 1},
    {"StaticTranspose", transpose, OP_NONE, 2, 1, 1, true},
    {"Clamp", identity, OP_NONE, 0, 1, 1},
    {"Conv2d", tn_xnn_convolution, OP_NONE, 15, 3, 2},
    {"Div", binary, OP_DIV, 0, 2, 2},
    {"StaticResizeBilinear2D", tn_xnn_resize, OP_NONE, 2, 1, 1},
    {"StaticConstantPad", pad, OP_NONE, 3, 1, 1},
    {"AvgPooling2d", tn_xnn_average_pool, OP_NONE, 10, 1, 1},
    {"Minimum", binary, OP_MINIMUM, 0, 2, 2},
    {"DepthwiseConv2d", tn_xnn_depthwise_convolution, OP_NONE, 15, 3, 2},
    {"MaxPooling2d", tn_xnn_max_pool, OP_NONE, 10, 1, 1},
    {"Multiply", binary, OP_MUL, 0, 2, 2},
    {"Subtract", binary, OP_SUB, 0, 2, 2},
    {"Floor", unary, OP_FLOOR, 0, 1, 1},
    {"Convert", identity, OP_NONE, 0, 1, 1},
    {"GlobalAvgPooling2d", tn_xnn_global_average_pool, OP_NONE, 0, 1, 1},
    {"StaticReshape", reshape, OP_NONE, 2, 1, 1, true},
    {"ArgMaxPooling2d", NULL},
    {"SquareRoot", unary, OP_SQRT, 0, 1, 1},
    {"Ceiling", unary, OP_CEIL, 0, 1, 1},
    {"Hardswish", hardswish, OP_NONE, 0, 1, 1},
    {"LeakyReLU", activation, OP_LEAKY_RELU, 1, 1, 1},
    {"Maximum", binary, OP_MAXIMUM, 0, 2, 2},
    {"Negate", unary, OP_NEG, 0, 1, 1},
    {"Square", square, OP_NONE, 0, 1, 1},
    {"ELU", activation, OP_ELU, 1, 1, 1},
    {"Abs", unary, OP_ABS, 0, 1, 1},
    {"PReLU", prelu, OP_NONE, 0, 2, 2},
    {"Concatenate2", concatenate, OP_NONE, 1, 2, 2, false, true},
    {"Concatenate3", concatenate, OP_NONE, 1, 3, 3, false, true},
    {"Concatenate4", concatenate, OP_NONE, 1, 4, 4, false, true},
    {"StaticSlice", slice, OP_NONE, 3, 1, 1},
    {"ScaledDotProductAttention", attention, OP_NONE, 0, 5, 5},
    {"BatchMatrixMultiply", batch_multiply, OP_NONE, 0, 2, 2},
    {"Concatenate5", concatenate, OP_NONE, 1, 5, 5, false, true},
    {"ConvTranspose2d", tn_xnn_transposed_convolution, OP_NONE, 15, 3, 2},
    {"ReciprocalSquareRoot", unary, OP_RSQRT, 0, 1, 1},
    {"Log", unary, OP_LOG, 0, 1, 1},
    {"Gelu", unary, OP_GELU, 0, 1, 1},
    {"Tanh", unary, OP_TANH, 0, 1, 1},
    {"Exp", unary, OP_EXP, 0, 1, 1},
    {"Sin", unary, OP_SIN, 0, 1, 1},
    {"Copy", identity, OP_NONE, 0, 1, 1, true},
    {"Cos", unary, OP_COS, 0, 1, 1},
    {"ApproxGelu", approximate_gelu, OP_NONE, 0, 1, 1},
};

const TnXnnKind *tn_xnn_kind(uint64_t tag) {
    return tag - 1 < TN_COUNT(kinds) ? &kinds[tag - 1] : NULL;
}
