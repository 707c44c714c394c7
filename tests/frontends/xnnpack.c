/* Programs that are delegated to XNNPACK, or bundled. tests/python/test_xnnpack.py has every node.
 */
#include "tests/interpreter/models.h"

static const char *const files[] = {"delegated.pte", "delegated_convolutional.pte",
                                    "delegated_transformer.pte", "delegated_quantized.pte"};

static bool loads(const TnRegistry *registry, TnBytes bytes) {
    TnProgram *program = tn_program_load(ctx, registry, bytes, NULL, 0, NULL);
    tn_program_destroy(program);
    return program;
}

/* The first place where a file has `text`. */
static char *find(TnBytes file, const char *text) {
    char *at = (char *)file.data;
    while (memcmp(at, text, strlen(text)) != 0)
        ck_assert(++at + strlen(text) <= (const char *)file.data + file.size);
    return at;
}

START_TEST(delegated_programs_give_their_answers_with_and_without_the_passes) {
    for (size_t i = 0; i < 2 * TN_COUNT(files); i++) {
        Model model = load_model(read_program_file(files[i / 2]), i % 2);
        ck_assert(tn_method_delegate_calls(model.method) > 0);
        ck_assert_ptr_null(tn_method_unoptimised(model.method));
        expect_recorded_answers(&model);
        close_model(&model);
    }
}
END_TEST

START_TEST(a_delegated_program_is_fused_as_the_plain_one_is) {
    const char *const pairs[][2] = {{"mlp", "delegated"},
                                    {"convolutional", "delegated_convolutional"},
                                    {"transformer", "delegated_transformer"}};
    const char *const steps[] = {"tenon::convolution", "tenon::linear",   "tenon::attention",
                                 "tenon::rms_norm",    "tenon::max_pool", "= aten::"};
    for (size_t i = 0; i < TN_COUNT(pairs); i++) {
        Model plain = open_model(pairs[i][0], true), delegated = open_model(pairs[i][1], true);
        for (size_t step = 0; step < TN_COUNT(steps); step++)
            ck_assert_msg(count_steps(delegated.method, steps[step]) ==
                              count_steps(plain.method, steps[step]),
                          "%s: %s", pairs[i][1], steps[step]);
        close_model(&plain);
        close_model(&delegated);
    }
}
END_TEST

START_TEST(what_cannot_run_is_refused_by_name) {
    TnBytes bytes = read_program_file("delegated.pte");
    ASSERT_REFUSED(tn_program_load_plain(ctx, builtins(), bytes, NULL, 0, NULL),
                   "XnnpackBackend, and tn_program_load_plain() reads no delegates");
    TnRegistry *registry = registry_without("aten::linear");
    ASSERT_REFUSED(loads(registry, bytes), "FullyConnected: missing operators: aten::linear.out");
    tn_registry_destroy(registry);
    find(bytes, "XN01")[3] = '7';
    ASSERT_REFUSED(loads(builtins(), bytes), "format XN07, which is newer");
    *find(bytes, "XnnpackBackend") = 'Q';
    ASSERT_REFUSED(loads(builtins(), bytes), "the delegate QnnpackBackend");
}
END_TEST

/* The sanitizers see what this reads. */
START_TEST(no_damaged_byte_of_a_blob_does_harm) {
    TnBytes bytes = read_program_file("delegated_quantized.pte");
    uint8_t *blob = (uint8_t *)find(bytes, "XH00");
    const TnLoadOptions options = {.memory_limit = 1 << 22};
    int refused = 0;
    for (size_t i = 0; i < 1500 && blob + i < (const uint8_t *)bytes.data + bytes.size; i++) {
        const uint8_t change = (uint8_t)(1 << i % 7);
        blob[i] ^= change;
        Model model;
        if (start_model(ctx, tn_program_load(ctx, builtins(), bytes, NULL, 0, &options), &model))
            tn_run(ctx, model.instance, tn_instance_input(model.instance, 0), 1);
        refused += !tn_ok(ctx);
        tn_context_clear(ctx);
        close_model(&model);
        blob[i] ^= change;
    }
    ck_assert_int_gt(refused, 500);
}
END_TEST

START_TEST(a_bundle_is_held_to_its_own_answers) {
    TnBytes bytes = read_program_file("bundled.bpte");
    Model model = load_model(bytes, true);
    ck_assert_uint_eq(tn_program_test_case_count(model.program), 2);
    ASSERT_OK(tn_program_check(ctx, model.program, 0));
    TnValue answers[MOST_VALUES];
    recorded(model.program, "outputs", 1, answers);
    const float answer = (float)tn_test_element(answers->tensor, 0);
    close_model(&model);
    for (float *at = (float *)bytes.data; at < (float *)bytes.data + bytes.size / sizeof *at; at++)
        if (*at == answer)
            *at += 0.01F;
    model = load_model(bytes, true);
    ASSERT_REFUSED(tn_program_check(ctx, model.program, 0),
                   "test case 1, of method 'forward': output 0: expected element 0");
    ASSERT_OK(tn_program_check(ctx, model.program, 0.5));
    close_model(&model);
    model = open_model("mlp", true);
    ASSERT_REFUSED(tn_program_check(ctx, model.program, 0), "no test cases");
    close_model(&model);
}
END_TEST

TN_SUITE(delegated_programs_give_their_answers_with_and_without_the_passes,
         a_delegated_program_is_fused_as_the_plain_one_is, what_cannot_run_is_refused_by_name,
         no_damaged_byte_of_a_blob_does_harm, a_bundle_is_held_to_its_own_answers)
