/* What the passes make of exported programs, and what they must leave alone. */
#include "tests/interpreter/models.h"

#include <string.h>

#include "tests/interpreter/writer.h"

START_TEST(a_convolutional_network_becomes_fused_convolutions) {
    Model model = open_model("convolutional", true);
    ck_assert_int_eq(count_steps(model.method, "tenon::convolution.out"), 4);
    ck_assert_int_eq(count_steps(model.method, "tenon::max_pool2d.out"), 1);
    ck_assert_int_eq(count_steps(model.method, "tenon::linear.out"), 1);
    ck_assert_int_eq(count_steps(model.method, "aten::"), 1); /* the mean */
    close_model(&model);
}
END_TEST

START_TEST(a_dynamic_transformer_is_fused_and_copies_nothing) {
    Model model = open_model("transformer", true);
    ck_assert_int_eq(count_steps(model.method, "tenon::attention.out"), 1);
    ck_assert_int_eq(count_steps(model.method, "tenon::rms_norm.out"), 1);
    ck_assert_int_eq(count_steps(model.method, "tenon::linear.out"), 4);
    ck_assert_int_eq(
        count_steps(model.method, "aten::add") + count_steps(model.method, "aten::mul"), 0);
    ck_assert_int_eq(count_steps(model.method, "_copy"), count_steps(model.method, "view as"));
    close_model(&model);
}
END_TEST

START_TEST(a_decoder_updates_its_caches_in_place_and_shares_their_heads) {
    Model model = open_model("decoder", true);
    ck_assert_int_eq(count_steps(model.method, "aten::index_put.out"), 2);
    ck_assert_int_eq(count_steps(model.method, "tenon::attention.out"), 1);
    ck_assert_int_eq(count_steps(model.method, "clone") + count_steps(model.method, "view_copy"),
                     0);
    close_model(&model);
}
END_TEST

START_TEST(exported_programs_are_sound_after_every_pass) {
    const char *const names[] = {"convolutional", "transformer", "decoder",
                                 "branch",        "mapped",      "scanned"};
    for (size_t i = 0; i < TN_COUNT(names); i++) {
        Model model = open_model(names[i], false);
        ck_assert_msg(verify_passes(model.method), "%s: %s", names[i], ctx->message);
        close_model(&model);
    }
}
END_TEST

/* The first round would read `x` from the input, and the second from what the first one wrote. */
START_TEST(a_loop_that_overwrites_what_it_captured_is_left_as_it_is) {
    pte_begin();
    int64_t x = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 0);
    int64_t y = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 16);
    int64_t over_x = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 0);
    int64_t index = PTE_INT(0), done = PTE_BOOL(false);
    PTE_CALL("aten::add.out", x, x, PTE_INT(1), y, y);
    PTE_CALL("aten::neg.out", y, over_x, over_x);
    PTE_CALL("executorch_prim::add.Scalar", index, PTE_INT(1), index);
    PTE_CALL("executorch_prim::eq.Scalar", index, PTE_INT(2), done);
    pte_jump_unless(done, 0);
    Model model = load_model(pte_end(TN_INTS(x), TN_INTS(over_x)), true);
    ck_assert(tn_method_unoptimised(model.method));
    TnValue input = tn_box_tensor(TENSOR(TN_FLOAT32, TN_INTS(1), 3));
    ASSERT_OK(tn_run(ctx, model.instance, &input, 1));
    ASSERT_EQUAL(tn_instance_output(model.instance, 0)->tensor, TENSOR(TN_FLOAT32, TN_INTS(1), 12));
    close_model(&model);
}
END_TEST

START_TEST(bfloat16_stays_close) {
    TnLoadOptions options = {.precision = TN_PRECISION_BFLOAT16};
    TnBytes bytes = read_program_file("convolutional.pte");
    Model model;
    ASSERT_OK(start_model(ctx, tn_program_load(ctx, builtins(), bytes, NULL, 0, &options), &model));
    TnValue input[MOST_VALUES];
    TnValue answer[MOST_VALUES];
    recorded(model.program, "outputs", 0, answer);
    ASSERT_OK(tn_run(ctx, model.instance, input, recorded(model.program, "inputs", 0, input)));
    ASSERT_OK(tn_test_within(ctx, tn_instance_output(model.instance, 0)->tensor, answer->tensor,
                             0.02, 0.02));
    close_model(&model);
}
END_TEST

START_TEST(a_pass_whose_target_is_not_registered_is_skipped) {
    const char *const targets[] = {"tenon::",        "tenon::linear", "tenon::pack",
                                   "aten::silu",     "aten::clone",   "aten::select_copy",
                                   "aten::view_copy"};
    const char *const files[] = {"convolutional.pte", "transformer.pte", "decoder.pte"};
    for (size_t i = 0; i < TN_COUNT(targets); i++) {
        TnRegistry *registry = registry_without(targets[i]);
        for (size_t file = 0; file < TN_COUNT(files); file++) {
            TnBytes bytes = read_program_file(files[file]);
            Model model;
            ASSERT_OK(
                start_model(ctx, tn_program_load(ctx, registry, bytes, NULL, 0, NULL), &model));
            ck_assert_int_eq(count_steps(model.method, targets[i]), 0);
            expect_recorded_answers(&model);
            close_model(&model);
        }
        tn_registry_destroy(registry);
    }
}
END_TEST

static const TnKernel *overridden;
static int override_calls;

static bool count_and_pass_on(TnKernelContext *context, const TnValue *args, TnValue *result) {
    override_calls++;
    return tn_call(context, overridden, args, overridden->schema->arg_count, result);
}

static void expect_override_to_run(const char *file, const TnOperatorUse *use) {
    overridden = use->kernel;
    TnKernel override = {.schema = use->kernel->schema,
                         .name = "count_and_pass_on",
                         .source = "overrides.yaml",
                         .run = count_and_pass_on,
                         .dtypes = use->dtypes ? use->dtypes : TN_ANY_DTYPE,
                         .flags = TN_KERNEL_OVERRIDE | TN_KERNEL_MIXED};
    TnRegistry *registry = registry_without("nothing");
    ASSERT_OK(tn_registry_add(ctx, registry, &(const TnKernel *){&override}, 1));
    Model model;
    ASSERT_OK(start_model(
        ctx, tn_program_load(ctx, registry, read_program_file(file), NULL, 0, NULL), &model));
    TnValue inputs[MOST_VALUES];
    size_t count = recorded(model.program, "inputs", 0, inputs);
    override_calls = 0;
    ASSERT_OK(tn_run(ctx, model.instance, inputs, count));
    ck_assert_msg((size_t)override_calls >= use->file_calls, "%s ran %d times", use->name,
                  override_calls);
    tn_instance_reset(model.instance);
    expect_recorded_answers(&model);
    close_model(&model);
    tn_registry_destroy(registry);
}

START_TEST(an_override_of_any_operator_runs_for_all_its_calls) {
    const char *const files[] = {"convolutional.pte", "transformer.pte", "decoder.pte"};
    for (size_t file = 0; file < TN_COUNT(files); file++) {
        Model plain = load_model(read_program_file(files[file]), false);
        size_t count;
        const TnOperatorUse *uses = tn_method_operators(plain.method, &count);
        for (size_t i = 0; i < count; i++)
            expect_override_to_run(files[file], &uses[i]);
        close_model(&plain);
    }
}
END_TEST

static bool swap_floats(TnKernelContext *context, const TnValue *args, TnValue *result) {
    (void)context, (void)result;
    float *a = args[0].tensor->data;
    float *b = args[1].tensor->data;
    float first = *a;
    *a = *b;
    *b = first;
    return true;
}

START_TEST(a_custom_operator_may_mutate_several_arguments) {
    const TnArgument args[] = {{"a", NULL, 0, TN_TYPE_TENSOR, TN_ARG_IN_PLACE},
                               {"b", NULL, 0, TN_TYPE_TENSOR, TN_ARG_IN_PLACE}};
    const TnSchema schema = {"custom::swap_", "custom::swap_(Tensor(a!) a, Tensor(b!) b) -> ()",
                             args, .arg_count = 2};
    const TnKernel swap = {&schema, "swap_floats", "custom.yaml", swap_floats,
                           .dtypes = TN_ONLY(TN_FLOAT32)};
    TnRegistry *registry = registry_without("nothing");
    ASSERT_OK(tn_registry_add(ctx, registry, &(const TnKernel *){&swap}, 1));

    pte_begin();
    int64_t x = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 0);
    int64_t state = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 16);
    int64_t copy = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 32);
    PTE_CALL("aten::clone.out", x, PTE_NONE, copy, copy);
    PTE_CALL("custom::swap_", copy, state);
    TnBytes bytes = pte_end(TN_INTS(x), TN_INTS(x, copy));
    Model model;
    ASSERT_OK(start_model(ctx, tn_program_load(ctx, registry, bytes, NULL, 0, NULL), &model));
    ck_assert(!tn_method_unoptimised(model.method));
    for (int run = 1; run <= 3; run++) {
        TnValue input = tn_box_tensor(TENSOR(TN_FLOAT32, TN_INTS(1), run));
        ASSERT_OK(tn_run(ctx, model.instance, &input, 1));
        ASSERT_EQUAL(tn_instance_output(model.instance, 0)->tensor, input.tensor);
        ASSERT_EQUAL(tn_instance_output(model.instance, 1)->tensor,
                     TENSOR(TN_FLOAT32, TN_INTS(1), run - 1));
    }
    close_model(&model);
    tn_registry_destroy(registry);
}
END_TEST

TN_SUITE(exported_programs_are_sound_after_every_pass,
         a_loop_that_overwrites_what_it_captured_is_left_as_it_is,
         a_custom_operator_may_mutate_several_arguments,
         a_convolutional_network_becomes_fused_convolutions,
         a_dynamic_transformer_is_fused_and_copies_nothing,
         a_decoder_updates_its_caches_in_place_and_shares_their_heads, bfloat16_stays_close,
         a_pass_whose_target_is_not_registered_is_skipped,
         an_override_of_any_operator_runs_for_all_its_calls)
