/* The passes against no passes, on seeded programs. TENON_GRAPHS sets how many. */
#include <stdlib.h>

#include "tests/interpreter/models.h"
#include "tests/interpreter/random_program.h"

static double largest_magnitude(const TnTensor *tensor) {
    double largest = 1;
    for (int64_t i = 0; i < tn_numel(tensor); i++)
        largest = fmax(largest, fabs(tn_test_element(tensor, i)));
    return largest;
}

static bool agree(const Model *plain, const Model *optimised, int64_t length, int position) {
    TnValue inputs[] = {
        tn_box_tensor(tn_test_random(fixture, TN_FLOAT32, TN_INTS(2, length, 4), -1, 1)),
        tn_box_tensor(tn_test_random(fixture, TN_FLOAT32, TN_INTS(2, 3, 4, 5), -1, 1)),
        tn_box_tensor(TENSOR(TN_INT64, TN_INTS(1), position))};
    TN_TRY(tn_run(ctx, plain->instance, inputs, 3) || tn_fail_within(ctx, "without the passes"));
    TN_TRY(tn_run(ctx, optimised->instance, inputs, 3));
    for (size_t i = 0; i < tn_method_output_count(plain->method); i++) {
        const TnTensor *expected = tn_instance_output(plain->instance, i)->tensor;
        const TnTensor *found = tn_instance_output(optimised->instance, i)->tensor;
        TN_CHECK(ctx, tn_is_contiguous(found), "output %zu is not contiguous", i);
        TN_TRY(tn_test_within(ctx, found, expected, 0, 1e-4 * largest_magnitude(expected)));
    }
    return true;
}

START_TEST(the_passes_change_no_answer) {
    static const char *const rewrites[] = {
        "tenon::linear",   "tenon::convolution", "tenon::attention",
        "tenon::rms_norm", "tenon::chain",       "view as",
        "'gelu_tanh'",     "'hardswish'",        "'silu'"};
    int seen[TN_COUNT(rewrites)] = {0};
    const char *asked = getenv("TENON_GRAPHS");
    for (long seed = 0; seed < (asked ? strtol(asked, NULL, 10) : 400); seed++) {
        bool dynamic = seed % 2;
        TnBytes bytes = write_random_program((uint64_t)seed, dynamic);
        Model plain = load_model(bytes, false);
        Model optimised = load_model(bytes, true);
        const char *reason = tn_method_unoptimised(optimised.method);
        ck_assert_msg(!reason, "seed %ld: %s", seed, reason);
        for (int run = 0; run < 4; run++) {
            int64_t length = dynamic ? (int64_t[]){3, 1, LONGEST, 2}[run] : LONGEST;
            ck_assert_msg(agree(&plain, &optimised, length, run), "seed %ld, run %d: %s", seed, run,
                          ctx->message);
        }
        for (size_t i = 0; i < TN_COUNT(rewrites); i++)
            seen[i] += count_steps(optimised.method, rewrites[i]);
        close_model(&optimised);
        close_model(&plain);
    }
    for (size_t i = 0; i < TN_COUNT(rewrites); i++)
        ck_assert_msg(seen[i] > 0, "no program had %s", rewrites[i]);
}
END_TEST

TN_SUITE(the_passes_change_no_answer)
