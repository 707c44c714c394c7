/* Reductions, scans and softmax: accuracy on long inputs, layouts, threads and refusals. */
#include "tests/support/support.h"

static bool sum(const TnTensor *self, TnIntList dims, TnTensor *out) {
    return tn_sum_intlist_out(ctx, self, &dims, true, TN_NO_DTYPE, out);
}

static TnTensor *any_out(TnDtype dtype) {
    return tn_test_out(fixture, dtype, TN_INTS(0), TN_DYNAMIC_UNBOUND);
}

static int64_t draw(int64_t limit) {
    return (int64_t)tn_test_element(tn_test_random(fixture, TN_INT64, TN_NO_INTS, 0, (double)limit),
                                    0);
}

/* A view with its dimensions in any order in memory, and some of them reversed or with gaps. */
static TnTensor scrambled(TnDtype dtype, const int64_t *sizes) {
    TnTensor view = tn_view(tn_test_random(fixture, TN_INT8, (TnIntList){sizes, 4}, -9, 10));
    TnTensor *converted = OUT(dtype, tn_sizes(&view));
    ASSERT_OK(tn_tensor_copy(ctx, converted, &view));
    view = tn_view(converted);
    ASSERT_OK(tn_view_slice(ctx, &view, draw(4), 0, INT64_MAX, 1 + draw(2)) &&
              tn_view_transpose(ctx, &view, draw(4), draw(4)));
    if (draw(3) == 0) {
        int64_t dim = draw(4), last = (view.sizes[dim] - 1) * view.strides[dim];
        view.data = (char *)view.data + last * (int64_t)tn_dtype_size(dtype);
        view.strides[dim] = -view.strides[dim];
    }
    return view;
}

/* Small integers add up exactly, so the plainest loop gives the one right answer. */
START_TEST(sums_any_dimensions_of_any_layout) {
    const int64_t choices[] = {1, 2, 3, 17, 70};
    const TnDtype dtypes[] = {TN_FLOAT32, TN_FLOAT64, TN_FLOAT16, TN_INT32};
    for (int trial = 0; trial < 120; trial++) {
        int64_t sizes[] = {choices[draw(4)], choices[draw(5)], choices[draw(3)], choices[draw(5)]};
        TnTensor self = scrambled(dtypes[trial % 4], sizes);
        int64_t dims[4], kept[4], index[4];
        size_t count = 0;
        for (int dim = 0; dim < 4; dim++) {
            bool reduces = (1 + trial % 15) >> dim & 1;
            kept[dim] = reduces ? 1 : self.sizes[dim];
            if (reduces)
                dims[count++] = dim;
        }
        TnTensor *expected = tn_test_full(fixture, TN_FLOAT64, (TnIntList){kept, 4}, 0);
        for (int64_t i = 0; i < tn_numel(&self); i++) {
            tn_offset_to_index(tn_sizes(&self), i, index);
            ((double *)expected->data)[tn_index_to_offset(expected, (TnIntList){index, 4})] +=
                tn_test_element(&self, i);
        }
        TnTensor *out = any_out(self.dtype == TN_INT32 ? TN_INT64 : self.dtype);
        TnTensor *rounded = OUT(out->dtype, tn_sizes(expected));
        ASSERT_OK(sum(&self, (TnIntList){dims, count}, out) &&
                  tn_tensor_copy(ctx, rounded, expected));
        ASSERT_EQUAL(out, rounded);
    }
}

/* One running float32 total of these would be wrong in its third digit. */
START_TEST(long_sums_stay_accurate) {
    const TnIntList shapes[] = {TN_INTS(2000003, 1), TN_INTS(400009, 3), TN_INTS(50021, 35)};
    for (size_t i = 0; i < TN_COUNT(shapes); i++) {
        TnTensor *out = any_out(TN_FLOAT32);
        ASSERT_OK(sum(tn_test_full(fixture, TN_FLOAT32, shapes[i], 0.1), TN_INTS(0), out));
        double total = 0.1 * (double)shapes[i].items[0];
        ASSERT_CLOSE(out, tn_test_full(fixture, TN_FLOAT32, tn_sizes(out), total));
    }
}

START_TEST(halves_add_up_in_float32) {
    TN_FOR_EACH_DTYPE(dtype, TN_HALF_DTYPES) {
        TnTensor *ones = tn_test_full(fixture, dtype, TN_INTS(8192, 2), 1), *out = any_out(dtype);
        ASSERT_OK(sum(ones, TN_INTS(0), out));
        ASSERT_EQUAL(out, TENSOR(dtype, TN_INTS(1, 2), 8192, 8192));
        ASSERT_OK(tn_cumsum_out(ctx, ones, 0, TN_NO_DTYPE, out));
        ck_assert_double_eq(tn_test_element(out, tn_numel(out) - 1), 8192);
    }
}

START_TEST(variance_survives_a_large_mean) {
    TnTensor *self = OUT(TN_FLOAT32, TN_INTS(600, 600));
    for (int i = 0; i < 600 * 600; i++) /* a chequerboard of neighbouring floats */
        ((float *)self->data)[i] = 0x1p23F + (float)((i + i / 600) % 2);
    const TnIntList choices[] = {TN_INTS(0), TN_INTS(1), TN_INTS(0, 1)};
    for (size_t i = 0; i < TN_COUNT(choices); i++) {
        TnTensor *out = any_out(TN_FLOAT32);
        ASSERT_OK(tn_var_correction_out(ctx, self, &choices[i], tn_int(0), false, out));
        ASSERT_CLOSE(out, tn_test_full(fixture, TN_FLOAT32, tn_sizes(out), 0.25));
    }
}

static void run_everything(const TnTensor *self, int64_t dim, TnTensor **outs) {
    for (int i = 0; i < 5; i++)
        outs[i] = any_out(self->dtype);
    sum(self, TN_INTS(dim), outs[0]);
    tn_var_mean_correction_out(ctx, self, &TN_INTS(dim), tn_int(1), false, outs[1], outs[2]);
    tn_cumsum_out(ctx, self, dim, TN_NO_DTYPE, outs[3]);
    ASSERT_OK(tn_softmax_out(ctx, self, dim, false, outs[4]));
}

static void run_serially(const TnThreads *threads, void (*task)(void *, size_t), void *argument,
                         size_t count) {
    (void)threads;
    while (count-- > 0)
        task(argument, count);
}

START_TEST(bits_do_not_depend_on_the_thread_count) {
    const TnIntList shapes[] = {TN_INTS(300007, 1), TN_INTS(3, 100003), TN_INTS(701, 301)};
    for (size_t i = 0; i < 2 * TN_COUNT(shapes); i++) {
        TnTensor *self = tn_test_random(fixture, TN_FLOAT32, shapes[i / 2], -1, 2);
        TnTensor *alone[5], *shared[5];
        ctx->threads = NULL;
        run_everything(self, i % 2, alone);
        for (int count = 2; count <= 7; count += 5) {
            ctx->threads = &(TnThreads){run_serially, NULL, count};
            run_everything(self, i % 2, shared);
            for (int out = 0; out < 5; out++)
                ck_assert_mem_eq(shared[out]->data, alone[out]->data, tn_nbytes(alone[out]));
        }
    }
    ctx->threads = NULL;
}

START_TEST(the_first_extreme_wins_and_a_nan_beats_all) {
    ctx->threads = test_threads();
    TnTensor *self = tn_test_random(fixture, TN_FLOAT32, TN_INTS(50000, 2), -1, 1);
    float *data = self->data;
    data[40000] = data[40002] = data[90000] = 7;
    data[11] = INFINITY;
    data[70001] = data[99999] = NAN;
    TnTensor *values = any_out(TN_FLOAT32), *indices = any_out(TN_INT64);
    ASSERT_OK(tn_max_dim_max(ctx, self, 0, false, values, indices));
    ASSERT_EQUAL(values, TENSOR(TN_FLOAT32, TN_INTS(2), 7, NAN));
    ASSERT_EQUAL(indices, TENSOR(TN_INT64, TN_INTS(2), 20000, 35000));
    ASSERT_OK(tn_argmin_out(ctx, self, NULL, false, indices));
    ASSERT_EQUAL(indices, TENSOR(TN_INT64, TN_NO_INTS, 70001));
}

START_TEST(an_early_zero_keeps_a_running_product_from_overflowing) {
    TnTensor *self = tn_test_full(fixture, TN_FLOAT64, TN_INTS(40), 1e200),
             *out = any_out(TN_FLOAT64);
    *(double *)self->data = 0;
    ASSERT_OK(tn_cumprod_out(ctx, self, 0, TN_NO_DTYPE, out));
    ASSERT_EQUAL(out, tn_test_full(fixture, TN_FLOAT64, TN_INTS(40), 0));
}

START_TEST(refusals_say_what_is_wrong) {
    TnTensor *self = OUT(TN_FLOAT32, TN_INTS(2, 0)), *out = any_out(TN_FLOAT32);
    ASSERT_REFUSED(sum(self, TN_INTS(1, -1), out), "dimension 1 appears twice in [1, -1]");
    ASSERT_REFUSED(sum(self, TN_INTS(2), out), "in [-2, 1], found 2");
    ASSERT_REFUSED(tn_amax_out(ctx, self, TN_INTS(1), false, out), "elements to choose from");
    ASSERT_REFUSED(tn_mean_dtype_out(ctx, OUT(TN_INT32, TN_INTS(2)), TN_NO_DTYPE, out),
                   "found int32");
    ASSERT_REFUSED(tn_prod_out(ctx, self, TN_FLOAT64, out), "needs dtype float64");
    ASSERT_REFUSED(tn_cumsum_out(ctx, self, 0, TN_BOOL, out), "an integer or a float, found bool");
    ASSERT_REFUSED(tn_softmax_out(ctx, self, 0, true, out), "half_to_float");
}

TN_SUITE(sums_any_dimensions_of_any_layout, long_sums_stay_accurate, halves_add_up_in_float32,
         variance_survives_a_large_mean, bits_do_not_depend_on_the_thread_count,
         the_first_extreme_wins_and_a_nan_beats_all,
         an_early_zero_keeps_a_running_product_from_overflowing, refusals_say_what_is_wrong)
