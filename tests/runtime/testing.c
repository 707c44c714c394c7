/* The helpers for tests can themselves fail. */
#include "tests/support/support.h"

START_TEST(comparisons_name_the_first_difference) {
    TnTensor *expected = TENSOR(TN_FLOAT32, TN_INTS(3), 1, NAN, INFINITY);
    ASSERT_CLOSE(TENSOR(TN_FLOAT32, TN_INTS(3), 1.000001, NAN, INFINITY), expected);
    ASSERT_EQUAL(tn_test_strided(fixture, expected), expected);
    ASSERT_REFUSED(
        tn_test_equal(ctx, TENSOR(TN_FLOAT32, TN_INTS(3), 1.000001, NAN, INFINITY), expected),
        "element 0");
    ASSERT_REFUSED(tn_test_close(ctx, TENSOR(TN_FLOAT32, TN_INTS(3), NAN, NAN, INFINITY), expected),
                   "element 0");
    ASSERT_REFUSED(tn_test_close(ctx, TENSOR(TN_FLOAT32, TN_INTS(3), 1, 0, INFINITY), expected),
                   "element 1");
    ASSERT_REFUSED(tn_test_close(ctx, TENSOR(TN_FLOAT32, TN_INTS(3), 1, NAN, -INFINITY), expected),
                   "element 2");
    ASSERT_REFUSED(tn_test_close(ctx, OUT(TN_FLOAT64, TN_INTS(3)), expected), "found float64 [3]");
    ASSERT_REFUSED(tn_test_close(ctx, OUT(TN_FLOAT32, TN_INTS(1, 3)), expected),
                   "found float32 [1, 3]");
    ASSERT_REFUSED(TENSOR(TN_INT8, TN_INTS(2), 1), "does not suit 1 values");
}
END_TEST

START_TEST(a_write_beside_a_tensor_is_noticed) {
    for (int offset = -1; offset <= 3; offset++) {
        TnFixture other;
        tn_fixture_init(&other);
        ((char *)tn_test_out(&other, TN_UINT8, TN_INTS(3), TN_STATIC)->data)[offset] = 0;
        ck_assert_int_eq(tn_fixture_release(&other), offset >= 0 && offset < 3);
    }
}
END_TEST

TN_SUITE(comparisons_name_the_first_difference, a_write_beside_a_tensor_is_noticed)
