/* Saving and restoring mutable buffers. */
#include "tests/interpreter/models.h"

static const TnTensor *run_filled(TnInstance *instance, double fill) {
    TnValue input = tn_box_tensor(tn_test_full(fixture, TN_FLOAT32, TN_INTS(3), fill));
    ASSERT_OK(tn_run(ctx, instance, &input, 1));
    return tn_instance_output(instance, 0)->tensor;
}

START_TEST(a_state_can_be_restored_again_and_into_other_instances) {
    static const char *const names[] = {"counter", "unplanned_counter"};
    for (size_t i = 0; i < 2 * TN_COUNT(names); i++) {
        Model model = open_model(names[i / 2], i % 2);
        run_filled(model.instance, 10);
        TnSavedState *state = tn_instance_save_state(ctx, model.instance);
        for (int turn = 0; turn < 3; turn++) {
            ASSERT_EQUAL(run_filled(model.instance, 5), TENSOR(TN_FLOAT32, TN_INTS(3), 11, 12, 13));
            if (turn == 1) {
                tn_instance_destroy(model.instance);
                model.instance = tn_instance_create(ctx, model.method);
            }
            ASSERT_OK(tn_instance_restore_state(ctx, model.instance, state));
        }
        tn_saved_state_destroy(state);
        close_model(&model);
    }
}
END_TEST

START_TEST(restoring_a_first_state_is_a_reset) {
    static const char *const names[] = {"decoder", "empty_state", "mlp", "dynamic", "scanned"};
    for (size_t i = 0; i < 2 * TN_COUNT(names); i++) {
        Model model = open_model(names[i / 2], i % 2);
        TnSavedState *state = tn_instance_save_state(ctx, model.instance);
        expect_recorded_answers(&model);
        ASSERT_OK(tn_instance_restore_state(ctx, model.instance, state));
        expect_recorded_answers(&model);
        tn_saved_state_destroy(state);
        close_model(&model);
    }
}
END_TEST

START_TEST(a_state_holds_the_buffers_that_another_instance_owns) {
    for (int passes = 0; passes < 2; passes++) {
        Model model = open_model("shared", passes);
        const TnMethod *peeking = tn_program_method(ctx, model.program, "peek");
        TnInstance *peek = tn_instance_create_sharing(ctx, peeking, model.instance);
        run_filled(model.instance, 1);
        TnSavedState *state = tn_instance_save_state(ctx, peek);
        run_filled(model.instance, 100);
        ASSERT_OK(tn_instance_restore_state(ctx, peek, state));
        ASSERT_EQUAL(run_filled(peek, 0), TENSOR(TN_FLOAT32, TN_INTS(3), 20, 30, 40));
        ASSERT_EQUAL(run_filled(model.instance, 0), TENSOR(TN_FLOAT32, TN_INTS(3), 4, 6, 8));
        tn_saved_state_destroy(state);
        tn_instance_destroy(peek);
        close_model(&model);
    }
}
END_TEST

START_TEST(a_state_from_elsewhere_is_refused_and_changes_nothing) {
    Model model = open_model("shared", true), other = open_model("shared", true);
    TnInstance *peek = tn_instance_create(ctx, tn_program_method(ctx, model.program, "peek"));
    TnSavedState *of_method = tn_instance_save_state(ctx, peek);
    TnSavedState *of_program = tn_instance_save_state(ctx, other.instance);
    run_filled(model.instance, 1);
    ASSERT_REFUSED(tn_instance_restore_state(ctx, model.instance, of_method),
                   "expected a state of method 'forward', found one of 'peek'");
    ASSERT_REFUSED(tn_instance_restore_state(ctx, model.instance, of_program), "another program");
    ASSERT_EQUAL(run_filled(model.instance, 0), TENSOR(TN_FLOAT32, TN_INTS(3), 4, 6, 8));
    tn_saved_state_destroy(of_program);
    tn_saved_state_destroy(of_method);
    tn_instance_destroy(peek);
    close_model(&other);
    close_model(&model);
}
END_TEST

START_TEST(restoring_ends_an_unfinished_run) {
    Model model = open_model("counter", true);
    TnSavedState *state = tn_instance_save_state(ctx, model.instance);
    TnValue input = tn_box_tensor(tn_test_full(fixture, TN_FLOAT32, TN_INTS(3), 1));
    ASSERT_OK(tn_run_begin(ctx, model.instance, &input, 1));
    ASSERT_OK(tn_instance_restore_state(ctx, model.instance, state));
    ASSERT_REFUSED(tn_run_continue(ctx, model.instance, 1, &(bool){false}), "no run");
    expect_recorded_answers(&model);
    tn_saved_state_destroy(state);
    close_model(&model);
}
END_TEST

static void *allocate_nothing(void *state, size_t size, size_t alignment) {
    (void)state, (void)size, (void)alignment;
    return NULL;
}

START_TEST(only_saving_needs_memory_and_its_failure_is_sticky) {
    Model model = open_model("counter", true);
    TnSavedState *state = tn_instance_save_state(ctx, model.instance);
    TnKernelContext starved;
    TnAllocator empty = {.allocate = allocate_nothing};
    tn_context_init(&starved, &empty);
    ck_assert(tn_instance_restore_state(&starved, model.instance, state));
    TnSavedState *none = tn_instance_save_state(&starved, model.instance);
    ck_assert(!none && !tn_instance_restore_state(&starved, model.instance, none));
    ck_assert_int_eq(starved.status, TN_OUT_OF_MEMORY);
    tn_context_release(&starved);
    tn_saved_state_destroy(none);
    tn_saved_state_destroy(state);
    close_model(&model);
}
END_TEST

TN_SUITE(a_state_can_be_restored_again_and_into_other_instances, restoring_a_first_state_is_a_reset,
         a_state_holds_the_buffers_that_another_instance_owns,
         a_state_from_elsewhere_is_refused_and_changes_nothing, restoring_ends_an_unfinished_run,
         only_saving_needs_memory_and_its_failure_is_sticky)
