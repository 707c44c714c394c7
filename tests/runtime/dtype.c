/* Dtypes, promotion and scalars. */
#include "runtime/half.h"
#include "tests/support/support.h"

START_TEST(names_lead_back_to_their_dtypes) {
    TN_FOR_EACH_DTYPE(dtype, TN_EVERY_DTYPE) {
        ck_assert_int_eq(tn_dtype_named(tn_dtype_name(dtype)), dtype);
    }
    ck_assert_int_eq(tn_dtype_named("float8"), TN_NO_DTYPE);
    ck_assert_str_eq(tn_dtype_name((TnDtype)8), "unknown");
    ck_assert_str_eq(tn_dtypes_text(TN_FLOAT_DTYPES).chars,
                     "float16, float32, float64 or bfloat16");
}
END_TEST

START_TEST(promotion_follows_pytorch) {
    static const TnDtype rows[][3] = {{TN_BOOL, TN_UINT8, TN_UINT8},
                                      {TN_UINT8, TN_INT8, TN_INT16},
                                      {TN_UINT8, TN_INT16, TN_INT16},
                                      {TN_INT32, TN_INT64, TN_INT64},
                                      {TN_INT64, TN_FLOAT16, TN_FLOAT16},
                                      {TN_BOOL, TN_BFLOAT16, TN_BFLOAT16},
                                      {TN_FLOAT16, TN_BFLOAT16, TN_FLOAT32},
                                      {TN_BFLOAT16, TN_FLOAT64, TN_FLOAT64},
                                      {TN_INT64, TN_COMPLEX64, TN_COMPLEX64},
                                      {TN_FLOAT64, TN_COMPLEX64, TN_COMPLEX128},
                                      {TN_FLOAT16, TN_COMPLEX64, TN_COMPLEX64},
                                      {TN_NO_DTYPE, TN_INT8, TN_INT8}};
    for (size_t i = 0; i < TN_COUNT(rows); i++) {
        ck_assert_int_eq(tn_promote_dtypes(rows[i][0], rows[i][1]), rows[i][2]);
        ck_assert_int_eq(tn_promote_dtypes(rows[i][1], rows[i][0]), rows[i][2]);
    }
}
END_TEST

static TnDtype result_of(const TnTensor *a, const TnTensor *b) {
    return tn_result_dtype((const TnTensor *[]){a, NULL, b}, 3);
}

START_TEST(zero_dim_tensors_and_numbers_promote_only_across_categories) {
    TnScalar half = tn_float(0.5), two = tn_int(2);
    TnTensor real, integer;
    tn_number_tensor(&real, &half);
    tn_number_tensor(&integer, &two);
    TnTensor *bytes = OUT(TN_INT8, TN_INTS(2)), *halves = OUT(TN_FLOAT16, TN_INTS(2));
    ck_assert_int_eq(result_of(bytes, OUT(TN_INT64, TN_NO_INTS)), TN_INT8);
    ck_assert_int_eq(result_of(bytes, OUT(TN_INT64, TN_INTS(1))), TN_INT64);
    ck_assert_int_eq(result_of(bytes, OUT(TN_FLOAT64, TN_NO_INTS)), TN_FLOAT64);
    ck_assert_int_eq(result_of(halves, OUT(TN_FLOAT64, TN_NO_INTS)), TN_FLOAT16);
    ck_assert_int_eq(result_of(bytes, &integer), TN_INT8);
    ck_assert_int_eq(result_of(bytes, &real), TN_FLOAT32);
    ck_assert_int_eq(result_of(OUT(TN_FLOAT16, TN_NO_INTS), &real), TN_FLOAT16);
    ck_assert_int_eq(result_of(OUT(TN_BOOL, TN_INTS(2)), &integer), TN_INT64);
    ck_assert_int_eq(result_of(OUT(TN_FLOAT32, TN_INTS(2)), OUT(TN_COMPLEX128, TN_NO_INTS)),
                     TN_COMPLEX64);
}
END_TEST

static double stored_as(TnDtype dtype, double value) {
    double element[2];
    tn_scalar_store(tn_float(value), dtype, element);
    return tn_scalar_real(tn_scalar_load(dtype, element));
}

/* Each half survives a round trip, and the doubles between two halves go to the nearer. */
static void check_rounding(TnDtype dtype, uint16_t infinity) {
    int wrong = 0;
    for (uint16_t bits = 0, next = 1; next < infinity; bits++, next++) {
        double low = tn_scalar_load(dtype, &bits).real, high = tn_scalar_load(dtype, &next).real;
        double middle = (low + high) / 2;
        wrong += !(low < high) || stored_as(dtype, -low) != -low;
        wrong += stored_as(dtype, middle) != (bits % 2 ? high : low);
        wrong += stored_as(dtype, nextafter(middle, 0)) != low;
        wrong += stored_as(dtype, nextafter(middle, high)) != high;
    }
    ck_assert_int_eq(wrong, 0);
    ck_assert(stored_as(dtype, 1e300) == INFINITY && stored_as(dtype, -INFINITY) == -INFINITY);
    ck_assert(isnan(stored_as(dtype, NAN)) && signbit(stored_as(dtype, -1e-300)));
}

START_TEST(halves_round_once_to_nearest_even) {
    check_rounding(TN_FLOAT16, 0x7c00);
    check_rounding(TN_BFLOAT16, 0x7f80);
    ck_assert(tn_float16_to_float(0x3c00) == 1 && tn_float16_to_float(1) == 0x1p-24F);
    ck_assert(stored_as(TN_FLOAT16, 65519.9) == 65504 && stored_as(TN_FLOAT16, 65520) == INFINITY);
}
END_TEST

START_TEST(scalars_know_what_they_fit) {
    ck_assert(tn_scalar_fits(tn_int(32767), TN_INT16) && !tn_scalar_fits(tn_int(70000), TN_INT16));
    ck_assert(tn_scalar_fits(tn_int(-1), TN_UINT8) && !tn_scalar_fits(tn_float(-1), TN_UINT8));
    ck_assert(!tn_scalar_fits(tn_float(NAN), TN_INT64) &&
              tn_scalar_fits(tn_float(NAN), TN_FLOAT16));
    ck_assert(!tn_scalar_fits(tn_float(1e5), TN_FLOAT16) &&
              tn_scalar_fits(tn_float(1e5), TN_BFLOAT16));
    ck_assert(!tn_scalar_fits(tn_float(1e39), TN_FLOAT32) && tn_scalar_fits(tn_int(7), TN_BOOL));
    ck_assert(tn_scalar_integer(tn_float(-2.9)) == -2 &&
              tn_scalar_integer(tn_float(NAN)) == INT64_MIN);
}
END_TEST

TN_SUITE(names_lead_back_to_their_dtypes, promotion_follows_pytorch,
         zero_dim_tensors_and_numbers_promote_only_across_categories,
         halves_round_once_to_nearest_even, scalars_know_what_they_fit)
