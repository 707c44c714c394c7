/* Quantizing and dequantizing by tensor, channel or token, and adding quantized tensors. */
#include "kernels/quantize/quantize_loops.h"

#include "kernels/elementwise/map.h"
#include "runtime/arithmetic.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_FLOAT_LOOPS(const TnQuantizeLoops, quantize);

#define QUANTIZED_DTYPES ((TN_INTEGER_DTYPES & ~TN_ONLY(TN_INT64)) | TN_ONLY(TN_UINT16))

/* The dimensions [begin, end) of the input, along which scales and zero points vary. */
typedef struct Varying {
    int begin, end;
} Varying;

/* Scales and zero points in the dtype of the arithmetic, shaped to broadcast to the input. */
typedef struct Parameters {
    TnTensor scales, zero_points;
} Parameters;

/* Shapes */

static bool check_range(TnKernelContext *ctx, const TnValue *quant_min, TnDtype dtype) {
    TN_CHECK(ctx, tn_dtype_in(dtype, QUANTIZED_DTYPES), "expected 'dtype' to be %s, found %s",
             tn_dtypes_text(QUANTIZED_DTYPES).chars, tn_dtype_name(dtype));
    int64_t low = quant_min[0].integer, high = quant_min[1].integer;
    int64_t values = INT64_C(1) << 8 * tn_dtype_size(dtype);
    int64_t least = dtype == TN_UINT8 || dtype == TN_UINT16 ? 0 : -values / 2;
    TN_CHECK(ctx, least <= low && low <= high && high < least + values,
             "expected 'quant_min' and 'quant_max' to be a range of %s, found %" PRId64
             " and %" PRId64,
             tn_dtype_name(dtype), low, high);
    return true;
}

static bool channels_of(TnKernelContext *ctx, const TnTensor *input, int64_t axis,
                        Varying *varying) {
    TN_CHECK(ctx, input->rank > 0, "expected 'input' to have channels, found no dimensions");
    TN_TRY(tn_wrap_dim(ctx, axis, input->rank, &varying->begin));
    varying->end = varying->begin + 1;
    return true;
}

static Varying tokens_of(const TnTensor *input) {
    return (Varying){0, input->rank > 0 ? input->rank - 1 : 0};
}

/* Checks the scales and zero points that follow the input, if they are tensors. */
static bool plan_parameters(TnKernelContext *ctx, const TnValue *args, TnPlan *plan,
                            Varying varying) {
    int64_t count = tn_size_between(args[QUANTIZED_QUANTIZE_PER_TENSOR_INPUT].tensor, varying.begin,
                                    varying.end);
    for (int i = 1; i <= 2 && args[QUANTIZED_QUANTIZE_PER_TENSOR_SCALE].tag == TN_TAG_TENSOR; i++) {
        TN_CHECK(ctx, args[i].tag == TN_TAG_NONE || tn_numel(args[i].tensor) == count,
                 "expected '%s' to have %" PRId64 " elements, found shape %s",
                 plan->schema->args[i].name, count, TN_SIZES_TEXT(args[i].tensor));
        tn_plan_scratch(plan, count, sizeof(double));
    }
    return true;
}

/* `range` is quant_min, quant_max and dtype. */
static bool plan_quantize(TnKernelContext *ctx, const TnValue *args, TnPlan *plan, Varying varying,
                          const TnValue *range) {
    TnDtype dtype = (TnDtype)range[2].integer;
    tn_plan_out(plan, 0, dtype, tn_sizes(args[QUANTIZED_QUANTIZE_PER_TENSOR_INPUT].tensor));
    return check_range(ctx, range, dtype) && plan_parameters(ctx, args, plan, varying);
}

/* Here the out's dtype follows those three. */
static bool plan_dequantize(TnKernelContext *ctx, const TnValue *args, TnPlan *plan,
                            Varying varying, const TnValue *range) {
    const TnTensor *input = args[QUANTIZED_DEQUANTIZE_PER_TENSOR_INPUT].tensor;
    TnDtype dtype = (TnDtype)range[2].integer, result = tn_optional_dtype(&range[3]);
    TN_CHECK(ctx, input->dtype == dtype, "expected 'input' to have 'dtype' %s, found %s",
             tn_dtype_name(dtype), tn_dtype_name(input->dtype));
    TN_CHECK(ctx, result == TN_NO_DTYPE || tn_is_float(result),
             "expected a float dtype for the result, found %s", tn_dtype_name(result));
    if (result == TN_NO_DTYPE)
        tn_plan_out(plan, 0, TN_FLOAT32, tn_sizes(input))->accepts = TN_FLOAT_DTYPES;
    else
        tn_plan_out(plan, 0, result, tn_sizes(input));
    return plan_parameters(ctx, args, plan, varying);
}

bool tn_quantize_per_tensor_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_quantize(ctx, args, plan, (Varying){0},
                         &args[QUANTIZED_QUANTIZE_PER_TENSOR_QUANT_MIN]);
}

bool tn_quantize_per_channel_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    Varying channels;
    return channels_of(ctx, args[QUANTIZED_QUANTIZE_PER_CHANNEL_INPUT].tensor,
                       args[QUANTIZED_QUANTIZE_PER_CHANNEL_AXIS].integer, &channels) &&
           plan_quantize(ctx, args, plan, channels,
                         &args[QUANTIZED_QUANTIZE_PER_CHANNEL_QUANT_MIN]);
}

bool tn_quantize_per_token_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_quantize(ctx, args, plan,
                         tokens_of(args[QUANTIZED_QUANTIZE_PER_TOKEN_INPUT].tensor),
                         &args[QUANTIZED_QUANTIZE_PER_TOKEN_QUANT_MIN]);
}

bool tn_dequantize_per_tensor_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_dequantize(ctx, args, plan, (Varying){0},
                           &args[QUANTIZED_DEQUANTIZE_PER_TENSOR_QUANT_MIN]);
}

bool tn_dequantize_per_channel_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    Varying channels;
    return channels_of(ctx, args[QUANTIZED_DEQUANTIZE_PER_CHANNEL_INPUT].tensor,
                       args[QUANTIZED_DEQUANTIZE_PER_CHANNEL_AXIS].integer, &channels) &&
           plan_dequantize(ctx, args, plan, channels,
                           &args[QUANTIZED_DEQUANTIZE_PER_CHANNEL_QUANT_MIN]);
}

bool tn_dequantize_per_token_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_dequantize(ctx, args, plan,
                           tokens_of(args[QUANTIZED_DEQUANTIZE_PER_TOKEN_INPUT].tensor),
                           &args[QUANTIZED_DEQUANTIZE_PER_TOKEN_QUANT_MIN]);
}

bool tn_quantized_add_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *a = args[QUANTIZED_ADD_A].tensor, *b = args[QUANTIZED_ADD_B].tensor;
    TnOutSpec *out = tn_plan_out(plan, 0, a->dtype, TN_NO_INTS);
    out->broadcasts = true;
    return check_range(ctx, &args[QUANTIZED_ADD_OUT_QUANT_MIN],
                       a->dtype == TN_INT64 ? TN_INT32 : a->dtype) &&
           tn_broadcast_sizes(ctx, tn_sizes(a), tn_sizes(b), &out->shape);
}

/* Kernels */

/* A missing `given` stands for zero. */
static bool spread_over(TnKernelContext *ctx, const TnTensor *given, const TnTensor *input,
                        Varying varying, TnDtype dtype, TnTensor *spread) {
    static const double zero;
    if (!given)
        return tn_tensor_wrap(ctx, spread, dtype, TN_NO_INTS, (void *)&zero);
    void *data = tn_scratch(ctx, tn_saturating_bytes(tn_numel(given), tn_dtype_size(dtype)));
    TN_TRY(data && tn_tensor_wrap(ctx, spread, dtype, tn_sizes(given), data));
    tn_copy(ctx, spread, given);
    TnShape shape = {varying.begin < varying.end ? input->rank : 0};
    for (int dim = 0; dim < shape.rank; dim++)
        shape.sizes[dim] = dim >= varying.begin && dim < varying.end ? input->sizes[dim] : 1;
    return tn_tensor_wrap(ctx, spread, dtype, tn_shape_sizes(&shape), data);
}

static bool read_parameters(TnKernelContext *ctx, const TnTensor *input, const TnTensor *scales,
                            const TnTensor *zero_points, Varying varying, TnDtype dtype,
                            Parameters *parameters) {
    return spread_over(ctx, scales, input, varying, dtype, &parameters->scales) &&
           spread_over(ctx, zero_points, input, varying, dtype, &parameters->zero_points);
}

static void invert(const TnTensor *scales) {
    float *singles = scales->data;
    double *doubles = scales->data;
    int64_t count = tn_numel(scales);
    for (int64_t i = 0; i < count && scales->dtype == TN_FLOAT32; i++)
        singles[i] = 1 / singles[i];
    for (int64_t i = 0; i < count && scales->dtype == TN_FLOAT64; i++)
        doubles[i] = 1 / doubles[i];
}

static TnDtype arithmetic_dtype(TnDtype a, TnDtype b) {
    return a == TN_FLOAT64 || b == TN_FLOAT64 ? TN_FLOAT64 : TN_FLOAT32;
}

static bool holds_bytes(const TnTensor *tensor) {
    return tn_dtype_size(tensor->dtype) == 1;
}

static bool quantize(TnKernelContext *ctx, const TnTensor *input, const TnTensor *inverse_scales,
                     const TnTensor *zero_points, TnDtype dtype, TnQuantizing range,
                     TnTensor *out) {
    TnMap map = {TN_PICK(quantize_loops, ctx->isa, dtype)->quantize, &range, dtype,
                 holds_bytes(out) ? out->dtype : TN_INT32};
    return tn_map(ctx, &map, out, TN_INPUTS(input, inverse_scales, zero_points));
}

static void run_map_loop(void *argument, const TnTile *tiles, int64_t rows, int64_t cols,
                         int worker) {
    (void)worker;
    const TnMap *map = argument;
    map->loop(&(TnMapWork){rows, cols, map->constants, {tiles[0], tiles[1], tiles[2], tiles[3]}});
}

/* The parameters have the out's compute type. */
static bool dequantize(TnKernelContext *ctx, const TnTensor *input, const TnTensor *scales,
                       const TnTensor *zero_points, TnTensor *out) {
    enum { SHORT_ROW = 16 };
    TnDtype dtype = scales->dtype;
    TnMap map = {TN_PICK(quantize_loops, ctx->isa, dtype)->dequantize, &(TnQuantizing){0}, dtype,
                 dtype};
    if (holds_bytes(input) && out->dtype == TN_FLOAT32) {
        /* Where the loop can take the rows as they are, the bytes need no cast of their own. */
        TnWalk walk;
        tn_walk_init(&walk, TN_INPUTS(out, input, scales, zero_points));
        if (walk.sizes[0] >= SHORT_ROW && walk.operands[0].strides[0] == 1 &&
            walk.operands[1].strides[0] == 1 && walk.operands[2].strides[0] <= 1) {
            tn_walk_run(ctx, &walk, TN_GRAIN_BYTES / 2, run_map_loop, &map);
            return true;
        }
    }
    return tn_map(ctx, &map, out, TN_INPUTS(input, scales, zero_points));
}

/* Float64 scales make the arithmetic float64, as in PyTorch: a rounding can depend on it. */
static bool quantize_varying(TnKernelContext *ctx, const TnTensor *input, const TnTensor *scales,
                             const TnTensor *zero_points, Varying varying, TnQuantizing range,
                             TnTensor *out) {
    TnDtype dtype = arithmetic_dtype(input->dtype, scales->dtype);
    Parameters parameters;
    TN_TRY(read_parameters(ctx, input, scales, zero_points, varying, dtype, &parameters));
    invert(&parameters.scales);
    return quantize(ctx, input, &parameters.scales, &parameters.zero_points, dtype, range, out);
}

static bool dequantize_varying(TnKernelContext *ctx, const TnTensor *input, const TnTensor *scales,
                               const TnTensor *zero_points, Varying varying, TnTensor *out) {
    Parameters parameters;
    return read_parameters(ctx, input, scales, zero_points, varying, tn_compute_dtype(out->dtype),
                           &parameters) &&
           dequantize(ctx, input, &parameters.scales, &parameters.zero_points, out);
}

bool tn_quantize_per_tensor_kernel(TnKernelContext *ctx, const TnTensor *input, double scale,
                                   int64_t zero_point, int64_t quant_min, int64_t quant_max,
                                   TnDtype dtype, TnTensor *out) {
    (void)dtype;
    TnScalar inverse = tn_float(1 / scale), zero = tn_int(zero_point);
    return quantize(ctx, input, TN_NUMBER(inverse), TN_NUMBER(zero), tn_compute_dtype(input->dtype),
                    (TnQuantizing){(int32_t)quant_min, (int32_t)quant_max}, out);
}

bool tn_quantize_per_tensor_tensor_kernel(TnKernelContext *ctx, const TnTensor *input,
                                          const TnTensor *scale, const TnTensor *zero_point,
                                          int64_t quant_min, int64_t quant_max, TnDtype dtype,
                                          TnTensor *out) {
    return tn_quantize_per_tensor_kernel(
        ctx, input, tn_scalar_real(tn_scalar_load(scale->dtype, scale->data)),
        tn_scalar_integer(tn_scalar_load(zero_point->dtype, zero_point->data)), quant_min,
        quant_max, dtype, out);
}

bool tn_quantize_per_channel_kernel(TnKernelContext *ctx, const TnTensor *input,
                                    const TnTensor *scales, const TnTensor *zero_points,
                                    int64_t axis, int64_t quant_min, int64_t quant_max,
                                    TnDtype dtype, TnTensor *out) {
    (void)dtype;
    Varying channels;
    TnQuantizing range = {(int32_t)quant_min, (int32_t)quant_max};
    return channels_of(ctx, input, axis, &channels) &&
           quantize_varying(ctx, input, scales, zero_points, channels, range, out);
}

bool tn_quantize_per_token_kernel(TnKernelContext *ctx, const TnTensor *input,
                                  const TnTensor *scales, const TnTensor *zero_points,
                                  int64_t quant_min, int64_t quant_max, TnDtype dtype,
                                  TnTensor *out) {
    (void)dtype;
    TnQuantizing range = {(int32_t)quant_min, (int32_t)quant_max, .rounds_last = true};
    return quantize_varying(ctx, input, scales, zero_points, tokens_of(input), range, out);
}

bool tn_dequantize_per_tensor_kernel(TnKernelContext *ctx, const TnTensor *input, double scale,
                                     int64_t zero_point, int64_t quant_min, int64_t quant_max,
                                     TnDtype dtype, TnDtype out_dtype, TnTensor *out) {
    (void)quant_min, (void)quant_max, (void)dtype, (void)out_dtype;
    TnDtype compute = tn_compute_dtype(out->dtype);
    double elements[2];
    tn_scalar_store(tn_float(scale), compute, &elements[0]);
    tn_scalar_store(tn_int(zero_point), compute, &elements[1]);
    return dequantize(ctx, input, &(TnTensor){&elements[0], compute},
                      &(TnTensor){&elements[1], compute}, out);
}

bool tn_dequantize_per_tensor_tensor_kernel(TnKernelContext *ctx, const TnTensor *input,
                                            const TnTensor *scale, const TnTensor *zero_point,
                                            int64_t quant_min, int64_t quant_max, TnDtype dtype,
                                            TnDtype out_dtype, TnTensor *out) {
    (void)quant_min, (void)quant_max, (void)dtype, (void)out_dtype;
    return dequantize_varying(ctx, input, scale, zero_point, (Varying){0}, out);
}

bool tn_dequantize_per_channel_kernel(TnKernelContext *ctx, const TnTensor *input,
                                      const TnTensor *scales, const TnTensor *zero_points,
                                      int64_t axis, int64_t quant_min, int64_t quant_max,
                                      TnDtype dtype, TnDtype out_dtype, TnTensor *out) {
    (void)quant_min, (void)quant_max, (void)dtype, (void)out_dtype;
    Varying channels;
    return channels_of(ctx, input, axis, &channels) &&
           dequantize_varying(ctx, input, scales, zero_points, channels, out);
}

bool tn_dequantize_per_token_kernel(TnKernelContext *ctx, const TnTensor *input,
                                    const TnTensor *scales, const TnTensor *zero_points,
                                    int64_t quant_min, int64_t quant_max, TnDtype dtype,
                                    TnDtype output_dtype, TnTensor *out) {
    (void)quant_min, (void)quant_max, (void)dtype, (void)output_dtype;
    return dequantize_varying(ctx, input, scales, zero_points, tokens_of(input), out);
}

bool tn_quantized_add_kernel(TnKernelContext *ctx, const TnTensor *a, double a_scale,
                             int64_t a_zero_point, int64_t a_quant_min, int64_t a_quant_max,
                             const TnTensor *b, double b_scale, int64_t b_zero_point,
                             int64_t b_quant_min, int64_t b_quant_max, double out_scale,
                             int64_t out_zero_point, int64_t out_quant_min, int64_t out_quant_max,
                             TnTensor *out) {
    (void)a_quant_min, (void)a_quant_max, (void)b_quant_min, (void)b_quant_max;
    TnQuantizing constants = {
        (int32_t)out_quant_min, (int32_t)out_quant_max, .scales = {a_scale, b_scale, 1 / out_scale},
        .zero_points = {(double)a_zero_point, (double)b_zero_point, (double)out_zero_point}};
    TnMap map = {TN_PICK(quantize_loops, ctx->isa, TN_FLOAT32)->add, &constants, TN_FLOAT32,
                 TN_INT32};
    if (holds_bytes(out))
        map.dtype = map.result = out->dtype;
    return tn_map(ctx, &map, out, TN_INPUTS(a, b));
}
