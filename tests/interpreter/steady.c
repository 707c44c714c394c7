/* Steps are checked again when their arguments change, and only then. */
#include "interpreter/steady.h"

#include "tests/interpreter/models.h"
#include "tests/interpreter/writer.h"

enum { ROWS = 6 };

/* x[start : start + 2].cumsum(0).flip(0), for an x of up to ROWS elements. */
static TnBytes write_program(void) {
    pte_begin();
    const int64_t x = pte_tensor(TN_FLOAT32, TN_INTS(ROWS), TN_DYNAMIC_BOUND, 0);
    const int64_t start = PTE_INT(0), end = PTE_INT(0);
    const int64_t part = pte_tensor(TN_FLOAT32, TN_INTS(2), TN_DYNAMIC_BOUND, 64);
    const int64_t sums = pte_tensor(TN_FLOAT32, TN_INTS(2), TN_DYNAMIC_BOUND, 128);
    const int64_t out = pte_tensor(TN_FLOAT32, TN_INTS(2), TN_DYNAMIC_BOUND, 192);
    PTE_CALL("executorch_prim::add.Scalar", start, PTE_INT(2), end);
    PTE_CALL("aten::slice_copy.Tensor_out", x, PTE_INT(0), start, end, PTE_INT(1), part, part);
    PTE_CALL("aten::cumsum.out", part, PTE_INT(0), PTE_NONE, sums, sums);
    PTE_CALL("aten::flip.out", sums, PTE_INTS(0), out, out);
    return pte_end(TN_INTS(x, start), TN_INTS(out));
}

static void expect_answer(const Model *model, int64_t length, int64_t start) {
    TnTensor *x = tn_test_random(fixture, TN_FLOAT32, TN_INTS(length), -1, 1);
    const TnValue inputs[] = {tn_box_tensor(x), tn_box_int(start)};
    const float *part = (const float *)x->data + start;
    ASSERT_OK(tn_run(ctx, model->instance, inputs, 2));
    ASSERT_EQUAL(tn_instance_output(model->instance, 0)->tensor,
                 start + 1 < length ? TENSOR(TN_FLOAT32, TN_INTS(2), part[0] + part[1], part[0])
                                    : TENSOR(TN_FLOAT32, TN_INTS(1), part[0]));
}

START_TEST(answers_follow_each_change_of_a_shape_or_a_number) {
    const int64_t calls[][2] = {{ROWS, 0}, {ROWS, 3}, {4, 3}, {4, 1}, {2, 1}, {ROWS, 1}};
    for (int passes = 0; passes < 2; passes++) {
        Model model = load_model(write_program(), passes);
        for (int repeats = 1; repeats <= 4; repeats++)
            for (size_t i = 0; i < TN_COUNT(calls) * (size_t)repeats; i++)
                expect_answer(&model, calls[i / (size_t)repeats][0], calls[i / (size_t)repeats][1]);
        close_model(&model);
    }
}
END_TEST

START_TEST(a_change_goes_no_further_than_the_shapes_that_it_changes) {
    Model model = load_model(write_program(), true);
    const uint32_t last = model.instance->code->step_count - 1;
    for (int64_t start = 0; start < 4; start++)
        expect_answer(&model, ROWS, start);
    ck_assert(TN_SMALL || model.instance->prepared[last]);
    expect_answer(&model, ROWS, ROWS - 1);
    ck_assert(!model.instance->prepared[last]);
    close_model(&model);
}
END_TEST

TN_SUITE(answers_follow_each_change_of_a_shape_or_a_number,
         a_change_goes_no_further_than_the_shapes_that_it_changes)
