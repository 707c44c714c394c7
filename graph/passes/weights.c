/* A weight's scales are broadcast to its shape and go through the same views as it does. */
#include "graph/passes/weights.h"

#include "graph/passes/patterns.h"
#include "tenon/view.h"

enum { MOST_VIEWS = 8 };

typedef struct Stored {
    const TnVar *weight_var, *scale_var; /* the latter may be NULL */
    TnTensor weight, scale;
} Stored;

bool tn_widens_weight(const TnNode *node) {
    TN_ONLY_IF(node && node->op != OP_NONE && node->out_count == 1 &&
               tn_is_float32(node->outs[0]) && tn_tensor_of(node->outs[0])->rank >= 2);
    const TnVar *source = node->args[TN_SELF];
    TN_ONLY_IF(source->constant && tn_is_tensor(source));
    const TnDtype dtype = tn_tensor_of(source)->dtype;
    switch (node->op) {
    case OP_QUANTIZED_DEQUANTIZE_PER_TENSOR:
    case OP_QUANTIZED_DEQUANTIZE_PER_CHANNEL: return dtype == TN_INT8;
    case OP_TENON_DEQUANTIZE_4BIT: return true;
    default: return node->traits & TN_OP_COPY && (tn_is_half(dtype) || dtype == TN_INT8);
    }
}

static bool is_all_zeros(const TnVar *zero_points) {
    if (tn_is_none(zero_points))
        return true;
    const TnTensor *tensor = tn_tensor_of(zero_points);
    TN_ONLY_IF(zero_points->constant && tn_is_contiguous(tensor));
    const char *bytes = tensor->data;
    for (size_t i = 0; i < tn_nbytes(tensor); i++)
        TN_ONLY_IF(bytes[i] == 0);
    return true;
}

/* `axis` is that along which the scales vary, or -1. */
static bool spread_scales(Stored *stored, const TnVar *scales, int axis) {
    TN_ONLY_IF(scales && scales->constant && tn_is_contiguous(tn_tensor_of(scales)) &&
               tn_numel(tn_tensor_of(scales)) == (axis < 0 ? 1 : stored->weight.sizes[axis]));
    stored->scale_var = scales;
    stored->scale = stored->weight;
    stored->scale.data = tn_tensor_of(scales)->data;
    stored->scale.dtype = tn_tensor_of(scales)->dtype;
    for (int dim = 0; dim < stored->scale.rank; dim++)
        stored->scale.strides[dim] = dim == axis;
    return true;
}

static bool read_scales(TnGraph *graph, const TnNode *node, Stored *stored) {
    TnVar *const *args = node->args;
    const int rank = stored->weight.rank;
    double number;
    if (node->op == OP_QUANTIZED_DEQUANTIZE_PER_TENSOR)
        return tn_is_number(args[QUANTIZED_DEQUANTIZE_PER_TENSOR_ZERO_POINT], 0) &&
               tn_constant_number(args[QUANTIZED_DEQUANTIZE_PER_TENSOR_SCALE], &number) &&
               spread_scales(stored, tn_element_var(graph, TN_FLOAT32, tn_float(number)), -1);
    if (node->op == OP_QUANTIZED_DEQUANTIZE_PER_CHANNEL)
        return is_all_zeros(args[QUANTIZED_DEQUANTIZE_PER_CHANNEL_ZERO_POINTS]) &&
               tn_constant_number(args[QUANTIZED_DEQUANTIZE_PER_CHANNEL_AXIS], &number) &&
               number >= -rank && number < rank &&
               spread_scales(stored, args[QUANTIZED_DEQUANTIZE_PER_CHANNEL_SCALES],
                             ((int)number + rank) % rank);
    return true;
}

/* Leaves one scale for each output channel, if they vary by nothing else. */
static bool keep_channels(TnTensor *scale) {
    for (int dim = 1; dim < scale->rank; dim++)
        TN_ONLY_IF(scale->sizes[dim] == 1 || scale->strides[dim] == 0);
    scale->rank = 1;
    return true;
}

/* A bfloat16 that an exporter widened is the high half of its float32. */
static void narrow_if_lossless(TnTensor *matrix) {
    enum { WORTH_NARROWING = 1 << 16 };
    if (matrix->rank != 2 || tn_numel(matrix) < WORTH_NARROWING)
        return;
    const int inner = matrix->strides[1] == 1;
    for (int64_t i = 0; i < matrix->sizes[!inner]; i++) {
        const uint32_t *line = (const uint32_t *)matrix->data + i * matrix->strides[!inner];
        uint32_t bits = 0;
        for (int64_t j = 0; j < matrix->sizes[inner]; j++)
            bits |= line[j * matrix->strides[inner]];
        if (bits & UINT16_MAX)
            return;
    }
    matrix->data = (uint16_t *)matrix->data + 1;
    matrix->dtype = TN_BFLOAT16;
    matrix->strides[0] *= 2;
    matrix->strides[1] *= 2;
}

bool tn_find_weight(TnGraph *graph, const TnVar *var, bool only_narrow, TnStoredWeight *found) {
    TN_ONLY_IF(tn_is_float32(var) && !var->dynamic && tn_numel(tn_tensor_of(var)) > 0);
    const TnNode *views[MOST_VIEWS];
    int count = 0;
    for (; var->producer && var->producer->traits & TN_OP_VIEW && count < MOST_VIEWS;
         var = var->producer->args[TN_SELF])
        views[count++] = var->producer;
    const TnNode *widening = var->producer;
    TN_ONLY_IF(var->constant ? !only_narrow : tn_widens_weight(widening));
    if (widening && widening->op == OP_TENON_DEQUANTIZE_4BIT) {
        *found = (TnStoredWeight){widening->args[TENON_DEQUANTIZE_4BIT_WEIGHT],
                                  widening->args[TENON_DEQUANTIZE_4BIT_SCALES]};
        return count == 0 && found->scale->constant;
    }
    Stored stored = {widening ? widening->args[TN_SELF] : var};
    stored.weight = tn_view(tn_tensor_of(stored.weight_var));
    TN_ONLY_IF(tn_same_sizes(stored.weight_var, var) &&
               (!widening || read_scales(graph, widening, &stored)));
    while (count-- > 0)
        TN_ONLY_IF(tn_apply_view(graph, views[count], &stored.weight) &&
                   (!stored.scale_var || tn_apply_view(graph, views[count], &stored.scale)));
    TN_ONLY_IF(!stored.scale_var || keep_channels(&stored.scale));
    if (!widening)
        narrow_if_lossless(&stored.weight);
    *found = (TnStoredWeight){tn_constant_view_var(graph, stored.weight_var, &stored.weight),
                              stored.scale_var
                                  ? tn_constant_view_var(graph, stored.scale_var, &stored.scale)
                                  : tn_none_var(graph)};
    return found->weight && found->scale;
}
