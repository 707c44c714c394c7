/* Convolution and its gradients, which are convolutions too. */
#include "kernels/conv/shape.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

/* `args` start at the stride. */
static TnConvolutionOptions options_from(const TnValue *args) {
    enum { STRIDE, PADDING, DILATION, TRANSPOSED, OUTPUT_PADDING, GROUPS };
    return (TnConvolutionOptions){.stride = args[STRIDE].ints,
                                  .padding = args[PADDING].ints,
                                  .dilation = args[DILATION].ints,
                                  .transposed = args[TRANSPOSED].boolean,
                                  .output_padding = args[OUTPUT_PADDING].ints,
                                  .groups = args[GROUPS].integer};
}

bool tn_convolution_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[CONVOLUTION_INPUT].tensor,
                   *weight = args[CONVOLUTION_WEIGHT].tensor;
    const TnTensor *bias = tn_optional_tensor(&args[CONVOLUTION_BIAS]);
    TnConvolutionOptions options = options_from(&args[CONVOLUTION_STRIDE]);
    TnOutSpec *spec = tn_plan_out(plan, 0, input->dtype, TN_NO_INTS);
    TnTensor out;
    TN_TRY(tn_convolution_out_shape(ctx, &options, input, weight, bias, &spec->shape) &&
           tn_expected_out(ctx, tn_optional_tensor(&args[CONVOLUTION_OUT]), spec, &out));
    TnConvolution convolution;
    tn_describe_convolution(&convolution, &options, input, weight, &out);
    convolution.bias = bias;
    if (options.transposed)
        tn_plan_transposed(ctx, plan, &convolution);
    else
        tn_plan_convolution(ctx, plan, &convolution, false);
    return true;
}

bool tn_convolution_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *weight,
                           const TnTensor *bias, TnIntList stride, TnIntList padding,
                           TnIntList dilation, bool transposed, TnIntList output_padding,
                           int64_t groups, TnTensor *out) {
    TnConvolutionOptions options = {stride, padding, dilation, groups, transposed, output_padding};
    TnConvolution convolution;
    tn_describe_convolution(&convolution, &options, input, weight, out);
    convolution.bias = bias;
    return transposed ? tn_convolve_transposed(ctx, &convolution) : tn_convolve(ctx, &convolution);
}

/* The same weight takes the output's gradient back the other way. */
static void describe_input_gradient(TnConvolution *convolution, TnConvolutionOptions options,
                                    const TnTensor *grad_output, const TnTensor *weight,
                                    const TnTensor *grad_input) {
    options.transposed = !options.transposed;
    tn_describe_convolution(convolution, &options, grad_output, weight, grad_input);
}

/* A transposed convolution has the weight of the plain one that goes the other way. */
static void describe_weight_gradient(TnConvolution *convolution, TnConvolutionOptions options,
                                     const TnTensor *grad_output, const TnTensor *input,
                                     const TnTensor *grad_weight) {
    bool transposed = options.transposed;
    options.transposed = false;
    tn_describe_convolution(convolution, &options, transposed ? grad_output : input, grad_weight,
                            transposed ? input : grad_output);
}

bool tn_convolution_backward_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *grad_output = args[CONVOLUTION_BACKWARD_GRAD_OUTPUT].tensor,
                   *input = args[CONVOLUTION_BACKWARD_INPUT].tensor,
                   *weight = args[CONVOLUTION_BACKWARD_WEIGHT].tensor;
    TnConvolutionOptions options = options_from(&args[CONVOLUTION_BACKWARD_STRIDE]);
    TnBoolList wanted = args[CONVOLUTION_BACKWARD_OUTPUT_MASK].bools;
    TnShape shape;
    TN_CHECK(ctx, wanted.count == 3, "expected 'output_mask' to have 3 items, found %zu",
             wanted.count);
    TN_TRY(tn_convolution_out_shape(ctx, &options, input, weight, NULL, &shape));
    TN_CHECK(ctx, tn_has_sizes(grad_output, tn_shape_sizes(&shape)),
             "expected 'grad_output' to have shape %s, found %s",
             tn_ints_text(tn_shape_sizes(&shape)).chars, TN_SIZES_TEXT(grad_output));

    const TnIntList sizes[] = {tn_sizes(input), tn_sizes(weight), {&shape.sizes[1], 1}};
    for (size_t i = 0; i < TN_COUNT(sizes); i++) {
        /* An out that is not wanted stays as it is. */
        const TnTensor *out = tn_optional_tensor(&args[CONVOLUTION_BACKWARD_OUT0 + i]);
        tn_plan_out(plan, i, input->dtype,
                    wanted.items[i] ? sizes[i]
                    : out           ? tn_sizes(out)
                                    : TN_INTS(0));
    }
    TnConvolution convolution;
    describe_input_gradient(&convolution, options, grad_output, weight, input);
    tn_plan_transposed(ctx, plan, &convolution);
    describe_weight_gradient(&convolution, options, grad_output, input, weight);
    tn_plan_gradients(ctx, plan, &convolution);
    return true;
}

bool tn_convolution_backward_kernel(TnKernelContext *ctx, const TnTensor *grad_output,
                                    const TnTensor *input, const TnTensor *weight,
                                    const TnIntList *bias_sizes, TnIntList stride,
                                    TnIntList padding, TnIntList dilation, bool transposed,
                                    TnIntList output_padding, int64_t groups,
                                    TnBoolList output_mask, TnTensor *out0, TnTensor *out1,
                                    TnTensor *out2) {
    (void)bias_sizes;
    TnConvolutionOptions options = {stride, padding, dilation, groups, transposed, output_padding};
    TnConvolution convolution;
    if (output_mask.items[0]) {
        describe_input_gradient(&convolution, options, grad_output, weight, out0);
        TN_TRY(transposed ? tn_convolve(ctx, &convolution)
                          : tn_convolve_transposed(ctx, &convolution));
    }
    if (output_mask.items[1]) {
        describe_weight_gradient(&convolution, options, grad_output, input, out1);
        TN_TRY(tn_weight_gradient(ctx, &convolution));
    }
    return !output_mask.items[2] || tn_bias_gradient(ctx, grad_output, out2);
}
