/* Each mistake in a YAML file is refused with its position and its cause. */
#include "tests/codegen/harness.h"

#define FUNC "- func: my::f.out" UNARY "\n"

typedef struct Mistake {
    const char *text;
    const char *expected;
} Mistake;

static void assert_mistakes(const Mistake *mistakes, size_t count) {
    for (size_t i = 0; i < count; i++)
        assert_mistake(mistakes[i].text, mistakes[i].expected);
}

START_TEST(in_the_yaml) {
    static const Mistake mistakes[] = {
        {"- func: [a\n- b", "my.yaml:3:1: did not find expected ',' or ']'"},
        {"- a: 1\n\tb: 2", "my.yaml:2:1: found a tab character"},
        {"- a\n- \xff", "my.yaml:2:3: invalid leading UTF-8 octet"},
        {"func: f", "my.yaml:1:1: the file must be a list of entries"},
        {"- text", "my.yaml:1:3: an entry must be a mapping, but is text"},
        {"- [a]: b", "my.yaml:1:3: a key must be text"},
        {"- func: \"a\\0b\"", "NUL character"},
        {"- *missing", "my.yaml:1:3: alias '*missing' has no complete anchor"},
        {"- &self [*self]", "has no complete anchor"},
        {"- <<: text", "my.yaml:1:7: what '<<' merges must be a mapping"},
        {"- !include other.yaml", "tag '!include' is not supported"},
        {FUNC ANY_KERNEL ANY_KERNEL,
         "my.yaml:3:3: repeated key 'kernels', which already has a value on line 2"},
    };
    assert_mistakes(mistakes, TN_COUNT(mistakes));
}
END_TEST

START_TEST(in_an_entry) {
    static const Mistake mistakes[] = {
        {FUNC "  kernals: []", "my.yaml:2:3: unknown key 'kernals'; did you mean 'kernels'?"},
        {FUNC "  author: me", "unknown key 'author'; expected func, op,"},
        {FUNC, "my.yaml:1:9: my::f.out needs 'kernels'"},
        {FUNC "  op: relu.out", "either 'func' with a schema or 'op'"},
        {"- shape: s", "either 'func' with a schema or 'op'"},
        {"- op: rleu.out", "my.yaml:1:7: 'aten::rleu.out' is not built in, so it needs its schema "
                           "under 'func'; did you mean 'aten::relu.out'?"},
        {"- op: relu", "did you mean 'aten::relu.out'?"},
        {"- func: my::f(Tensor x, Tensor(a!) out) -> ()\n  shape: tn_same_shape", "after the '*'"},
        {"- op: f.out" UNARY, "a schema goes under 'func'"},
        {"- func: add.out" UNARY,
         "built in with other arguments: aten::add.out(Tensor self, Tensor other"},
        {FUNC ANY_KERNEL FUNC, "my.yaml:3:9: my::f.out is already declared on line 1"},
        {FUNC "  key: slef", "my.yaml:2:8: unknown tensor argument 'slef'; did you mean 'self'?"},
        {FUNC "  arg_dtypes: [bool]", "'arg_dtypes' must be a mapping, but is a list"},
        {FUNC "  traits: elementwise\n" ANY_KERNEL, "my.yaml:2:11: an elementwise operator has"},
        {FUNC "  traits: [pure, random]\n" ANY_KERNEL,
         "my.yaml:2:11: a random operator is not pure"},
        {FUNC "  traits: view\n" ANY_KERNEL, "my.yaml:2:11: only a built-in operator has"},
        {FUNC "  chain_step: neg\n" ANY_KERNEL, "my.yaml:2:15: only a built-in operator has"},
        {FUNC "  traits: [randon]", "did you mean 'random'?"},
        {FUNC "  traits: primitive\n  shape: s", "my.yaml:3:10: a primitive has no shape function"},
        {"- func: f(int n, *, Tensor(a!) out) -> ()\n  shape: tn_same_shape",
         "take a Tensor first"},
    };
    assert_mistakes(mistakes, TN_COUNT(mistakes));
}
END_TEST

START_TEST(in_a_kernel) {
    static const Mistake mistakes[] = {
        {"[]", "from 1 to 32 kernels"},
        {"[{dtypes: all}]", "my.yaml:2:13: a kernel needs a 'kernel_name'"},
        {"[{dtype: all}]", "my.yaml:2:14: unknown key 'dtype'; did you mean 'dtypes'?"},
        {"[{kernel_name: k, dtypes: flaot32}]", "unknown dtype 'flaot32'; did you mean 'float32'?"},
        {"[{kernel_name: k, dtypes: []}]", "the list of dtypes is empty"},
        {"[{kernel_name: k, dtypes: }]", "a dtype must be text, but is empty"},
        {"[{kernel_name: k, dtypes: all, takes: strides}]", "did you mean 'strided'?"},
        {"[{kernel_name: k, dtypes: all, override: maybe}]", "'override' must be true or false"},
        {"[{kernel_name: k, dtypes: all, arg_meta: null}]", "not both"},
        {"[{kernel_name: a, dtypes: all}, {kernel_name: b, dtypes: int8}]",
         "already has a kernel for int8: a on line 2"},
        {"[{kernel_name: a, dtypes: any}, {kernel_name: b, dtypes: any}]", "for any dtype"},
        {"[{kernel_name: 'k(); exit(1)', dtypes: all}]", "must be the name of a C function"},
        {"[{kernel_name: 2fast, dtypes: all}]", "'2fast' cannot name a function"},
        {"[{kernel_name: class, dtypes: all}]", "'class' cannot name a function"},
        {"[{kernel_name: __asm__, dtypes: all}]", "'__asm__' cannot name a function"},
    };
    for (size_t i = 0; i < TN_COUNT(mistakes); i++) {
        char yaml[512];
        snprintf(yaml, sizeof yaml, FUNC "  kernels: %s\n", mistakes[i].text);
        assert_mistake(yaml, mistakes[i].expected);
    }
    assert_mistake("- func: f(int a) -> int\n  kernels: [{kernel_name: k, dtypes: all}]",
                   "write 'dtypes: any'");
}
END_TEST

START_TEST(in_a_schema) {
    static const Mistake mistakes[] = {
        {"f(Tensr x) -> ()", "1:11: unknown type 'Tensr'; did you mean 'Tensor'?"},
        {"'f(Device d) -> ()'", "1:12: unknown type 'Device'; expected Tensor, Scalar,"},
        {"f(Tensor) -> ()", "1:17: expected the argument's name before ') -> ()'"},
        {"f(int a int b) -> ()", "1:17: expected ',' or ')'"},
        {"f(int a)", "1:17: expected '->', but the schema ends"},
        {"f() -> () extra", "expected the end of the schema"},
        {"my::(int a) -> ()", "expected the operator's name"},
        {"f(int a, int a) -> ()", "1:18: two arguments are named 'a'"},
        {"f(str[] a) -> ()", "a list must be of"},
        {"f(int[0] a) -> ()", "a list's size must be from 1"},
        {"f(Tensor(a; b) x) -> ()", "an alias annotation"},
        {"f(*, Tensor(a!) out, int n) -> ()", "'n' must come before the outs"},
        {"f(*, Tensor(a!)? out) -> ()", "out 'out' cannot be optional"},
        {"f(*, Tensor(a!)[] a, Tensor(b!) b) -> ()", "a list of outs must be the only out"},
        {"f(Tensor x) -> Tensor", "write the out variant"},
        {"f(int a) -> (int, int)", "either its outs or one value"},
        {"f(int a) -> str", "a returned value must be"},
        {"f(int a=1.5) -> ()", "1:17: the default of an int must be whole"},
        {"f(int a=1x) -> ()", "'1x' is not a number"},
        {"f(int a=9223372036854775808) -> ()", "out of range"},
        {"f(float a=exit(1)) -> ()", "expected a number"},
        {"f(int a=None) -> ()", "only if its type ends in '?'"},
        {"f(bool a=1) -> ()", "expected True or False"},
        {"f(str a='open) -> ()", "expected a string in quotes"},
        {"f(str a='\\q') -> ()", "unknown escape"},
        {"f(int[] a=1) -> ()", "expected '['"},
        {"f(Tensor a=1) -> ()", "a Tensor can default only to None"},
        {"f(ScalarType a=8) -> ()", "must be a dtype"},
        {"f(MemoryFormat a=channel_last) -> ()", "did you mean 'channels_last'?"},
        {"f(MemoryFormat a=4) -> ()", "no memory format"},
    };
    for (size_t i = 0; i < TN_COUNT(mistakes); i++) {
        char yaml[512];
        snprintf(yaml, sizeof yaml, "- func: %s\n" ANY_KERNEL, mistakes[i].text);
        assert_mistake(yaml, mistakes[i].expected);
    }
}
END_TEST

START_TEST(in_c_names) {
    static const Mistake mistakes[] = {
        {FUNC ANY_KERNEL "- func: my::f_out" UNARY "\n" ANY_KERNEL,
         "my.yaml:3:9: entry point tn_my_f_out clashes with the entry point of my::f.out on line "
         "1"},
        {FUNC ANY_KERNEL "- func: g(int a) -> ()\n" ANY_KERNEL, "which has other parameters"},
        {FUNC "  shape: k\n" ANY_KERNEL, "kernel k clashes with the shape function"},
        {"- func: _relu.out" UNARY "\n" ANY_KERNEL,
         "tn_relu_out is already the entry point of the built-in aten::relu.out"},
        {FUNC "  kernels: [{dtypes: all, kernel_name: tn_add_kernel}]",
         "tn_add_kernel is already the kernel of the built-in aten::add.out"},
        {"- func: register_my() -> ()\n" ANY_KERNEL, "registration is called tn_register_my"},
    };
    assert_mistakes(mistakes, TN_COUNT(mistakes));
}
END_TEST

START_TEST(every_faulty_entry_is_reported) {
    const char *messages = run_generator("- op: a\n- op: b\n" FUNC)->messages;
    ASSERT_HAS(messages, "my.yaml:1:7:");
    ASSERT_HAS(messages, "my.yaml:2:7:");
    ASSERT_HAS(messages, "my.yaml:3:9:");
}
END_TEST

START_TEST(messages_carry_no_control_characters) {
    assert_mistake("- \"\\e[2J\\n\": 1", "unknown key '\\x1b[2J'");
    assert_mistake("- func: f()\xc2\xa0-> ()", "1:9: expected '->' before '\\xc2\\xa0->");
}
END_TEST

TN_SUITE(in_the_yaml, in_an_entry, in_a_kernel, in_a_schema, in_c_names,
         every_faulty_entry_is_reported, messages_carry_no_control_characters)
