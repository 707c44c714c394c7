/* Sorting, selecting and searching, held to the definition of a stable order. */
#include <string.h>

#include "tests/support/support.h"

/* On either side of each change of method. */
static const int64_t lengths[] = {1, 2, 17, 33, 65, 128, 129, 700, 5000};

static TnTensor *any_out(TnDtype dtype) {
    return tn_test_out(fixture, dtype, TN_INTS(0), TN_DYNAMIC_UNBOUND);
}

/* Many ties and, among floats, both zeros, both infinities and perhaps NaNs of both signs. */
static TnTensor *lane_of(TnDtype dtype, int64_t length, bool has_nans) {
    const double specials[] = {0.0, -0.0, INFINITY, -INFINITY, 1 + 0x1p-50, 1, NAN, -NAN};
    TnTensor *lane =
        tn_test_random(fixture, dtype, TN_INTS(length), dtype == TN_UINT8 ? 0 : -99, 99);
    for (int64_t i = 0; tn_is_float(dtype) && i < length; i += 3)
        tn_scalar_store(tn_float(specials[i % (has_nans ? 8 : 5)]), dtype,
                        (char *)lane->data + (size_t)i * tn_dtype_size(dtype));
    return lane;
}

static bool is_less(double a, double b) {
    return a < b || (isnan(b) && !isnan(a));
}

/* As neighbours are in a strict order, no index repeats. */
static bool is_stable_order(const TnTensor *lane, const TnTensor *values, const TnTensor *indices,
                            bool descending) {
    const int64_t *order = indices->data;
    size_t size = tn_dtype_size(lane->dtype);
    for (int64_t i = 0; i < tn_numel(lane); i++) {
        double value = tn_test_element(values, i), previous = tn_test_element(values, i - (i > 0));
        double low = descending ? value : previous, high = descending ? previous : value;
        if (order[i] < 0 || order[i] >= tn_numel(lane) || is_less(high, low) ||
            (i > 0 && !is_less(low, high) && order[i - 1] >= order[i]))
            return false;
        const char *source = (const char *)lane->data + (size_t)order[i] * size;
        if (isnan(value) ? !isnan(tn_test_element(lane, order[i]))
                         : memcmp((const char *)values->data + (size_t)i * size, source, size) != 0)
            return false;
    }
    return true;
}

START_TEST(sorts_stably_with_nan_greatest) {
    TN_FOR_EACH_DTYPE(dtype, TN_REAL_DTYPES) {
        for (size_t i = 0; i < 2 * TN_COUNT(lengths); i++) {
            TnTensor *lane = lane_of(dtype, lengths[i / 2], true);
            TnTensor *values = any_out(dtype), *indices = any_out(TN_INT64);
            ASSERT_OK(tn_sort_values(ctx, lane, 0, i % 2, values, indices));
            ck_assert_msg(is_stable_order(lane, values, indices, i % 2), "%d of %s",
                          (int)lengths[i / 2], tn_dtype_name(dtype));
        }
    }
}

START_TEST(the_top_few_begin_the_sorted_order) {
    TN_FOR_EACH_DTYPE(dtype, TN_FLOAT_DTYPES | TN_INTEGER_DTYPES) {
        for (size_t i = 0; i < 2 * TN_COUNT(lengths); i++) {
            TnTensor *lane = lane_of(dtype, lengths[i / 2], true);
            TnTensor *values = any_out(dtype), *order = any_out(TN_INT64), *top = any_out(TN_INT64);
            ASSERT_OK(tn_sort_values(ctx, lane, 0, i % 2, values, order));
            for (int64_t k = 0; k <= lengths[i / 2]; k = 3 * k + 1) {
                ASSERT_OK(tn_topk_values(ctx, lane, k, 0, i % 2, true, values, top));
                TnTensor first = tn_view(order);
                tn_view_narrow(&first, 0, 0, k);
                ASSERT_EQUAL(top, &first);
            }
        }
    }
}

START_TEST(the_median_is_the_lower_middle_of_the_sorted_order) {
    TN_FOR_EACH_DTYPE(dtype, TN_FLOAT_DTYPES | TN_INTEGER_DTYPES) {
        for (size_t i = 0; i < TN_COUNT(lengths); i++) {
            TnTensor *lane = lane_of(dtype, lengths[i], false);
            TnTensor *values = any_out(dtype), *order = any_out(TN_INT64),
                     *index = any_out(TN_INT64);
            ASSERT_OK(tn_sort_values(ctx, lane, 0, false, values, order) &&
                      tn_median_dim_values(ctx, lane, 0, false, values, index));
            ck_assert_double_eq(tn_test_element(index, 0),
                                tn_test_element(order, (lengths[i] - 1) / 2));
        }
    }
}

START_TEST(a_median_with_nans_is_the_first_of_them) {
    TnTensor *value = any_out(TN_FLOAT32), *index = any_out(TN_INT64);
    ASSERT_OK(tn_median_dim_values(ctx, TENSOR(TN_FLOAT32, TN_INTS(5), 3, 1, -NAN, 2, NAN), 0,
                                   false, value, index));
    ASSERT_EQUAL(value, TENSOR(TN_FLOAT32, TN_NO_INTS, NAN));
    ASSERT_EQUAL(index, TENSOR(TN_INT64, TN_NO_INTS, 2));
}

START_TEST(refusals_say_what_is_wrong) {
    TnTensor *self = TENSOR(TN_FLOAT32, TN_INTS(3), 1, 2, 3);
    TnTensor *values = any_out(TN_FLOAT32), *places = any_out(TN_INT64);
    ASSERT_REFUSED(tn_topk_values(ctx, self, 4, 0, true, true, values, places),
                   "expected k from 0 to 3, found 4");
    ASSERT_REFUSED(tn_searchsorted_tensor_out(ctx, self, self, false, false, "up", NULL, places),
                   "found \"up\"");
    ASSERT_REFUSED(tn_searchsorted_tensor_out(ctx, self, self, false, true, "left", NULL, places),
                   "right is true");
    ASSERT_REFUSED(tn_searchsorted_tensor_out(ctx, self, self, false, false, NULL,
                                              TENSOR(TN_INT64, TN_INTS(3), 0, 3, 1), places),
                   "expected sorter to hold indices below 3, found 3");
    ASSERT_REFUSED(tn_bucketize_tensor_out(ctx, self, self, true, false, places),
                   "needs dtype int32");
}

TN_SUITE(sorts_stably_with_nan_greatest, the_top_few_begin_the_sorted_order,
         the_median_is_the_lower_middle_of_the_sorted_order,
         a_median_with_nans_is_the_first_of_them, refusals_say_what_is_wrong)
