/* The operators on packed weights, against the plain ones in float64, on each instruction set. */
#include "runtime/build.h"
#include "tenon/ops.h"
#include "tests/support/support.h"

static const uint8_t channels_last[][5] = {[3] = {0, 2, 1}, {0, 2, 3, 1}, {0, 2, 3, 4, 1}};

static TnTensor *random_floats(TnIntList sizes) {
    return tn_test_random(fixture, TN_FLOAT32, sizes, -1, 1);
}

static TnTensor *copy_as(TnDtype dtype, const TnTensor *tensor) {
    TnTensor *copy = OUT(dtype, tn_sizes(tensor));
    ASSERT_OK(tn_tensor_copy(ctx, copy, tensor));
    return copy;
}

static TnTensor *as_channels_last(const TnTensor *tensor) {
    TnTensor *copy = OUT(tensor->dtype, tn_sizes(tensor));
    tn_tensor_set_dim_order(copy, channels_last[tensor->rank]);
    ASSERT_OK(tn_tensor_copy(ctx, copy, tensor));
    return copy;
}

static TnTensor *growing_out(TnDtype dtype) {
    return tn_test_out(fixture, dtype, TN_INTS(0), TN_DYNAMIC_UNBOUND);
}

static TnTensor *pack(const TnTensor *weight, const TnTensor *scale, int64_t groups,
                      TnIntList output_size, bool bfloat16) {
    TnValue args[] = {tn_box_tensor(weight),    tn_box_tensor(scale),  tn_box_int(groups),
                      tn_box_ints(output_size), tn_box_bool(bfloat16), tn_box_none()};
    call_within_plan("tenon::pack_weight.out", args, TN_COUNT(args));
    return args[5].tensor;
}

/* Values that bfloat16 holds, so that both precisions have the same answer. */
static TnTensor *random_factors(TnIntList sizes) {
    return copy_as(TN_FLOAT32, tn_test_random(fixture, TN_BFLOAT16, sizes, -1, 1));
}

/* Gives tanh(clamp(sums + residual, -2, 1)), rounded to float32. */
static TnTensor *finish(TnTensor *sums, const TnTensor *residual) {
    ASSERT_OK(tn_add_out(ctx, sums, residual, tn_int(1), sums) &&
              tn_clamp_out(ctx, sums, tn_int(-2), tn_int(1), sums) && tn_tanh_out(ctx, sums, sums));
    return copy_as(TN_FLOAT32, sums);
}

static const int64_t products[][3] = {{1, 64, 10},  {1, 1100, 70},  {7, 33, 49}, {13, 5, 130},
                                      {8, 600, 17}, {300, 41, 200}, {2, 0, 3},   {0, 3, 3}};

START_TEST(linear_matches_the_plain_operator) {
    for (size_t i = 0; i < 2 * TN_COUNT(products); i++) {
        int64_t rows = products[i / 2][0], depth = products[i / 2][1], cols = products[i / 2][2];
        TnTensor *input = random_factors(TN_INTS(1, rows, depth));
        TnTensor *weight = random_factors(TN_INTS(cols, depth));
        TnTensor *bias = random_floats(TN_INTS(cols)), *sums = growing_out(TN_FLOAT64);
        TnTensor *residual = random_floats(TN_INTS(1, rows, cols));
        ASSERT_OK(tn_linear_out(ctx, copy_as(TN_FLOAT64, input), copy_as(TN_FLOAT64, weight),
                                copy_as(TN_FLOAT64, bias), sums));
        TnTensor *expected = finish(sums, residual);
        for (int variant = 0; variant < 2 * TN_ISA_COUNT; variant++) {
            if (!tn_isa_available(variant / 2) || !tn_context_set_isa(ctx, variant / 2))
                continue;
            bool strided = variant % 2;
            ctx->threads = strided ? test_threads() : NULL;
            TnTensor *packed = pack(strided ? tn_test_strided(fixture, weight) : weight, NULL, 1,
                                    TN_NO_INTS, i % 2);
            TnTensor *out =
                strided ? tn_test_strided(fixture, residual) : copy_as(TN_FLOAT32, residual);
            TnValue args[] = {tn_box_tensor(strided ? tn_test_strided(fixture, input) : input),
                              tn_box_tensor(packed),
                              tn_box_int(cols),
                              tn_box_tensor(bias),
                              tn_box_tensor(out),
                              tn_box_string("tanh"),
                              tn_box_float(-2),
                              tn_box_float(1),
                              tn_box_tensor(out)};
            call_within_plan("tenon::linear.out", args, TN_COUNT(args));
            ASSERT_OK(tn_test_within(ctx, out, expected, 0, 3e-5));
        }
    }
}
END_TEST

typedef struct Layer {
    int rank;
    int64_t input[5], weight[5];
    int64_t stride, padding, dilation;
    int64_t points; /* that float32 packing should choose */
} Layer;

static const Layer layers[] = {
    {4, {1, 3, 30, 33}, {20, 3, 7, 7}, 2, 3, 1, 1},
    {4, {2, 24, 9, 9}, {70, 24, 1, 1}, 1, 0, 1, 1},
    {4, {1, 70, 9, 11}, {33, 70, 3, 3}, 2, 1, 1, 1},
    {4, {2, 20, 21, 18}, {70, 20, 3, 3}, 1, 1, 1, 36},
    {4, {1, 33, 9, 9}, {130, 33, 3, 3}, 1, 0, 1, 16},
    {4, {1, 18, 8, 8}, {12, 9, 3, 3}, 1, 2, 2, 1},
    {4, {2, 35, 9, 23}, {35, 1, 3, 3}, 1, 1, 1, 1},
    {4, {1, 16, 15, 15}, {16, 1, 5, 5}, 2, 2, 1, 1},
    {3, {2, 9, 50}, {10, 9, 3}, 2, 1, 1, 1},
    {5, {1, 6, 4, 5, 6}, {6, 1, 3, 3, 3}, 1, 1, 1, 1},
};

static void check_layer(const Layer *layer, bool bfloat16) {
    TnIntList weight_size = {layer->weight, (size_t)layer->rank};
    TnIntList stride = {&layer->stride, 1}, padding = {&layer->padding, 1};
    TnIntList dilation = {&layer->dilation, 1};
    int64_t groups = layer->input[1] / layer->weight[1];
    TnTensor *input = random_factors((TnIntList){layer->input, (size_t)layer->rank});
    TnTensor *weight = random_factors(weight_size),
             *bias = random_floats(TN_INTS(layer->weight[0]));
    TnTensor *sums = growing_out(TN_FLOAT64);
    ASSERT_OK(tn_convolution_out(ctx, copy_as(TN_FLOAT64, input), copy_as(TN_FLOAT64, weight),
                                 copy_as(TN_FLOAT64, bias), stride, padding, dilation, false,
                                 TN_INTS(0), groups, sums));
    TnTensor *residual = random_floats(tn_sizes(sums)), *expected = finish(sums, residual);
    TnIntList output_size = {sums->sizes + 2,
                             layer->stride * layer->dilation == 1 ? (size_t)layer->rank - 2 : 0};

    for (TnIsa isa = TN_ISA_BASELINE; isa < TN_ISA_COUNT; isa++) {
        if (!tn_isa_available(isa) || !tn_context_set_isa(ctx, isa))
            continue;
        TnTensor *outs[] = {as_channels_last(residual), copy_as(TN_FLOAT32, residual)};
        for (int planar = 0; planar < 2; planar++) {
            ctx->threads = planar ? test_threads() : NULL;
            TnTensor *packed = pack(planar ? weight : as_channels_last(weight), NULL, groups,
                                    output_size, bfloat16);
            ck_assert(TN_SMALL || bfloat16 || packed->sizes[0] == layer->points);
            TnValue args[] = {tn_box_tensor(planar ? input : as_channels_last(input)),
                              tn_box_tensor(packed),
                              tn_box_ints(weight_size),
                              tn_box_tensor(bias),
                              tn_box_ints(stride),
                              tn_box_ints(padding),
                              tn_box_ints(dilation),
                              tn_box_int(groups),
                              tn_box_tensor(outs[planar]),
                              tn_box_string("tanh"),
                              tn_box_float(-2),
                              tn_box_float(1),
                              tn_box_tensor(outs[planar])};
            call_within_plan("tenon::convolution.out", args, TN_COUNT(args));
        }
        ASSERT_OK(tn_test_within(ctx, outs[0], expected, 0, 1e-4));
        ASSERT_EQUAL(outs[1], outs[0]);
    }
}

START_TEST(convolution_matches_the_plain_operator_in_any_layout) {
    for (size_t i = 0; i < TN_COUNT(layers); i++) {
        check_layer(&layers[i], false);
        check_layer(&layers[i], true);
    }
}
END_TEST

START_TEST(scales_and_uneven_padding_are_applied) {
    TnTensor *weight = TENSOR(TN_FLOAT32, TN_INTS(2, 1, 2), 1, 2, 3, 4);
    TnTensor *packed = pack(weight, TENSOR(TN_FLOAT32, TN_INTS(2), 1, -10), 1, TN_NO_INTS, false);
    TnTensor *out = growing_out(TN_FLOAT32);
    ASSERT_OK(tn_tenon_convolution_out(ctx, TENSOR(TN_FLOAT32, TN_INTS(1, 1, 2), 1, 2), packed,
                                       tn_sizes(weight), NULL, TN_INTS(1), TN_INTS(0, 1),
                                       TN_INTS(1), 1, NULL, NULL, NULL, NULL, out));
    ASSERT_EQUAL(out, TENSOR(TN_FLOAT32, TN_INTS(1, 2, 2), 5, 2, -110, -60));
}
END_TEST

START_TEST(activations_match_their_operators) {
    TnTensor *input = tn_test_random(fixture, TN_FLOAT32, TN_INTS(50, 1), -8, 8);
    TnTensor *packed = pack(TENSOR(TN_FLOAT32, TN_INTS(1, 1), 1), NULL, 1, TN_NO_INTS, false);
    const char *const names[] = {"gelu", "gelu_tanh", "silu", "sigmoid", "hardswish"};
    TnTensor *expected[TN_COUNT(names)], *out = growing_out(TN_FLOAT32);
    for (size_t i = 0; i < TN_COUNT(names); i++)
        expected[i] = growing_out(TN_FLOAT32);
    ASSERT_OK(tn_gelu_out(ctx, input, "none", expected[0]) &&
              tn_gelu_out(ctx, input, "tanh", expected[1]) &&
              tn_silu_out(ctx, input, expected[2]) && tn_sigmoid_out(ctx, input, expected[3]) &&
              tn_tensor_resize(ctx, expected[4], tn_sizes(input)));
    for (int64_t i = 0; i < tn_numel(input); i++) {
        double x = tn_test_element(input, i);
        ((float *)expected[4]->data)[i] = (float)(x * fmin(fmax(x + 3, 0), 6) / 6);
    }
    for (size_t i = 0; i < TN_COUNT(names); i++) {
        ASSERT_OK(
            tn_tenon_linear_out(ctx, input, packed, 1, NULL, NULL, names[i], NULL, NULL, out));
        ASSERT_CLOSE(out, expected[i]);
    }
    ASSERT_REFUSED(tn_tenon_linear_out(ctx, input, packed, 1, NULL, NULL, "relu7", NULL, NULL, out),
                   "'activation'");
}
END_TEST

START_TEST(a_clamp_lets_nan_through) {
    TnTensor *packed = pack(TENSOR(TN_FLOAT32, TN_INTS(1, 1), 1), NULL, 1, TN_NO_INTS, false);
    TnTensor *values = TENSOR(TN_FLOAT32, TN_INTS(3, 1), -1, NAN, INFINITY);
    ASSERT_OK(
        tn_tenon_linear_out(ctx, values, packed, 1, NULL, NULL, NULL, &(double){0}, NULL, values));
    ASSERT_EQUAL(values, TENSOR(TN_FLOAT32, TN_INTS(3, 1), 0, NAN, INFINITY));
}
END_TEST

START_TEST(winograd_weights_refuse_a_stride) {
    if (TN_SMALL) /* which has no Winograd, and packs for any stride */
        return;
    TnTensor *weight = random_floats(TN_INTS(16, 16, 3, 3));
    TnTensor *packed = pack(weight, NULL, 1, TN_INTS(30, 30), false);
    ASSERT_REFUSED(tn_tenon_convolution_out(ctx, random_floats(TN_INTS(1, 16, 8, 8)), packed,
                                            tn_sizes(weight), NULL, TN_INTS(2), TN_INTS(0),
                                            TN_INTS(1), 1, NULL, NULL, NULL, NULL,
                                            growing_out(TN_FLOAT32)),
                   "needs a stride and a dilation of 1");
}
END_TEST

START_TEST(a_weight_packed_from_another_shape_or_by_another_version_is_refused) {
    TnTensor *packed = pack(random_floats(TN_INTS(3, 4)), NULL, 1, TN_NO_INTS, false);
    TnTensor *input = random_floats(TN_INTS(4)), *out = OUT(TN_FLOAT32, TN_INTS(3));
    ASSERT_OK(tn_tenon_linear_out(ctx, input, packed, 3, NULL, NULL, NULL, NULL, NULL, out));
    ASSERT_REFUSED(tn_tenon_linear_out(ctx, input, packed, 4, NULL, NULL, NULL, NULL, NULL,
                                       OUT(TN_FLOAT32, TN_INTS(4))),
                   "'packed'");
    ASSERT_OK(tn_tensor_fill(ctx, packed, tn_int(0)));
    ASSERT_REFUSED(tn_tenon_linear_out(ctx, input, packed, 3, NULL, NULL, NULL, NULL, NULL, out),
                   "pack the weight again");
}
END_TEST

TN_SUITE(a_weight_packed_from_another_shape_or_by_another_version_is_refused,
         linear_matches_the_plain_operator, convolution_matches_the_plain_operator_in_any_layout,
         scales_and_uneven_padding_are_applied, activations_match_their_operators,
         a_clamp_lets_nan_through, winograd_weights_refuse_a_stride)
