/* tenon::chain.out against the separate operators. */
#include "tenon/chain.h"

#include "tests/support/support.h"

static const TnFloatList no_constants;

/* Values: x, bias; 0.1, -1, 2; then the steps from 5. */
static void assert_same_as_separate(TnTensor *x, TnTensor *bias) {
    TnTensor *sum = OUT(x->dtype, tn_sizes(x)), *gate = OUT(x->dtype, tn_sizes(x));
    tn_add_out(ctx, x, bias, tn_int(1), sum);
    tn_mul_scalar_out(ctx, sum, tn_float(0.1), gate);
    tn_add_scalar_out(ctx, gate, tn_float(0.1), tn_int(1), gate);
    tn_tanh_out(ctx, gate, gate);
    tn_mul_out(ctx, sum, gate, gate);
    tn_clamp_out(ctx, gate, tn_int(-1), tn_int(2), gate);
    tn_sub_out(ctx, gate, x, tn_int(1), gate);
    TnIntList steps = TN_INTS(TN_CHAIN_ADD, 0, 1, 0, TN_CHAIN_MUL, 5, 2, 0, TN_CHAIN_ADD, 6, 2, 0,
                              TN_CHAIN_EXP, 7, 0, 0, TN_CHAIN_TANH, 7, 0, 0, TN_CHAIN_MUL, 5, 9, 0,
                              TN_CHAIN_CLAMP, 10, 3, 4, TN_CHAIN_SUB, 11, 0, 0);
    ASSERT_OK(tn_tenon_chain_out(ctx, TN_TENSORS(x, bias), TN_FLOATS(0.1, -1, 2), steps, x));
    ASSERT_EQUAL(x, gate);
}

START_TEST(a_chain_in_place_gives_the_bits_of_its_operators) {
    ctx->threads = test_threads();
    TN_FOR_EACH_DTYPE(dtype, TN_FLOAT_DTYPES) {
        for (int64_t cols = 3; cols < 6000; cols *= 12) {
            TnTensor *x = tn_test_random(fixture, dtype, TN_INTS(12000 / cols, cols), -9, 9);
            TnTensor *bias = tn_test_random(fixture, dtype, TN_INTS(cols), -1, 1);
            assert_same_as_separate(tn_test_strided(fixture, x), bias);
            assert_same_as_separate(x, bias);
        }
    }
}

START_TEST(unsound_steps_are_refused) {
    TnTensor *x = TENSOR(TN_FLOAT32, TN_INTS(1), 1);
    const struct {
        TnIntList steps;
        const char *cause;
    } cases[] = {{TN_NO_INTS, "'steps': expected 1 to 16, found 0"},
                 {TN_INTS(TN_CHAIN_EXP, 0), "4 ints a step"},
                 {TN_INTS(TN_CHAIN_OPERATION_COUNT, 0, 0, 0), "step 0: expected an operation"},
                 {TN_INTS(TN_CHAIN_ADD, 0, 1, 0), "numbered below 1, found 1"},
                 {TN_INTS(TN_CHAIN_EXP, -1, 0, 0), "found -1"},
                 {TN_INTS(TN_CHAIN_LEAKY_RELU, 0, 0, 0), "a constant slope"}};
    for (size_t i = 0; i < TN_COUNT(cases); i++)
        ASSERT_REFUSED(tn_tenon_chain_out(ctx, TN_TENSORS(x), no_constants, cases[i].steps, x),
                       cases[i].cause);
    ASSERT_REFUSED(tn_tenon_chain_out(ctx, TN_TENSORS(x, x, x, x, x, x, x, x), no_constants,
                                      TN_INTS(TN_CHAIN_EXP, 0, 0, 0), x),
                   "'inputs': expected 1 to 7, found 8");
}

TN_SUITE(a_chain_in_place_gives_the_bits_of_its_operators, unsound_steps_are_refused)
