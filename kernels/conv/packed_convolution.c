/* The convolutions that take a packed weight and an epilogue. */
#include "kernels/conv/methods.h"
#include "kernels/conv/shape.h"
#include "kernels/gemm/epilogue_args.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

/* The arguments from `packed` on, which both forms have in this order. */
enum { PACKED, WEIGHT_SIZE, BIAS, STRIDE, PADDING, DILATION, GROUPS, RESIDUAL };

/* A convolution's weight as the driver sees it, and the options that go with it. */
typedef struct PackedWeight {
    TnPacking packing;
    TnTensor tensor;
    TnConvolutionOptions options;
} PackedWeight;

static bool match_weight(TnKernelContext *ctx, PackedWeight *weight, const TnTensor *input,
                         const TnTensor *packed, TnIntList size, TnConvolutionOptions options) {
    TN_TRY(tn_match_packing(ctx, &weight->packing, input->dtype, size, options.groups, packed) &&
           tn_tensor_wrap(ctx, &weight->tensor, TN_FLOAT32, size, NULL));
    size_t dims = size.count - 2;
    if (dims > 0 && options.padding.count == 2 * dims) {
        options.padding.count = dims;
        options.padding_after = (TnIntList){options.padding.items + dims, dims};
    }
    weight->options = options;
    return true;
}

static bool read_weight(TnKernelContext *ctx, PackedWeight *weight, const TnTensor *input,
                        const TnTensor *packed, TnIntList size, TnConvolutionOptions options) {
    TN_TRY(match_weight(ctx, weight, input, packed, size, options));
    weight->tensor.data = (char *)tn_dense_data(ctx, packed, packed->dtype);
    return tn_ok(ctx) && tn_read_tag(ctx, &weight->packing, packed, weight->tensor.data);
}

static void describe(TnConvolution *convolution, const PackedWeight *weight, const TnTensor *input,
                     const TnTensor *bias, const TnTensor *residual, const TnTensor *out) {
    tn_describe_convolution(convolution, &weight->options, input, &weight->tensor, out);
    convolution->packing = &weight->packing;
    convolution->bias = bias;
    if (residual)
        convolution->residual = tn_grouped_view(residual, 1, weight->options.groups);
    if (tn_is_integer_kernel(weight->packing.kernel)) {
        convolution->input.dtype = TN_INT8;
        convolution->method =
            weight->packing.depthwise ? &tn_quantized_depthwise_method : &tn_pixel_rows_method;
    }
}

static bool plan_out(TnKernelContext *ctx, TnPlan *plan, PackedWeight *weight,
                     const TnTensor *input, const TnValue *rest) {
    const TnConvolutionOptions options = {rest[STRIDE].ints, rest[PADDING].ints,
                                          rest[DILATION].ints, rest[GROUPS].integer};
    TnShape *shape = &tn_plan_out(plan, 0, TN_FLOAT32, TN_NO_INTS)->shape;
    return match_weight(ctx, weight, input, rest[PACKED].tensor, rest[WEIGHT_SIZE].ints, options) &&
           tn_convolution_out_shape(ctx, &weight->options, input, &weight->tensor,
                                    tn_optional_tensor(&rest[BIAS]), shape) &&
           tn_check_epilogue(ctx, &rest[RESIDUAL], shape);
}

static bool plan_scratch(TnKernelContext *ctx, TnPlan *plan, const PackedWeight *weight,
                         const TnTensor *input, const TnValue *rest, const TnValue *given_out) {
    TnTensor out;
    TN_TRY(tn_expected_out(ctx, tn_optional_tensor(given_out), &plan->outs[0], &out));
    TnConvolution convolution;
    describe(&convolution, weight, input, tn_optional_tensor(&rest[BIAS]),
             tn_optional_tensor(&rest[RESIDUAL]), &out);
    for (int axis = 0; axis < TN_AXES && weight->packing.tile_side; axis++)
        TN_CHECK(ctx, convolution.axes[axis].stride == 1 && convolution.axes[axis].dilation == 1,
                 "a weight packed with an 'output_size' needs a stride and a dilation of 1, found "
                 "%s and %s",
                 tn_ints_text(rest[STRIDE].ints).chars, tn_ints_text(rest[DILATION].ints).chars);
    tn_plan_dense_data(plan, rest[PACKED].tensor, rest[PACKED].tensor->dtype);
    tn_plan_convolution(ctx, plan, &convolution, false);
    return true;
}

bool tn_packed_convolution_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[TENON_CONVOLUTION_INPUT].tensor;
    const TnValue *rest = &args[TENON_CONVOLUTION_PACKED];
    PackedWeight weight;
    return plan_out(ctx, plan, &weight, input, rest) &&
           plan_scratch(ctx, plan, &weight, input, rest, &args[TENON_CONVOLUTION_OUT]);
}

bool tn_packed_convolution_kernel(TnKernelContext *ctx, const TnTensor *input,
                                  const TnTensor *packed, TnIntList weight_size,
                                  const TnTensor *bias, TnIntList stride, TnIntList padding,
                                  TnIntList dilation, int64_t groups, const TnTensor *residual,
                                  const char *activation, const double *min, const double *max,
                                  TnTensor *out) {
    PackedWeight weight;
    TN_TRY(read_weight(ctx, &weight, input, packed, weight_size,
                       (TnConvolutionOptions){stride, padding, dilation, groups}));
    TnClamp clamp;
    TnConvolution convolution;
    describe(&convolution, &weight, input, bias, residual, out);
    convolution.epilogue = tn_make_epilogue(ctx->isa, &clamp, activation, min, max);
    return tn_convolve(ctx, &convolution);
}

bool tn_quantized_convolution_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[TENON_QUANTIZED_CONVOLUTION_INPUT].tensor;
    const TnValue *rest = &args[TENON_QUANTIZED_CONVOLUTION_PACKED];
    PackedWeight weight;
    return plan_out(ctx, plan, &weight, input, rest) &&
           tn_plan_quantization(ctx, plan, &args[TENON_QUANTIZED_CONVOLUTION_INPUT],
                                input->sizes[0], &rest[RESIDUAL]) &&
           plan_scratch(ctx, plan, &weight, input, rest, &args[TENON_QUANTIZED_CONVOLUTION_OUT]);
}

/* Padding is the zero point, so images that have one each go one by one. */
static bool convolve_each_image(TnKernelContext *ctx, const TnConvolution *whole) {
    const TnQuantization *all = whole->epilogue.quantization;
    for (int64_t image = 0; image < whole->out.sizes[TN_IMAGE_DIM]; image++) {
        TnConvolution part = *whole;
        TnQuantization own = *all;
        own.scales += image;
        own.zero_points += image;
        own.step = 0;
        part.epilogue.quantization = &own;
        tn_measure_axes(&part);
        tn_keep_band(&part, image, 0, part.axes[1].out);
        TN_TRY(tn_convolve(ctx, &part));
    }
    return true;
}

bool tn_quantized_convolution_kernel(TnKernelContext *ctx, const TnTensor *input,
                                     const TnTensor *scales, const TnTensor *zero_points,
                                     const TnTensor *packed, TnIntList weight_size,
                                     const TnTensor *bias, TnIntList stride, TnIntList padding,
                                     TnIntList dilation, int64_t groups, const TnTensor *residual,
                                     const char *activation, const double *min, const double *max,
                                     TnFloatList sum_qparams, TnFloatList residual_qparams,
                                     TnFloatList out_qparams, TnTensor *out) {
    PackedWeight weight;
    TN_TRY(read_weight(ctx, &weight, input, packed, weight_size,
                       (TnConvolutionOptions){stride, padding, dilation, groups}));
    TnClamp clamp;
    TnQuantizationRoom room;
    TnConvolution convolution;
    describe(&convolution, &weight, input, bias, residual, out);
    convolution.epilogue = tn_make_epilogue(ctx->isa, &clamp, activation, min, max);
    TN_TRY(tn_add_quantization(ctx, &convolution.epilogue, &room,
                               &(TnQuantizationArgs){input, scales, zero_points, residual,
                                                     sum_qparams, residual_qparams, out_qparams}));
    return room.quantization.step ? convolve_each_image(ctx, &convolution)
                                  : tn_convolve(ctx, &convolution);
}
