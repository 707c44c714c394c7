/* Overrides, and YAML that was written for ExecuTorch. */
#include "tests/codegen/harness.h"

#define ALIASES                                                                                    \
    "  type_alias: {T0: [Double, Float], T1: [Bool], T2: [Long]}\n"                                \
    "  dim_order_alias: {FLAT: [0, 1], NESTED: [[0, 2, 3, 1], [0, 1, 2, 3]], LAST: [[0, 2, 3, "    \
    "1]]}\n"
#define KERNEL_WITH(meta) "  kernels: [{kernel_name: k, arg_meta: {" meta "}}]\n"

static void assert_warning(const char *yaml, const char *expected) {
    const Outcome *outcome = run_generator(yaml);
    ck_assert_msg(outcome->ok, "%s", outcome->messages);
    ASSERT_HAS(outcome->messages, ": warning: ");
    ASSERT_HAS(outcome->messages, expected);
}

START_TEST(op_overrides_a_builtin_and_inherits_from_it) {
    const Outcome *outcome = run_generator(
        "- op: where.self_out\n  kernels: [{arg_meta: null, kernel_name: torch::executor::w}]\n");
    ck_assert_str_eq(outcome->messages, "");
    ASSERT_HAS(outcome->generated.header, "bool torch_executor_w(TnKernelContext *ctx, const");
    ASSERT_LACKS(outcome->generated.header, "tn_where_self_out");
    ASSERT_HAS(outcome->generated.source, ".key = 1");
    ASSERT_HAS(outcome->generated.source, "{\"condition\", NULL, TN_ONLY(TN_BOOL)");
    ASSERT_HAS(outcome->generated.source, ".dtypes = TN_ANY_DTYPE");
    ASSERT_HAS(outcome->generated.source, ".flags = TN_KERNEL_MIXED | TN_KERNEL_OVERRIDE");
}
END_TEST

START_TEST(func_overrides_only_if_it_says_so) {
    ASSERT_LACKS(source_of("- func: relu.out" UNARY "\n" ANY_KERNEL), "OVERRIDE");
    ASSERT_HAS(source_of("- func: relu.out" UNARY "\n  kernels: [{arg_meta: ~, kernel_name: k}]"),
               "OVERRIDE");
    const char *source = source_of("- func: other::f.out" UNARY "\n"
                                   "  kernels: [{dtypes: half, kernel_name: k, override: true}]");
    ASSERT_HAS(source, "OVERRIDE");
    ASSERT_LACKS(source, "tn_call");
}
END_TEST

START_TEST(arg_meta_gives_the_dtypes_of_the_key) {
    const char *yaml = "- op: where.self_out\n" ALIASES KERNEL_WITH(
        "condition: [T1, FLAT], self: [T0, NESTED], out: [T0, FLAT]");
    ASSERT_HAS(source_of(yaml), ".dtypes = TN_ONLY(TN_FLOAT32) | TN_ONLY(TN_FLOAT64)");
    assert_warning(yaml, "k gets contiguous tensors of any rank");
}
END_TEST

START_TEST(arg_meta_fixes_other_dtypes_of_a_new_operator) {
    ASSERT_HAS(source_of("- func: my::f.out" UNARY
                         "\n" ALIASES KERNEL_WITH("self: [T0, FLAT], out: [T2, FLAT]")),
               "{\"out\", NULL, TN_ONLY(TN_INT64)");
}
END_TEST

START_TEST(a_kernel_that_could_get_what_it_did_not_declare_is_left_out) {
    static const char *const files[] = {
        "- op: relu.out\n" ALIASES KERNEL_WITH("self: [T0, LAST]"),
        "- op: relu.out\n" ALIASES KERNEL_WITH("self: [T0, FLAT], out: [T2, FLAT]"),
        "- op: where.self_out\n" ALIASES KERNEL_WITH("self: [T0, FLAT], condition: [T2, FLAT]"),
    };
    for (size_t i = 0; i < TN_COUNT(files); i++) {
        assert_warning(files[i], "k is left out");
        ASSERT_LACKS(source_of(files[i]), "k_boxed");
    }
    assert_mistake("- func: my::f.out" UNARY "\n" ALIASES KERNEL_WITH("self: [T0, LAST]"),
                   "my::f.out is left without a kernel");
}
END_TEST

START_TEST(arg_meta_is_checked) {
    assert_mistake("- op: relu.out\n" KERNEL_WITH("self: [T0, D0]"), "'T0' needs a 'type_alias'");
    assert_mistake("- op: relu.out\n" ALIASES KERNEL_WITH("self: [T0, FLAP]"), "mean 'FLAT'?");
    assert_mistake("- op: relu.out\n" ALIASES KERNEL_WITH("self: T0"), "as in [T0, D0]");
    assert_mistake("- op: relu.out\n" ALIASES KERNEL_WITH("out: [T0, FLAT]"), "must list 'self'");
    assert_mistake(
        "- op: relu.out\n  type_alias: {T: Int}\n  dim_order_alias: {D: [1, 1]}\n" KERNEL_WITH(
            "self: [T, D]"),
        "my.yaml:3:28: a dim order must name each dimension from 0 to 1 once");
}
END_TEST

START_TEST(dispatch_names_the_cpu_kernel) {
    const char *yaml = "- func: my::f.out" UNARY "\n  variants: function\n"
                       "  dispatch: {CompositeExplicitAutograd: slow, 'CUDA, CPU': fast}\n";
    ASSERT_HAS(source_of(yaml), "return fast(");
    assert_warning(yaml, "that for CompositeExplicitAutograd is left out");
    ASSERT_HAS(source_of("- op: relu.out\n  dispatch: {}\n" ANY_KERNEL), "return k(");
    assert_mistake("- op: relu.out\n  dispatch: {CUDA: k}", "no kernel for CPU");
}
END_TEST

START_TEST(what_has_no_effect_is_said) {
    assert_warning("- op: relu.out\n  variants: function, method\n" ANY_KERNEL, "only a function");
    assert_warning("- op: relu.out\n  tags: core\n" ANY_KERNEL, "'tags' has no effect");
    assert_warning("- op: relu.out\n  shape: mine\n" ANY_KERNEL, "'shape' is ignored");
    assert_warning("- op: relu.out\n  kernels: [{kernel_name: k}]", "without 'dtypes', k gets");
    assert_warning("- func: f(Tensor x) -> Tensor\n  dispatch: {CPU: k}", "aten::f is left out");
}
END_TEST

TN_SUITE(op_overrides_a_builtin_and_inherits_from_it, func_overrides_only_if_it_says_so,
         arg_meta_gives_the_dtypes_of_the_key, arg_meta_fixes_other_dtypes_of_a_new_operator,
         a_kernel_that_could_get_what_it_did_not_declare_is_left_out, arg_meta_is_checked,
         dispatch_names_the_cpu_kernel, what_has_no_effect_is_said)
