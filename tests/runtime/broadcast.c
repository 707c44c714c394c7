/* The public broadcast helpers. */
#include "tests/support/support.h"

START_TEST(view_repeats_a_single_element) {
    TnTensor view;
    ASSERT_OK(tn_broadcast_view(ctx, TENSOR(TN_INT32, TN_INTS(1), 9), TN_INTS(2, 3), &view));
    ASSERT_EQUAL(&view, tn_test_full(fixture, TN_INT32, TN_INTS(2, 3), 9));
}
END_TEST

START_TEST(view_of_the_same_shape_is_the_tensor) {
    TnTensor view, *square = TENSOR(TN_INT32, TN_INTS(2, 2), 1, 2, 3, 4);
    ASSERT_OK(tn_broadcast_view(ctx, square, TN_INTS(2, 2), &view));
    ASSERT_EQUAL(&view, square);
    ck_assert_ptr_eq(view.data, square->data);
    ck_assert_ptr_null(view.allocator);
}
END_TEST

START_TEST(view_stretches_rows_and_columns) {
    TnTensor view;
    ASSERT_OK(tn_broadcast_view(ctx, TENSOR(TN_INT32, TN_INTS(1, 2), 5, 6), TN_INTS(2, 2), &view));
    ASSERT_EQUAL(&view, TENSOR(TN_INT32, TN_INTS(2, 2), 5, 6, 5, 6));
    ASSERT_OK(tn_broadcast_view(ctx, TENSOR(TN_INT32, TN_INTS(2, 1), 5, 6), TN_INTS(2, 2), &view));
    ASSERT_EQUAL(&view, TENSOR(TN_INT32, TN_INTS(2, 2), 5, 5, 6, 6));
}
END_TEST

START_TEST(shapes_that_meet_need_not_contain_each_other) {
    TnIntList shapes[] = {TN_INTS(1, 2), TN_INTS(2, 1), TN_INTS(1), TN_INTS(2, 2), TN_NO_INTS};
    for (size_t i = 0; i < TN_COUNT(shapes); i++) {
        ck_assert(tn_broadcastable_to(shapes[i], TN_INTS(2, 2)));
        for (size_t j = 0; j < TN_COUNT(shapes); j++)
            ck_assert(tn_broadcastable(shapes[i], shapes[j]));
    }
    ck_assert(!tn_broadcastable_to(TN_INTS(2, 1), TN_INTS(1, 2)));
    ck_assert(!tn_broadcastable_to(TN_INTS(3), TN_INTS(2, 1)));
    ck_assert(!tn_broadcastable_to(TN_INTS(1, 3), TN_INTS(3)));
    ck_assert(!tn_broadcastable(TN_INTS(3), TN_INTS(2, 2)));
    ck_assert(!tn_broadcastable(TN_INTS(0), TN_INTS(2)));
}
END_TEST

START_TEST(impossible_broadcasts_fail) {
    TnTensor view;
    TnShape common;
    ASSERT_REFUSED(tn_broadcast_view(ctx, OUT(TN_INT32, TN_INTS(3)), TN_INTS(2, 1), &view),
                   "[3] cannot be broadcast to [2, 1]");
    ASSERT_REFUSED(tn_broadcast_view(ctx, OUT(TN_INT32, TN_INTS(2, 1)), TN_INTS(1, 2), &view),
                   "[2, 1] cannot be broadcast to [1, 2]");
    ASSERT_REFUSED(tn_broadcast_sizes(ctx, TN_INTS(3), TN_INTS(2, 2), &common),
                   "[3] and [2, 2] cannot be broadcast together");
}
END_TEST

START_TEST(common_shape) {
    TnShape common;
    ASSERT_OK(tn_broadcast_sizes(ctx, TN_INTS(2, 1), TN_INTS(5, 1, 2), &common));
    ck_assert_str_eq(tn_ints_text(tn_shape_sizes(&common)).chars, "[5, 2, 2]");
    ASSERT_OK(tn_broadcast_sizes(ctx, tn_shape_sizes(&common), TN_INTS(0, 1, 1, 1), &common));
    ck_assert_str_eq(tn_ints_text(tn_shape_sizes(&common)).chars, "[0, 5, 2, 2]");
}
END_TEST

START_TEST(offsets_and_indices_are_inverse) {
    TnTensor *tensor = OUT(TN_INT32, TN_INTS(4, 3, 5));
    for (int64_t offset = 0; offset < 60; offset++) {
        int64_t index[3];
        tn_offset_to_index(tn_sizes(tensor), offset, index);
        ck_assert(index[0] == offset / 15 && index[1] == offset / 5 % 3 && index[2] == offset % 5);
        ck_assert_int_eq(tn_index_to_offset(tensor, (TnIntList){index, 3}), offset);
    }
}
END_TEST

START_TEST(stretched_dimensions_do_not_move_the_offset) {
    TnTensor *tensor = OUT(TN_INT32, TN_INTS(2, 1, 3, 1));
    for (int64_t i = 0; i < 4; i++) {
        ck_assert_int_eq(tn_index_to_offset(tensor, TN_INTS(0, 0, 0, i)), 0);
        ck_assert_int_eq(tn_index_to_offset(tensor, TN_INTS(0, i, 2, 3)), 2);
        ck_assert_int_eq(tn_index_to_offset(tensor, TN_INTS(i, 1, 1, 1, 1)), 4);
    }
}
END_TEST

TN_SUITE(view_repeats_a_single_element, view_of_the_same_shape_is_the_tensor,
         view_stretches_rows_and_columns, shapes_that_meet_need_not_contain_each_other,
         impossible_broadcasts_fail, common_shape, offsets_and_indices_are_inverse,
         stretched_dimensions_do_not_move_the_offset)
