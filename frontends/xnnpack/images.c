/* The nodes that work on NHWC images: convolutions, pools and resizing. */
#include <math.h>

#include "frontends/xnnpack/nodes.h"
#include "runtime/arithmetic.h"

enum { INPUT, FILTER, BIAS };
enum { HEIGHT, WIDTH, AXES };

typedef struct Window {
    int64_t before[AXES], after[AXES], size[AXES], stride[AXES], dilation[AXES];
} Window;

static int64_t number(const TnXnnNode *node, int field) {
    return (int64_t)tn_flat_number(node->table, field, 4);
}

static Window read_window(const TnXnnNode *node) {
    Window window = {{number(node, WINDOW_TOP), number(node, WINDOW_LEFT)},
                     {number(node, WINDOW_BOTTOM), number(node, WINDOW_RIGHT)}};
    for (int axis = HEIGHT; axis < AXES; axis++) {
        window.size[axis] = number(node, WINDOW_SIZE + axis);
        window.stride[axis] = number(node, WINDOW_STRIDE + axis);
        window.dilation[axis] = number(node, WINDOW_DILATION + axis);
    }
    return window;
}

static bool is_symmetric(const Window *window) {
    return window->before[HEIGHT] == window->after[HEIGHT] &&
           window->before[WIDTH] == window->after[WIDTH];
}

static TnVar *list_of(TnGraph *graph, const int64_t *items, size_t count) {
    return tn_ints_var(graph, (TnIntList){items, count});
}

static TnVar *image_of(const TnXnnNode *node) {
    return tn_xnn_as_nchw(node->graph, node->inputs[INPUT]);
}

static TnXnnTensor image(TnVar *var) {
    return (TnXnnTensor){var, true};
}

/* Moves a window's padding into a call of its own. */
static TnVar *pad_first(TnGraph *graph, TnVar *x, Window *window, double value) {
    TnVar *pads = tn_ints_var(graph, TN_INTS(window->before[WIDTH], window->after[WIDTH],
                                             window->before[HEIGHT], window->after[HEIGHT]));
    for (int axis = HEIGHT; axis < AXES; axis++)
        window->before[axis] = window->after[axis] = 0;
    return TN_EMIT(graph, OP_CONSTANT_PAD_ND, x, pads, tn_float_var(graph, value));
}

/* Convolutions. */

static TnVar *permute(TnGraph *graph, TnVar *var, TnIntList dims) {
    return TN_EMIT(graph, OP_PERMUTE_COPY, var, tn_ints_var(graph, dims));
}

/* The exporter writes a convolution of one dimension as one of two, a pixel wide. */
static bool has_no_width(const TnVar *x, const TnVar *filter, const Window *window,
                         const int64_t *adjustment) {
    return x && filter && tn_tensor_of(x)->sizes[3] == 1 && tn_tensor_of(filter)->sizes[3] == 1 &&
           window->before[WIDTH] == 0 && adjustment[WIDTH] == 0;
}

/* `filter` is as PyTorch has it. */
static TnXnnTensor convolve(const TnXnnNode *node, TnVar *filter, bool transposed) {
    TnGraph *graph = node->graph;
    Window window = read_window(node);
    if (node->flags & FOLLOWS_TENSORFLOW || (transposed && !is_symmetric(&window)))
        return tn_xnn_unsupported(node, "TensorFlow's padding");
    TnVar *x =
        is_symmetric(&window) ? image_of(node) : pad_first(graph, image_of(node), &window, 0);
    const int64_t adjustment[] = {transposed ? number(node, CONV_ADJUSTMENT) : 0,
                                  transposed ? number(node, CONV_ADJUSTMENT + WIDTH) : 0};
    const size_t axes = has_no_width(x, filter, &window, adjustment) ? 1 : AXES;
    if (axes == 1) {
        x = TN_EMIT(graph, OP_SQUEEZE_COPY_DIMS, x, tn_ints_var(graph, TN_INTS(3)));
        filter = TN_EMIT(graph, OP_SQUEEZE_COPY_DIMS, filter, tn_ints_var(graph, TN_INTS(3)));
    }
    TnVar *y =
        TN_EMIT(graph, OP_CONVOLUTION, x, tn_xnn_like_input(node, filter),
                tn_xnn_like_input(node, node->inputs[BIAS].var),
                list_of(graph, window.stride, axes), list_of(graph, window.before, axes),
                list_of(graph, window.dilation, axes), tn_bool_var(graph, transposed),
                list_of(graph, adjustment, axes), tn_int_var(graph, number(node, CONV_GROUPS)));
    return image(axes == 1 ? TN_EMIT(graph, OP_UNSQUEEZE_COPY, y, tn_int_var(graph, 3)) : y);
}

/* The filter is [outputs, height, width, inputs of a group]. */
TnXnnTensor tn_xnn_convolution(const TnXnnNode *node) {
    return convolve(node, tn_xnn_as_nchw(node->graph, node->inputs[FILTER]), false);
}

/* The filter is [1, height, width, outputs]. */
TnXnnTensor tn_xnn_depthwise_convolution(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    return convolve(
        node, permute(graph, tn_xnn_as_written(graph, node->inputs[FILTER]), TN_INTS(3, 0, 1, 2)),
        false);
}

/* The filter is as for a plain one, and PyTorch's is [inputs, outputs of a group, height, width].
 */
TnXnnTensor tn_xnn_transposed_convolution(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    const int64_t outputs = number(node, CONV_GROUP_OUTPUTS), height = number(node, WINDOW_SIZE),
                  width = number(node, WINDOW_SIZE + WIDTH);
    TnVar *by_group =
        TN_EMIT(graph, OP_VIEW_COPY, tn_xnn_as_written(graph, node->inputs[FILTER]),
                tn_ints_var(graph, TN_INTS(number(node, CONV_GROUPS), outputs, height, width, -1)));
    TnVar *filter = TN_EMIT(graph, OP_VIEW_COPY, permute(graph, by_group, TN_INTS(0, 4, 1, 2, 3)),
                            tn_ints_var(graph, TN_INTS(-1, outputs, height, width)));
    return convolve(node, filter, true);
}

/* Pools. */

/* Whether PyTorch's padding of `before` on both sides, with `ceil_mode`, gives the same windows. */
static bool suits_pool(const TnVar *x, const Window *window, bool ceil_mode) {
    TN_ONLY_IF(ceil_mode ? x && !x->dynamic : is_symmetric(window));
    for (int axis = HEIGHT; axis < AXES; axis++) {
        const int64_t before = window->before[axis], stride = window->stride[axis];
        TN_ONLY_IF(2 * before <= window->size[axis]);
        if (!ceil_mode)
            continue;
        TN_ONLY_IF(stride > 0 && window->size[axis] <= INT32_MAX &&
                   window->dilation[axis] <= INT32_MAX);
        const int64_t length = before + tn_tensor_of(x)->sizes[2 + axis];
        const int64_t slack = length - (window->size[axis] - 1) * window->dilation[axis] - 1;
        TN_ONLY_IF(slack + before >= 0 && slack + window->after[axis] >= 0);
        const int64_t last = (slack + window->after[axis]) / stride;
        TN_ONLY_IF(last == tn_ceil_div(slack + before, stride) && last * stride < length);
    }
    return true;
}

TnXnnTensor tn_xnn_max_pool(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    Window window = read_window(node);
    if (node->flags & FOLLOWS_TENSORFLOW)
        return tn_xnn_unsupported(node, "TensorFlow's padding");
    TnVar *x = image_of(node);
    const bool ceil_mode = !suits_pool(x, &window, false) && suits_pool(x, &window, true);
    if (!suits_pool(x, &window, ceil_mode))
        x = pad_first(graph, x, &window, -INFINITY);
    return image(TN_EMIT(graph, OP_TENON_MAX_POOL2D, x, list_of(graph, window.size, AXES),
                         list_of(graph, window.stride, AXES), list_of(graph, window.before, AXES),
                         list_of(graph, window.dilation, AXES), tn_bool_var(graph, ceil_mode)));
}

TnXnnTensor tn_xnn_average_pool(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    const Window window = read_window(node);
    if (node->flags & FOLLOWS_TENSORFLOW || !is_symmetric(&window))
        return tn_xnn_unsupported(node, "TensorFlow's padding");
    TnVar *no = tn_bool_var(graph, false);
    return image(TN_EMIT(graph, OP_AVG_POOL2D, image_of(node), list_of(graph, window.size, AXES),
                         list_of(graph, window.stride, AXES), list_of(graph, window.before, AXES),
                         no, no));
}

TnXnnTensor tn_xnn_global_average_pool(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    const bool keeps_dims = node->declared_rank == 4;
    return (TnXnnTensor){TN_EMIT(graph, OP_MEAN, image_of(node),
                                 tn_ints_var(graph, TN_INTS(-1, -2)),
                                 tn_bool_var(graph, keeps_dims)),
                         keeps_dims};
}

TnXnnTensor tn_xnn_resize(const TnXnnNode *node) {
    TnGraph *graph = node->graph;
    if (node->flags & FOLLOWS_TENSORFLOW)
        return tn_xnn_unsupported(node, "TensorFlow's old sampling");
    TnVar *size =
        tn_ints_var(graph, TN_INTS(number(node, RESIZE_HEIGHT), number(node, RESIZE_WIDTH)));
    return image(TN_EMIT(graph, OP_UPSAMPLE_BILINEAR2D_VEC, image_of(node), size,
                         tn_bool_var(graph, node->flags & ALIGNS_CORNERS), tn_none_var(graph)));
}
