/* Loading: what is refused, and what the message says. */
#include <string.h>

#include "tests/interpreter/models.h"
#include "tests/interpreter/writer.h"

static bool loads_with(TnBytes bytes, const TnBytes *data, const TnLoadOptions *options) {
    TnProgram *program = tn_program_load(ctx, builtins(), bytes, data, data != NULL, options);
    tn_program_destroy(program);
    return program;
}

static bool loads(TnBytes bytes) {
    return loads_with(bytes, NULL, NULL);
}

static bool opens(const char *path) {
    TnProgram *program = tn_program_open(ctx, builtins(), path, NULL, 0, NULL);
    tn_program_destroy(program);
    return program;
}

#define TEXT(literal) ((TnBytes){literal, sizeof(literal) - 1})

START_TEST(files_of_other_kinds_are_named) {
    ASSERT_REFUSED(loads(TEXT("")), "an empty file");
    ASSERT_REFUSED(loads(TEXT("\x08\x09\x12\x07pytorch")), "ONNX");
    ASSERT_REFUSED(loads(TEXT("PK\3\4\0\0\0\0\0")), ".pt ");
    ASSERT_REFUSED(loads(TEXT("version https://git-lfs.github.com/spec/v1")), "git lfs pull");
    ASSERT_REFUSED(loads(TEXT("\x20\0\0\0ET13")), "format ET13, which is newer");
    ASSERT_REFUSED(loads(read_program_file("external.ptd")), "found an ExecuTorch weights file");
    ASSERT_REFUSED(opens(PROGRAMS "absent.pte"), "absent.pte: No such file");
    ASSERT_REFUSED(opens(PROGRAMS), "a directory");
}
END_TEST

START_TEST(a_file_that_is_cut_off_says_so_wherever_it_ends) {
    TnBytes whole = read_program_file("mlp.pte");
    for (size_t size = 1; size < whole.size; size += 13)
        ASSERT_REFUSED(loads((TnBytes){whole.data, size}), "cut off");
}
END_TEST

START_TEST(segments_are_not_read_without_their_header) {
    TnBytes newer = read_program_file("mlp.pte");
    ((char *)newer.data)[strlen("....ET12eh0")] = '1';
    ASSERT_REFUSED(loads(newer), "its header is missing, or newer");
}
END_TEST

START_TEST(external_weights_must_be_given) {
    TnBytes model = read_program_file("external.pte");
    TnBytes data = read_program_file("external.ptd");
    ASSERT_OK(loads_with(model, &data, NULL));
    ASSERT_REFUSED(loads(model), "'0.weight' is kept in a separate .ptd file");
    ASSERT_REFUSED(loads_with(model, &model, NULL), "expected an ExecuTorch weights file");
    const char *paths[] = {PROGRAMS "external.ptd", PROGRAMS "mlp.pte"};
    ASSERT_REFUSED(tn_program_open(ctx, builtins(), PROGRAMS "external.pte", paths, 2, NULL),
                   "mlp.pte: expected an ExecuTorch weights file");
    data.size--;
    ASSERT_REFUSED(loads_with(model, &data, NULL), "cut off");
}
END_TEST

START_TEST(all_missing_operators_are_reported_and_can_be_inspected) {
    pte_begin();
    int64_t x = pte_tensor(TN_COMPLEX64, TN_INTS(1), TN_STATIC, 0);
    PTE_CALL("custom::first.out", x, x, x);
    PTE_CALL("aten::relu.out", x, x, x);
    PTE_CALL("custom::second", x);
    TnBytes bytes = pte_end(TN_INTS(x), TN_INTS(x));
    const char *all = "custom::first.out; aten::relu.out for complex64; custom::second";
    ASSERT_REFUSED(loads(bytes), all);

    TnLoadOptions options = {.inspect_only = true};
    Model model;
    ASSERT_REFUSED(
        start_model(ctx, tn_program_load(ctx, builtins(), bytes, NULL, 0, &options), &model), all);
    size_t count;
    const TnOperatorUse *uses = tn_method_operators(model.method, &count);
    ck_assert(count == 3 && !uses[0].kernel && uses[1].missing == TN_ONLY(TN_COMPLEX64));
    close_model(&model);
}
END_TEST

START_TEST(an_unknown_method_lists_the_others) {
    Model model = open_model("mlp", true);
    ASSERT_REFUSED(tn_program_method(ctx, model.program, "backward"), "it has forward, inputs0");
    close_model(&model);
}
END_TEST

static int64_t begin_with_tensor(void) {
    pte_begin();
    return pte_tensor(TN_FLOAT32, TN_INTS(1), TN_STATIC, 0);
}

static bool loads_as_written(void) {
    return loads(pte_end(TN_NO_INTS, TN_NO_INTS));
}

START_TEST(a_missing_operator_is_offered_its_near_namesake) {
    PTE_CALL("aten::relu", begin_with_tensor());
    ASSERT_REFUSED(loads_as_written(), "operators: aten::relu (did you mean aten::relu.out");
}
END_TEST

START_TEST(impossible_instructions_are_refused) {
    int64_t x = begin_with_tensor();
    PTE_CALL("aten::neg.out", x, pte_constant(TENSOR(TN_FLOAT32, TN_INTS(1), 1)), x);
    ASSERT_REFUSED(loads_as_written(), "instruction 0: it writes to a constant");
    x = begin_with_tensor();
    pte_move(x, pte_constant(TENSOR(TN_FLOAT32, TN_INTS(1), 1)));
    ASSERT_REFUSED(loads_as_written(), "it writes to a constant");
    x = begin_with_tensor();
    PTE_CALL("aten::neg.out", x, 99, x);
    ASSERT_REFUSED(loads_as_written(), "value 99");
    x = begin_with_tensor();
    PTE_CALL("aten::neg.out", x);
    ASSERT_REFUSED(loads_as_written(), "passes 1 values");
    x = begin_with_tensor();
    PTE_CALL("aten::sym_numel", x, x);
    ASSERT_REFUSED(loads_as_written(), "puts a number in a Tensor");
    pte_jump_unless(begin_with_tensor(), 2);
    ASSERT_REFUSED(loads_as_written(), "jumps out of the method");
}
END_TEST

START_TEST(impossible_values_are_refused) {
    pte_int_list(TN_INTS(begin_with_tensor()));
    ASSERT_REFUSED(loads_as_written(), "holds a Tensor");
    pte_begin();
    pte_tensor(TN_FLOAT32, TN_INTS(-1), TN_STATIC, PTE_UNPLANNED);
    ASSERT_REFUSED(loads_as_written(), "negative");
    pte_begin();
    pte_tensor((TnDtype)28, TN_INTS(1), TN_STATIC, PTE_UNPLANNED);
    ASSERT_REFUSED(loads_as_written(), "no uint32");
    pte_begin();
    pte_tensor((TnDtype)12, TN_INTS(1), TN_STATIC, PTE_UNPLANNED);
    ASSERT_REFUSED(loads_as_written(), "ScalarType 12");
    pte_begin();
    pte_tensor(TN_FLOAT32, (TnIntList){(int64_t[TN_MAX_RANK + 1]){0}, TN_MAX_RANK + 1}, TN_STATIC,
               0);
    ASSERT_REFUSED(loads_as_written(), "rank is 17");
}
END_TEST

START_TEST(a_program_cannot_ask_for_more_than_the_memory_limit) {
    pte_begin();
    pte_tensor(TN_FLOAT32, TN_INTS(1 << 20, 1 << 20), TN_STATIC, 0);
    ASSERT_REFUSED(loads_as_written(), "memory limit");
    TnLoadOptions options = {.memory_limit = 1000};
    ASSERT_REFUSED(loads_with(read_program_file("mlp.pte"), NULL, &options),
                   "memory limit of 1000");
}
END_TEST

TN_SUITE(files_of_other_kinds_are_named, a_file_that_is_cut_off_says_so_wherever_it_ends,
         segments_are_not_read_without_their_header, external_weights_must_be_given,
         a_missing_operator_is_offered_its_near_namesake,
         all_missing_operators_are_reported_and_can_be_inspected,
         an_unknown_method_lists_the_others, impossible_instructions_are_refused,
         impossible_values_are_refused, a_program_cannot_ask_for_more_than_the_memory_limit)
