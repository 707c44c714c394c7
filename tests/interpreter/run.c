/* Running methods: answers, inputs, state, control flow, and what a failure leaves behind. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/interpreter/models.h"
#include "tests/interpreter/writer.h"

static const char *const exported[] = {
    "mlp",     "external",          "unplanned",     "dynamic",
    "numbers", "counter",           "branch",        "mapped",
    "scanned", "convolutional",     "channels_last", "transformer",
    "decoder", "unplanned_counter", "empty_state",   "shared"};

static bool run_on(const Model *model, const TnTensor *tensor) {
    TnValue input = tn_box_tensor(tensor);
    return tn_run(ctx, model->instance, &input, 1);
}

static TnTensor *output_of(const Model *model) {
    return tn_instance_output(model->instance, 0)->tensor;
}

START_TEST(exported_programs_give_pytorchs_answers_before_and_after_a_reset) {
    for (size_t i = 0; i < 2 * TN_COUNT(exported); i++) {
        Model model = open_model(exported[i / 2], i % 2);
        expect_recorded_answers(&model);
        tn_instance_reset(model.instance);
        ctx->threads = test_threads();
        expect_recorded_answers(&model);
        ctx->threads = NULL;
        close_model(&model);
    }
}
END_TEST

START_TEST(instances_keep_their_own_state) {
    Model first = open_model("counter", true);
    Model second = first;
    second.instance = tn_instance_create(ctx, first.method);
    expect_recorded_answers(&first);
    expect_recorded_answers(&second);
    tn_instance_destroy(second.instance);
    close_model(&first);
}
END_TEST

static void expect_call(TnInstance *instance, double fill, const TnTensor *expected) {
    TnValue input = tn_box_tensor(tn_test_full(fixture, TN_FLOAT32, TN_INTS(3), fill));
    ASSERT_OK(tn_run(ctx, instance, &input, 1));
    ASSERT_EQUAL(tn_instance_output(instance, 0)->tensor, expected);
}

START_TEST(methods_share_the_buffers_that_were_exported_so) {
    for (int passes = 0; passes < 2; passes++) {
        Model model = open_model("shared", passes);
        const TnMethod *peeking = tn_program_method(ctx, model.program, "peek");
        ck_assert(!passes || !tn_method_unoptimised(peeking));
        expect_call(model.instance, 1, TENSOR(TN_FLOAT32, TN_INTS(3), 4, 6, 8));
        TnInstance *peek = tn_instance_create_sharing(ctx, peeking, model.instance);
        TnInstance *alone = tn_instance_create(ctx, peeking);
        TnInstance *rescale =
            tn_instance_create_sharing(ctx, tn_program_method(ctx, model.program, "rescale"), peek);
        ASSERT_OK(rescale);
        expect_call(rescale, 2, TENSOR(TN_FLOAT32, TN_INTS(1), 20));
        expect_call(peek, 0, TENSOR(TN_FLOAT32, TN_INTS(3), 40, 60, 80));
        expect_call(alone, 0, TENSOR(TN_FLOAT32, TN_INTS(3), 10, 20, 30));
        tn_instance_reset(rescale);
        expect_call(peek, 0, TENSOR(TN_FLOAT32, TN_INTS(3), 10, 20, 30));
        ASSERT_REFUSED(tn_instance_create_sharing(
                           ctx, tn_program_method(ctx, model.program, "inputs0"), model.instance),
                       "does not have the shared buffers of 'forward'");
        tn_instance_destroy(rescale);
        tn_instance_destroy(alone);
        tn_instance_destroy(peek);
        close_model(&model);
    }
}
END_TEST

START_TEST(wrong_inputs_are_named_and_do_no_harm) {
    Model model = open_model("mlp", true);
    TnValue number = tn_box_int(1);
    ASSERT_REFUSED(tn_run(ctx, model.instance, NULL, 0), "takes 1 input, not 0");
    ASSERT_REFUSED(tn_run(ctx, model.instance, &number, 1), "input 0: expected Tensor, found int");
    ASSERT_REFUSED(run_on(&model, OUT(TN_FLOAT64, TN_INTS(2, 4))),
                   "expected dtype float32, found float64");
    ASSERT_REFUSED(run_on(&model, OUT(TN_FLOAT32, TN_INTS(1, 4))),
                   "expected shape [2, 4], found [1, 4]");
    expect_recorded_answers(&model);
    close_model(&model);

    model = open_model("dynamic", true);
    ASSERT_REFUSED(run_on(&model, OUT(TN_FLOAT32, TN_INTS(9, 4))), "a shape within [8, 4]");
    ASSERT_REFUSED(run_on(&model, OUT(TN_FLOAT32, TN_INTS(4, 3))), "step");
    expect_recorded_answers(&model);
    close_model(&model);
}
END_TEST

START_TEST(a_number_that_was_built_in_cannot_change) {
    Model model = open_model("numbers", true);
    TnValue inputs[] = {tn_box_tensor(OUT(TN_FLOAT32, TN_INTS(3))), tn_box_int(5),
                        tn_box_bool(true)};
    ASSERT_REFUSED(tn_run(ctx, model.instance, inputs, 3), "exported for the value 4 alone");
    close_model(&model);
}
END_TEST

START_TEST(nan_may_be_built_in_and_a_dynamic_int_returned) {
    pte_begin();
    int64_t limit = PTE_FLOAT(NAN);
    int64_t size = PTE_NONE;
    TnBytes bytes = pte_end(TN_INTS(limit, size), TN_INTS(size));
    for (int passes = 0; passes < 2; passes++) {
        Model model = load_model(bytes, passes);
        ASSERT_OK(tn_run(ctx, model.instance, (TnValue[]){tn_box_float(NAN), tn_box_int(6)}, 2));
        const TnValue *output = tn_instance_output(model.instance, 0);
        ck_assert(output->tag == TN_TAG_INT && output->integer == 6);
        close_model(&model);
    }
}
END_TEST

START_TEST(a_number_that_is_read_may_change_and_is_converted) {
    pte_begin();
    int64_t x = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 0);
    int64_t out = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 16);
    int64_t epsilon = PTE_INT(0);
    PTE_CALL("tenon::rms_norm.out", x, PTE_NONE, epsilon, out, out);
    TnBytes bytes = pte_end(TN_INTS(x, epsilon), TN_INTS(out));
    for (int passes = 0; passes < 2; passes++) {
        Model model = load_model(bytes, passes);
        TnValue inputs[] = {tn_box_tensor(TENSOR(TN_FLOAT32, TN_INTS(1), 3)), tn_box_int(16)};
        ASSERT_OK(tn_run(ctx, model.instance, inputs, 2));
        ASSERT_CLOSE(output_of(&model), TENSOR(TN_FLOAT32, TN_INTS(1), 0.6));
        close_model(&model);
    }
}
END_TEST

START_TEST(an_input_of_none_is_a_dynamic_int_or_is_ignored) {
    pte_begin();
    int64_t size = PTE_NONE;
    int64_t ignored = PTE_NONE;
    int64_t out = pte_tensor(TN_FLOAT32, TN_INTS(8), TN_DYNAMIC_BOUND, 0);
    PTE_CALL("aten::full.out", pte_int_list(TN_INTS(size)), size, out, out);
    TnBytes bytes = pte_end(TN_INTS(size, ignored), TN_INTS(out));
    for (int passes = 0; passes < 2; passes++) {
        Model model = load_model(bytes, passes);
        ASSERT_OK(
            tn_run(ctx, model.instance, (TnValue[]){tn_box_int(2), tn_box_string("tanh")}, 2));
        ASSERT_EQUAL(output_of(&model), TENSOR(TN_FLOAT32, TN_INTS(2), 2, 2));
        close_model(&model);
    }
}
END_TEST

START_TEST(an_instances_own_tensors_can_be_its_inputs) {
    pte_begin();
    int64_t a = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 0);
    int64_t b = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 16);
    TnBytes bytes = pte_end(TN_INTS(a, b), TN_INTS(b, a));
    for (int passes = 0; passes < 2; passes++) {
        Model model = load_model(bytes, passes);
        TnValue own[] = {*tn_instance_input(model.instance, 0),
                         *tn_instance_input(model.instance, 1)};
        ASSERT_OK(tn_tensor_fill(ctx, own[0].tensor, tn_int(1)) &&
                  tn_tensor_fill(ctx, own[1].tensor, tn_int(2)) &&
                  tn_run(ctx, model.instance, own, 2));
        ASSERT_EQUAL(output_of(&model), TENSOR(TN_FLOAT32, TN_INTS(1), 2));
        TnValue fed[] = {*tn_instance_output(model.instance, 0),
                         *tn_instance_output(model.instance, 1)};
        ASSERT_OK(tn_run(ctx, model.instance, fed, 2));
        ASSERT_EQUAL(output_of(&model), TENSOR(TN_FLOAT32, TN_INTS(1), 1));
        ASSERT_EQUAL(tn_instance_output(model.instance, 1)->tensor,
                     TENSOR(TN_FLOAT32, TN_INTS(1), 2));
        close_model(&model);
    }
}
END_TEST

/* Doubles x while a counter is below its second input. */
static TnBytes write_while_loop(void) {
    pte_begin();
    int64_t x = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 0);
    int64_t doubled = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 16);
    int64_t rounds = PTE_INT(0);
    int64_t counter = PTE_INT(0);
    int64_t more = PTE_BOOL(false);
    PTE_CALL("executorch_prim::lt.Scalar", counter, rounds, more);
    pte_jump_unless(more, 6);
    PTE_CALL("aten::mul.Scalar_out", x, PTE_INT(2), doubled, doubled);
    pte_move(doubled, x);
    PTE_CALL("executorch_prim::add.Scalar", counter, PTE_INT(1), counter);
    pte_jump_unless(PTE_BOOL(false), 0);
    return pte_end(TN_INTS(x, rounds), TN_INTS(x));
}

START_TEST(a_loop_stops_at_the_step_limit_and_starts_afresh) {
    TnLoadOptions options = {.step_limit = 100};
    Model model;
    ASSERT_OK(start_model(
        ctx, tn_program_load(ctx, builtins(), write_while_loop(), NULL, 0, &options), &model));
    TnValue inputs[] = {tn_box_tensor(TENSOR(TN_FLOAT32, TN_INTS(1), 3)), tn_box_int(INT64_MAX)};
    ASSERT_REFUSED(tn_run(ctx, model.instance, inputs, 2), "step limit");
    inputs[1] = tn_box_int(4);
    ASSERT_OK(tn_run(ctx, model.instance, inputs, 2));
    ASSERT_EQUAL(output_of(&model), TENSOR(TN_FLOAT32, TN_INTS(1), 48));
    close_model(&model);
}
END_TEST

START_TEST(unbounded_tensors_grow_up_to_the_memory_limit) {
    pte_begin();
    int64_t x = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_DYNAMIC_UNBOUND, PTE_UNPLANNED);
    int64_t out = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_DYNAMIC_UNBOUND, PTE_UNPLANNED);
    int64_t view = pte_tensor(TN_FLOAT32, TN_INTS(1, 1), TN_DYNAMIC_UNBOUND, PTE_UNPLANNED);
    PTE_CALL("aten::neg.out", x, out, out);
    PTE_CALL("executorch_prim::et_view.default", out, PTE_INTS(1, -1), view);
    TnLoadOptions options = {.memory_limit = 1 << 18};
    Model model;
    ASSERT_OK(start_model(
        ctx,
        tn_program_load(ctx, builtins(), pte_end(TN_INTS(x), TN_INTS(view)), NULL, 0, &options),
        &model));
    for (int64_t size = 1; size < 10000; size *= 7) {
        ASSERT_OK(run_on(&model, tn_test_full(fixture, TN_FLOAT32, TN_INTS(size), 2)));
        ASSERT_EQUAL(output_of(&model), tn_test_full(fixture, TN_FLOAT32, TN_INTS(1, size), -2));
    }
    ASSERT_REFUSED(run_on(&model, OUT(TN_FLOAT32, TN_INTS(1 << 17))), "memory limit of 262144");
    close_model(&model);
}
END_TEST

START_TEST(a_constant_cannot_be_written_through_a_view) {
    pte_begin();
    int64_t x = pte_tensor(TN_FLOAT32, TN_INTS(2), TN_STATIC, 0);
    int64_t view = pte_tensor(TN_FLOAT32, TN_INTS(2), TN_STATIC, PTE_UNPLANNED);
    PTE_CALL("executorch_prim::et_view.default", pte_constant(TENSOR(TN_FLOAT32, TN_INTS(2), 1, 2)),
             PTE_INTS(2), view);
    PTE_CALL("aten::copy_", view, x, PTE_BOOL(false), view);
    Model model = load_model(pte_end(TN_INTS(x), TN_INTS(view)), true);
    ASSERT_REFUSED(run_on(&model, TENSOR(TN_FLOAT32, TN_INTS(2), 3, 4)), "writes to a view");
    close_model(&model);
}
END_TEST

static void cancel_instance(void *instance, size_t step) {
    (void)step;
    tn_instance_cancel(instance);
}

static void do_nothing(void *state, size_t step, const TnKernel *kernel, const TnValue *args) {
    (void)state, (void)step, (void)kernel, (void)args;
}

START_TEST(a_run_can_be_cancelled_or_taken_in_turns) {
    Model model = load_model(write_while_loop(), true);
    TnValue inputs[] = {tn_box_tensor(TENSOR(TN_FLOAT32, TN_INTS(1), 3)), tn_box_int(4)};
    TnObserver canceller = {cancel_instance, do_nothing, model.instance};
    tn_instance_observe(model.instance, &canceller);
    ck_assert(!tn_run(ctx, model.instance, inputs, 2) && ctx->status == TN_CANCELLED);
    tn_context_clear(ctx);
    tn_instance_observe(model.instance, NULL);

    bool finished = false;
    ASSERT_REFUSED(tn_run_continue(ctx, model.instance, 0, &finished), "no run to continue");
    ASSERT_OK(tn_run_begin(ctx, model.instance, inputs, 2));
    int turns = 0;
    for (; !finished; turns++)
        ASSERT_OK(tn_run_continue(ctx, model.instance, 0, &finished));
    ck_assert_int_gt(turns, 4);
    ASSERT_EQUAL(output_of(&model), TENSOR(TN_FLOAT32, TN_INTS(1), 48));
    close_model(&model);
}
END_TEST

START_TEST(tensors_that_a_plan_leaves_misaligned_are_moved_with_their_views) {
    pte_begin();
    int64_t flags = pte_tensor(TN_BOOL, TN_INTS(3), TN_STATIC, 0);
    int64_t x = pte_tensor(TN_FLOAT32, TN_INTS(3), TN_STATIC, 3);
    int64_t wide = pte_tensor(TN_FLOAT64, TN_INTS(3), TN_STATIC, 15);
    int64_t view = pte_tensor(TN_FLOAT64, TN_INTS(3, 1), TN_STATIC, 15);
    int64_t sums = pte_tensor(TN_FLOAT64, TN_INTS(3, 3), TN_STATIC, 39);
    PTE_CALL("aten::mul.out", flags, x, wide, wide);
    PTE_CALL("aten::add.out", view, x, PTE_INT(1), sums, sums);
    TnBytes bytes = pte_end(TN_INTS(flags, x), TN_INTS(sums));
    TnValue inputs[] = {tn_box_tensor(TENSOR(TN_BOOL, TN_INTS(3), 1, 0, 1)),
                        tn_box_tensor(TENSOR(TN_FLOAT32, TN_INTS(3), 1, 2, 3))};
    for (int passes = 0; passes < 2; passes++) {
        Model model = load_model(bytes, passes);
        ASSERT_OK(tn_run(ctx, model.instance, inputs, 2));
        ASSERT_EQUAL(output_of(&model),
                     TENSOR(TN_FLOAT64, TN_INTS(3, 3), 2, 3, 4, 1, 2, 3, 4, 5, 6));
        close_model(&model);
    }
}
END_TEST

START_TEST(views_of_channels_last_constants_and_states_are_logical) {
    pte_begin();
    pte_use_channels_last(true);
    int64_t constant = pte_constant(TENSOR(TN_FLOAT32, TN_INTS(1, 2, 1, 2), 1, 2, 3, 4));
    int64_t state = pte_tensor(TN_FLOAT32, TN_INTS(1, 2, 1, 2), TN_STATIC, 0);
    int64_t index = pte_tensor(TN_INT64, TN_INTS(1), TN_STATIC, 16);
    int64_t flat = pte_tensor(TN_FLOAT32, TN_INTS(4), TN_STATIC, 0);
    int64_t steps = pte_view_of_constant(TN_FLOAT32, TN_INTS(4));
    int64_t step = pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 32);
    PTE_CALL("aten::index_select.out", steps, PTE_INT(0), index, step, step);
    PTE_CALL("aten::index_put_", flat, pte_tensor_list(TN_INTS(index)), step, PTE_BOOL(true), flat);
    TnBytes bytes = pte_end(TN_INTS(index), TN_INTS(state, constant));
    for (int passes = 0; passes < 2; passes++) {
        Model model = load_model(bytes, passes);
        for (int run = 0; run < 2; run++)
            ASSERT_OK(run_on(&model, TENSOR(TN_INT64, TN_INTS(1), 1)));
        ASSERT_EQUAL(output_of(&model), TENSOR(TN_FLOAT32, TN_INTS(1, 2, 1, 2), 0, 4, 0, 0));
        close_model(&model);
    }
}
END_TEST

static void note_start(void *state, size_t step) {
    sprintf((char *)state + strlen(state), "%zu:", step);
}

static void note_kernel(void *state, size_t step, const TnKernel *kernel, const TnValue *args) {
    sprintf((char *)state + strlen(state), "%zu:%s%s ", step, kernel->schema->name,
            TN_SIZES_TEXT(args[0].tensor));
}

START_TEST(an_observer_sees_each_kernel_with_its_arguments) {
    char notes[256] = "";
    TnObserver observer = {note_start, note_kernel, notes};
    Model model = open_model("channels_last", false);
    tn_instance_observe(model.instance, &observer);
    expect_recorded_answers(&model);
    ck_assert_str_eq(notes,
                     "0:0:aten::convolution.out[1, 3, 5, 6] 1:1:aten::relu.out[1, 4, 3, 4] ");
    close_model(&model);
}
END_TEST

TN_SUITE(a_run_can_be_cancelled_or_taken_in_turns,
         tensors_that_a_plan_leaves_misaligned_are_moved_with_their_views,
         views_of_channels_last_constants_and_states_are_logical,
         an_input_of_none_is_a_dynamic_int_or_is_ignored,
         exported_programs_give_pytorchs_answers_before_and_after_a_reset,
         instances_keep_their_own_state, methods_share_the_buffers_that_were_exported_so,
         nan_may_be_built_in_and_a_dynamic_int_returned, wrong_inputs_are_named_and_do_no_harm,
         a_number_that_was_built_in_cannot_change,
         a_number_that_is_read_may_change_and_is_converted,
         an_instances_own_tensors_can_be_its_inputs,
         a_loop_stops_at_the_step_limit_and_starts_afresh,
         unbounded_tensors_grow_up_to_the_memory_limit, a_constant_cannot_be_written_through_a_view,
         an_observer_sees_each_kernel_with_its_arguments)
