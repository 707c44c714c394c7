/* Quantization: rounding, saturation, packed codes and refusals. */
#include "tenon/ops.h"
#include "tests/support/support.h"

START_TEST(ties_round_to_even_and_the_rest_saturates) {
    TnTensor *input = TENSOR(TN_FLOAT32, TN_INTS(6), 0.5, 1.5, -2.5, 1e30, -INFINITY, NAN);
    TnTensor *bytes = OUT(TN_INT8, TN_INTS(6)), *words = OUT(TN_INT32, TN_INTS(6));
    tn_quantized_decomposed_quantize_per_tensor_out(ctx, input, 1, 1, -127, 127, TN_INT8, bytes);
    ASSERT_EQUAL(bytes, TENSOR(TN_INT8, TN_INTS(6), 1, 3, -1, 127, -127, -127));
    tn_quantized_decomposed_quantize_per_tensor_out(ctx, input, 1, 0, INT32_MIN, INT32_MAX,
                                                    TN_INT32, words);
    ASSERT_EQUAL(words, TENSOR(TN_INT32, TN_INTS(6), 0, 2, -2, INT32_MAX, INT32_MIN, INT32_MIN));
}
END_TEST

START_TEST(chosen_parameters_bring_tokens_back_within_a_step) {
    TnIntList sizes = TN_INTS(3, 70), tokens = TN_INTS(3, 1);
    TnTensor *input = tn_test_random(fixture, TN_FLOAT32, sizes, -1, 4),
             *back = OUT(TN_FLOAT32, sizes);
    TnTensor *scales = OUT(TN_FLOAT64, tokens), *zeros = OUT(TN_INT64, tokens),
             *codes = OUT(TN_INT8, sizes);
    tn_quantized_decomposed_choose_qparams_per_token_asymmetric_out(ctx, input, TN_INT8, scales,
                                                                    zeros);
    tn_quantized_decomposed_quantize_per_token_out(ctx, input, scales, zeros, -128, 127, TN_INT8,
                                                   codes);
    tn_quantized_decomposed_dequantize_per_token_out(ctx, codes, scales, zeros, -128, 127, TN_INT8,
                                                     TN_FLOAT32, back);
    ASSERT_OK(tn_test_within(ctx, back, input, 0, 5.0 / 255));
}
END_TEST

START_TEST(empty_tensors_pass_through) {
    TnIntList sizes = TN_INTS(0, 40);
    TnTensor *scales = OUT(TN_FLOAT32, TN_INTS(0)), *zeros = OUT(TN_INT64, TN_INTS(0));
    TnTensor *real = OUT(TN_FLOAT32, sizes), *codes = OUT(TN_INT8, sizes);
    ASSERT_OK(tn_quantized_decomposed_quantize_per_channel_out(ctx, real, scales, zeros, 0, -128,
                                                               127, TN_INT8, codes));
    ASSERT_OK(tn_quantized_decomposed_dequantize_per_channel_out(ctx, codes, scales, NULL, 0, -128,
                                                                 127, TN_INT8, TN_NO_DTYPE, real));
}
END_TEST

START_TEST(packed_codes_come_in_executorchs_order) {
    TnTensor *weight = TENSOR(TN_UINT8, TN_INTS(1, 1), 0xe4),
             *scale = TENSOR(TN_FLOAT32, TN_INTS(1), 1);
    TnTensor *index = TENSOR(TN_INT64, TN_INTS(1), 0);
    TnTensor *pair = OUT(TN_FLOAT32, TN_INTS(1, 2)), *four = OUT(TN_FLOAT32, TN_INTS(1, 4));
    tn_quantized_decomposed_embedding_4bit_out(ctx, weight, scale, NULL, -8, 7, index, pair);
    ASSERT_EQUAL(pair, TENSOR(TN_FLOAT32, TN_INTS(1, 2), 6, -4));
    tn_quantized_decomposed_embedding_2bit_out(ctx, weight, scale, NULL, -2, 1, index, four);
    ASSERT_EQUAL(four, TENSOR(TN_FLOAT32, TN_INTS(1, 4), -2, -1, 0, 1));
}
END_TEST

START_TEST(parameters_that_do_not_fit_are_refused) {
    TnIntList sizes = TN_INTS(2, 3);
    TnTensor *real = tn_test_full(fixture, TN_FLOAT32, sizes, 1),
             *codes = tn_test_full(fixture, TN_INT8, sizes, 1);
    TnTensor *scales = TENSOR(TN_FLOAT32, TN_INTS(2), 1, 1),
             *zeros = TENSOR(TN_INT64, TN_INTS(2), 0, 2);
    ASSERT_REFUSED(
        tn_quantized_decomposed_quantize_per_tensor_out(ctx, real, 1, 0, 0, 255, TN_INT8, codes),
        "a range of int8");
    ASSERT_REFUSED(tn_quantized_decomposed_quantize_per_channel_out(ctx, real, scales, zeros, 1,
                                                                    -128, 127, TN_INT8, codes),
                   "'scales' to have 3 elements");
    ASSERT_REFUSED(tn_quantized_decomposed_embedding_byte_out(ctx, codes, scales, NULL, -128, 127,
                                                              zeros, real),
                   "index 2 is out of range");
    ASSERT_REFUSED(tn_quantized_decomposed_embedding_byte_out(
                       ctx, codes, tn_test_full(fixture, TN_FLOAT32, TN_INTS(2, 2), 1), NULL, -128,
                       127, zeros, real),
                   "evenly");
}
END_TEST

TN_SUITE(ties_round_to_even_and_the_rest_saturates,
         chosen_parameters_bring_tokens_back_within_a_step, empty_tensors_pass_through,
         packed_codes_come_in_executorchs_order, parameters_that_do_not_fit_are_refused)
