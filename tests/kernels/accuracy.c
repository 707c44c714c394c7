/* The errors of the elementwise functions, against libm in float64. `make ulp` goes further. */
#include "runtime/half.h"
#include "tests/support/functions.h"
#include "tests/support/support.h"

enum { HALF_VALUES = 1 << 16, SAMPLES = 20011 };

/* A half is a float32 result rounded once more, which can tip a near tie. */
#define HALF_BOUND 0.501

static void assert_within(const Function *function, const TnTensor *self, double bound,
                          double compound_bound) {
    TnTensor *out = OUT(self->dtype, tn_sizes(self));
    ASSERT_OK(function->run(ctx, self, out));
    for (int64_t i = 0; i < tn_numel(self); i++) {
        double x = tn_test_element(self, i), actual = tn_test_element(out, i);
        double expected = function->reference(x);
        double absolute = is_compound(function) ? compound_bound : 0;
        /* A half is rounded after the absolute error has been made. */
        double nearest = tn_is_half(self->dtype) && isfinite(expected) && !isnan(actual)
                             ? fmin(fmax(actual, expected - absolute), expected + absolute)
                             : expected;
        if (ulp_error(actual, nearest, self->dtype) > bound &&
            !(fabs(actual - expected) <= absolute))
            ck_abort_msg("%s of %s %a is %a, not %a", function->name, tn_dtype_name(self->dtype), x,
                         actual, expected);
    }
}

/* Both signs, with magnitudes spread evenly over the binades from 2^low to 2^high. */
static TnTensor *spread(TnDtype dtype, double low, double high) {
    TnTensor *values = tn_test_random(fixture, TN_FLOAT64, TN_INTS(SAMPLES), low, high);
    TnTensor *cast = OUT(dtype, tn_sizes(values));
    double *x = values->data;
    for (int i = 0; i < SAMPLES; i++)
        x[i] = (i % 2 ? -1 : 1) * exp2(x[i]);
    ASSERT_OK(tn_tensor_copy(ctx, cast, values));
    return cast;
}

START_TEST(a_sample_of_float32_is_within_the_bounds_on_every_instruction_set) {
    for (const Function *function = functions; function < functions + FUNCTION_COUNT; function++) {
        WorstError worst[TN_ISA_COUNT] = {0};
        ck_assert(sweep_float32(function, 0, 65537, worst));
        for (int isa = 0; isa < TN_ISA_COUNT; isa++)
            ck_assert_msg(worst[isa].error <= error_bound(function), "%s(%a) errs by %g on %s",
                          function->name, worst[isa].input, worst[isa].error, tn_isa_name(isa));
    }
}

START_TEST(every_half_is_rounded_once) {
    TN_FOR_EACH_DTYPE(dtype, TN_HALF_DTYPES) {
        TnTensor *all = OUT(dtype, TN_INTS(HALF_VALUES));
        for (int bits = 0; bits < HALF_VALUES; bits++)
            ((uint16_t *)all->data)[bits] = (uint16_t)bits;
        for (int i = 0; i < FUNCTION_COUNT; i++)
            assert_within(&functions[i], all, HALF_BOUND, COMPOUND_ABSOLUTE_BOUND);
    }
}

START_TEST(float64_is_near_libm) {
    const TnTensor *samples[] = {spread(TN_FLOAT64, -1074, 1023), spread(TN_FLOAT64, -8, 10),
                                 spread(TN_FLOAT64, 10, 50)};
    for (int i = 0; i < FUNCTION_COUNT; i++)
        for (size_t sample = 0; sample < TN_COUNT(samples); sample++)
            assert_within(&functions[i], samples[sample], ULP_BOUND, 2e-15);
}

/* A sample would miss these: few angles cancel so far, and few results are about to overflow. */
START_TEST(right_angles_and_the_ends_of_the_range_are_within_the_bounds) {
    enum { RIGHT_ANGLES = 64000, NEIGHBOURS = 64 };
    const float edges[] = {88.722839F, 89.415986F, -87.336545F, -103.97208F, 1, -1, 0.5F, 1e5F};
    TnTensor *angles = OUT(TN_FLOAT32, TN_INTS(RIGHT_ANGLES));
    TnTensor *ends = OUT(TN_FLOAT32, TN_INTS(TN_COUNT(edges), NEIGHBOURS));
    for (int i = 0; i < RIGHT_ANGLES; i++)
        ((float *)angles->data)[i] = (float)(i * M_PI_2);
    for (int i = 0; i < tn_numel(ends); i++)
        ((float *)ends->data)[i] = tn_float_from_bits(tn_float_bits(edges[i / NEIGHBOURS]) +
                                                      i % NEIGHBOURS - NEIGHBOURS / 2);
    for (const Function *function = functions; function < functions + FUNCTION_COUNT; function++) {
        assert_within(function, ends, ULP_BOUND, COMPOUND_ABSOLUTE_BOUND);
        if (function->reference == sin || function->reference == cos || function->reference == tan)
            assert_within(function, angles, ULP_BOUND, 0);
    }
}

START_TEST(zeros_keep_their_signs_and_whole_answers_are_exact) {
    TN_FOR_EACH_DTYPE(dtype, TN_FLOAT_DTYPES) {
        TnTensor *self = TENSOR(dtype, TN_INTS(6), 0, -0.0, 1, -1, INFINITY, -INFINITY);
        TnTensor *out = OUT(dtype, TN_INTS(6));
        for (const Function *function = functions; !is_compound(function); function++) {
            ASSERT_OK(function->run(ctx, self, out));
            for (int i = 0; i < 6; i++) {
                double actual = tn_test_element(out, i);
                double expected = function->reference(tn_test_element(self, i));
                ck_assert_msg(expected != trunc(expected) ||
                                  (actual == expected && !signbit(actual) == !signbit(expected)),
                              "%s gives %g for %g", function->name, actual, expected);
            }
        }
    }
}

START_TEST(logarithms_of_exact_powers_are_whole) {
    TN_FOR_EACH_DTYPE(dtype, TN_ONLY(TN_FLOAT32) | TN_ONLY(TN_FLOAT64)) {
        TnTensor *out = OUT(dtype, TN_NO_INTS);
        for (int n = 0; n <= (dtype == TN_FLOAT32 ? 10 : 22); n++) {
            ASSERT_OK(tn_log10_out(ctx, TENSOR(dtype, TN_NO_INTS, pow(10, n)), out));
            ck_assert_double_eq(tn_test_element(out, 0), n);
            ASSERT_OK(tn_log2_out(ctx, TENSOR(dtype, TN_NO_INTS, exp2(-6 * n)), out));
            ck_assert_double_eq(tn_test_element(out, 0), -6 * n);
        }
    }
}

START_TEST(no_result_depends_on_its_neighbours) {
    TN_FOR_EACH_DTYPE(dtype, TN_ONLY(TN_FLOAT32) | TN_ONLY(TN_FLOAT64)) {
        TnTensor *self = spread(dtype, -10, 60), *together = OUT(dtype, TN_INTS(200));
        TnTensor *apart = OUT(dtype, TN_INTS(200));
        tn_view_narrow(self, 0, 0, 200);
        for (int function = 0; function < FUNCTION_COUNT; function++) {
            functions[function].run(ctx, self, together);
            for (int i = 0; i < 200; i++) {
                TnTensor one = tn_view(self), result = tn_view(apart);
                tn_view_narrow(&one, 0, i, 1);
                tn_view_narrow(&result, 0, i, 1);
                functions[function].run(ctx, &one, &result);
            }
            ASSERT_EQUAL(apart, together);
        }
    }
}

typedef bool Binary(TnKernelContext *, const TnTensor *, const TnTensor *, TnTensor *);

static void assert_binary_within(Binary *run, double reference(double, double), const TnTensor *a,
                                 const TnTensor *b, double bound) {
    TnTensor *out = OUT(a->dtype, tn_sizes(a));
    ASSERT_OK(run(ctx, a, b, out));
    for (int64_t i = 0; i < tn_numel(a); i++) {
        double x = tn_test_element(a, i), y = tn_test_element(b, i);
        if (ulp_error(tn_test_element(out, i), reference(x, y), a->dtype) > bound)
            ck_abort_msg("%a and %a give %a, not %a", x, y, tn_test_element(out, i),
                         reference(x, y));
    }
}

START_TEST(functions_of_two_numbers_are_within_the_bounds) {
    static const double binades[][4] = {
        {-149, 128, -149, 128}, {-1, 1, 4, 10}, {-4, 4, -4, 6}, {0, 20, -3, 0}};
    TN_FOR_EACH_DTYPE(dtype, TN_ONLY(TN_FLOAT32) | TN_ONLY(TN_FLOAT64)) {
        for (size_t i = 0; i < TN_COUNT(binades); i++) {
            TnTensor *a = spread(dtype, binades[i][0], binades[i][1]);
            TnTensor *b = spread(dtype, binades[i][2], binades[i][3]);
            assert_binary_within(tn_pow_tensor_tensor_out, pow, a, b, ULP_BOUND);
            assert_binary_within(tn_atan2_out, atan2, a, b, ULP_BOUND);
            assert_binary_within(tn_fmod_tensor_out, fmod, a, b, 0);
        }
    }
}

TN_SUITE(a_sample_of_float32_is_within_the_bounds_on_every_instruction_set,
         every_half_is_rounded_once, float64_is_near_libm,
         right_angles_and_the_ends_of_the_range_are_within_the_bounds,
         zeros_keep_their_signs_and_whole_answers_are_exact, logarithms_of_exact_powers_are_whole,
         no_result_depends_on_its_neighbours, functions_of_two_numbers_are_within_the_bounds)
