/* aten::constant_pad_nd.out, through the typed entry point and through the registry. */
#include "tests/support/support.h"

typedef bool Pad(TnKernelContext *, const TnTensor *, TnIntList, TnScalar, TnTensor *);

static bool pad_by_name(TnKernelContext *context, const TnTensor *self, TnIntList pad,
                        TnScalar value, TnTensor *out) {
    (void)context;
    return CALL("aten::constant_pad_nd.out", tn_box_tensor(self), tn_box_ints(pad),
                tn_box_scalar(value), tn_box_tensor(out));
}

static Pad *const ways[] = {tn_constant_pad_nd_out, pad_by_name};

enum { FILLER = 9 };

/* Into static, bounded and unbounded outs. */
static void expect_padded(const TnTensor *self, TnIntList pad, const TnTensor *expected) {
    for (size_t way = 0; way < TN_COUNT(ways); way++) {
        TnTensor *outs[] = {
            OUT(self->dtype, tn_sizes(expected)),
            tn_test_out(fixture, self->dtype, TN_INTS(tn_numel(expected) + 5), TN_DYNAMIC_BOUND),
            tn_test_out(fixture, self->dtype, TN_INTS(1, 1, 1), TN_DYNAMIC_UNBOUND),
        };
        for (size_t i = 0; i < TN_COUNT(outs); i++) {
            ASSERT_OK(ways[way](ctx, self, pad, tn_int(FILLER), outs[i]));
            ASSERT_EQUAL(outs[i], expected);
        }
    }
}

/* `self` has the shape [2, 1, 2], and holds 1, 2, 3 and 4. */
static void expect_in_every_dtype(TnIntList pad, TnIntList sizes, TnFloatList values) {
    TN_FOR_EACH_DTYPE(dtype, TN_EVERY_DTYPE)
        expect_padded(TENSOR(dtype, TN_INTS(2, 1, 2), 1, 2, 3, 4), pad,
                      tn_test_tensor(fixture, dtype, sizes, values));
}

/* For an int8 `self` of the shape [2, 3]. */
static void expect_refusal(TnIntList pad, int64_t value, TnTensor *out, const char *cause) {
    TnTensor *self = TENSOR(TN_INT8, TN_INTS(2, 3), 1, 2, 3, 4, 5, 6);
    ASSERT_OK(tn_tensor_fill(ctx, out, tn_int(-1)));
    for (size_t way = 0; way < TN_COUNT(ways); way++)
        ASSERT_REFUSED(ways[way](ctx, self, pad, tn_int(value), out), cause);
    ASSERT_EQUAL(out, tn_test_full(fixture, out->dtype, tn_sizes(out), -1));
}

START_TEST(pads_each_dim_alone) {
    expect_in_every_dtype(TN_INTS(2, 1), TN_INTS(2, 1, 5), TN_FLOATS(9, 9, 1, 2, 9, 9, 9, 3, 4, 9));
    expect_in_every_dtype(TN_INTS(0, 0, 0, 1), TN_INTS(2, 2, 2), TN_FLOATS(1, 2, 9, 9, 3, 4, 9, 9));
    expect_in_every_dtype(TN_INTS(0, 0, 0, 0, 2, 1), TN_INTS(5, 1, 2),
                          TN_FLOATS(9, 9, 9, 9, 1, 2, 3, 4, 9, 9));
}
END_TEST

START_TEST(pads_two_dims) {
    expect_in_every_dtype(TN_INTS(0, 1, 1, 0), TN_INTS(2, 2, 3),
                          TN_FLOATS(9, 9, 9, 1, 2, 9, 9, 9, 9, 3, 4, 9));
    expect_in_every_dtype(TN_INTS(1, 0, 0, 0, 0, 1), TN_INTS(3, 1, 3),
                          TN_FLOATS(9, 1, 2, 9, 3, 4, 9, 9, 9));
}
END_TEST

START_TEST(pads_every_dim) {
    expect_in_every_dtype(TN_INTS(1, 0, 0, 1, 1, 0), TN_INTS(3, 2, 3),
                          TN_FLOATS(9, 9, 9, 9, 9, 9, 9, 1, 2, 9, 9, 9, 9, 3, 4, 9, 9, 9));
}
END_TEST

START_TEST(no_pads_copy) {
    expect_in_every_dtype(TN_NO_INTS, TN_INTS(2, 1, 2), TN_FLOATS(1, 2, 3, 4));
    expect_padded(TENSOR(TN_INT8, TN_NO_INTS, 5), TN_NO_INTS, TENSOR(TN_INT8, TN_NO_INTS, 5));
}
END_TEST

START_TEST(negative_pads_crop) {
    expect_in_every_dtype(TN_INTS(-1, 2), TN_INTS(2, 1, 3), TN_FLOATS(2, 9, 9, 4, 9, 9));
    expect_in_every_dtype(TN_INTS(0, -1, 0, 0, -1, 0), TN_INTS(1, 1, 1), TN_FLOATS(3));
    expect_in_every_dtype(TN_INTS(1, -2), TN_INTS(2, 1, 1), TN_FLOATS(9, 9));
}
END_TEST

START_TEST(an_empty_input_gives_only_padding) {
    expect_padded(OUT(TN_FLOAT32, TN_INTS(2, 0)), TN_INTS(1, 2),
                  tn_test_full(fixture, TN_FLOAT32, TN_INTS(2, 3), FILLER));
}
END_TEST

/* The input, laid over a tensor full of the filler. */
static TnTensor *framed(const TnTensor *self, TnIntList pad) {
    TnTensor frame = tn_view(self);
    for (size_t i = 0; i < pad.count; i++)
        frame.sizes[self->rank - 1 - (int)i / 2] += pad.items[i];
    TnTensor *whole = tn_test_full(fixture, self->dtype, tn_sizes(&frame), FILLER);
    TnTensor body = tn_view(whole);
    for (size_t i = 0; i < pad.count; i += 2) {
        int dim = self->rank - 1 - (int)i / 2;
        tn_view_narrow(&body, dim, pad.items[i], self->sizes[dim]);
    }
    ASSERT_OK(tn_tensor_copy(ctx, &body, self));
    return whole;
}

START_TEST(pads_rows_of_every_length) {
    static const TnDtype dtypes[] = {TN_UINT8, TN_INT16, TN_FLOAT32, TN_FLOAT64};
    for (size_t i = 0; i < TN_COUNT(dtypes); i++) {
        for (int64_t cols = 1; cols < 70; cols++) {
            TnTensor *self = tn_test_random(fixture, dtypes[i], TN_INTS(3, 3, cols), 10, 100);
            TnIntList pad = TN_INTS(cols % 3, cols % 7 * cols % 20, cols % 2, cols % 5 / 2);
            TnTensor *expected = framed(self, pad), *out = OUT(dtypes[i], tn_sizes(expected));
            ASSERT_OK(tn_constant_pad_nd_out(ctx, self, pad, tn_int(FILLER), out));
            ASSERT_EQUAL(out, expected);
        }
    }
}
END_TEST

START_TEST(pads_large_and_strided_inputs_on_threads) {
    ctx->threads = test_threads();
    TnTensor *self = tn_test_random(fixture, TN_FLOAT32, TN_INTS(5, 71, 131), 10, 100);
    TnIntList pad = TN_INTS(3, 40, 1, 2, 0, 1);
    expect_padded(self, pad, framed(self, pad));
    expect_padded(tn_test_strided(fixture, self), pad, framed(self, pad));
}
END_TEST

START_TEST(refuses_an_odd_number_of_pads) {
    expect_refusal(TN_INTS(0, 1, 0), 0, OUT(TN_INT8, TN_INTS(2, 4)), "an even length");
}
END_TEST

START_TEST(refuses_more_pads_than_dims) {
    expect_refusal(TN_INTS(0, 1, 0, 0, 0, 0), 0, OUT(TN_INT8, TN_INTS(2, 4)), "at most 4 entries");
}
END_TEST

START_TEST(refuses_an_out_of_another_dtype) {
    expect_refusal(TN_INTS(0, 1), 0, OUT(TN_INT16, TN_INTS(2, 4)), "found int16");
}
END_TEST

START_TEST(refuses_an_out_that_cannot_take_the_shape) {
    expect_refusal(TN_INTS(0, 1), 0, OUT(TN_INT8, TN_INTS(2, 3)), "expected shape [2, 4]");
    expect_refusal(TN_INTS(0, 1), 0, tn_test_out(fixture, TN_INT8, TN_INTS(7), TN_DYNAMIC_BOUND),
                   "the capacity is 7");
}
END_TEST

START_TEST(refuses_impossible_pads_and_values) {
    TnTensor *out = OUT(TN_INT8, TN_INTS(2, 4));
    expect_refusal(TN_INTS(5, -4), 0, out, "crops more than shape [2, 3] holds");
    expect_refusal(TN_INTS(INT64_MIN, 0), 0, out, "crops more");
    expect_refusal(TN_INTS(INT64_MAX, 1), 0, out, "an impossible size");
    expect_refusal(TN_INTS(0, 1), 128, out, "fits int8");
}
END_TEST

TN_SUITE(pads_each_dim_alone, pads_two_dims, pads_every_dim, no_pads_copy, negative_pads_crop,
         an_empty_input_gives_only_padding, pads_rows_of_every_length,
         pads_large_and_strided_inputs_on_threads, refuses_an_odd_number_of_pads,
         refuses_more_pads_than_dims, refuses_an_out_of_another_dtype,
         refuses_an_out_that_cannot_take_the_shape, refuses_impossible_pads_and_values)
