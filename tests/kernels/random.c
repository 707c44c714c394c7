/* Random operators: their stream, and seeded tests of their distributions at five deviations. */
#include "tenon/ops.h"
#include "tests/support/support.h"

enum { MANY = 100003, BINS = 64 };

typedef bool Distribution(TnKernelContext *ctx, TnIntList size, TnTensor *out);

static TnTensor *drawn(Distribution *distribution, TnDtype dtype, int64_t count) {
    TnTensor *out = OUT(dtype, TN_INTS(count));
    ASSERT_OK(distribution(ctx, TN_INTS(count), out));
    return out;
}

/* Pearson's test that the bins are equally likely. */
static void assert_even(const int *counts, int bins, int total) {
    double expected = (double)total / bins, chi_square = 0;
    for (int i = 0; i < bins; i++)
        chi_square += (counts[i] - expected) * (counts[i] - expected) / expected;
    ck_assert_double_eq_tol(chi_square, bins - 1, 5 * sqrt(2.0 * (bins - 1)));
}

static double normal_cdf(double x) {
    return erfc(-x * M_SQRT1_2) / 2;
}

/* Threefry-2x32's published answer for a key and a counter of zero. */
START_TEST(the_stream_is_threefrys) {
    TnTensor *out = drawn(tn_rand_out, TN_FLOAT32, 2);
    ASSERT_EQUAL(out, TENSOR(TN_FLOAT32, TN_INTS(2), (0x6b200159 >> 8) * 0x1p-24,
                             (0x99ba4efe >> 8) * 0x1p-24));
}
END_TEST

/* The counter starts just short of a carry into its high half. */
START_TEST(threads_and_instruction_sets_share_one_stream) {
    TnTensor *first = NULL;
    for (int isa = 0; isa < TN_ISA_COUNT; isa++) {
        if (!tn_isa_available((TnIsa)isa))
            continue;
        tn_context_set_isa(ctx, (TnIsa)isa);
        tn_context_seed(ctx, UINT64_MAX - 5);
        ctx->random_counter = UINT32_MAX - 20;
        TnTensor *out = drawn(tn_rand_out, TN_FLOAT32, MANY);
        ASSERT_EQUAL(out, first ? first : (first = out));
        ctx->threads = test_threads();
    }
}
END_TEST

START_TEST(later_calls_and_other_seeds_repeat_nothing) {
    const double *draws[3];
    for (int i = 0; i < 3; i++) {
        if (i == 2)
            tn_context_seed(ctx, 1);
        draws[i] = drawn(tn_rand_out, TN_FLOAT64, 100)->data;
    }
    int equal_pairs = 0;
    for (int i = 0; i < 300; i++)
        for (int j = 0; j < i; j++)
            equal_pairs += draws[i / 100][i % 100] == draws[j / 100][j % 100];
    ck_assert_int_eq(equal_pairs, 0);
}
END_TEST

START_TEST(uniform_values_fill_zero_to_below_one_evenly) {
    TN_FOR_EACH_DTYPE(dtype, TN_FLOAT_DTYPES) {
        TnTensor *out = drawn(tn_rand_out, dtype, MANY);
        int counts[BINS + 1] = {0};
        for (int i = 0; i < MANY; i++)
            counts[(int)(tn_test_element(out, i) * BINS)]++;
        ck_assert_int_eq(counts[BINS], 0);
        assert_even(counts, BINS, MANY);
    }
}
END_TEST

/* Values 32 apart are made of the same bits, and neighbours of the same draw. */
START_TEST(normal_values_are_normal_and_independent) {
    TN_FOR_EACH_DTYPE(dtype, TN_FLOAT_DTYPES & ~TN_HALF_DTYPES) {
        TnTensor *out = drawn(tn_randn_out, dtype, MANY);
        for (int lag = 1; lag <= 32; lag += 31) {
            int counts[BINS] = {0}, pairs = 0;
            for (int i = 0; i + lag < MANY; i++) {
                if (i / lag % 2)
                    continue;
                int a = (int)(normal_cdf(tn_test_element(out, i)) * 8);
                counts[8 * a + (int)(normal_cdf(tn_test_element(out, i + lag)) * 8)]++;
                pairs++;
            }
            assert_even(counts, BINS, pairs);
        }
    }
}
END_TEST

START_TEST(every_permutation_is_as_likely) {
    enum { ROUNDS = 6000 };
    int counts[24] = {0};
    TnTensor *out = OUT(TN_INT64, TN_INTS(4));
    const int64_t *order = out->data;
    for (int round = 0; round < ROUNDS && tn_randperm_out(ctx, 4, out); round++) {
        int rank = 0;
        for (int i = 0; i < 4; i++) {
            rank *= 4 - i;
            for (int j = i + 1; j < 4; j++)
                rank += order[j] < order[i];
        }
        counts[rank]++;
    }
    assert_even(counts, 24, ROUNDS);
    ASSERT_REFUSED(tn_randperm_out(ctx, 257, OUT(TN_UINT8, TN_INTS(257))), "cannot hold");
}
END_TEST

START_TEST(dropout_scales_what_it_keeps) {
    TnIntList sizes = TN_INTS(MANY);
    TnTensor *input = tn_test_full(fixture, TN_FLOAT32, sizes, 3);
    TnTensor *out = OUT(TN_FLOAT32, sizes), *mask = OUT(TN_BOOL, sizes);
    ASSERT_OK(tn_native_dropout_out(ctx, input, 0.25, NULL, out, mask));
    double kept = 0, error = 0;
    for (int i = 0; i < MANY; i++) {
        kept += tn_test_element(mask, i);
        error += fabs(tn_test_element(out, i) - 4 * tn_test_element(mask, i));
    }
    ck_assert_double_eq(error, 0);
    ck_assert_double_eq_tol(kept, 0.75 * MANY, 5 * sqrt(0.75 * 0.25 * MANY));
    ASSERT_REFUSED(tn_native_dropout_out(ctx, input, NAN, NULL, out, mask), "from 0 to 1");
}
END_TEST

TN_SUITE(the_stream_is_threefrys, threads_and_instruction_sets_share_one_stream,
         later_calls_and_other_seeds_repeat_nothing, uniform_values_fill_zero_to_below_one_evenly,
         normal_values_are_normal_and_independent, every_permutation_is_as_likely,
         dropout_scales_what_it_keeps)
