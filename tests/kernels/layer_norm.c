/* Layer norm. Each case goes through the typed entry point and the registry, into every kind of
 * out. */
#include "tests/support/support.h"

typedef struct Call {
    const TnTensor *input;
    TnIntList normalized_shape;
    const TnTensor *weight, *bias;
    double eps;
} Call;

typedef bool Route(Call call, TnTensor *const *outs);

static bool typed(Call call, TnTensor *const *outs) {
    return tn_native_layer_norm_out(ctx, call.input, call.normalized_shape, call.weight, call.bias,
                                    call.eps, outs[0], outs[1], outs[2]);
}

static bool boxed(Call call, TnTensor *const *outs) {
    return CALL("aten::native_layer_norm.out", tn_box_tensor(call.input),
                tn_box_ints(call.normalized_shape), tn_box_tensor(call.weight),
                tn_box_tensor(call.bias), tn_box_float(call.eps), tn_box_tensor(outs[0]),
                tn_box_tensor(outs[1]), tn_box_tensor(outs[2]));
}

static Route *const routes[] = {typed, boxed};

enum { STATIC, BOUND_EXACTLY, BOUND_LOOSELY, UNBOUND, OUT_KINDS };

static TnTensor *out_for(const TnTensor *expected, int kind) {
    if (kind == UNBOUND)
        return tn_test_out(fixture, expected->dtype, TN_INTS(1), TN_DYNAMIC_UNBOUND);
    return tn_test_out(fixture, expected->dtype,
                       kind == BOUND_LOOSELY ? TN_INTS(9, 11) : tn_sizes(expected),
                       kind == STATIC ? TN_STATIC : TN_DYNAMIC_BOUND);
}

static void expect(Call call, const TnTensor *out, const TnTensor *mean, const TnTensor *rstd) {
    const TnTensor *expected[] = {out, mean, rstd};
    for (size_t route = 0; route < TN_COUNT(routes); route++) {
        for (int kind = 0; kind < OUT_KINDS; kind++) {
            TnTensor *outs[] = {out_for(out, kind), out_for(mean, kind), out_for(rstd, kind)};
            ASSERT_OK(routes[route](call, outs));
            for (size_t i = 0; i < TN_COUNT(outs); i++)
                ASSERT_CLOSE(outs[i], expected[i]);
        }
    }
}

/* The outs suit an input of two rows, and must come back untouched. */
static void expect_refusal(Call call, const char *cause) {
    TnDtype dtype = call.input->dtype;
    for (size_t route = 0; route < TN_COUNT(routes); route++) {
        TnTensor *outs[] = {tn_test_full(fixture, dtype, tn_sizes(call.input), 3),
                            OUT(dtype, TN_INTS(2, 1)), OUT(dtype, TN_INTS(2, 1))};
        ASSERT_REFUSED(routes[route](call, outs), cause);
        ASSERT_EQUAL(outs[0], tn_test_full(fixture, dtype, tn_sizes(call.input), 3));
    }
}

#define ROWS(dtype, ...) TENSOR(dtype, TN_INTS(2, 4), __VA_ARGS__)
#define PER_ROW(dtype, ...) TENSOR(dtype, TN_INTS(2, 1), __VA_ARGS__)
#define PER_COLUMN(dtype, ...) TENSOR(dtype, TN_INTS(4), __VA_ARGS__)

/* Means of 2 and -1, and variances of 6.5 and 15.5, so this eps gives rstds of 1/4 and 1/5. */
static Call two_rows(TnDtype dtype) {
    static const int64_t columns = 4;
    return (Call){ROWS(dtype, 6, -1, 1, 2, 5, -5, -4, 0), {&columns, 1}, .eps = 9.5};
}

static void expect_for_two_rows(Call call, const TnTensor *out) {
    expect(call, out, PER_ROW(out->dtype, 2, -1), PER_ROW(out->dtype, 0.25, 0.2));
}

START_TEST(gives_the_result_the_mean_and_the_rstd) {
    TN_FOR_EACH_DTYPE(dtype, TN_FLOAT_DTYPES)
        expect_for_two_rows(two_rows(dtype), ROWS(dtype, 1, -0.75, -0.25, 0, 1.2, -0.8, -0.6, 0.2));
}

START_TEST(adds_eps_to_the_variance) {
    const double choices[] = {0, 1e-5, 1e-2};
    TN_FOR_EACH_DTYPE(dtype, TN_FLOAT_DTYPES) {
        for (size_t i = 0; i < TN_COUNT(choices); i++) {
            double wide = 1 / sqrt(1 + choices[i]), narrow = 1 / sqrt(0x1p-12 + choices[i]);
            double step = 0x1p-6 * narrow;
            expect((Call){ROWS(dtype, 2, 4, 4, 2, 0, 0, 0x1p-5, 0x1p-5), TN_INTS(4),
                          .eps = choices[i]},
                   ROWS(dtype, -wide, wide, wide, -wide, -step, -step, step, step),
                   PER_ROW(dtype, 3, 0x1p-6), PER_ROW(dtype, wide, narrow));
        }
    }
}

START_TEST(takes_a_weight_a_bias_or_both) {
    TN_FOR_EACH_DTYPE(dtype, TN_FLOAT_DTYPES) {
        Call call = two_rows(dtype);
        call.weight = PER_COLUMN(dtype, 3, -2, 0.5, 10);
        expect_for_two_rows(call, ROWS(dtype, 3, 1.5, -0.125, 0, 3.6, 1.6, -0.3, 2));
        call.bias = PER_COLUMN(dtype, 1, 0, -4, 0.5);
        expect_for_two_rows(call, ROWS(dtype, 4, 1.5, -4.125, 0.5, 4.6, 1.6, -4.3, 2.5));
        call.weight = NULL;
        expect_for_two_rows(call, ROWS(dtype, 2, -0.75, -4.25, 0.5, 2.2, -0.8, -4.6, 0.7));
    }
}

START_TEST(a_nan_or_an_infinity_spoils_its_own_row_alone) {
    const double spoilers[] = {NAN, INFINITY, -INFINITY};
    TN_FOR_EACH_DTYPE(dtype, TN_FLOAT_DTYPES) {
        for (size_t i = 0; i < TN_COUNT(spoilers); i++) {
            Call call = two_rows(dtype);
            call.input = ROWS(dtype, 6, spoilers[i], 1, 2, 5, -5, -4, 0);
            expect(call, ROWS(dtype, NAN, NAN, NAN, NAN, 1.2, -0.8, -0.6, 0.2),
                   PER_ROW(dtype, NAN, -1), PER_ROW(dtype, NAN, 0.2));
        }
    }
}

START_TEST(a_nan_or_an_infinite_parameter_reaches_its_own_column_alone) {
    const double inf = INFINITY;
    TN_FOR_EACH_DTYPE(dtype, TN_FLOAT_DTYPES) {
        Call call = two_rows(dtype);
        call.weight = PER_COLUMN(dtype, NAN, inf, 1, inf);
        expect_for_two_rows(call, ROWS(dtype, NAN, -inf, -0.25, NAN, NAN, -inf, -0.6, inf));
        call.weight = NULL;
        call.bias = PER_COLUMN(dtype, -inf, 0, NAN, inf);
        expect_for_two_rows(call, ROWS(dtype, -inf, -0.75, NAN, inf, -inf, -0.8, NAN, inf));
    }
}

START_TEST(normalises_over_several_dimensions) {
    TnIntList sizes = TN_INTS(2, 2, 2), per_sample = TN_INTS(2, 1, 1);
    Call call = {TENSOR(TN_FLOAT32, sizes, 6, -1, 1, 2, 5, -5, -4, 0), TN_INTS(2, 2),
                 TENSOR(TN_FLOAT32, TN_INTS(2, 2), 1, 2, 3, 4), .eps = 9.5};
    expect(call, TENSOR(TN_FLOAT32, sizes, 1, -1.5, -0.75, 0, 1.2, -1.6, -1.8, 0.8),
           TENSOR(TN_FLOAT32, per_sample, 2, -1), TENSOR(TN_FLOAT32, per_sample, 0.25, 0.2));
}

START_TEST(float32_parameters_give_a_half_input_float32_statistics) {
    Call call = two_rows(TN_BFLOAT16);
    call.weight = PER_COLUMN(TN_FLOAT32, 1, 1, 1, 5);
    expect(call, ROWS(TN_BFLOAT16, 1, -0.75, -0.25, 0, 1.2, -0.8, -0.6, 1),
           PER_ROW(TN_FLOAT32, 2, -1), PER_ROW(TN_FLOAT32, 0.25, 0.2));
}

/* The first row's mean lies between two floats, and the second's squares overflow. */
START_TEST(a_large_mean_costs_no_digits) {
    const double base = 0x1p23, huge = 0x1p100;
    expect((Call){ROWS(TN_FLOAT32, base, base + 1, base + 1, base, huge, huge, huge, huge),
                  TN_INTS(4), .eps = 0.75},
           ROWS(TN_FLOAT32, -0.5, 0.5, 0.5, -0.5, 0, 0, 0, 0), PER_ROW(TN_FLOAT32, base, huge),
           PER_ROW(TN_FLOAT32, 1, 1 / sqrt(0.75)));
}

START_TEST(squares_beyond_float16_do_not_overflow) {
    expect((Call){ROWS(TN_FLOAT16, 4096, -4096, 4096, -4096, 0, 0, 512, 512), TN_INTS(4)},
           ROWS(TN_FLOAT16, 1, -1, 1, -1, -1, -1, 1, 1), PER_ROW(TN_FLOAT16, 0, 256),
           PER_ROW(TN_FLOAT16, 0x1p-12, 0x1p-8));
}

START_TEST(refuses_integers_and_bools) {
    TN_FOR_EACH_DTYPE(dtype, TN_INTEGER_DTYPES | TN_ONLY(TN_BOOL))
        expect_refusal((Call){tn_test_full(fixture, dtype, TN_INTS(2, 4), 1), TN_INTS(4)},
                       "float16, float32, float64 or bfloat16");
}

START_TEST(refuses_a_normalized_shape_that_does_not_end_the_input) {
    const TnTensor *input = two_rows(TN_FLOAT32).input;
    expect_refusal((Call){input, TN_INTS(1)}, "to end the input's shape [2, 4], found [1]");
    expect_refusal((Call){input, TN_INTS(2)}, "to end the input's shape [2, 4], found [2]");
    expect_refusal((Call){input, TN_INTS(1, 2, 4)}, "found [1, 2, 4]");
    expect_refusal((Call){input, TN_NO_INTS}, "at least one size in normalized_shape");
}

START_TEST(refuses_parameters_of_another_shape_or_dtype) {
    Call call = two_rows(TN_FLOAT32);
    call.weight = TENSOR(TN_FLOAT32, TN_INTS(2), 1, 1);
    expect_refusal(call, "expected weight of shape [4], found [2]");
    call.weight = NULL;
    call.bias = PER_COLUMN(TN_FLOAT64, 0, 0, 0, 0);
    expect_refusal(call, "expected bias of dtype float32, found float64");
}

START_TEST(refuses_outs_that_cannot_hold_the_results) {
    for (size_t route = 0; route < TN_COUNT(routes); route++) {
        TnTensor *outs[] = {OUT(TN_FLOAT64, TN_INTS(2, 4)), OUT(TN_FLOAT32, TN_INTS(2)),
                            tn_test_out(fixture, TN_FLOAT32, TN_INTS(1), TN_DYNAMIC_BOUND)};
        ASSERT_REFUSED(routes[route](two_rows(TN_FLOAT32), outs), "needs dtype float32");
        outs[0] = OUT(TN_FLOAT32, TN_INTS(2, 4));
        ASSERT_REFUSED(routes[route](two_rows(TN_FLOAT32), outs), "argument 'out1'");
        outs[1] = OUT(TN_FLOAT32, TN_INTS(2, 1));
        ASSERT_REFUSED(routes[route](two_rows(TN_FLOAT32), outs), "argument 'out2'");
    }
}

TN_SUITE(gives_the_result_the_mean_and_the_rstd, adds_eps_to_the_variance,
         takes_a_weight_a_bias_or_both, a_nan_or_an_infinity_spoils_its_own_row_alone,
         a_nan_or_an_infinite_parameter_reaches_its_own_column_alone,
         normalises_over_several_dimensions,
         float32_parameters_give_a_half_input_float32_statistics, a_large_mean_costs_no_digits,
         squares_beyond_float16_do_not_overflow, refuses_integers_and_bools,
         refuses_a_normalized_shape_that_does_not_end_the_input,
         refuses_parameters_of_another_shape_or_dtype, refuses_outs_that_cannot_hold_the_results)
