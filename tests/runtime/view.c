/* Views. */
#include "tests/support/support.h"

static TnTensor counting(void) {
    return tn_view(TENSOR(TN_INT32, TN_INTS(2, 3, 2), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
}

START_TEST(steps_compose) {
    TnTensor view = counting();
    ASSERT_OK(tn_view_permute(ctx, &view, TN_INTS(-1, 0, 1)) && tn_view_select(ctx, &view, 0, -1));
    ASSERT_EQUAL(&view, TENSOR(TN_INT32, TN_INTS(2, 3), 1, 3, 5, 7, 9, 11));
    ASSERT_OK(tn_view_slice(ctx, &view, 1, -9, INT64_MAX, 2) &&
              tn_view_transpose(ctx, &view, 0, 1));
    ASSERT_EQUAL(&view, TENSOR(TN_INT32, TN_INTS(2, 2), 1, 7, 5, 11));
    ASSERT_OK(tn_view_slice(ctx, &view, 0, 1, 2, INT64_MAX) &&
              tn_view_squeeze(ctx, &view, TN_INTS(0, 1)));
    ASSERT_OK(tn_view_unsqueeze(ctx, &view, -1) && tn_view_expand(ctx, &view, TN_INTS(1, -1, 2)));
    ASSERT_EQUAL(&view, TENSOR(TN_INT32, TN_INTS(1, 2, 2), 5, 5, 11, 11));
}
END_TEST

START_TEST(bad_steps_are_refused) {
    TnTensor view = counting();
    ASSERT_REFUSED(tn_view_permute(ctx, &view, TN_INTS(0, 1)), "expected 3 dims");
    ASSERT_REFUSED(tn_view_permute(ctx, &view, TN_INTS(0, 2, -1)), "dim 2 is given twice");
    ASSERT_REFUSED(tn_view_transpose(ctx, &view, 0, 3), "dim in [-3, 2], found 3");
    ASSERT_REFUSED(tn_view_slice(ctx, &view, 0, 0, 1, 0), "positive step");
    ASSERT_REFUSED(tn_view_select(ctx, &view, 1, -4), "index -4 is out of range");
    ASSERT_REFUSED(tn_view_expand(ctx, &view, TN_INTS(2, 6, 2)), "cannot be broadcast");
    ck_assert_str_eq(TN_SIZES_TEXT(&view), "[2, 3, 2]");
}
END_TEST

START_TEST(one_size_can_be_inferred) {
    TnShape shape;
    ASSERT_OK(tn_resolve_sizes(ctx, TN_INTS(2, -1), 12, &shape));
    ck_assert_int_eq(shape.sizes[1], 6);
    ASSERT_REFUSED(tn_resolve_sizes(ctx, TN_INTS(5, -1), 12, &shape), "does not suit 12");
    ASSERT_REFUSED(tn_resolve_sizes(ctx, TN_INTS(0, -1), 0, &shape), "does not suit 0");
    ASSERT_REFUSED(tn_resolve_sizes(ctx, TN_INTS(-1, -1), 4, &shape), "more than one -1");
}
END_TEST

START_TEST(a_reshape_keeps_the_order_of_elements_or_declines) {
    TnIntList orders[] = {TN_INTS(0, 1, 2), TN_INTS(2, 0, 1), TN_INTS(1, 2, 0), TN_INTS(2, 1, 0)};
    TnIntList shapes[] = {TN_INTS(12), TN_INTS(2, 6), TN_INTS(6, 1, 2), TN_INTS(3, 4),
                          TN_INTS(2, 2, 3)};
    const bool possible[][5] = {{1, 1, 1, 1, 1}, {0, 1, 0, 0, 1}, {0, 0, 1, 0, 0}, {0, 0, 0, 0, 0}};
    for (size_t i = 0; i < TN_COUNT(orders); i++) {
        for (size_t j = 0; j < TN_COUNT(shapes); j++) {
            TnTensor permuted = counting();
            ASSERT_OK(tn_view_permute(ctx, &permuted, orders[i]));
            TnTensor reshaped = permuted;
            ck_assert_int_eq(tn_view_try_reshape(&reshaped, shapes[j]), possible[i][j]);
            for (int64_t element = 0; element < 12; element++)
                ck_assert(tn_test_element(&reshaped, element) ==
                          tn_test_element(&permuted, element));
        }
    }
}
END_TEST

TN_SUITE(steps_compose, bad_steps_are_refused, one_size_can_be_inferred,
         a_reshape_keeps_the_order_of_elements_or_declines)
