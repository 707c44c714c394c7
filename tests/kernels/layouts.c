/* The layouts that copies and factories ask for, and the limits of views. */
#include "tests/support/support.h"

static TnOutSpec infer(const char *name, const TnValue *args, size_t count) {
    TnOutSpec spec = {0};
    TnPlan plan = {.outs = &spec, .capacity = 1};
    ASSERT_OK(tn_infer(ctx, tn_registry_find(builtins(), name), args, count, &plan));
    return spec;
}

#define INFER(name, ...) infer(name, (TnValue[]){__VA_ARGS__}, TN_COUNT(((TnValue[]){__VA_ARGS__})))

static void expect_strides(TnOutSpec spec, TnIntList strides) {
    ck_assert(spec.has_strides);
    for (size_t dim = 0; dim < strides.count; dim++)
        ck_assert_int_eq(spec.strides[dim], strides.items[dim]);
}

START_TEST(shape_functions_report_the_layout_asked_for) {
    TnIntList sizes = TN_INTS(2, 3, 4, 5), channels_last = TN_INTS(60, 1, 15, 3);
    TnTensor *image = OUT(TN_FLOAT32, sizes);
    TnValue self = tn_box_tensor(image), none = tn_box_none();
    expect_strides(INFER("aten::clone.out", self, tn_box_int(TN_CHANNELS_LAST), none),
                   channels_last);
    expect_strides(INFER("dim_order_ops::_to_dim_order_copy.out", self, tn_box_bool(false),
                         tn_box_ints(TN_INTS(0, 2, 3, 1)), none),
                   channels_last);
    expect_strides(
        INFER("aten::empty_strided.out", tn_box_ints(sizes), tn_box_ints(channels_last), none),
        channels_last);

    tn_tensor_set_dim_order(image, (uint8_t[]){0, 2, 3, 1});
    expect_strides(INFER("aten::full_like.out", self, tn_box_int(1), none, none), channels_last);
    ck_assert(!INFER("aten::clone.out", self, tn_box_int(TN_CONTIGUOUS_FORMAT), none).has_strides);
}
END_TEST

START_TEST(a_given_out_keeps_its_own_strides) {
    TnTensor *self = tn_test_random(fixture, TN_INT32, TN_INTS(1, 2, 3, 4), 0, 100);
    TnTensor *out = OUT(TN_INT32, tn_sizes(self));
    ASSERT_OK(tn_clone_out(ctx, self, TN_CHANNELS_LAST, out));
    ck_assert(tn_is_contiguous(out));
    ASSERT_EQUAL(out, self);
}
END_TEST

START_TEST(as_strided_stays_within_the_extent) {
    TnTensor *self = TENSOR(TN_INT8, TN_INTS(6), 0, 1, 2, 3, 4, 5);
    TnTensor *out = OUT(TN_INT8, TN_INTS(2, 2));
    TnIntList size = tn_sizes(out);
    ASSERT_OK(tn_as_strided_copy_out(ctx, self, size, TN_INTS(1, 3), &(int64_t){1}, out));
    ASSERT_EQUAL(out, TENSOR(TN_INT8, size, 1, 4, 2, 5));
    ASSERT_REFUSED(tn_as_strided_copy_out(ctx, self, size, TN_INTS(1, 3), &(int64_t){2}, out),
                   "beyond the 6 elements");
    ASSERT_REFUSED(tn_as_strided_copy_out(ctx, self, size, TN_INTS(1, -1), NULL, out), "negative");
    ASSERT_REFUSED(tn_as_strided_copy_out(ctx, self, size, TN_INTS(1, INT64_MAX), NULL, out),
                   "too large");
}
END_TEST

START_TEST(extreme_offsets_are_clamped) {
    TnTensor *self = TENSOR(TN_INT8, TN_INTS(2, 2), 1, 2, 3, 4), *out = OUT(TN_INT8, TN_INTS(2, 2));
    ASSERT_OK(tn_tril_out(ctx, self, INT64_MAX, out));
    ASSERT_EQUAL(out, self);
    ASSERT_OK(tn_triu_out(ctx, self, INT64_MIN, out));
    ASSERT_EQUAL(out, self);
    ASSERT_OK(tn_roll_out(ctx, self, TN_INTS(INT64_MIN, INT64_MAX), TN_INTS(0, 1), out));
    ASSERT_EQUAL(out, TENSOR(TN_INT8, TN_INTS(2, 2), 2, 1, 4, 3));
    ASSERT_OK(tn_diagonal_copy_out(ctx, self, INT64_MIN, 0, 1, OUT(TN_INT8, TN_INTS(0))));
}
END_TEST

START_TEST(a_list_of_outs_must_match_the_pieces) {
    TnTensor *self = TENSOR(TN_INT8, TN_INTS(5), 1, 2, 3, 4, 5), *first = OUT(TN_INT8, TN_INTS(3));
    ASSERT_REFUSED(tn_split_copy_tensor_out(ctx, self, 3, 0, TN_TENSORS(first)),
                   "expected 2 outs, found 1");
}
END_TEST

TN_SUITE(shape_functions_report_the_layout_asked_for, a_given_out_keeps_its_own_strides,
         as_strided_stays_within_the_extent, extreme_offsets_are_clamped,
         a_list_of_outs_must_match_the_pieces)
