/* Runs the test cases of a bundled program. */
#include <inttypes.h>
#include <math.h>

#include "interpreter/method.h"

static double element_of(const TnTensor *tensor, int64_t index, size_t part) {
    const TnDtype dtype = tn_real_dtype(tensor->dtype);
    return tn_scalar_real(tn_scalar_load(dtype, (const char *)tn_tensor_element(tensor, index) +
                                                    part * tn_dtype_size(dtype)));
}

static bool compare_tensors(TnKernelContext *ctx, const TnTensor *found, const TnTensor *expected,
                            double tolerance) {
    TN_CHECK(ctx, found->dtype == expected->dtype && tn_has_sizes(found, tn_sizes(expected)),
             "expected %s%s, found %s%s", tn_dtype_name(expected->dtype), TN_SIZES_TEXT(expected),
             tn_dtype_name(found->dtype), TN_SIZES_TEXT(found));
    const int64_t parts = tn_is_complex(expected->dtype) ? 2 : 1,
                  count = parts * tn_numel(expected);
    double largest = 0;
    for (int64_t i = 0; tn_is_float(tn_real_dtype(expected->dtype)) && i < count; i++) {
        const double size = fabs(element_of(expected, i / parts, (size_t)(i % parts)));
        largest = isfinite(size) && size > largest ? size : largest;
    }
    if (tolerance == 0)
        tolerance = expected->dtype == TN_FLOAT16    ? 1e-2
                    : expected->dtype == TN_BFLOAT16 ? 5e-2
                                                     : 1e-4;
    for (int64_t i = 0; i < count; i++) {
        const double got = element_of(found, i / parts, (size_t)(i % parts)),
                     wanted = element_of(expected, i / parts, (size_t)(i % parts));
        TN_CHECK(ctx,
                 got == wanted || (isnan(got) && isnan(wanted)) ||
                     fabs(got - wanted) <= tolerance * largest,
                 "expected element %" PRId64 " to be %g, within %g, found %g", i / parts, wanted,
                 tolerance * largest, got);
    }
    return true;
}

/* A number is compared as a tensor of one. */
static bool compare(TnKernelContext *ctx, const TnValue *found, const TnValue *expected,
                    double tolerance) {
    TN_CHECK(ctx, found->tag == expected->tag, "expected %s, found %s", tn_tag_name(expected->tag),
             tn_tag_name(found->tag));
    if (expected->tag == TN_TAG_TENSOR)
        return compare_tensors(ctx, found->tensor, expected->tensor, tolerance);
    const TnScalar numbers[] = {tn_unbox_scalar(found), tn_unbox_scalar(expected)};
    TnTensor tensors[2];
    return compare_tensors(ctx, tn_number_tensor(&tensors[0], &numbers[0]),
                           tn_number_tensor(&tensors[1], &numbers[1]), tolerance);
}

/* A method's own outputs come last, after any inputs that it has changed. */
static bool run_case(TnKernelContext *ctx, TnInstance *instance, const TnTestCase *test,
                     double tolerance) {
    const size_t count = tn_method_output_count(test->method);
    TN_CHECK(ctx, test->output_count <= count, "it has %zu outputs, and the method %zu",
             test->output_count, count);
    TN_TRY(tn_run(ctx, instance, test->inputs, test->input_count));
    for (size_t i = 0; i < test->output_count; i++)
        if (!compare(ctx, tn_instance_output(instance, count - test->output_count + i),
                     &test->outputs[i], tolerance))
            return tn_fail_within(ctx, "output %zu", i);
    return true;
}

size_t tn_program_test_case_count(const TnProgram *program) {
    return program->test_case_count;
}

bool tn_program_check(TnKernelContext *ctx, const TnProgram *program, double tolerance) {
    TN_TRY(tn_ok(ctx));
    TN_CHECK(ctx, program->test_case_count > 0,
             "the program carries no test cases, as a .bpte file does");
    TN_CHECK(ctx, tolerance >= 0, "expected a tolerance of 0 or more, found %g", tolerance);
    TnInstance *instance = NULL;
    for (size_t i = 0; tn_ok(ctx) && i < program->test_case_count; i++) {
        const TnTestCase *test = &program->test_cases[i];
        if (i == 0 || test->method != test[-1].method) {
            tn_instance_destroy(instance);
            instance = tn_instance_create(ctx, test->method);
        }
        if (!instance || !run_case(ctx, instance, test, tolerance))
            tn_fail_within(ctx, "test case %zu, of method '%s'", i, test->method->name);
    }
    tn_instance_destroy(instance);
    return tn_ok(ctx);
}
