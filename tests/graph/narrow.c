/* The passes for quantized and half models, each beside patterns that only look the same. */
#include "graph/passes/qparams.h"
#include "tests/graph/graphs.h"

#define QUANTIZE "quantized_decomposed::quantize_per_tensor"
#define DEQUANTIZE "quantized_decomposed::dequantize_per_tensor"

static const TnQParamList fine = {0.25, 3, -128, 127}, coarse = {0.5, 3, -128, 127};

static TnVar *constant(TnDtype dtype, TnIntList sizes, double low, double high) {
    return tn_constant_tensor_var(graph, tn_test_random(fixture, dtype, sizes, low, high));
}

static TnVar *quantize(TnVar *x, TnQParamList qparams) {
    return tn_emit_quantize(graph, x, qparams, TN_INT8);
}

static TnVar *dequantize(TnVar *codes) {
    return tn_emit_dequantize(graph, codes, fine);
}

/* Of a tensor that is quantized already. */
static TnVar *real_input(TnIntList sizes) {
    return dequantize(add_input(TN_INT8, sizes, false));
}

static TnVar *int8_weight(TnIntList sizes, int64_t axis, double zero_point) {
    const TnIntList channels = TN_INTS(sizes.items[axis]);
    return OP(QUANTIZED_DEQUANTIZE_PER_CHANNEL, constant(TN_INT8, sizes, -9, 9),
              constant(TN_FLOAT32, channels, 1, 2),
              constant(TN_INT64, channels, zero_point, zero_point), INT(axis), INT(-128), INT(127),
              INT(TN_INT8));
}

static TnVar *layer(TnVar *x) {
    return OP(LINEAR, x, int8_weight(TN_INTS(4, 4), 0, 0));
}

static TnVar *rounded(TnVar *x) {
    return dequantize(quantize(x, fine));
}

static bool optimise(TnGraph *built) {
    return tn_optimise_graph(built, NULL);
}

static bool fuse_all(TnGraph *built) {
    return tn_fold_all_but_weights(built) && tn_widen_halves(built) && tn_keep_codes(built) &&
           tn_fuse_narrow_products(built) && tn_fold_constants(built) && tn_fuse_products(built) &&
           tn_fuse_epilogues(built) && tn_fuse_requantizing(built) && tn_pack_weights(built) &&
           tn_fuse_chains(built);
}

START_TEST(codes_stay_codes_where_they_only_move) {
    TnVar *x = real_input(TN_INTS(1, 2, 4, 4));
    EXPECT_OUTLINE(tn_keep_codes, "tenon::max_pool2d constant_pad_nd permute_copy",
                   quantize(OP(PERMUTE_COPY,
                               OP(CONSTANT_PAD_ND, OP(TENON_MAX_POOL2D, x, INTS(2, 2)), INTS(1, 1)),
                               INTS(3, 2, 1, 0)),
                            fine));
    x = real_input(TN_INTS(2));
    EXPECT_OUTLINE(tn_keep_codes, DEQUANTIZE " constant_pad_nd",
                   OP(CONSTANT_PAD_ND, x, INTS(1, 1), REAL(0.1)));
    EXPECT_OUTLINE(tn_keep_codes, DEQUANTIZE " " QUANTIZE,
                   quantize(real_input(TN_INTS(2)), coarse));
    EXPECT_OUTLINE(tn_keep_codes, DEQUANTIZE " " QUANTIZE,
                   quantize(real_input(TN_INTS(2)), (TnQParamList){0.25, 3, -127, 127}));
    x = real_input(TN_INTS(2));
    EXPECT_OUTLINE(tn_keep_codes, QUANTIZE " cat", quantize(OP(CAT, TENSORS(x, INPUT(3))), fine));
}
END_TEST

START_TEST(weights_stay_narrow_if_their_scales_go_by_channel) {
    EXPECT_OUTLINE(fuse_all, "tenon::quantized_linear", layer(real_input(TN_INTS(3, 4))));
    TnVar *x = real_input(TN_INTS(3, 4));
    EXPECT_OUTLINE(fuse_all, "tenon::quantized_linear",
                   OP(MM, x, int8_weight(TN_INTS(4, 4), 1, 0)));
    x = real_input(TN_INTS(3, 4));
    EXPECT_OUTLINE(fuse_all, DEQUANTIZE " tenon::linear",
                   OP(MM, x, int8_weight(TN_INTS(4, 4), 0, 0)));
    x = real_input(TN_INTS(3, 4));
    EXPECT_OUTLINE(fuse_all, DEQUANTIZE " tenon::linear",
                   OP(LINEAR, x, int8_weight(TN_INTS(4, 4), 0, 1)));
    for (int64_t groups = 2; groups <= 4; groups += 2) {
        x = INPUT(3, 16);
        EXPECT_OUTLINE(fuse_all,
                       groups == 2 ? "tenon::linear" : "quantized_decomposed::mixed_linear",
                       OP(QUANTIZED_MIXED_LINEAR, x, constant(TN_INT8, TN_INTS(5, 16), -9, 9),
                          WEIGHT(5, groups), NONE));
    }
    apply(fuse_all, TN_VARS(layer(INPUT(3, 4))));
    ck_assert(strstr(take_text(), ", int8["));
}
END_TEST

START_TEST(a_weight_that_was_widened_from_bfloat16_is_narrowed_again) {
    for (int is_lossless = 0; is_lossless < 2; is_lossless++) {
        TnVar *x = INPUT(1, 256), *weight = constant(TN_FLOAT32, TN_INTS(256, 256), 3, 3);
        ((float *)tn_tensor_of(weight)->data)[256 * 256 - 1] += is_lossless ? 1 : 0.001F;
        apply(fuse_all, TN_VARS(OP(LINEAR, x, weight)));
        ck_assert(strstr(take_text(), is_lossless ? ", uint16[1, " : ", float32[1, "));
    }
}
END_TEST

START_TEST(a_layer_takes_in_what_follows_its_rounding) {
    TnVar *x = real_input(TN_INTS(3, 4));
    apply(fuse_all,
          TN_VARS(quantize(OP(RELU, OP(ADD, rounded(OP(CLAMP, layer(x), INT(-1), INT(2))), x)),
                           coarse)));
    ck_assert(
        strstr(take_text(),
               "None, 0, None, [0.25, 3, -1, 11], [0.25, 3, -128, 127], [0.5, 3, -128, 127])"));
    x = real_input(TN_INTS(3, 4));
    EXPECT_OUTLINE(fuse_all, "tenon::quantized_linear",
                   quantize(OP(TANH, rounded(layer(x))), coarse));
    x = real_input(TN_INTS(3, 4));
    EXPECT_OUTLINE(fuse_all, "tenon::quantized_linear tenon::chain",
                   quantize(OP(MUL, rounded(layer(x)), WEIGHT(4)), coarse));
    TnVar *y = layer(real_input(TN_INTS(3, 4)));
    EXPECT_OUTLINE(fuse_all, "tenon::quantized_linear " QUANTIZE, quantize(y, fine), y);
}
END_TEST

START_TEST(one_input_is_quantized_once_for_several_layers) {
    TnVar *x = INPUT(3, 4), *results[2];
    for (int i = 0; i < 2; i++) {
        TnVar *const *outs = OP(TENON_QUANTIZE_TOKENS, x)->producer->outs;
        results[i] = layer(OP(QUANTIZED_DEQUANTIZE_PER_TOKEN, outs[0], outs[1], outs[2], INT(-128),
                              INT(127), INT(TN_INT8), INT(TN_FLOAT32)));
    }
    ASSERT_OK(tn_graph_set_inputs(graph, TN_VARS(x)) &&
              tn_graph_set_outputs(graph, TN_VARS(results[0], results[1]), NULL) &&
              optimise(graph));
    expect_text(take_outline(),
                "tenon::quantize_tokens tenon::quantized_linear tenon::quantized_linear", __LINE__);
}
END_TEST

START_TEST(halves_are_widened_only_around_products) {
    TnVar *x = add_input(TN_FLOAT16, TN_INTS(3, 4), false);
    EXPECT_OUTLINE(
        fuse_all, "_to_copy tenon::linear _to_copy floor",
        OP(FLOOR, OP(TANH, OP(ADD, OP(LINEAR, x, constant(TN_FLOAT16, TN_INTS(4, 4), 0, 1)), x))));
    x = add_input(TN_BFLOAT16, TN_INTS(3, 4), false);
    EXPECT_OUTLINE(fuse_all, "_to_copy tenon::linear _to_copy",
                   OP(MUL, OP(LINEAR, x, constant(TN_BFLOAT16, TN_INTS(70, 4), 0, 1)),
                      constant(TN_BFLOAT16, TN_INTS(70), 1, 2)));
    x = add_input(TN_FLOAT16, TN_INTS(3, 4), false);
    EXPECT_OUTLINE(fuse_all, "add tanh", OP(TANH, OP(ADD, x, x)));
    x = add_input(TN_FLOAT16, TN_INTS(4, 4), false);
    TnVar *there_and_back =
        tn_emit_cast(graph, tn_emit_cast(graph, INPUT(2), TN_FLOAT16), TN_FLOAT32);
    EXPECT_OUTLINE(fuse_all, "_to_copy _to_copy _to_copy mm", there_and_back,
                   tn_emit_cast(graph, OP(MM, x, x), TN_FLOAT32));
}
END_TEST

TN_SUITE(codes_stay_codes_where_they_only_move, weights_stay_narrow_if_their_scales_go_by_channel,
         a_weight_that_was_widened_from_bfloat16_is_narrowed_again,
         a_layer_takes_in_what_follows_its_rounding, one_input_is_quantized_once_for_several_layers,
         halves_are_widened_only_around_products)
