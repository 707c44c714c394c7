/*
 * Seeded programs, with the passes and with channels-last tensors, against the same programs with
 * neither. TENON_GRAPHS sets how many.
 */
#include <stdlib.h>

#include "interpreter/steady.h"
#include "tests/interpreter/models.h"
#include "tests/interpreter/random_program.h"

enum { REFERENCE, OPTIMISED, REORDERED, MODEL_COUNT, MOST_OUTPUTS = 64 };

typedef enum Filling { ORDINARY, SOME_ZEROS, ONE_NAN, INFINITIES, FILLING_COUNT } Filling;

typedef struct Trial {
    ProgramKind kind;
    Model models[MODEL_COUNT];
    TnValue inputs[3];
    const TnTensor *before[MOST_OUTPUTS]; /* if set, only elements that have not changed count */
} Trial;

static void set_any_element(const Trial *trial, float value) {
    for (int i = 0; i < 2; i++) {
        const TnTensor *input = trial->inputs[i].tensor;
        TnTensor *index =
            tn_test_random(fixture, TN_INT32, TN_INTS(1), 0, (double)tn_numel(input) - 1);
        ((float *)input->data)[*(int32_t *)index->data] = value;
    }
}

static void fill_inputs(Trial *trial, Filling filling, int64_t length) {
    const TnIntList sizes[] = {TN_INTS(2, length, 4), TN_INTS(2, 3, 4, 5)};
    for (int i = 0; i < 2; i++) {
        TnTensor *input = tn_test_random(fixture, TN_FLOAT32, sizes[i], -1, 1);
        float *values = input->data;
        for (int64_t at = 0; at < tn_numel(input); at++) {
            values[at] = trial->kind.integral ? rintf(2 * values[at]) : values[at];
            values[at] = filling == SOME_ZEROS && at < tn_numel(input) * 2 / 3 ? 0 : values[at];
        }
        trial->inputs[i] = tn_box_tensor(input);
    }
    trial->inputs[2] = tn_box_tensor(TENSOR(TN_INT64, TN_INTS(1), filling));
    if (filling == ONE_NAN)
        set_any_element(trial, NAN);
    if (filling == INFINITIES)
        set_any_element(trial, trial->kind.seed % 3 ? INFINITY : -INFINITY);
}

static bool counts(const TnTensor *before, const TnTensor *expected, int64_t index) {
    return !before || tn_test_element(before, index) == tn_test_element(expected, index);
}

static bool compare(const Trial *trial, size_t output, const TnTensor *found) {
    const TnTensor *expected =
        tn_instance_output(trial->models[REFERENCE].instance, output)->tensor;
    TN_CHECK(ctx, tn_has_sizes(found, tn_sizes(expected)), "output %zu has shape %s", output,
             TN_SIZES_TEXT(found));
    double largest = 1;
    for (int64_t i = 0; i < tn_numel(expected); i++)
        if (counts(trial->before[output], expected, i) && isfinite(tn_test_element(expected, i)))
            largest = fmax(largest, fabs(tn_test_element(expected, i)));
    const double tolerance = trial->kind.integral ? 0 : 1e-4 * largest;
    for (int64_t i = 0; i < tn_numel(expected); i++) {
        double wanted = tn_test_element(expected, i), got = tn_test_element(found, i);
        TN_CHECK(ctx,
                 !counts(trial->before[output], expected, i) || got == wanted ||
                     (isnan(got) && isnan(wanted)) || fabs(got - wanted) <= tolerance,
                 "element %d of output %zu is %g, not %g", (int)i, output, got, wanted);
    }
    return true;
}

static bool agree(const Trial *trial) {
    tn_note_change_of_all(trial->models[REFERENCE].instance);
    for (int model = 0; model < MODEL_COUNT; model++) {
        const Model *tried = &trial->models[model];
        TN_TRY(tn_run(ctx, tried->instance, trial->inputs, 3) ||
               tn_fail_within(ctx, "model %d", model));
        for (size_t i = 0; i < tn_method_output_count(tried->method); i++) {
            const TnTensor *found = tn_instance_output(tried->instance, i)->tensor;
            TN_CHECK(ctx, trial->kind.channels_last || tn_is_contiguous(found),
                     "output %zu is not contiguous", i);
            TN_TRY(compare(trial, i, found) || tn_fail_within(ctx, "model %d", model));
        }
    }
    return true;
}

static void reset(const Trial *trial) {
    for (int model = 0; model < MODEL_COUNT; model++)
        tn_instance_reset(trial->models[model].instance);
}

/* What one huge element leaves as it was without the passes, it must leave with them. */
static bool agree_beside_huge_element(Trial *trial) {
    const Model *reference = &trial->models[REFERENCE];
    fill_inputs(trial, ORDINARY, trial->kind.longest);
    reset(trial);
    TN_TRY(agree(trial));
    for (size_t i = 0; i < tn_method_output_count(reference->method); i++)
        trial->before[i] =
            tn_test_strided(fixture, tn_instance_output(reference->instance, i)->tensor);
    set_any_element(trial, 1e10F);
    reset(trial);
    return agree(trial);
}

static bool passes_trial(Trial *trial) {
    const int64_t longest = trial->kind.longest, lengths[] = {longest - 1, 1, longest, 2};
    for (Filling filling = ORDINARY; filling < FILLING_COUNT; filling++) {
        fill_inputs(trial, filling, trial->kind.dynamic ? lengths[filling] : longest);
        TN_TRY(agree(trial) || tn_fail_within(ctx, "filling %d", filling));
        /* By a third run at one length, steps go unchecked. */
        for (int again = 0; trial->kind.dynamic && filling == ORDINARY && again < 2; again++) {
            fill_inputs(trial, filling, lengths[filling]);
            TN_TRY(agree(trial) || tn_fail_within(ctx, "repeat %d", again));
        }
    }
    return trial->kind.integral || agree_beside_huge_element(trial);
}

START_TEST(neither_the_passes_nor_layouts_change_an_answer) {
    static const char *const rewrites[] = {"tenon::linear",
                                           "tenon::convolution",
                                           "tenon::attention.out",
                                           "tenon::attention.hidden_out",
                                           "tenon::rms_norm",
                                           "tenon::chain",
                                           "view as",
                                           "go to",
                                           "et_copy_index",
                                           "'gelu_tanh'",
                                           "'hardswish'",
                                           "'silu'"};
    int seen[TN_COUNT(rewrites)] = {0};
    const char *asked = getenv("TENON_GRAPHS");
    for (uint64_t seed = 0; seed < (asked ? strtoul(asked, NULL, 10) : 600); seed++) {
        ProgramKind kind = {seed, 2 + (int64_t)(seed / 2 % 5), .dynamic = seed % 2,
                            .has_control_flow = seed % 11 < 5, .integral = seed % 7 == 0};
        Trial trial = {kind, {load_model(write_random_program(kind), false)}};
        trial.kind.channels_last = seed % 3 == 0;
        TnBytes bytes = write_random_program(trial.kind);
        trial.models[OPTIMISED] = load_model(bytes, true);
        trial.models[REORDERED] = load_model(bytes, false);
        ck_assert_msg(verify_passes(trial.models[REORDERED].method), "seed %d: %s", (int)seed,
                      ctx->message);
        const char *reason = tn_method_unoptimised(trial.models[OPTIMISED].method);
        ck_assert_msg(!reason, "seed %d: %s", (int)seed, reason);
        ck_assert_msg(passes_trial(&trial), "seed %d: %s", (int)seed, ctx->message);
        for (size_t i = 0; i < TN_COUNT(rewrites); i++)
            seen[i] += count_steps(trial.models[OPTIMISED].method, rewrites[i]);
        for (int model = 0; model < MODEL_COUNT; model++)
            close_model(&trial.models[model]);
    }
    for (size_t i = 0; i < TN_COUNT(rewrites); i++)
        ck_assert_msg(seen[i] > 0, "no program had %s", rewrites[i]);
}
END_TEST

TN_SUITE(neither_the_passes_nor_layouts_change_an_answer)
