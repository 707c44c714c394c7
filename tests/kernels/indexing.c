/* What recorded samples cannot show of indexing: updates in place, order, and clean refusals. */
#include "tests/support/support.h"

#define INDEX(sizes, ...) TENSOR(TN_INT64, sizes, __VA_ARGS__)

static bool is_direct(const char *name, const TnValue *args, size_t count) {
    const TnKernel *kernel = tn_registry_find(builtins(), name), *prepared = NULL;
    return tn_prepare(ctx, kernel, args, count, &prepared) && prepared;
}

START_TEST(a_cache_is_updated_in_place_without_scratch) {
    TnTensor *cache = tn_test_full(fixture, TN_FLOAT16, TN_INTS(3, 2), 0);
    TnTensor *row = TENSOR(TN_FLOAT16, TN_INTS(1, 2), 5, 6);
    TnValue args[] = {tn_box_tensor(cache), tn_box_tensors(TN_TENSORS(INDEX(TN_INTS(1), -1))),
                      tn_box_tensor(row), tn_box_bool(false), tn_box_tensor(cache)};
    ck_assert(is_direct("aten::index_put.out", args, TN_COUNT(args)));
    ASSERT_OK(call_by_name("aten::index_put.out", args, TN_COUNT(args)));
    ASSERT_OK(tn_slice_scatter_out(ctx, cache, row, 0, NULL, &(int64_t){1}, 1, cache));
    ASSERT_OK(tn_scatter_value_out(ctx, cache, 0, INDEX(TN_INTS(1, 1), 1), tn_int(7), cache));
    ASSERT_EQUAL(cache, TENSOR(TN_FLOAT16, TN_INTS(3, 2), 5, 6, 7, 0, 5, 6));
    ck_assert_uint_eq(ctx->scratch.peak, 0);
}
END_TEST

START_TEST(the_out_may_be_the_values_or_the_index) {
    TnTensor *self = INDEX(TN_INTS(3), 10, 20, 30), *values = INDEX(TN_INTS(3), 1, 2, 3);
    TnTensor *index = INDEX(TN_INTS(3), 2, 0, 0);
    ASSERT_OK(tn_index_put_out(ctx, self, TN_TENSORS(index), values, true, values));
    ASSERT_EQUAL(values, INDEX(TN_INTS(3), 15, 20, 31));
    ASSERT_OK(tn_scatter_src_out(ctx, self, 0, index, values, index));
    ASSERT_EQUAL(index, INDEX(TN_INTS(3), 31, 20, 15));
}
END_TEST

START_TEST(the_last_value_for_a_place_wins_whatever_the_strides) {
    TnTensor *self = tn_test_full(fixture, TN_INT32, TN_INTS(2), 0);
    TnTensor *index = tn_test_strided(fixture, INDEX(TN_INTS(2, 2), 1, 0, 0, 1));
    TnTensor *values = tn_test_strided(fixture, TENSOR(TN_INT32, TN_INTS(2, 2), 1, 2, 3, 4));
    ASSERT_OK(tn_index_put_(ctx, self, TN_TENSORS(index), values, false));
    ASSERT_EQUAL(self, TENSOR(TN_INT32, TN_INTS(2), 3, 4));
}
END_TEST

START_TEST(colliding_sums_lose_nothing_on_threads) {
    enum { COUNT = 60000 };
    ctx->threads = test_threads();
    TnTensor *sums = tn_test_full(fixture, TN_BFLOAT16, TN_INTS(2), 0);
    ASSERT_OK(tn_scatter_add_out(ctx, sums, 0, tn_test_full(fixture, TN_INT32, TN_INTS(COUNT), 1),
                                 tn_test_full(fixture, TN_BFLOAT16, TN_INTS(COUNT), 1), sums));
    ASSERT_EQUAL(sums, TENSOR(TN_BFLOAT16, TN_INTS(2), 0, COUNT));
}
END_TEST

START_TEST(a_bad_index_is_named_and_nothing_is_written) {
    static const int64_t bad[] = {3, -4, INT64_MAX, INT64_MIN};
    TnTensor *self = TENSOR(TN_FLOAT32, TN_INTS(3, 1), 1, 2, 3), *one = OUT(TN_FLOAT32, TN_INTS(1));
    TnTensor *out = tn_test_full(fixture, TN_FLOAT32, TN_INTS(3, 1), 8);
    TnTensor *list = INDEX(TN_INTS(3), 0, 1, 2), column = tn_view(list);
    ASSERT_OK(tn_view_unsqueeze(ctx, &column, 1));
    for (size_t i = 0; i < TN_COUNT(bad); i++) {
        const char *cause = i == 0 ? "index 3 is out of range" : "for a dimension of size 3";
        ((int64_t *)list->data)[2] = bad[i];
        ASSERT_REFUSED(tn_embedding_out(ctx, self, list, -1, false, false, out), cause);
        ASSERT_REFUSED(tn_index_select_out(ctx, self, 0, list, out), cause);
        ASSERT_REFUSED(tn_index_tensor_out(ctx, self, TN_TENSORS(list), out), cause);
        ASSERT_REFUSED(tn_index_put_out(ctx, self, TN_TENSORS(list), one, false, out), cause);
        ASSERT_REFUSED(tn_gather_out(ctx, self, 0, &column, false, out), cause);
        ASSERT_REFUSED(tn_scatter_add_out(ctx, self, 0, &column, self, out), cause);
    }
    ASSERT_EQUAL(out, tn_test_full(fixture, TN_FLOAT32, TN_INTS(3, 1), 8));
}
END_TEST

START_TEST(masks_pick_from_reversed_tensors) {
    TnTensor reversed = tn_view(TENSOR(TN_INT16, TN_INTS(2, 3), 1, 2, 3, 4, 5, 6));
    reversed.data = (int16_t *)reversed.data + 2;
    reversed.strides[1] = -1;
    TnTensor *mask = TENSOR(TN_UINT8, TN_INTS(2, 3), 0, 2, 128, 255, 0, 0);
    TnTensor *out = tn_test_out(fixture, TN_INT16, TN_INTS(6), TN_DYNAMIC_BOUND);
    ASSERT_OK(tn_index_tensor_out(ctx, &reversed, TN_TENSORS(mask), out));
    ASSERT_EQUAL(out, TENSOR(TN_INT16, TN_INTS(3), 2, 1, 6));
}
END_TEST

START_TEST(outs_whose_shape_depends_on_data_grow_or_refuse) {
    TnTensor *self = TENSOR(TN_FLOAT32, TN_INTS(2, 2), -0.0, NAN, 3, 0);
    TnTensor *grown = tn_test_out(fixture, TN_INT64, TN_INTS(0, 2), TN_DYNAMIC_UNBOUND);
    ASSERT_OK(tn_nonzero_out(ctx, self, grown));
    ASSERT_EQUAL(grown, INDEX(TN_INTS(2, 2), 0, 1, 1, 0));
    ASSERT_REFUSED(
        tn_nonzero_out(ctx, self, tn_test_out(fixture, TN_INT64, TN_INTS(1, 2), TN_DYNAMIC_BOUND)),
        "the capacity is 16");
}
END_TEST

TN_SUITE(a_cache_is_updated_in_place_without_scratch, the_out_may_be_the_values_or_the_index,
         the_last_value_for_a_place_wins_whatever_the_strides,
         colliding_sums_lose_nothing_on_threads, a_bad_index_is_named_and_nothing_is_written,
         masks_pick_from_reversed_tensors, outs_whose_shape_depends_on_data_grow_or_refuse)
