/* The convolution that takes a packed weight and an epilogue. */
#include "kernels/conv/shape.h"
#include "kernels/gemm/epilogue_args.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

/* A convolution's weight as the driver sees it, and the options that go with it. */
typedef struct PackedWeight {
    TnPacking packing;
    TnTensor tensor;
    TnConvolutionOptions options;
} PackedWeight;

static bool read_weight(TnKernelContext *ctx, PackedWeight *weight, const TnTensor *packed,
                        TnIntList size, TnConvolutionOptions options) {
    TN_TRY(tn_match_packing(ctx, &weight->packing, size, options.groups, packed) &&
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
    convolution->bias = bias;
    if (residual)
        convolution->residual = tn_grouped_view(residual, 1, weight->options.groups);
}

bool tn_packed_convolution_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[TENON_CONVOLUTION_INPUT].tensor,
                   *bias = tn_optional_tensor(&args[TENON_CONVOLUTION_BIAS]);
    TnConvolutionOptions options = {
        args[TENON_CONVOLUTION_STRIDE].ints, args[TENON_CONVOLUTION_PADDING].ints,
        args[TENON_CONVOLUTION_DILATION].ints, args[TENON_CONVOLUTION_GROUPS].integer};
    TnOutSpec *spec = tn_plan_out(plan, 0, TN_FLOAT32, TN_NO_INTS);
    PackedWeight weight;
    TnTensor out;
    TN_TRY(
        read_weight(ctx, &weight, args[TENON_CONVOLUTION_PACKED].tensor,
                    args[TENON_CONVOLUTION_WEIGHT_SIZE].ints, options) &&
        tn_convolution_out_shape(ctx, &weight.options, input, &weight.tensor, bias, &spec->shape) &&
        tn_check_epilogue(ctx, &args[TENON_CONVOLUTION_RESIDUAL], &spec->shape) &&
        tn_expected_out(ctx, tn_optional_tensor(&args[TENON_CONVOLUTION_OUT]), spec, &out));
    TnConvolution convolution;
    describe(&convolution, &weight, input, bias,
             tn_optional_tensor(&args[TENON_CONVOLUTION_RESIDUAL]), &out);
    for (int axis = 0; axis < TN_AXES && weight.packing.tile_side; axis++)
        TN_CHECK(ctx, convolution.axes[axis].stride == 1 && convolution.axes[axis].dilation == 1,
                 "a weight packed with an 'output_size' needs a stride and a dilation of 1, found "
                 "%s and %s",
                 tn_ints_text(options.stride).chars, tn_ints_text(options.dilation).chars);
    tn_plan_dense_data(plan, args[TENON_CONVOLUTION_PACKED].tensor,
                       args[TENON_CONVOLUTION_PACKED].tensor->dtype);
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
    convolution.epilogue = tn_make_epilogue(ctx->isa, &clamp, activation, min, max);
    return tn_ok(ctx) && tn_check_tag(ctx, &weight.packing, packed, weight.tensor.data) &&
           tn_convolve(ctx, &convolution);
}
