/* Making and resizing tensors. */
#include "tests/support/support.h"

static TnText strides_of(const TnTensor *tensor) {
    return tn_ints_text((TnIntList){tensor->strides, (size_t)tensor->rank});
}

START_TEST(a_static_tensor_keeps_its_shape) {
    TnTensor *tensor = OUT(TN_FLOAT32, TN_INTS(2, 3));
    ASSERT_OK(tn_tensor_resize(ctx, tensor, TN_INTS(2, 3)));
    ASSERT_REFUSED(tn_tensor_resize(ctx, tensor, TN_INTS(3, 2)), "static tensor of shape [2, 3]");
}
END_TEST

START_TEST(a_bounded_tensor_resizes_within_its_capacity) {
    TnTensor *tensor = tn_test_out(fixture, TN_INT16, TN_INTS(4, 5), TN_DYNAMIC_BOUND);
    void *data = tensor->data;
    ASSERT_OK(tn_tensor_resize(ctx, tensor, TN_INTS(0)));
    ASSERT_OK(tn_tensor_resize(ctx, tensor, TN_INTS(2, 5, 2)));
    ASSERT_REFUSED(tn_tensor_resize(ctx, tensor, TN_INTS(21)), "42 bytes, but the capacity is 40");
    ck_assert_str_eq(TN_SIZES_TEXT(tensor), "[2, 5, 2]");
    ck_assert_ptr_eq(tensor->data, data);
}
END_TEST

START_TEST(an_unbounded_tensor_grows_out_of_borrowed_memory) {
    int32_t borrowed[] = {7, 8};
    TnTensor tensor;
    ASSERT_OK(tn_tensor_wrap(ctx, &tensor, TN_INT32, TN_INTS(2), borrowed));
    tensor.dynamism = TN_DYNAMIC_UNBOUND;
    ASSERT_OK(tn_tensor_resize(ctx, &tensor, TN_INTS(10, 10)));
    ASSERT_OK(tn_tensor_resize(ctx, &tensor, TN_INTS(100, 10)));
    ck_assert(tensor.capacity >= 4000 && tn_test_element(&tensor, 1) == 8);
    ASSERT_OK(tn_tensor_fill(ctx, &tensor, tn_int(1)));
    ck_assert_int_eq(borrowed[0], 7);
    tn_tensor_release(&tensor);
    tn_tensor_release(&tensor);
}
END_TEST

START_TEST(resizing_keeps_channels_last) {
    TnTensor *tensor = tn_test_out(fixture, TN_FLOAT32, TN_INTS(2, 3, 4, 5), TN_DYNAMIC_BOUND);
    tn_tensor_set_dim_order(tensor, (uint8_t[]){0, 2, 3, 1});
    ASSERT_OK(tn_tensor_resize(ctx, tensor, TN_INTS(1, 3, 1, 1)));
    ASSERT_OK(tn_tensor_resize(ctx, tensor, TN_INTS(2, 3, 2, 4)));
    ck_assert_str_eq(strides_of(tensor).chars, "[24, 1, 12, 3]");
    ck_assert(!tn_is_contiguous(tensor));
    ASSERT_OK(tn_tensor_resize(ctx, tensor, TN_INTS(6, 8)));
    ck_assert(tn_is_contiguous(tensor));
}
END_TEST

START_TEST(impossible_tensors_are_refused) {
    TnTensor tensor;
    int64_t ones[TN_MAX_RANK + 1] = {0};
    ASSERT_REFUSED(tn_tensor_wrap(ctx, &tensor, TN_INT8, TN_INTS(2, -1), NULL), "negative size");
    ASSERT_REFUSED(tn_tensor_wrap(ctx, &tensor, (TnDtype)13, TN_INTS(2), NULL),
                   "13 is not a dtype");
    ASSERT_REFUSED(tn_tensor_wrap(ctx, &tensor, TN_INT8, (TnIntList){ones, TN_COUNT(ones)}, NULL),
                   "at most 16 dimensions");
    ASSERT_REFUSED(tn_tensor_allocate(ctx, &tensor, TN_INT8, TN_INTS(0, INT64_MAX, 2), TN_STATIC),
                   "too large");
    tn_tensor_release(&tensor);
}
END_TEST

START_TEST(long_shapes_are_cut_short_in_messages) {
    int64_t sizes[TN_MAX_RANK];
    for (size_t i = 0; i < TN_COUNT(sizes); i++)
        sizes[i] = INT64_MIN;
    TnText text = tn_ints_text((TnIntList){sizes, TN_COUNT(sizes)});
    ck_assert_str_eq(strrchr(text.chars, ','), ", ...]");
    ck_assert_str_eq(tn_ints_text(TN_NO_INTS).chars, "[]");
}
END_TEST

TN_SUITE(a_static_tensor_keeps_its_shape, a_bounded_tensor_resizes_within_its_capacity,
         an_unbounded_tensor_grows_out_of_borrowed_memory, resizing_keeps_channels_last,
         impossible_tensors_are_refused, long_shapes_are_cut_short_in_messages)
