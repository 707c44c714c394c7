/* Weight packing, and the linear layer and convolution that take packed weights and an epilogue. */
#include <math.h>
#include <string.h>

#include "kernels/drivers/convolution_shape.h"
#include "kernels/drivers/rows.h"
#include "kernels/drivers/working.h"
#include "runtime/loops.h"
#include "tenon/ops.h"

TN_SINGLE_LOOPS(const TnActivations, activations);

static bool check_channels(TnKernelContext *ctx, const char *name, const TnTensor *tensor,
                           int64_t channels) {
    TN_CHECK(ctx, !tensor || (tensor->rank == 1 && tensor->sizes[0] == channels),
             "expected '%s' to have shape [%" PRId64 "], found %s", name, channels,
             TN_SIZES_TEXT(tensor));
    return true;
}

bool tn_pack_weight_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *weight = args[0].tensor, *out = tn_optional_tensor(&args[5]);
    TnPacking packing;
    TN_TRY(tn_choose_packing(ctx, &packing, tn_sizes(weight), args[2].integer, args[3].ints,
                             args[4].boolean) &&
           check_channels(ctx, "scale", tn_optional_tensor(&args[1]), weight->sizes[0]));
    TnOutSpec *spec =
        tn_plan_out(plan, 0, packing.panels.factor_dtype, (TnIntList){packing.sizes, 3});
    TnTensor expected;
    TN_TRY(tn_expected_out(ctx, out, spec, &expected));
    tn_plan_dense_data(plan, &expected, spec->dtype);
    tn_plan_dense_data(plan, tn_optional_tensor(&args[1]), TN_FLOAT32);
    tn_plan_packing(ctx, plan, &packing, weight);
    return true;
}

bool tn_pack_weight_kernel(TnKernelContext *ctx, const TnTensor *weight, const TnTensor *scale,
                           int64_t groups, TnIntList output_size, bool bfloat16, TnTensor *out) {
    TnPacking packing;
    TnTensor packed = *out;
    const float *factors = tn_dense_data(ctx, scale, TN_FLOAT32);
    TN_TRY(tn_ok(ctx) &&
           tn_choose_packing(ctx, &packing, tn_sizes(weight), groups, output_size, bfloat16));
    return (tn_is_contiguous(out) || tn_move_to_scratch(ctx, &packed, out->dtype, NULL)) &&
           tn_pack_weight(ctx, &packing, weight, factors, packed.data) &&
           tn_tensor_copy(ctx, out, &packed);
}

/* NULL for None, and for a name that is unknown. */
static TnActivationLoop *activation_named(TnIsa isa, const char *name) {
    const TnActivations *activations = TN_PICK(activations_loops, isa, TN_FLOAT32);
    for (size_t i = 0; name && i < TN_COUNT(activations->items); i++)
        if (strcmp(name, activations->items[i].name) == 0)
            return activations->items[i].loop;
    return NULL;
}

/* Fills `clamp` and returns it, or NULL if there are no bounds. */
static const TnClamp *make_clamp(TnClamp *clamp, const double *min, const double *max) {
    *clamp = (TnClamp){min ? (float)*min : -INFINITY, max ? (float)*max : INFINITY};
    return min || max ? clamp : NULL;
}

/* `args` are the residual, the activation and the two bounds. */
static bool check_epilogue(TnKernelContext *ctx, const TnValue *args, const TnShape *shape) {
    const TnTensor *residual = tn_optional_tensor(&args[0]);
    const char *activation = tn_optional_string(&args[1]);
    TN_CHECK(ctx, !residual || tn_has_sizes(residual, tn_shape_sizes(shape)),
             "expected 'residual' to have the result's shape %s, found %s",
             tn_ints_text(tn_shape_sizes(shape)).chars, TN_SIZES_TEXT(residual));
    TN_CHECK(ctx, !activation || activation_named(ctx->isa, activation),
             "expected 'activation' to be gelu, gelu_tanh, silu, sigmoid, tanh or hardswish, "
             "found '%s'",
             activation);
    for (int i = 2; i <= 3; i++)
        TN_CHECK(ctx, args[i].tag == TN_TAG_NONE || !isnan(args[i].real),
                 "expected '%s' to be a number, found NaN", i == 2 ? "min" : "max");
    return true;
}

bool tn_packed_linear_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[0].tensor;
    int64_t cols = args[2].integer;
    TN_CHECK(ctx, input->rank > 0, "expected 'input' to have dimensions, found none");
    TnShape *shape = &tn_plan_out(plan, 0, TN_FLOAT32, tn_sizes(input))->shape;
    shape->sizes[input->rank - 1] = cols;
    TnPacking packing;
    TN_TRY(tn_read_packing(ctx, &packing, TN_INTS(cols, input->sizes[input->rank - 1]), 1,
                           args[1].tensor) &&
           check_channels(ctx, "bias", tn_optional_tensor(&args[3]), cols) &&
           check_epilogue(ctx, &args[4], shape));
    tn_plan_dense_data(plan, args[1].tensor, args[1].tensor->dtype);
    tn_plan_dense_data(plan, tn_optional_tensor(&args[3]), TN_FLOAT32);
    tn_plan_rows(ctx, plan, input, cols,
                 tn_may_copy_rows(tn_optional_tensor(&args[4])) +
                     tn_may_copy_rows(tn_optional_tensor(&args[8])));
    return true;
}

bool tn_packed_linear_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *packed,
                             int64_t out_features, const TnTensor *bias, const TnTensor *residual,
                             const char *activation, const double *min, const double *max,
                             TnTensor *out) {
    (void)out_features;
    TnClamp clamp;
    TnProduct product = {.factor_dtype = packed->dtype,
                         .packed = true,
                         .b = {{(char *)tn_dense_data(ctx, packed, packed->dtype), packed->dtype}},
                         .epilogue = {tn_dense_data(ctx, bias, TN_FLOAT32),
                                      make_clamp(&clamp, min, max),
                                      activation_named(ctx->isa, activation)}};
    return tn_ok(ctx) && tn_multiply_rows(ctx, &product, input, residual, out);
}

/* A convolution's weight as the driver sees it, and the options that go with it. */
typedef struct PackedWeight {
    TnPacking packing;
    TnTensor tensor;
    TnConvolutionOptions options;
} PackedWeight;

static bool read_weight(TnKernelContext *ctx, PackedWeight *weight, const TnTensor *packed,
                        TnIntList size, TnConvolutionOptions options) {
    TN_TRY(tn_read_packing(ctx, &weight->packing, size, options.groups, packed) &&
           tn_tensor_wrap(ctx, &weight->tensor, TN_FLOAT32, size, NULL));
    size_t dims = size.count - 2;
    if (dims > 0 && options.padding.count == 2 * dims) {
        options.padding.count = dims;
        options.padding_after = (TnIntList){options.padding.items + dims, dims};
    }
    weight->options = options;
    return true;
}

static void describe(TnConvolution *convolution, const PackedWeight *weight, const TnTensor *input,
                     const TnTensor *bias, const TnTensor *residual, const TnTensor *out) {
    tn_describe_convolution(convolution, &weight->options, input, &weight->tensor, out);
    convolution->packing = &weight->packing;
    convolution->winograd = &tn_winograd_driver;
    convolution->bias = bias;
    if (residual)
        convolution->residual = tn_grouped_view(residual, 1, weight->options.groups);
}

bool tn_packed_convolution_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[0].tensor, *bias = tn_optional_tensor(&args[3]);
    TnConvolutionOptions options = {args[4].ints, args[5].ints, args[6].ints, args[7].integer};
    TnOutSpec *spec = tn_plan_out(plan, 0, TN_FLOAT32, TN_NO_INTS);
    PackedWeight weight;
    TnTensor out;
    TN_TRY(
        read_weight(ctx, &weight, args[1].tensor, args[2].ints, options) &&
        tn_convolution_out_shape(ctx, &weight.options, input, &weight.tensor, bias, &spec->shape) &&
        check_epilogue(ctx, &args[8], &spec->shape) &&
        tn_expected_out(ctx, tn_optional_tensor(&args[12]), spec, &out));
    TnConvolution convolution;
    describe(&convolution, &weight, input, bias, tn_optional_tensor(&args[8]), &out);
    for (int axis = 0; axis < TN_AXES && weight.packing.tile_side; axis++)
        TN_CHECK(ctx, convolution.axes[axis].stride == 1 && convolution.axes[axis].dilation == 1,
                 "a weight packed with an 'output_size' needs a stride and a dilation of 1, found "
                 "%s and %s",
                 tn_ints_text(options.stride).chars, tn_ints_text(options.dilation).chars);
    tn_plan_dense_data(plan, args[1].tensor, args[1].tensor->dtype);
    tn_plan_convolution(ctx, plan, &convolution, false);
    return true;
}

bool tn_packed_convolution_kernel(TnKernelContext *ctx, const TnTensor *input,
                                  const TnTensor *packed, TnIntList weight_size,
                                  const TnTensor *bias, TnIntList stride, TnIntList padding,
                                  TnIntList dilation, int64_t groups, const TnTensor *residual,
                                  const char *activation, const double *min, const double *max,
                                  TnTensor *out) {
    PackedWeight weight;
    TN_TRY(read_weight(ctx, &weight, packed, weight_size,
                       (TnConvolutionOptions){stride, padding, dilation, groups}));
    weight.tensor.data = (char *)tn_dense_data(ctx, packed, packed->dtype);
    TnClamp clamp;
    TnConvolution convolution;
    describe(&convolution, &weight, input, bias, residual, out);
    convolution.clamp = make_clamp(&clamp, min, max);
    convolution.activate = activation_named(ctx->isa, activation);
    return tn_ok(ctx) && tn_convolve(ctx, &convolution);
}
