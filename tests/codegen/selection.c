/* Selective builds: a list of operators and dtypes narrows what is registered. */
#include "tests/codegen/harness.h"

static const Outcome *run_selection(const char *list) {
    return run_request((Request){.yaml = {"ops.yaml", sample_builtins, strlen(sample_builtins)},
                                 .selection = {"list.txt", list, strlen(list)}});
}

START_TEST(keeps_only_what_is_listed) {
    const Outcome *outcome = run_selection("aten::relu.out float32\n");
    ASSERT_HAS(outcome->generated.source, ".dtypes = TN_ONLY(TN_FLOAT32),");
    ASSERT_LACKS(outcome->generated.source, "tn_relu_integers");
    ASSERT_LACKS(outcome->generated.source, "tn_relu_fallback");
    ASSERT_LACKS(outcome->generated.source, "aten::add.out");
    ASSERT_HAS(outcome->generated.header, "tn_add_kernel");
}
END_TEST

START_TEST(keeps_the_fallback_for_calls_that_mix_dtypes) {
    ASSERT_HAS(run_selection("aten::relu.out int8")->generated.source, "tn_relu_fallback");
}
END_TEST

START_TEST(lists_of_several_models_add_up) {
    const Outcome *outcome = run_selection(
        "# one\r\naten::add.out int8\r\n\r\naten::add.out bool # two\r\naten::where.self_out");
    ASSERT_HAS(outcome->generated.source, ".dtypes = TN_ONLY(TN_INT8) | TN_ONLY(TN_BOOL),");
    ASSERT_HAS(outcome->generated.source, ".dtypes = TN_REAL_DTYPES,");
}
END_TEST

START_TEST(mistakes_have_positions) {
    const Outcome *outcome = run_selection("\naten::ad.out float32");
    ck_assert(outcome->ok);
    ASSERT_HAS(outcome->messages, "list.txt:2:1: warning: 'aten::ad.out' must come from another "
                                  "file; did you mean 'aten::add.out'?");
    outcome = run_selection("aten::add.out int8 flat32");
    ck_assert(!outcome->ok);
    ASSERT_HAS(outcome->messages, "list.txt:1:20: unknown dtype 'flat32'");
}
END_TEST

START_TEST(a_list_may_be_saved_with_any_mark_and_line_end) {
    const Outcome *outcome = run_selection("\xef\xbb\xbf"
                                           "aten::add.out int8\raten::relu.out\r\naten::ad.out");
    ASSERT_HAS(outcome->generated.source, "tn_add_kernel");
    ASSERT_HAS(outcome->generated.source, "tn_relu_integers");
    ASSERT_HAS(outcome->messages, "list.txt:3:1: warning");
}
END_TEST

START_TEST(what_is_no_list_of_operators_is_refused) {
    static const char *const rows[][2] = {
        {"", "found none"},
        {"# later\n", "found none"},
        {"aten::relu.out\nadd.out float32", "2:1: expected a list of operators"},
        {"- aten::add.out", "found '-'"},
        {"\"aten::add.out\"", "found '\"aten::add.out\"'"}};
    for (size_t i = 0; i < TN_COUNT(rows); i++) {
        const Outcome *outcome = run_selection(rows[i][0]);
        ck_assert(!outcome->ok);
        ASSERT_HAS(outcome->messages, rows[i][1]);
    }
}
END_TEST

TN_SUITE(keeps_only_what_is_listed, keeps_the_fallback_for_calls_that_mix_dtypes,
         lists_of_several_models_add_up, mistakes_have_positions,
         a_list_may_be_saved_with_any_mark_and_line_end, what_is_no_list_of_operators_is_refused)
