/* The gradients of a convolution's weight and bias: products that sum over images and pixels. */
#include "kernels/conv/patches.h"
#include "runtime/loops.h"
#include "runtime/walk.h"

enum { GROUP = TN_GROUP_DIM, IMAGE = TN_IMAGE_DIM, CHANNEL = TN_CHANNEL_DIM, PIXEL = TN_PIXEL_DIM };
enum { RANK = TN_CONVOLUTION_RANK };

/* Starts a product whose left side has a row for each channel of `images`, with all its pixels. */
static bool sum_over_pixels(TnKernelContext *ctx, TnProduct *product, TnTensor images) {
    static const uint8_t order[RANK] = {GROUP, CHANNEL, IMAGE, PIXEL, PIXEL + 1, PIXEL + 2};
    int64_t stride = 1;
    if (!tn_merge_dims(&images, order + 2, 1 + TN_AXES, &stride)) {
        TN_TRY(tn_stage(ctx, &images, images.dtype, order));
        stride = 1;
    }
    *product = (TnProduct){.batches = {1, images.sizes[GROUP]},
                           .rows = images.sizes[CHANNEL],
                           .depth = images.sizes[IMAGE] * tn_size_between(&images, PIXEL, RANK),
                           .kernel = tn_plain_matrix_kernel(ctx->isa, images.dtype),
                           .a = {{images.data, images.dtype, stride, images.strides[CHANNEL]},
                                 {0, images.strides[GROUP]}}};
    return true;
}

bool tn_weight_gradient(TnKernelContext *ctx, const TnConvolution *convolution) {
    TnConvolution staged = *convolution;
    TnTensor *input = &staged.input, *weight = &staged.weight;
    TnProduct product;
    tn_measure_axes(&staged);
    TN_TRY(sum_over_pixels(ctx, &product, staged.out));
    if (input->dtype != product.kernel->factor_dtype || input->strides[RANK - 1] != 1)
        TN_TRY(tn_stage(ctx, input, product.kernel->factor_dtype, tn_channels_first));
    int64_t stride;
    if (!tn_merge_dims(weight, tn_channels_first + 2, 1 + TN_AXES, &stride)) {
        TN_TRY(tn_move_to_scratch(ctx, weight, weight->dtype, NULL));
        stride = 1;
    }
    TnPatchSource source;
    product.cols = tn_size_between(weight, CHANNEL, RANK);
    product.b = tn_patch_matrix(&source, ctx->isa, &staged, false, true);
    product.b.transposes = true;
    product.out = (TnMatrix){{weight->data, weight->dtype, stride, weight->strides[IMAGE]},
                             {0, weight->strides[GROUP]}};
    TN_TRY(tn_multiply(ctx, &product));
    tn_copy(ctx, &convolution->weight, weight);
    return true;
}

bool tn_bias_gradient(TnKernelContext *ctx, const TnTensor *grad_output, const TnTensor *sums) {
    static const float one = 1;
    TnProduct product;
    TN_TRY(sum_over_pixels(ctx, &product, tn_grouped_view(grad_output, 1, 1)));
    product.cols = 1;
    product.b.tile = (TnTile){(char *)&one, TN_FLOAT32};
    product.out.tile = (TnTile){sums->data, sums->dtype, 1, sums->strides[0]};
    return tn_multiply(ctx, &product);
}

void tn_plan_gradients(const TnKernelContext *ctx, TnPlan *plan, const TnConvolution *convolution) {
    const TnTensor *input = &convolution->input, *out = &convolution->out;
    const TnTensor *copied[] = {input, input, out, out, &convolution->weight};
    for (size_t i = 0; i < TN_COUNT(copied); i++)
        tn_plan_scratch(plan, tn_numel(copied[i]), tn_dtype_size(tn_compute_dtype(out->dtype)));
    tn_plan_product(ctx, plan, out->dtype, tn_numel(&convolution->weight),
                    tn_numel(&convolution->weight), tn_max(tn_numel(input), tn_numel(out)));
}
