/* However a file was saved or spelled, its meaning alone decides the output. */
#include <stdlib.h>

#include "tests/codegen/harness.h"

#define F "my::f.out(Tensor self, int[2] n=[1, 2], *, Tensor(a!) out) -> Tensor(a!)"
#define G "my::g.out(Tensor self, int[2] n=[1, 2], *, Tensor(a!) out) -> Tensor(a!)"
#define REST "  kernels:\n    - dtypes: [float32, int64]\n      kernel_name: k\n"
#define PLAIN "- func: " F "\n" REST "- func: " G "\n" REST

static void assert_same_output(const char *yaml, size_t size) {
    char *source = strdup(source_of(PLAIN)),
         *header = strdup(run_generator(PLAIN)->generated.header);
    const Outcome *outcome = run_request((Request){.yaml = {NULL, yaml, size}});
    ck_assert_str_eq(outcome->messages, "");
    ck_assert_msg(!strcmp(outcome->generated.source, source), "another source for:\n%s", yaml);
    ck_assert_msg(!strcmp(outcome->generated.header, header), "another header for:\n%s", yaml);
    free(source);
    free(header);
}

START_TEST(yaml_styles) {
    static const char *const files[] = {
        "\xef\xbb\xbf" PLAIN,
        "%YAML 1.1\n---\n# caf\xc3\xa9\n\n" PLAIN "...\n",
        "---\n- func: " F " # why\n" REST "---\n- func: " G "\n" REST "---\n",
        "[{func: '" F "', kernels: [{kernel_name: k, dtypes: [float32, int64]}]},\n"
        " {\"func\": \"" G
        "\", \"kernels\": {\"dtypes\": [int64, float32], kernel_name: !!str k}}]",
        "- func: >\n    my::f.out(Tensor self,\n      int[2] n = [1,2], *,\n    Tensor(a!) out)\n"
        "    -> Tensor(a!)\n" REST "- func: |\n    " G "\n" REST,
        "- &first\n  func: " F "\n" REST "- <<: *first\n  func: " G "\n",
        "- func: " F "\n  kernels: [&k {dtypes: &types [float32, int64], kernel_name: k}]\n"
        "- func: " G "\n  kernels: [{<<: [{dtypes: *types}, {dtypes: bool}, *k]}]\n",
        "- func: " F "\n  kernels: [{dtypes: [Float, Long], kernel_name: k, override: no}]\n"
        "- func: " G "\n  kernels: [{dtypes: [torch.float32, torch.long], kernel_name: '::k'}]",
    };
    for (size_t i = 0; i < TN_COUNT(files); i++)
        assert_same_output(files[i], strlen(files[i]));
}
END_TEST

START_TEST(a_tag_says_whether_a_value_is_null) {
    ASSERT_HAS(source_of("- func: " F "\n  shape: !!str null\n" REST), ".shape = null,");
    ASSERT_HAS(source_of("- func: " F "\n  shape: !!null ''\n" REST), ".shape = NULL,");
}
END_TEST

START_TEST(windows_files) {
    char crlf[2 * sizeof PLAIN] = {0}, utf16[2 * sizeof PLAIN] = {'\xff', '\xfe'};
    size_t length = 0;
    for (size_t i = 0; PLAIN[i]; i++) {
        if (PLAIN[i] == '\n')
            crlf[length++] = '\r';
        crlf[length++] = utf16[2 + 2 * i] = PLAIN[i];
    }
    assert_same_output(crlf, length);
    assert_same_output(utf16, sizeof utf16);
}
END_TEST

START_TEST(only_an_empty_list_registers_nothing) {
    ASSERT_HAS(source_of("[]"), "tn_registry_add(ctx, registry, NULL, 0)");
    assert_mistake("# later\n", "my.yaml:1:1: the file is empty");
}
END_TEST

START_TEST(the_file_names_the_output) {
    Request request = {.yaml = {"a/My \"ops\"-2.yml", PLAIN, strlen(PLAIN)}};
    ck_assert_str_eq(run_request(request)->generated.stem, "My__ops_-2");
    ASSERT_HAS(run_request(request)->generated.header, "tn_register_my__ops__2(");
    request.name = "mine";
    ck_assert_str_eq(run_request(request)->generated.stem, "mine");
}
END_TEST

START_TEST(only_the_library_is_tn_register_ops) {
    const Outcome *outcome = run_request((Request){.yaml = {"ops.yaml", PLAIN, strlen(PLAIN)}});
    ASSERT_HAS(outcome->generated.header, "tn_register_custom_ops(");
    ASSERT_HAS(outcome->messages, "warning: tn_register_ops() is the library's");

    outcome = run_request((Request){.yaml = tn_builtin_yaml(), .builtins = tn_builtin_yaml()});
    ASSERT_HAS(outcome->generated.header, "tn_register_ops(");
    ASSERT_LACKS(outcome->generated.source, "TN_PLUGIN_KERNELS");
}
END_TEST

START_TEST(identical_data_is_written_once) {
    const char *source = source_of(PLAIN);
    ASSERT_HAS(source, "tn_my_g_out_schema");
    ASSERT_LACKS(source, "tn_my_g_out_args");
    ASSERT_LACKS(source, "tn_my_g_out_default_n");
    ASSERT_LACKS(source, "k_boxed_");
}
END_TEST

TN_SUITE(yaml_styles, a_tag_says_whether_a_value_is_null, windows_files,
         only_an_empty_list_registers_nothing, the_file_names_the_output,
         only_the_library_is_tn_register_ops, identical_data_is_written_once)
