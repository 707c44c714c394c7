/* Pooling: ties, NaN, divisors, layouts and refusals. */
#include "tenon/ops.h"
#include "tests/support/support.h"

static bool max_pool(const TnTensor *self, TnIntList kernel, TnIntList padding, TnTensor *out,
                     TnTensor *indices) {
    return tn_max_pool2d_with_indices_out(ctx, self, kernel, TN_NO_INTS, padding, TN_INTS(1), false,
                                          out, indices);
}

static TnTensor *channels_last(TnTensor *tensor) {
    tn_tensor_set_dim_order(tensor, (const uint8_t[]){0, 2, 3, 1});
    return tensor;
}

START_TEST(a_tie_goes_to_the_first_in_row_order_and_nan_to_the_last) {
    TnTensor *self = TENSOR(TN_FLOAT32, TN_INTS(3, 2, 2), 0, 7, 7, 0, 9, NAN, NAN, 9, -INFINITY,
                            -INFINITY, -INFINITY, -INFINITY);
    TnIntList sizes = TN_INTS(3, 1, 1);
    TnTensor *out = OUT(TN_FLOAT32, sizes), *indices = OUT(TN_INT64, sizes);
    ASSERT_OK(max_pool(self, TN_INTS(2), TN_INTS(0), out, indices));
    ASSERT_EQUAL(out, TENSOR(TN_FLOAT32, sizes, 7, NAN, -INFINITY));
    ASSERT_EQUAL(indices, TENSOR(TN_INT64, sizes, 1, 2, 0));
}
END_TEST

START_TEST(padding_never_wins_a_maximum) {
    TnIntList sizes = TN_INTS(1, 2, 2);
    TnTensor *self = TENSOR(TN_INT8, sizes, -128, -3, -2, -1), *out = OUT(TN_INT8, sizes);
    ASSERT_OK(max_pool(self, TN_INTS(2), TN_INTS(1), out, OUT(TN_INT64, sizes)));
    ASSERT_EQUAL(out, self);
}
END_TEST

START_TEST(layouts_and_threads_change_no_bit) {
    TnIntList sizes = TN_INTS(2, 21, 67, 45), pooled = TN_INTS(2, 21, 34, 23);
    TnTensor *planar = tn_test_random(fixture, TN_FLOAT32, sizes, -1, 1);
    TnTensor *interleaved = channels_last(OUT(TN_FLOAT32, sizes));
    TnTensor *expected = OUT(TN_FLOAT32, pooled), *out = channels_last(OUT(TN_FLOAT32, pooled));
    ASSERT_OK(tn_tensor_copy(ctx, interleaved, planar));
    tn_avg_pool2d_out(ctx, planar, TN_INTS(3), TN_INTS(2), TN_INTS(1), false, false, NULL,
                      expected);
    ctx->threads = test_threads();
    tn_avg_pool2d_out(ctx, interleaved, TN_INTS(3), TN_INTS(2), TN_INTS(1), false, false, NULL,
                      out);
    ASSERT_EQUAL(out, expected);
}
END_TEST

START_TEST(the_average_of_a_constant_is_that_constant) {
    static const TnDtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_FLOAT16, TN_BFLOAT16, TN_INT64};
    for (size_t i = 0; i < TN_COUNT(dtypes); i++) {
        TnTensor *self = tn_test_full(fixture, dtypes[i], TN_INTS(2, 49, 61), 3);
        TnTensor *out = OUT(dtypes[i], TN_INTS(2, 1, 3));
        ASSERT_OK(tn_adaptive_avg_pool2d_out(ctx, self, TN_INTS(1, 3), out));
        ASSERT_EQUAL(out, tn_test_full(fixture, dtypes[i], TN_INTS(2, 1, 3), 3));
    }
}
END_TEST

START_TEST(an_integer_average_truncates_once) {
    TnTensor *self = TENSOR(TN_INT64, TN_INTS(2, 2, 2), 1, 1, 2, 0, -1, -2, -2, -2);
    TnTensor *out = OUT(TN_INT64, TN_INTS(2, 1, 1));
    ASSERT_OK(
        tn_avg_pool2d_out(ctx, self, TN_INTS(2), TN_NO_INTS, TN_INTS(0), false, true, NULL, out));
    ASSERT_EQUAL(out, TENSOR(TN_INT64, TN_INTS(2, 1, 1), 1, -1));
}
END_TEST

START_TEST(impossible_windows_are_refused) {
    TnTensor *self = tn_test_full(fixture, TN_FLOAT32, TN_INTS(1, 4, 4), 1);
    TnTensor *out = OUT(TN_FLOAT32, TN_INTS(1, 2, 2)), *indices = OUT(TN_INT64, TN_INTS(1, 2, 2));
    ASSERT_REFUSED(max_pool(self, TN_INTS(0), TN_INTS(0), out, indices),
                   "'kernel_size' to be from 1");
    ASSERT_REFUSED(max_pool(self, TN_INTS(INT64_MAX), TN_INTS(0), out, indices), "to 2^31 - 1");
    ASSERT_REFUSED(max_pool(self, TN_INTS(2, 2, 2), TN_INTS(0), out, indices), "1 or 2 items");
    ASSERT_REFUSED(max_pool(self, TN_INTS(2), TN_INTS(2), out, indices), "at most half");
    ASSERT_REFUSED(max_pool(self, TN_INTS(5), TN_INTS(0), out, indices), "does not fit");
    ASSERT_REFUSED(tn_avg_pool2d_out(ctx, self, TN_INTS(2), TN_NO_INTS, TN_INTS(0), false, true,
                                     &(int64_t){0}, out),
                   "'divisor_override'");
    ASSERT_REFUSED(tn_adaptive_avg_pool2d_out(ctx, self, TN_INTS(2, INT64_MAX), out), "too large");
}
END_TEST

START_TEST(a_gradient_index_out_of_range_is_refused) {
    TnTensor *self = tn_test_full(fixture, TN_FLOAT32, TN_INTS(1, 2, 2), 1);
    TnTensor *grad = TENSOR(TN_FLOAT32, TN_INTS(1, 1, 1), 5);
    for (int index = -1; index <= 4; index += 5)
        ASSERT_REFUSED(tn_max_pool2d_with_indices_backward_grad_input(
                           ctx, grad, self, TN_INTS(2), TN_INTS(2), TN_INTS(0), TN_INTS(1), false,
                           TENSOR(TN_INT64, TN_INTS(1, 1, 1), index),
                           OUT(TN_FLOAT32, tn_sizes(self))),
                       "out of range for 4 pixels");
}
END_TEST

TN_SUITE(a_tie_goes_to_the_first_in_row_order_and_nan_to_the_last, padding_never_wins_a_maximum,
         layouts_and_threads_change_no_bit, the_average_of_a_constant_is_that_constant,
         an_integer_average_truncates_once, impossible_windows_are_refused,
         a_gradient_index_out_of_range_is_refused)
