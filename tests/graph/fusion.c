/* The passes that turn several calls into one, each beside patterns that only look the same. */
#include "tests/graph/graphs.h"

static TnVar *gelu(TnVar *x, double cubic) {
    TnVar *inner = OP(ADD, x, OP(MUL_SCALAR, OP(POW_TENSOR_SCALAR, x, REAL(3)), REAL(cubic)));
    TnVar *gate = OP(ADD_SCALAR, OP(TANH, OP(MUL_SCALAR, inner, REAL(sqrt(M_2_PI)))), REAL(1));
    return OP(MUL, gate, OP(MUL_SCALAR, x, REAL(0.5)));
}

static TnVar *rms_norm(TnVar *x, TnVar *measured, int64_t dim) {
    TnVar *mean = OP(MEAN, OP(MUL, measured, measured), INTS(dim), BOOL(true));
    return OP(MUL, x, OP(RSQRT, OP(ADD_SCALAR, mean, REAL(1e-5))));
}

static TnVar *attention_weights(int64_t dim, bool hides) {
    TnVar *query = INPUT(2, 4, 3), *key = INPUT(2, 3, 4);
    TnVar *scores = OP(MUL_SCALAR, OP(BMM, query, key), REAL(0.5));
    if (hides)
        scores = OP(WHERE_SELF, add_input(TN_BOOL, TN_INTS(4, 4), false), scores, WEIGHT(1));
    return OP(SOFTMAX, scores, INT(dim), BOOL(false));
}

static TnVar *convolve(TnVar *x, TnVar *weight, bool transposed) {
    return OP(CONVOLUTION, x, weight, NONE, INTS(1), INTS(0), INTS(1), BOOL(transposed), INTS(0),
              INT(1));
}

static TnVar *linear(void) {
    TnVar *x = INPUT(4, 4);
    return OP(LINEAR, x, WEIGHT(4, 4));
}

static bool fuse_and_pack(TnGraph *built) {
    return tn_fuse_products(built) && tn_fuse_epilogues(built) && tn_fold_constants(built) &&
           tn_pack_weights(built);
}

START_TEST(activations) {
    TnVar *x = INPUT(2);
    EXPECT_OUTLINE(tn_fuse_activations, "silu", OP(MUL, x, OP(SIGMOID, x)));
    x = INPUT(2);
    EXPECT_OUTLINE(tn_fuse_activations, "sigmoid mul", OP(MUL, INPUT(2), OP(SIGMOID, x)));
    EXPECT_OUTLINE(tn_fuse_activations, "gelu", gelu(INPUT(2), 0.044715));
    EXPECT_OUTLINE(tn_fuse_activations, "pow mul add mul tanh add mul mul", gelu(INPUT(2), 0.0447));
}
END_TEST

START_TEST(rms_norms) {
    TnVar *x = INPUT(3, 3);
    EXPECT_OUTLINE(tn_fuse_rms_norm, "tenon::rms_norm", OP(MUL, rms_norm(x, x, -1), WEIGHT(3)));
    x = INPUT(3, 3);
    EXPECT_OUTLINE(tn_fuse_rms_norm, "tenon::rms_norm mul",
                   OP(MUL, rms_norm(x, x, 1), WEIGHT(3, 1)));
    x = INPUT(3, 3);
    EXPECT_OUTLINE(tn_fuse_rms_norm, "mul mean add rsqrt mul", rms_norm(x, x, 0));
    x = INPUT(3, 3);
    EXPECT_OUTLINE(tn_fuse_rms_norm, "mul mean add rsqrt mul", rms_norm(x, INPUT(3, 3), -1));
}
END_TEST

START_TEST(attention) {
    TnVar *weights = attention_weights(-1, false);
    EXPECT_OUTLINE(tn_fuse_attention,
                   "view_copy view_copy permute_copy view_copy tenon::attention select_copy",
                   OP(BMM, weights, INPUT(2, 4, 3)));
    weights = attention_weights(-1, true);
    apply(tn_fuse_attention, TN_VARS(OP(BMM, weights, INPUT(2, 4, 3))));
    ck_assert(strstr(take_text(), "tenon::attention.hidden_out"));
    weights = attention_weights(1, false);
    EXPECT_OUTLINE(tn_fuse_attention, "bmm mul _softmax bmm", OP(BMM, weights, INPUT(2, 4, 3)));
    weights = attention_weights(-1, false);
    EXPECT_OUTLINE(tn_fuse_attention, "bmm mul _softmax bmm", OP(BMM, weights, INPUT(2, 4, 3)),
                   weights);
}
END_TEST

START_TEST(products_with_constant_weights) {
    EXPECT_OUTLINE(tn_fuse_products, "tenon::pack_weight tenon::linear", linear());
    TnVar *x = INPUT(4, 4);
    EXPECT_OUTLINE(tn_fuse_products, "mm", OP(MM, x, x));
    x = INPUT(4, 4);
    EXPECT_OUTLINE(tn_fuse_products, "addmm", OP(ADDMM, WEIGHT(4), x, WEIGHT(4, 4), INT(2)));
    x = INPUT(2, 4, 4);
    EXPECT_OUTLINE(tn_fuse_products, "bmm", OP(BMM, x, WEIGHT(2, 4, 4)));
    x = INPUT(1, 2, 5);
    EXPECT_OUTLINE(tn_fuse_products, "convolution", convolve(x, WEIGHT(2, 2, 3), true));
}
END_TEST

START_TEST(only_padding_with_zeros_is_absorbed) {
    TnVar *x = INPUT(1, 2, 5);
    EXPECT_OUTLINE(fuse_and_pack, "tenon::convolution",
                   convolve(OP(CONSTANT_PAD_ND, x, INTS(1, 2)), WEIGHT(2, 2, 3), false));
    x = INPUT(1, 2, 5);
    EXPECT_OUTLINE(fuse_and_pack, "constant_pad_nd tenon::convolution",
                   convolve(OP(CONSTANT_PAD_ND, x, INTS(1, 2), INT(1)), WEIGHT(2, 2, 3), false));
}
END_TEST

START_TEST(epilogues_in_their_order) {
    TnVar *y = linear();
    EXPECT_OUTLINE(fuse_and_pack, "tenon::linear",
                   OP(TANH, OP(RELU, OP(ADD, OP(MUL, y, WEIGHT(4)), INPUT(4, 4)))));
    y = linear();
    EXPECT_OUTLINE(fuse_and_pack, "tenon::linear add", OP(ADD, OP(RELU, y), INPUT(4, 4)));
    y = linear();
    EXPECT_OUTLINE(fuse_and_pack, "tenon::linear mul", OP(MUL, y, WEIGHT(4, 1)));
    y = linear();
    EXPECT_OUTLINE(fuse_and_pack, "tenon::linear relu", OP(RELU, y), y);
}
END_TEST

START_TEST(nothing_fuses_across_the_border_of_a_region) {
    TnVar *y = linear(), *out = tn_var_like(graph, y);
    ASSERT_OK(tn_begin_then(graph, add_input(TN_BOOL, TN_NO_INTS, false)) &&
              tn_begin_else(graph, TN_VARS(OP(RELU, y))));
    ASSERT_OK(tn_end_cond(graph, TN_VARS(OP(RELU, linear())), TN_VARS(out)));
    EXPECT_OUTLINE(fuse_and_pack, "tenon::linear { relu } { tenon::linear }", out);
}
END_TEST

START_TEST(chains) {
    EXPECT_OUTLINE(tn_fuse_chains, "tenon::chain", OP(NEG, OP(EXP, OP(SIN, INPUT(4)))));
    TnVar *kept = OP(EXP, INPUT(4));
    EXPECT_OUTLINE(tn_fuse_chains, "exp neg", OP(NEG, kept), kept);
    EXPECT_OUTLINE(tn_fuse_chains, "abs neg",
                   OP(NEG, OP(ABS, add_input(TN_INT32, TN_INTS(4), false))));
    TnVar *x = INPUT(4);
    EXPECT_OUTLINE(tn_fuse_chains, "exp add", OP(ADD, OP(EXP, x), x, INT(2)));
}
END_TEST

TN_SUITE(activations, rms_norms, attention, products_with_constant_weights,
         only_padding_with_zeros_is_absorbed, epilogues_in_their_order,
         nothing_fuses_across_the_border_of_a_region, chains)
