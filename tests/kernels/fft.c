/* Fourier transforms against their definition, for every kind of length. */
#include "tenon/ops.h"
#include "tests/support/support.h"

enum { UNNORMALISED, BY_LENGTH = 2 };

static double error_of_last_bin(const double *signal, const double *spectrum, int64_t length) {
    int64_t bin = length / 2;
    double re = -spectrum[2 * bin], im = -spectrum[2 * bin + 1];
    for (int64_t i = 0; i < length; i++) {
        double angle = -2 * M_PI * (double)(i * bin % length) / (double)length;
        re += signal[i] * cos(angle);
        im += signal[i] * sin(angle);
    }
    return hypot(re, im);
}

static void check_there_and_back(int64_t signals, int64_t length) {
    TnTensor *self = tn_test_random(fixture, TN_FLOAT64, TN_INTS(signals, length), -1, 1);
    TnTensor *spectrum = OUT(TN_COMPLEX128, TN_INTS(signals, length / 2 + 1));
    TnTensor *back = OUT(TN_FLOAT64, tn_sizes(self));
    ASSERT_OK(tn_fft_r2c_out(ctx, self, TN_INTS(-1), UNNORMALISED, true, spectrum));
    ck_assert_double_lt(error_of_last_bin(self->data, spectrum->data, length),
                        1e-14 * (double)length);
    ASSERT_OK(tn_fft_c2r_out(ctx, spectrum, TN_INTS(1), BY_LENGTH, length, back));
    ASSERT_OK(tn_test_within(ctx, back, self, 0, 1e-13));
}

START_TEST(every_short_length_goes_there_and_back) {
    for (int64_t length = 1; length <= 260; length++)
        check_there_and_back(length % 3 ? 1 : 9, length);
}
END_TEST

/* By its definition this transform would take minutes. */
START_TEST(a_long_prime_length_goes_there_and_back) {
    check_there_and_back(1, 100003);
}
END_TEST

START_TEST(nan_stays_in_its_own_signal) {
    TnTensor *self = tn_test_full(fixture, TN_FLOAT32, TN_INTS(20, 6), 1);
    TnTensor *spectrum = OUT(TN_COMPLEX64, TN_INTS(20, 4));
    ((float *)self->data)[0] = NAN;
    ASSERT_OK(tn_fft_r2c_out(ctx, self, TN_INTS(1), UNNORMALISED, true, spectrum));
    for (int signal = 1; signal < 20; signal++)
        ck_assert_float_eq(((float *)spectrum->data)[8 * signal], 6);
}
END_TEST

START_TEST(impossible_transforms_are_refused) {
    TnTensor *real = tn_test_full(fixture, TN_FLOAT32, TN_INTS(4, 4), 1);
    TnTensor *spectrum = OUT(TN_COMPLEX64, TN_INTS(4, 3));
    ASSERT_REFUSED(tn_fft_r2c_out(ctx, real, TN_NO_INTS, 0, true, spectrum), "'dim'");
    ASSERT_REFUSED(tn_fft_r2c_out(ctx, real, TN_INTS(1, -1), 0, true, spectrum), "twice");
    ASSERT_REFUSED(tn_fft_r2c_out(ctx, real, TN_INTS(1), 3, true, spectrum), "'normalization'");
    ASSERT_REFUSED(tn_fft_c2r_out(ctx, spectrum, TN_INTS(1), 0, 0, real), "found 0");
    ASSERT_REFUSED(tn_fft_c2r_out(ctx, spectrum, TN_INTS(1), 0, 6, real), "needs 4 frequencies");
}
END_TEST

TN_SUITE(every_short_length_goes_there_and_back, a_long_prime_length_goes_there_and_back,
         nan_stays_in_its_own_signal, impossible_transforms_are_refused)
