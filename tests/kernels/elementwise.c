/* Elementwise operators of several operands: broadcasting, promotion, integers and refusals. */
#include "tests/support/support.h"

static TnTensor *random_tensor(TnDtype dtype, TnIntList sizes) {
    return tn_test_random(fixture, dtype, sizes, 0, 50);
}

static double broadcast_element(const TnTensor *tensor, const TnTensor *like, int64_t index) {
    TnTensor view;
    tn_broadcast_view(ctx, tensor, tn_sizes(like), &view);
    return tn_test_element(&view, index);
}

/* The operands hold small whole numbers, so every dtype subtracts them exactly. */
static void assert_subtracts(const TnTensor *a, const TnTensor *b, TnTensor *out) {
    ASSERT_OK(tn_sub_out(ctx, a, b, tn_int(1), out));
    for (int64_t i = 0; i < tn_numel(out); i++)
        if (tn_test_element(out, i) != broadcast_element(a, out, i) - broadcast_element(b, out, i))
            ck_abort_msg("%s - %s is wrong at %d", TN_SIZES_TEXT(a), TN_SIZES_TEXT(b), (int)i);
}

static TnTensor *whole_numbers(TnDtype dtype, TnIntList sizes) {
    TnTensor *tensor = OUT(dtype, sizes);
    tn_tensor_copy(ctx, tensor, random_tensor(TN_INT32, sizes));
    return tensor;
}

START_TEST(broadcasting_is_right_across_vectors_blocks_and_threads) {
    const TnIntList shapes[][3] = {{TN_INTS(3, 2500), TN_INTS(2500), TN_INTS(3, 2500)},
                                   {TN_INTS(900, 3), TN_INTS(3), TN_INTS(900, 3)},
                                   {TN_INTS(901, 1), TN_INTS(1, 5), TN_INTS(901, 5)},
                                   {TN_INTS(2, 1, 49), TN_INTS(33, 1), TN_INTS(2, 33, 49)},
                                   {TN_NO_INTS, TN_INTS(1, 67), TN_INTS(1, 67)},
                                   {TN_INTS(0, 1), TN_INTS(4), TN_INTS(0, 4)}};
    const TnDtype dtypes[] = {TN_FLOAT32, TN_BFLOAT16, TN_FLOAT16, TN_INT8, TN_INT16, TN_INT64};
    ctx->threads = test_threads();
    for (size_t shape = 0; shape < TN_COUNT(shapes); shape++) {
        for (size_t i = 0; i < TN_COUNT(dtypes); i++) {
            TnTensor *a = whole_numbers(dtypes[i], shapes[shape][0]);
            TnTensor *b = whole_numbers(dtypes[i], shapes[shape][1]);
            assert_subtracts(a, b, OUT(dtypes[i], shapes[shape][2]));
            assert_subtracts(tn_test_strided(fixture, a), whole_numbers(TN_INT32, tn_sizes(b)),
                             tn_test_strided(fixture, OUT(TN_FLOAT64, shapes[shape][2])));
        }
    }
}

/* The out starts inside a cache line, and its rows end inside others. */
START_TEST(an_out_beyond_the_caches_is_written_whole_and_no_further) {
    ctx->threads = test_threads();
    for (int64_t cols = 3; cols < 6000; cols = cols * 40 + 1) {
        int64_t rows = (1 << 21) / cols + 2;
        TnTensor *column = whole_numbers(TN_INT64, TN_INTS(rows, 1));
        TnTensor *row = whole_numbers(TN_INT64, TN_INTS(cols));
        TnTensor *whole = tn_test_full(fixture, TN_INT64, TN_INTS(rows + 2, cols), 99);
        TnTensor out = tn_view(whole);
        tn_view_narrow(&out, 0, 1, rows);
        ASSERT_OK(tn_sub_out(ctx, column, row, tn_int(1), &out));
        const int64_t *left = column->data, *right = row->data, *found = whole->data;
        bool is_right = true;
        for (int64_t i = -1; i <= rows; i++)
            for (int64_t j = 0; j < cols; j++)
                is_right &= *found++ == (i < 0 || i == rows ? 99 : left[i] - right[j]);
        ck_assert(is_right);
    }
}

START_TEST(shapes_that_do_not_broadcast_are_refused) {
    TnTensor *a = random_tensor(TN_FLOAT32, TN_INTS(2, 3)),
             *b = random_tensor(TN_FLOAT32, TN_INTS(2));
    TnTensor *out = OUT(TN_FLOAT32, TN_INTS(2, 3));
    ASSERT_REFUSED(tn_mul_out(ctx, a, b, out), "broadcast");
    ASSERT_REFUSED(CALL("aten::mul.out", tn_box_tensor(a), tn_box_tensor(b), tn_box_tensor(out)),
                   "broadcast");
    ASSERT_REFUSED(tn_where_self_out(ctx, OUT(TN_BOOL, TN_INTS(2)), a, a, out), "broadcast");
    ASSERT_REFUSED(tn_clamp_tensor_out(ctx, a, a, b, out), "broadcast");
}

START_TEST(an_input_cannot_grow_to_be_the_out) {
    TnTensor *row = tn_test_out(fixture, TN_FLOAT32, TN_INTS(3), TN_DYNAMIC_UNBOUND);
    ASSERT_REFUSED(tn_mul_out(ctx, row, random_tensor(TN_FLOAT32, TN_INTS(2, 3)), row),
                   "also an input");
}

START_TEST(a_result_wraps_in_its_own_dtype_before_a_wider_out) {
    TnTensor *a = TENSOR(TN_INT8, TN_INTS(2), 100, -128), *out = OUT(TN_INT32, TN_INTS(2));
    ASSERT_OK(tn_add_out(ctx, a, a, tn_int(1), out));
    ASSERT_EQUAL(out, TENSOR(TN_INT32, TN_INTS(2), -56, 0));
}

START_TEST(a_number_is_rounded_to_compare_with_a_half_but_not_to_scale_it) {
    TnTensor *tenth = TENSOR(TN_FLOAT16, TN_INTS(1), 0.1), *equal = OUT(TN_BOOL, TN_INTS(1));
    ASSERT_OK(tn_eq_scalar_out(ctx, tenth, tn_float(0.1), equal));
    ASSERT_EQUAL(equal, TENSOR(TN_BOOL, TN_INTS(1), true));
    ASSERT_OK(tn_mul_scalar_out(ctx, tenth, tn_float(1e5), tenth));
    ASSERT_EQUAL(tenth, TENSOR(TN_FLOAT16, TN_INTS(1), 10000));
}

START_TEST(integer_division_by_zero_is_refused_with_nothing_written) {
    TN_FOR_EACH_DTYPE(dtype, TN_INTEGER_DTYPES) {
        TnTensor *ones = tn_test_full(fixture, dtype, TN_INTS(9000), 1);
        TnTensor *divisor = tn_test_full(fixture, dtype, TN_INTS(9000), 2);
        TnTensor *out = tn_test_full(fixture, dtype, TN_INTS(9000), 1);
        tn_scalar_store(tn_int(0), dtype, (char *)divisor->data + 8999 * tn_dtype_size(dtype));
        ASSERT_REFUSED(tn_floor_divide_out(ctx, ones, divisor, out), "division by zero");
        ASSERT_REFUSED(tn_div_out_mode(ctx, ones, divisor, "trunc", out), "division by zero");
        ASSERT_REFUSED(tn_fmod_tensor_out(ctx, ones, divisor, out), "division by zero");
        ASSERT_REFUSED(tn_remainder_scalar_out(ctx, ones, tn_int(0), out), "division by zero");
        ASSERT_EQUAL(out, ones);
    }
    TnTensor *bytes = TENSOR(TN_UINT8, TN_INTS(1), 7);
    ASSERT_REFUSED(tn_fmod_scalar_out(ctx, bytes, tn_int(256), bytes), "division by zero");
}

START_TEST(the_lowest_integer_over_minus_one_wraps) {
    TN_FOR_EACH_DTYPE(dtype, TN_INTEGER_DTYPES & ~TN_ONLY(TN_UINT8)) {
        TnTensor *lowest = TENSOR(dtype, TN_INTS(1), -exp2(8.0 * (double)tn_dtype_size(dtype) - 1));
        TnTensor *minus_one = TENSOR(dtype, TN_INTS(1), -1), *out = OUT(dtype, TN_INTS(1));
        ASSERT_OK(tn_floor_divide_out(ctx, lowest, minus_one, out));
        ASSERT_EQUAL(out, lowest);
        ASSERT_OK(tn_remainder_tensor_out(ctx, lowest, minus_one, out));
        ASSERT_EQUAL(out, TENSOR(dtype, TN_INTS(1), 0));
    }
}

START_TEST(int64_quotients_are_exact_where_doubles_are_not) {
    TnTensor *a = OUT(TN_INT64, TN_INTS(16)), *out = OUT(TN_INT64, TN_INTS(16));
    int64_t *dividends = a->data, *quotients = out->data;
    for (int bits = 4; bits < 63; bits++) {
        for (int i = 0; i < 16; i++)
            dividends[i] = (i % 2 ? -1 : 1) * (((int64_t)1 << bits) - 1 - i);
        for (int64_t divisor = -3; divisor > INT64_MIN / 1021; divisor = divisor * 1021 + 1) {
            ASSERT_OK(tn_div_scalar_mode_out(ctx, a, tn_int(divisor), "trunc", out));
            for (int i = 0; i < 16; i++)
                ck_assert_int_eq(quotients[i], dividends[i] / divisor);
        }
    }
}

START_TEST(unsuitable_scalars_and_modes_are_refused) {
    TnTensor *ints = TENSOR(TN_INT8, TN_INTS(1), 1), *floats = TENSOR(TN_FLOAT32, TN_INTS(1), 1);
    TnTensor *bools = TENSOR(TN_BOOL, TN_INTS(1), true);
    ASSERT_REFUSED(tn_add_out(ctx, ints, ints, tn_float(0.5), ints), "cannot be scaled by a float");
    ASSERT_REFUSED(tn_add_out(ctx, ints, ints, tn_int(200), ints),
                   "'alpha': expected a value that fits int8");
    ASSERT_REFUSED(tn_sub_out(ctx, ints, bools, tn_int(1), ints),
                   "numbers to subtract, found bool");
    ASSERT_REFUSED(tn_div_out(ctx, ints, ints, ints), "a float32 result needs dtype");
    ASSERT_REFUSED(tn_div_out_mode(ctx, ints, ints, "up", ints), "found 'up'");
    ASSERT_REFUSED(tn_pow_tensor_scalar_out(ctx, ints, tn_int(-1), ints), "no negative power");
    ASSERT_REFUSED(tn_bitwise_and_tensor_out(ctx, ints, floats, floats), "found float32");
    ASSERT_REFUSED(tn_clamp_out(ctx, ints, tn_no_scalar(), tn_no_scalar(), ints), "found neither");
    ASSERT_REFUSED(tn_masked_fill_scalar_out(ctx, ints, bools, tn_int(128), ints), "'value'");
    ASSERT_REFUSED(tn_gelu_out(ctx, floats, "fast", floats), "found 'fast'");
    ASSERT_REFUSED(tn_glu_out(ctx, floats, 0, OUT(TN_FLOAT32, TN_INTS(0))), "an even size");
}

TN_SUITE(broadcasting_is_right_across_vectors_blocks_and_threads,
         an_out_beyond_the_caches_is_written_whole_and_no_further,
         shapes_that_do_not_broadcast_are_refused, an_input_cannot_grow_to_be_the_out,
         a_result_wraps_in_its_own_dtype_before_a_wider_out,
         a_number_is_rounded_to_compare_with_a_half_but_not_to_scale_it,
         integer_division_by_zero_is_refused_with_nothing_written,
         the_lowest_integer_over_minus_one_wraps, int64_quotients_are_exact_where_doubles_are_not,
         unsuitable_scalars_and_modes_are_refused)
