/* A position beyond a language model's cache or its tables is a clear failure. */
#include <string.h>

#include "runtime/build.h"
#include "tests/interpreter/models.h"
#include "tests/interpreter/writer.h"

enum { POSITIONS = 4, TOKENS = 2 };

/* Writes two rows of a table to a cache, at the position that it is given, and gives the cache. */
static TnBytes write_program(int64_t table_rows) {
    pte_begin();
    const int64_t start = PTE_INT(0), end = PTE_INT(0);
    const int64_t table =
        pte_constant(tn_test_full(fixture, TN_FLOAT32, TN_INTS(table_rows, 1), 7));
    const int64_t cache = pte_tensor(TN_FLOAT32, TN_INTS(1, POSITIONS, 1, 1), TN_STATIC, 0);
    const int64_t rows = pte_tensor(TN_FLOAT32, TN_INTS(TOKENS, 1), TN_DYNAMIC_BOUND, 64);
    const int64_t tokens = pte_tensor(TN_FLOAT32, TN_INTS(1, TOKENS, 1, 1), TN_DYNAMIC_BOUND, 128);
    const int64_t placeholder = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 192);
    const int64_t copy = pte_tensor(TN_FLOAT32, TN_INTS(1, POSITIONS, 1, 1), TN_STATIC, 256);
    PTE_CALL("executorch_prim::add.Scalar", start, PTE_INT(TOKENS), end);
    PTE_CALL("aten::slice_copy.Tensor_out", table, PTE_INT(0), start, end, PTE_INT(1), rows, rows);
    PTE_CALL("aten::view_copy.out", rows, PTE_INTS(1, TOKENS, 1, 1), tokens, tokens);
    PTE_CALL("llama::update_cache.out", tokens, cache, start, placeholder, placeholder);
    PTE_CALL("aten::clone.out", cache, PTE_NONE, copy, copy);
    return pte_end(TN_INTS(start), TN_INTS(copy));
}

static bool run_at(const Model *model, int64_t position) {
    const TnValue input = tn_box_int(position);
    return tn_run(ctx, model->instance, &input, 1);
}

static void expect_refusal(int64_t table_rows, const char *cause) {
    for (int passes = 0; passes < 2; passes++) {
        Model model = load_model(write_program(table_rows), passes);
        ck_assert(!run_at(&model, POSITIONS - 1));
        ck_assert_msg(strstr(ctx->message, cause), "%s", ctx->message);
        tn_context_clear(ctx);
        ASSERT_OK(run_at(&model, 0));
        ASSERT_EQUAL(tn_instance_output(model.instance, 0)->tensor,
                     TENSOR(TN_FLOAT32, TN_INTS(1, POSITIONS, 1, 1), 7, 7, 0, 0));
        close_model(&model);
    }
}

START_TEST(beyond_the_cache) {
    expect_refusal(2 * POSITIONS, "the cache has 4 positions, too few for 2 more");
}
END_TEST

/* A small build leaves the explanation out. */
START_TEST(beyond_a_table) {
    expect_refusal(POSITIONS,
                   TN_SMALL ? "does not suit" : "this call needs 5 positions, but the model has 4");
}
END_TEST

START_TEST(after_many_runs_at_one_position) {
    for (int passes = 0; passes < 2; passes++) {
        Model model = load_model(write_program(2 * POSITIONS), passes);
        for (int run = 0; run < 4; run++)
            ASSERT_OK(run_at(&model, 0));
        ck_assert(!run_at(&model, POSITIONS - 1));
        tn_context_clear(ctx);
        close_model(&model);
    }
}
END_TEST

TN_SUITE(beyond_the_cache, beyond_a_table, after_many_runs_at_one_position)
