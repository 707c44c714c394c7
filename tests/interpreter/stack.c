/* How much stack loading and running take. */
#include "tests/support/stack.h"
#include "tests/interpreter/models.h"

static void load_and_run_models(void) {
    const char *const names[] = {"convolutional", "transformer", "decoder", "scanned"};
    for (size_t i = 0; i < 2 * TN_COUNT(names); i++) {
        Model model = open_model(names[i / 2], i % 2);
        expect_recorded_answers(&model);
        close_model(&model);
    }
}

START_TEST(models_stay_within_the_stated_stack) {
    expect_within_stated_stack(load_and_run_models);
}
END_TEST

TN_SUITE(models_stay_within_the_stated_stack)
