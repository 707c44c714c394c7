/* Every convolution method, with every kernel, wherever it says that it can, against sums in
 * double. */
#include "kernels/conv/methods.h"
#include "kernels/conv/shape.h"
#include "tests/support/support.h"

typedef struct Layer {
    int64_t images, groups, channels, filters; /* the last two of each group */
    int64_t side, taps, stride, padding, dilation;
} Layer;

static const Layer layers[] = {{1, 1, 8, 9, 12, 3, 1, 1, 1}, {2, 1, 3, 5, 7, 3, 2, 1, 1},
                               {1, 2, 4, 17, 5, 1, 1, 0, 1}, {1, 19, 1, 1, 9, 3, 1, 1, 1},
                               {2, 3, 1, 1, 9, 2, 1, 2, 2},  {1, 1, 1, 2, 17, 2, 1, 0, 1},
                               {1, 1, 2, 1, 3, 3, 1, 0, 1}};

/* Small whole numbers, which even bfloat16 holds. */
static TnTensor *whole_numbers(TnDtype dtype, TnIntList sizes, bool channels_last) {
    TnTensor *tensor = OUT(dtype, sizes);
    if (channels_last)
        tn_tensor_set_dim_order(tensor, (const uint8_t[]){0, 2, 3, 1});
    ASSERT_OK(tn_tensor_copy(ctx, tensor, tn_test_random(fixture, TN_INT32, sizes, -1, 1)));
    return tensor;
}

typedef struct Trial {
    const Layer *layer;
    TnTensor *input, *weight, *bias, *out, *expected;
} Trial;

static double reference(const Trial *trial, int64_t index) {
    const Layer *layer = trial->layer;
    const int64_t side = trial->out->sizes[3], area = layer->taps * layer->taps,
                  depth = layer->channels * area;
    const int64_t plane = index / side / side, filter = plane % trial->out->sizes[1];
    double sum = tn_test_element(trial->bias, filter);
    for (int64_t k = 0; k < depth; k++) {
        int64_t y = index / side % side * layer->stride + k % area / layer->taps * layer->dilation -
                    layer->padding;
        int64_t x =
            index % side * layer->stride + k % layer->taps * layer->dilation - layer->padding;
        int64_t source = plane / layer->filters * layer->channels + k / area;
        if (y >= 0 && y < layer->side && x >= 0 && x < layer->side)
            sum += tn_test_element(trial->weight, filter * depth + k) *
                   tn_test_element(trial->input, (source * layer->side + y) * layer->side + x);
    }
    return sum;
}

static Trial make_trial(const Layer *layer, TnDtype dtype, bool channels_last) {
    const int64_t filters = layer->groups * layer->filters;
    const int64_t side =
        (layer->side + 2 * layer->padding - (layer->taps - 1) * layer->dilation - 1) /
            layer->stride +
        1;
    Trial trial = {
        layer,
        whole_numbers(
            dtype,
            TN_INTS(layer->images, layer->groups * layer->channels, layer->side, layer->side),
            channels_last),
        whole_numbers(dtype, TN_INTS(filters, layer->channels, layer->taps, layer->taps),
                      channels_last),
        whole_numbers(dtype, TN_INTS(filters), false),
        whole_numbers(dtype, TN_INTS(layer->images, filters, side, side), channels_last)};
    trial.expected = OUT(dtype, tn_sizes(trial.out));
    for (int64_t i = 0; i < tn_numel(trial.out); i++)
        tn_scalar_store(tn_float(reference(&trial, i)), dtype,
                        tn_tensor_element(trial.expected, i));
    return trial;
}

static TnConvolution describe(const Trial *trial) {
    const Layer *layer = trial->layer;
    const TnConvolutionOptions options = {
        {&layer->stride, 1}, {&layer->padding, 1}, {&layer->dilation, 1}, layer->groups};
    TnConvolution convolution;
    tn_describe_convolution(&convolution, &options, trial->input, trial->weight, trial->out);
    convolution.bias = trial->bias;
    return convolution;
}

/* Counts in `uses` each method that runs. */
static void force_each_method(const Trial *trial, TnConvolution convolution, int *uses) {
    tn_prepare_convolution(ctx->isa, &convolution);
    for (int i = 0; (convolution.method = tn_convolution_methods[i]); i++) {
        if (!convolution.method->supports(&convolution))
            continue;
        uses[i]++;
        TnPlan plan = {0};
        tn_plan_convolution(ctx, &plan, &convolution, false);
        ctx->scratch.peak = 0;
        ASSERT_OK(tn_tensor_fill(ctx, trial->out, tn_int(99)) && tn_convolve(ctx, &convolution));
        const double slack = convolution.packing && convolution.packing->tile_side ? 1e-4 : 0;
        ck_assert_msg(tn_test_within(ctx, trial->out, trial->expected, 0, slack) &&
                          ctx->scratch.peak <= plan.scratch,
                      "%s with %s, layer %d: %s", convolution.method->name,
                      convolution.kernel->name, (int)(trial->layer - layers), ctx->message);
    }
}

static void try_packed(const Trial *trial, TnIntList output_size, bool bfloat16, int *uses) {
    TnPacking packing;
    ASSERT_OK(tn_choose_packing(ctx, &packing, trial->weight, NULL, trial->layer->groups,
                                output_size, bfloat16));
    TnTensor *packed = OUT(packing.kernel->panel_dtype, ((TnIntList){packing.sizes, 3}));
    ASSERT_OK(tn_pack_weight(ctx, &packing, trial->weight, NULL, packed->data));
    tn_scratch_rewind(ctx, 0);
    TnConvolution convolution = describe(trial);
    convolution.packing = &packing;
    convolution.weight.data = packed->data;
    force_each_method(trial, convolution, uses);
}

static void try_layer(const Layer *layer, TnDtype dtype, bool channels_last, int *uses) {
    const Trial trial = make_trial(layer, dtype, channels_last);
    TnConvolution convolution = describe(&trial);
    while ((convolution.kernel = tn_next_matrix_kernel(ctx->isa, dtype, convolution.kernel)))
        force_each_method(&trial, convolution, uses);
    if (dtype != TN_FLOAT32)
        return;
    try_packed(&trial, TN_NO_INTS, false, uses);
    try_packed(&trial, TN_NO_INTS, true, uses);
    if (layer->stride == 1 && layer->dilation == 1)
        try_packed(&trial, TN_INTS(64, 64), false, uses);
}

START_TEST(every_method_convolves_within_its_plan) {
    const TnDtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_BFLOAT16, TN_INT32};
    for (TnIsa isa = TN_ISA_BASELINE; isa < TN_ISA_COUNT; isa++) {
        if (!tn_isa_available(isa))
            continue;
        ASSERT_OK(tn_context_set_isa(ctx, isa));
        int uses[16] = {0};
        for (size_t i = 0; i < TN_COUNT(layers); i++)
            for (size_t form = 0; form < 2 * TN_COUNT(dtypes); form++)
                try_layer(&layers[i], dtypes[form / 2], form % 2, uses);
        for (int i = 0; tn_convolution_methods[i]; i++)
            ck_assert_msg(uses[i] > 0, "%s never ran", tn_convolution_methods[i]->name);
    }
}
END_TEST

TN_SUITE(every_method_convolves_within_its_plan)
