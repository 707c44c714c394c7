/* aten::stack.out. Every case goes through the typed entry point and through the registry. */
#include "tests/support/support.h"

typedef bool Stack(TnKernelContext *, TnTensorList, int64_t, TnTensor *);

static bool stack_by_name(TnKernelContext *context, TnTensorList tensors, int64_t dim,
                          TnTensor *out) {
    (void)context;
    return CALL("aten::stack.out", tn_box_tensors(tensors), tn_box_int(dim), tn_box_tensor(out));
}

static Stack *const ways[] = {tn_stack_out, stack_by_name};

/* Into static, bounded and unbounded outs, with `dim` counted from either end. */
static void expect_stack(TnTensorList tensors, int64_t dim, const TnTensor *expected) {
    TnDtype dtype = expected->dtype;
    for (size_t way = 0; way < 2 * TN_COUNT(ways); way++) {
        TnTensor *outs[] = {
            OUT(dtype, tn_sizes(expected)),
            tn_test_out(fixture, dtype, tn_sizes(expected), TN_DYNAMIC_BOUND),
            tn_test_out(fixture, dtype, TN_INTS(6, 6, 6), TN_DYNAMIC_BOUND),
            tn_test_out(fixture, dtype, TN_INTS(1, 1, 1), TN_DYNAMIC_UNBOUND),
        };
        for (size_t i = 0; i < TN_COUNT(outs); i++) {
            ASSERT_OK(ways[way / 2](ctx, tensors, way % 2 ? dim - expected->rank : dim, outs[i]));
            ASSERT_EQUAL(outs[i], expected);
            ck_assert_uint_ge(outs[i]->capacity, tn_nbytes(expected));
        }
    }
}

static void expect_refusal(TnTensorList tensors, int64_t dim, TnTensor *out, const char *cause) {
    ASSERT_OK(tn_tensor_fill(ctx, out, tn_int(1)));
    for (size_t way = 0; way < TN_COUNT(ways); way++)
        ASSERT_REFUSED(ways[way](ctx, tensors, dim, out), cause);
    ASSERT_EQUAL(out, tn_test_full(fixture, out->dtype, tn_sizes(out), 1));
}

static TnTensorList two_matrices(TnDtype dtype, TnTensor **room) {
    room[0] = TENSOR(dtype, TN_INTS(2, 3), 11, 12, 0, 14, 15, 16);
    room[1] = TENSOR(dtype, TN_INTS(2, 3), 21, 0, 23, 0, 25, 26);
    return (TnTensorList){room, 2};
}

START_TEST(stacks_in_front_in_every_dtype) {
    TN_FOR_EACH_DTYPE(dtype, TN_EVERY_DTYPE)
        expect_stack(two_matrices(dtype, (TnTensor *[2]){0}), 0,
                     TENSOR(dtype, TN_INTS(2, 2, 3), 11, 12, 0, 14, 15, 16, 21, 0, 23, 0, 25, 26));
}
END_TEST

START_TEST(stacks_in_the_middle_in_every_dtype) {
    TN_FOR_EACH_DTYPE(dtype, TN_EVERY_DTYPE)
        expect_stack(two_matrices(dtype, (TnTensor *[2]){0}), 1,
                     TENSOR(dtype, TN_INTS(2, 2, 3), 11, 12, 0, 21, 0, 23, 14, 15, 16, 0, 25, 26));
}
END_TEST

START_TEST(stacks_at_the_end_in_every_dtype) {
    TN_FOR_EACH_DTYPE(dtype, TN_EVERY_DTYPE)
        expect_stack(two_matrices(dtype, (TnTensor *[2]){0}), 2,
                     TENSOR(dtype, TN_INTS(2, 3, 2), 11, 21, 12, 0, 0, 23, 14, 0, 15, 25, 16, 26));
}
END_TEST

START_TEST(stacks_one_tensor_and_scalars) {
    TnTensor *three = TENSOR(TN_INT32, TN_NO_INTS, 3), *pair = TENSOR(TN_INT32, TN_INTS(2), 4, 5);
    expect_stack(TN_TENSORS(pair), 1, TENSOR(TN_INT32, TN_INTS(2, 1), 4, 5));
    expect_stack(TN_TENSORS(three, three, three), 0, TENSOR(TN_INT32, TN_INTS(3), 3, 3, 3));
}
END_TEST

START_TEST(stacks_empty_tensors) {
    TnTensor *empty = OUT(TN_INT16, TN_INTS(4, 0, 7));
    expect_stack(TN_TENSORS(empty, empty), 0, OUT(TN_INT16, TN_INTS(2, 4, 0, 7)));
    expect_stack(TN_TENSORS(empty, empty), 3, OUT(TN_INT16, TN_INTS(4, 0, 7, 2)));
}
END_TEST

START_TEST(casts_mixed_and_strided_inputs_to_the_out) {
    TnTensor *whole = tn_test_strided(fixture, TENSOR(TN_INT8, TN_INTS(2, 2), 1, -2, 3, -4));
    TnTensor *halves = TENSOR(TN_FLOAT16, TN_INTS(2, 2), 0.5, 1.5, 2.5, 3.5);
    expect_stack(TN_TENSORS(whole, halves), 2,
                 TENSOR(TN_FLOAT64, TN_INTS(2, 2, 2), 1, 0.5, -2, 1.5, 3, 2.5, -4, 3.5));
}
END_TEST

START_TEST(long_stacks_hold_each_input_at_its_index) {
    enum { MOST = 70 };
    static const int64_t counts[] = {2, 3, 8, MOST};
    ctx->threads = test_threads();
    for (size_t round = 0; round < 3 * TN_COUNT(counts); round++) {
        int64_t count = counts[round / 3], dim = (int64_t)round % 3, cols = 2003 / count;
        TnTensor *inputs[MOST],
            *out = tn_test_out(fixture, TN_INT32, TN_NO_INTS, TN_DYNAMIC_UNBOUND);
        for (int64_t i = 0; i < count; i++)
            inputs[i] = tn_test_random(fixture, TN_INT32, TN_INTS(29, cols), 0, 1e6);
        ASSERT_OK(tn_stack_out(ctx, (TnTensorList){inputs, (size_t)count}, dim, out));
        for (int64_t i = 0; i < count; i++) {
            TnTensor slice = tn_view(out);
            ASSERT_OK(tn_view_select(ctx, &slice, dim, i));
            ASSERT_EQUAL(&slice, inputs[i]);
        }
        tn_tensor_release(out);
    }
}
END_TEST

START_TEST(refuses_an_empty_list) {
    expect_refusal((TnTensorList){NULL, 0}, 0, OUT(TN_INT32, TN_INTS(0)), "an empty list");
}
END_TEST

START_TEST(refuses_a_dim_out_of_range) {
    static const int64_t dims[] = {3, 8, -4, -9, INT64_MAX, INT64_MIN};
    TnTensor *single = TENSOR(TN_INT32, TN_INTS(1, 1), 5);
    for (size_t i = 0; i < TN_COUNT(dims); i++)
        expect_refusal(TN_TENSORS(single), dims[i], OUT(TN_INT32, TN_INTS(1, 1, 1)),
                       "expected a dim in [-3, 2]");
}
END_TEST

START_TEST(refuses_inputs_of_different_shapes) {
    expect_refusal(TN_TENSORS(OUT(TN_INT8, TN_INTS(2, 3)), OUT(TN_INT8, TN_INTS(3, 2))), 0,
                   OUT(TN_INT8, TN_INTS(2, 2, 3)), "tensors[1] to have shape [2, 3]");
}
END_TEST

START_TEST(refuses_an_out_that_the_inputs_cannot_be_cast_to) {
    expect_refusal(two_matrices(TN_FLOAT32, (TnTensor *[2]){0}), 0, OUT(TN_INT64, TN_INTS(2, 2, 3)),
                   "found int64");
    expect_refusal(two_matrices(TN_UINT8, (TnTensor *[2]){0}), 0, OUT(TN_BOOL, TN_INTS(2, 2, 3)),
                   "found bool");
}
END_TEST

START_TEST(refuses_a_static_out_of_another_shape) {
    TnTensor *room[2];
    TnTensorList tensors = two_matrices(TN_INT32, room);
    TnIntList wrong[] = {TN_INTS(2, 2, 3, 1), TN_INTS(4, 3), TN_INTS(2, 3, 2), TN_INTS(2, 5, 4)};
    for (size_t i = 0; i < TN_COUNT(wrong); i++)
        expect_refusal(tensors, 0, OUT(TN_INT32, wrong[i]), "expected shape [2, 2, 3]");
}
END_TEST

START_TEST(refuses_a_bounded_out_that_is_too_small) {
    expect_refusal(two_matrices(TN_INT32, (TnTensor *[2]){0}), 0,
                   tn_test_out(fixture, TN_INT32, TN_INTS(11), TN_DYNAMIC_BOUND),
                   "needs 48 bytes, but the capacity is 44");
}
END_TEST

TN_SUITE(stacks_in_front_in_every_dtype, stacks_in_the_middle_in_every_dtype,
         stacks_at_the_end_in_every_dtype, stacks_one_tensor_and_scalars, stacks_empty_tensors,
         casts_mixed_and_strided_inputs_to_the_out, long_stacks_hold_each_input_at_its_index,
         refuses_an_empty_list, refuses_a_dim_out_of_range, refuses_inputs_of_different_shapes,
         refuses_an_out_that_the_inputs_cannot_be_cast_to, refuses_a_static_out_of_another_shape,
         refuses_a_bounded_out_that_is_too_small)
