/*
 * Reads values, and takes them to and from real numbers. A quantized node is built as PyTorch's own
 * quantizer writes one: dequantize, compute in float32, quantize.
 */
#include "frontends/xnnpack/values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "runtime/arithmetic.h"

/* The dtype of each datatype's elements, and the way that it must be quantized. */
static const struct {
    TnDtype dtype;
    TnXnnScheme scheme;
    bool is_known;
} datatypes[] = {
    [XNN_FP32] = {TN_FLOAT32, NOT_QUANTIZED, true},  [XNN_FP16] = {TN_FLOAT16, NOT_QUANTIZED, true},
    [XNN_BF16] = {TN_BFLOAT16, NOT_QUANTIZED, true}, [XNN_INT32] = {TN_INT32, NOT_QUANTIZED, true},
    [XNN_QINT8] = {TN_INT8, PER_TENSOR, true},       [XNN_QUINT8] = {TN_UINT8, PER_TENSOR, true},
    [XNN_QINT32] = {TN_INT32, PER_TENSOR, true},     [XNN_QCINT8] = {TN_INT8, PER_CHANNEL, true},
    [XNN_QCINT32] = {TN_INT32, PER_CHANNEL, true},   [XNN_QCINT4] = {TN_UINT8, PER_CHANNEL, true},
    [XNN_QBINT4] = {TN_UINT8, PER_GROUP, true},      [XNN_QDINT8] = {TN_FLOAT32, PER_TOKEN, true},
};

TnDtype tn_xnn_dtype(const TnXnnValue *value) {
    return datatypes[value->datatype].dtype;
}

static bool has_four_bits(const TnXnnValue *value) {
    return value->datatype == XNN_QCINT4 || value->datatype == XNN_QBINT4;
}

bool tn_xnn_read_sizes(TnKernelContext *ctx, TnFlatTable table, int field, TnShape *sizes) {
    const TnFlatVector vector = tn_flat_vector(table, field, 4);
    TN_CHECK_FILE(ctx, vector.count <= TN_MAX_RANK,
                  "it has %" PRIu32 " dimensions, and the limit is %d", vector.count, TN_MAX_RANK);
    *sizes = (TnShape){(int)vector.count};
    for (uint32_t dim = 0; dim < vector.count; dim++)
        sizes->sizes[dim] = (int64_t)tn_flat_number_at(vector, dim);
    return true;
}

/* Constants. */

/* It borrows the bytes, unless they are not aligned. */
static TnVar *constant_from(TnGraph *graph, TnBytes bytes, TnDtype dtype, TnIntList sizes) {
    TnVar *var = tn_shaped_var(graph, dtype, sizes, false);
    if (!var)
        return NULL;
    TnTensor *tensor = tn_tensor_of(var);
    if (tn_nbytes(tensor) > bytes.size) {
        tn_fail(graph->ctx, TN_INVALID_PROGRAM, "%zu bytes are too few for %s%s", bytes.size,
                tn_dtype_name(dtype), TN_SIZES_TEXT(tensor));
        return NULL;
    }
    tensor->data = (void *)bytes.data;
    var->constant = true;
    if (bytes.data && (uintptr_t)bytes.data % tn_dtype_size(dtype) == 0)
        return var;
    if (!tn_hold_data(graph, var))
        return NULL;
    if (bytes.data)
        memcpy(tensor->data, bytes.data, tn_nbytes(tensor));
    return var;
}

/* One that does not exist has no bytes. */
static TnBytes constant_bytes(const TnPartition *partition, TnFlatTable table, int field) {
    const uint64_t index = tn_flat_number(table, field, 4);
    return index < partition->constant_count ? partition->constants[index] : (TnBytes){0};
}

static bool read_constant(TnGraph *graph, const TnPartition *partition, TnXnnValue *value) {
    TnShape shape;
    TN_TRY(tn_xnn_read_sizes(graph->ctx, value->tensor, VALUE_DIMS, &shape));
    if (has_four_bits(value)) {
        TN_CHECK_FILE(graph->ctx, shape.rank == 2, "4-bit weights must be a matrix");
        shape.sizes[1] = tn_ceil_div(shape.sizes[1], 2);
    }
    value->stored.var =
        constant_from(graph, constant_bytes(partition, value->tensor, VALUE_CONSTANT),
                      tn_xnn_dtype(value), tn_shape_sizes(&shape));
    return value->stored.var;
}

bool tn_xnn_read_value(TnGraph *graph, const TnPartition *partition, TnFlatTable table,
                       TnXnnValue *value) {
    TnKernelContext *ctx = graph->ctx;
    const uint64_t kind = tn_flat_number(table, XNN_UNION_TYPE, 1);
    const TnFlatTable tensor = tn_xnn_tensor_table(table),
                      quantized = tn_flat_table(table, XNN_UNION_TABLE);
    const uint64_t datatype = tn_flat_number(tensor, VALUE_DATATYPE, 2);
    const uint64_t scheme =
        kind == QUANTIZED_VALUE ? tn_flat_number(quantized, QUANTIZED_SCHEME, 1) : NOT_QUANTIZED;
    TN_TRY(tn_xnn_check_intact(ctx, partition));
    if (kind > QUANTIZED_VALUE || datatype >= TN_COUNT(datatypes) || !datatypes[datatype].is_known)
        return tn_fail(ctx, TN_UNSUPPORTED,
                       "its datatype, number %" PRIu64 ", is not one that Tenon reads", datatype);
    TN_CHECK_FILE(ctx, scheme == datatypes[datatype].scheme,
                  "its quantization does not suit its datatype");
    *value = (TnXnnValue){
        .tensor = tensor, .datatype = (TnXnnDatatype)datatype, .scheme = (TnXnnScheme)scheme};
    if (scheme != NOT_QUANTIZED)
        value->parameters = tn_flat_table(quantized, QUANTIZED_PARAMETERS);
    if (scheme == PER_TENSOR) {
        const float scale = tn_flat_float(value->parameters, PER_TENSOR_SCALE);
        TN_CHECK_FILE(ctx, isnormal(scale) && scale > 0, "its scale is not a positive number");
    }
    if (tn_flat_number(tensor, VALUE_CONSTANT, 4))
        return read_constant(graph, partition, value);
    TN_CHECK_FILE(ctx, scheme != PER_CHANNEL && scheme != PER_GROUP,
                  "only a constant can have a scale for each channel");
    return true;
}

/* Layouts. */

TnVar *tn_xnn_as_written(TnGraph *graph, TnXnnTensor tensor) {
    return tensor.is_nchw ? TN_EMIT(graph, OP_PERMUTE_COPY, tensor.var,
                                    tn_ints_var(graph, TN_INTS(0, 2, 3, 1)))
                          : tensor.var;
}

TnVar *tn_xnn_as_nchw(TnGraph *graph, TnXnnTensor tensor) {
    return tensor.is_nchw ? tensor.var
                          : TN_EMIT(graph, OP_PERMUTE_COPY, tensor.var,
                                    tn_ints_var(graph, TN_INTS(0, 3, 1, 2)));
}

/* Quantization. */

/* The last three arguments of most quantized operators. */
#define CODES_OF(graph, dtype)                                                                     \
    tn_int_var(graph, lowest_code(dtype)), tn_int_var(graph, highest_code(dtype)),                 \
        tn_int_var(graph, dtype)

static int64_t lowest_code(TnDtype dtype) {
    return dtype == TN_INT8 ? INT8_MIN : dtype == TN_UINT8 ? 0 : INT32_MIN;
}

static int64_t highest_code(TnDtype dtype) {
    return dtype == TN_INT8 ? INT8_MAX : dtype == TN_UINT8 ? UINT8_MAX : INT32_MAX;
}

/* Quantizes or dequantizes. */
static TnVar *emit_per_tensor(TnGraph *graph, TnOp op, const TnXnnValue *value, TnVar *var) {
    const int32_t zero_point = (int32_t)tn_flat_number(value->parameters, PER_TENSOR_ZERO_POINT, 4);
    return TN_EMIT(graph, op, var,
                   tn_float_var(graph, tn_flat_float(value->parameters, PER_TENSOR_SCALE)),
                   tn_int_var(graph, zero_point), CODES_OF(graph, tn_xnn_dtype(value)));
}

/* Old files have their scales in the FlatBuffer, always as float32. */
static TnVar *read_scales(TnGraph *graph, const TnPartition *partition, const TnXnnValue *value,
                          TnIntList sizes) {
    const bool by_group = value->scheme == PER_GROUP;
    const int field = by_group ? (int)PER_GROUP_SCALE_BUFFER : (int)PER_CHANNEL_SCALE_BUFFER;
    if (tn_flat_number(value->parameters, field, 4))
        return constant_from(graph, constant_bytes(partition, value->parameters, field),
                             by_group ? TN_BFLOAT16 : TN_FLOAT32, sizes);
    const TnFlatVector scales =
        tn_flat_vector(value->parameters, PER_CHANNEL_SCALES, sizeof(float));
    return constant_from(
        graph, (TnBytes){partition->buffer.bytes + scales.at, scales.count * sizeof(float)},
        TN_FLOAT32, sizes);
}

static TnVar *dequantize_channels(TnGraph *graph, const TnPartition *partition,
                                  const TnXnnValue *value) {
    const TnTensor *codes = tn_tensor_of(value->stored.var);
    const uint64_t dim = tn_flat_number(value->parameters, PER_CHANNEL_DIM, 4);
    if (dim >= (uint64_t)codes->rank) {
        tn_fail(graph->ctx, TN_INVALID_PROGRAM, "its scales go along a dimension that it lacks");
        return NULL;
    }
    return TN_EMIT(graph, OP_QUANTIZED_DEQUANTIZE_PER_CHANNEL, value->stored.var,
                   read_scales(graph, partition, value, TN_INTS(codes->sizes[dim])),
                   tn_none_var(graph), tn_int_var(graph, (int64_t)dim),
                   CODES_OF(graph, codes->dtype));
}

static TnVar *dequantize_four_bits(TnGraph *graph, const TnPartition *partition,
                                   const TnXnnValue *value) {
    TnShape shape;
    if (!tn_xnn_read_sizes(graph->ctx, value->tensor, VALUE_DIMS, &shape))
        return NULL;
    const int64_t rows = shape.sizes[0], cols = shape.sizes[1];
    const int64_t group = value->scheme == PER_GROUP
                              ? (int64_t)tn_flat_number(value->parameters, PER_GROUP_SIZE, 4)
                              : cols;
    if (group == 0 || cols % group != 0 || (group < cols && group % 2) ||
        tn_flat_number(value->parameters, PER_GROUP_DIM, 4) != 0) {
        tn_fail(graph->ctx, TN_INVALID_PROGRAM, "its scales are not for whole groups of each row");
        return NULL;
    }
    TnVar *weight = TN_EMIT(graph, OP_TENON_DEQUANTIZE_4BIT, value->stored.var,
                            read_scales(graph, partition, value, TN_INTS(rows, cols / group)));
    return cols % 2 ? TN_EMIT(graph, OP_SLICE_COPY_TENSOR, weight, tn_int_var(graph, 1),
                              tn_int_var(graph, 0), tn_int_var(graph, cols))
                    : weight;
}

static TnVar *round_tokens(TnGraph *graph, TnVar *real) {
    TnVar *codes = TN_EMIT(graph, OP_TENON_QUANTIZE_TOKENS, real);
    TnVar *const *outs = codes ? codes->producer->outs : NULL;
    return outs ? TN_EMIT(graph, OP_QUANTIZED_DEQUANTIZE_PER_TOKEN, codes, outs[1], outs[2],
                          CODES_OF(graph, TN_INT8), tn_int_var(graph, TN_FLOAT32))
                : NULL;
}

/* The same with one scale for each index of the first dimension. Its two extremes make a token. */
static TnVar *round_samples(TnGraph *graph, TnVar *real) {
    TnShape others = {tn_tensor_of(real)->rank - 1};
    for (int i = 0; i < others.rank; i++)
        others.sizes[i] = 1 + i;
    TnVar *dims = tn_ints_var(graph, tn_shape_sizes(&others)),
          *flat = tn_ints_var(graph, TN_INTS(-1));
    TnVar *extremes = tn_list_var(
        graph, TN_TAG_TENSOR_LIST,
        TN_VARS(TN_EMIT(graph, OP_AMIN, real, dims), TN_EMIT(graph, OP_AMAX, real, dims)));
    const TnVar *chosen = TN_EMIT(graph, OP_TENON_QUANTIZE_TOKENS,
                                  TN_EMIT(graph, OP_STACK, extremes, tn_int_var(graph, 1)));
    if (!chosen)
        return NULL;
    TnVar *scales = TN_EMIT(graph, OP_VIEW_COPY, chosen->producer->outs[1], flat),
          *zero_points = TN_EMIT(graph, OP_VIEW_COPY, chosen->producer->outs[2], flat),
          *axis = tn_int_var(graph, 0);
    TnVar *codes = TN_EMIT(graph, OP_QUANTIZED_QUANTIZE_PER_CHANNEL, real, scales, zero_points,
                           axis, CODES_OF(graph, TN_INT8));
    return TN_EMIT(graph, OP_QUANTIZED_DEQUANTIZE_PER_CHANNEL, codes, scales, zero_points, axis,
                   CODES_OF(graph, TN_INT8));
}

/* Quantizes each block of the last `dims` dimensions by its own range, and dequantizes it again. */
static TnXnnTensor round_dynamically(TnGraph *graph, TnXnnTensor real, uint64_t dims) {
    real.var = tn_emit_cast(graph, real.var, TN_FLOAT32);
    if (dims == 1)
        return (TnXnnTensor){round_tokens(graph, tn_xnn_as_written(graph, real))};
    if (real.var && dims > 1 && dims + 1 == (uint64_t)tn_xnn_rank(real))
        return (TnXnnTensor){round_samples(graph, real.var), real.is_nchw};
    if (real.var)
        tn_fail(graph->ctx, TN_UNSUPPORTED,
                "it is quantized dynamically over %" PRIu64 " of %d dimensions", dims,
                tn_xnn_rank(real));
    return (TnXnnTensor){0};
}

TnXnnTensor tn_xnn_load(TnGraph *graph, const TnPartition *partition, const TnXnnValue *value) {
    TnXnnTensor tensor = value->stored;
    if (has_four_bits(value))
        tensor.var = dequantize_four_bits(graph, partition, value);
    else if (value->scheme == PER_CHANNEL)
        tensor.var = dequantize_channels(graph, partition, value);
    else if (value->scheme == PER_TENSOR)
        tensor.var = emit_per_tensor(graph, OP_QUANTIZED_DEQUANTIZE_PER_TENSOR, value, tensor.var);
    else if (tn_flat_number(value->tensor, VALUE_DQ_DATATYPE, 2) == XNN_QINT8)
        return round_dynamically(graph, tensor, 1);
    return tensor;
}

bool tn_xnn_store(TnGraph *graph, TnXnnValue *value, TnXnnTensor real) {
    if (value->scheme == PER_TOKEN)
        real = round_dynamically(graph, real, tn_flat_number(value->parameters, PER_TOKEN_DIMS, 4));
    else if (value->scheme == PER_TENSOR)
        real.var = emit_per_tensor(graph, OP_QUANTIZED_QUANTIZE_PER_TENSOR, value, real.var);
    else
        real.var = tn_emit_cast(graph, real.var, tn_xnn_dtype(value));
    value->stored = real;
    return real.var;
}
