/* Tests of the kernels, with Check and Tenon's helpers for tests. */
#include <check.h>
#include <string.h>

#include <tenon/tenon.h>
#include <tenon/testing.h>

#include "filters.h"

static TnFixture fixture;
static TnKernelContext *const ctx = &fixture.ctx;

static void set_up(void) {
    tn_fixture_init(&fixture);
}

static void tear_down(void) {
    ck_assert_msg(tn_fixture_release(&fixture), "a kernel wrote outside a tensor");
}

static TnTensor *matrix(TnDtype dtype, TnFloatList values) {
    return tn_test_tensor(&fixture, dtype, TN_INTS(2, 4), values);
}

static TnTensor *growing_out(TnDtype dtype) {
    return tn_test_out(&fixture, dtype, TN_INTS(0), TN_DYNAMIC_UNBOUND);
}

START_TEST(filters_each_row_whatever_its_strides) {
    TnTensor *self = matrix(TN_FLOAT32, TN_FLOATS(1, 9, 2, 3, 7, 6, 0, 5));
    TnTensor *out = growing_out(TN_FLOAT32);
    tn_example_median_filter_out(ctx, tn_test_strided(&fixture, self), 3, out);
    tn_test_equal(ctx, out, matrix(TN_FLOAT32, TN_FLOATS(1, 2, 3, 3, 7, 6, 5, 5)));
    ck_assert_msg(tn_ok(ctx), "%s", ctx->message);
}
END_TEST

START_TEST(refuses_an_even_width) {
    TnTensor *self = tn_test_full(&fixture, TN_FLOAT32, TN_INTS(5), 1);
    ck_assert(!tn_example_median_filter_out(ctx, self, 4, growing_out(TN_FLOAT32)));
    ck_assert_ptr_nonnull(strstr(ctx->message, "width must be odd"));
}
END_TEST

/* Returns the name of the kernel that served the call. */
static const char *check_relu(const TnRegistry *registry, TnDtype dtype) {
    TnTensor *self = matrix(dtype, TN_FLOATS(1, -2, 3, -4, 5, -6, 7, -8)),
             *out = growing_out(dtype);
    TnValue args[] = {tn_box_tensor(self), tn_box_tensor(out)};
    tn_call(ctx, tn_registry_resolve(ctx, registry, "aten::relu.out", dtype), args, 2, NULL);
    tn_test_equal(ctx, out, matrix(dtype, TN_FLOATS(1, 0, 3, 0, 5, 0, 7, 0)));
    ck_assert_msg(tn_ok(ctx), "%s", ctx->message);
    return ctx->last_kernel->name;
}

START_TEST(overrides_relu_for_float32_alone) {
    TnRegistry *registry = tn_registry_create(ctx);
    tn_register_ops(ctx, registry);
    tn_register_filters(ctx, registry);
    ck_assert_str_eq(check_relu(registry, TN_FLOAT32), "my_relu_kernel");
    ck_assert_str_ne(check_relu(registry, TN_INT32), "my_relu_kernel");
    tn_registry_destroy(registry);
}
END_TEST

int main(void) {
    TCase *kernels = tcase_create("kernels");
    tcase_add_checked_fixture(kernels, set_up, tear_down);
    tcase_add_test(kernels, filters_each_row_whatever_its_strides);
    tcase_add_test(kernels, refuses_an_even_width);
    tcase_add_test(kernels, overrides_relu_for_float32_alone);
    Suite *suite = suite_create("filters");
    suite_add_tcase(suite, kernels);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures > 0;
}
