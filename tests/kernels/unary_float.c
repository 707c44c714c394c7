/* The functions of one real number: one harness for their dtypes, outs and refusals. */
#include <stdio.h>

#include "tests/support/functions.h"
#include "tests/support/support.h"

typedef enum Route { TYPED, REGISTRY } Route;

#define FOR_EACH_FUNCTION_AND_ROUTE(function, route)                                               \
    for (const Function *function = functions; !is_compound(function); (function)++)               \
        for (Route route = TYPED; (route) <= REGISTRY; (route)++)

static bool run(const Function *function, Route route, const TnTensor *self, TnTensor *out) {
    if (route == TYPED)
        return function->run(ctx, self, out);
    char name[32];
    snprintf(name, sizeof name, "aten::%s.out", function->name);
    return CALL(name, tn_box_tensor(self), tn_box_tensor(out));
}

static void assert_computes(const Function *function, Route route, const TnTensor *self,
                            TnTensor *out) {
    ASSERT_OK(run(function, route, self, out));
    bool is_right = tn_has_sizes(out, tn_sizes(self));
    double bound = tn_is_half(out->dtype) ? 0.51 : ULP_BOUND;
    for (int64_t i = 0; i < tn_numel(self) && is_right; i++)
        is_right = ulp_error(tn_test_element(out, i), function->reference(tn_test_element(self, i)),
                             out->dtype) <= bound;
    ck_assert_msg(is_right, "%s is wrong from %s to %s", function->name, tn_dtype_name(self->dtype),
                  tn_dtype_name(out->dtype));
}

/* Bool makes these false and true. */
static TnTensor *sample(TnDtype dtype) {
    return TENSOR(dtype, TN_INTS(1, 7), 0, 0.3, 1, 3, 5, 10, 100);
}

static void assert_all_dtypes(TnIntList out_sizes, TnDynamism dynamism) {
    FOR_EACH_FUNCTION_AND_ROUTE(function, route)
        TN_FOR_EACH_DTYPE(from, TN_REAL_DTYPES)
            TN_FOR_EACH_DTYPE(to, TN_FLOAT_DTYPES)
                assert_computes(function, route, sample(from),
                                tn_test_out(fixture, to, out_sizes, dynamism));
}

START_TEST(any_real_dtype_rounds_once_into_any_static_float_out) {
    assert_all_dtypes(TN_INTS(1, 7), TN_STATIC);
}

START_TEST(a_bounded_out_shrinks) {
    assert_all_dtypes(TN_INTS(10, 10), TN_DYNAMIC_BOUND);
}

START_TEST(an_unbounded_out_grows) {
    assert_all_dtypes(TN_INTS(1, 1), TN_DYNAMIC_UNBOUND);
}

START_TEST(the_out_may_be_strided_or_the_input) {
    FOR_EACH_FUNCTION_AND_ROUTE(function, route) {
        TnTensor *self = sample(TN_FLOAT32), *out = tn_test_strided(fixture, self);
        assert_computes(function, route, tn_test_strided(fixture, self), out);
        ASSERT_OK(run(function, route, self, self));
        ASSERT_EQUAL(self, out);
    }
}

START_TEST(an_out_that_is_not_a_float_is_refused) {
    FOR_EACH_FUNCTION_AND_ROUTE(function, route)
        TN_FOR_EACH_DTYPE(to, TN_REAL_DTYPES & ~TN_FLOAT_DTYPES)
            ASSERT_REFUSED(run(function, route, sample(TN_FLOAT32), OUT(to, TN_INTS(1, 7))),
                           "argument 'out': a float32 result needs dtype");
}

START_TEST(a_static_out_of_another_shape_is_refused) {
    FOR_EACH_FUNCTION_AND_ROUTE(function, route)
        ASSERT_REFUSED(run(function, route, sample(TN_FLOAT32), OUT(TN_FLOAT32, TN_INTS(7, 1))),
                       "[7, 1]");
}

START_TEST(a_bounded_out_that_is_too_small_is_refused) {
    FOR_EACH_FUNCTION_AND_ROUTE(function, route) {
        TnTensor *out = tn_test_out(fixture, TN_FLOAT32, TN_INTS(1, 6), TN_DYNAMIC_BOUND);
        ASSERT_REFUSED(run(function, route, sample(TN_FLOAT32), out), "[1, 7]");
    }
}

TN_SUITE(any_real_dtype_rounds_once_into_any_static_float_out, a_bounded_out_shrinks,
         an_unbounded_out_grows, the_out_may_be_strided_or_the_input,
         an_out_that_is_not_a_float_is_refused, a_static_out_of_another_shape_is_refused,
         a_bounded_out_that_is_too_small_is_refused)
