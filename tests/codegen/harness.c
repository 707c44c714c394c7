/* The harness of the generator's tests. */
#include "tests/codegen/harness.h"

#include <stdlib.h>

const char sample_builtins[] =
    "- func: aten::relu.out" UNARY "\n"
    "  shape: tn_same_shape\n"
    "  kernels:\n"
    "    - {dtypes: floating, kernel_name: tn_relu_floats, takes: mixed}\n"
    "    - {dtypes: integer, kernel_name: tn_relu_integers}\n"
    "    - {dtypes: any, kernel_name: tn_relu_fallback}\n"
    "- func: aten::add.out(Tensor self, Tensor other, *, Scalar alpha=1, Tensor(a!) out) -> ()\n"
    "  kernels: [{dtypes: all, kernel_name: tn_add_kernel}]\n"
    "- func: aten::where.self_out(Tensor condition, Tensor self, *, Tensor(a!) out) -> ()\n"
    "  key: self\n"
    "  arg_dtypes: {condition: bool}\n"
    "  kernels: [{dtypes: all, kernel_name: tn_where_kernel}]\n";

const Outcome *run_request(Request request) {
    static Outcome outcome;
    tn_generated_release(&outcome.generated);
    free(outcome.messages);
    size_t size;
    if (!request.yaml.path)
        request.yaml.path = "my.yaml";
    if (!request.builtins.text)
        request.builtins = (TextFile){"ops.yaml", sample_builtins, sizeof sample_builtins - 1};
    request.messages = open_memstream(&outcome.messages, &size);
    outcome.ok = tn_generate(&request, &outcome.generated);
    fclose(request.messages);
    return &outcome;
}

const Outcome *run_generator(const char *yaml) {
    return run_request((Request){.yaml = {NULL, yaml, strlen(yaml)}});
}

const char *source_of(const char *yaml) {
    const Outcome *outcome = run_generator(yaml);
    ck_assert_msg(outcome->ok, "%s", outcome->messages);
    return outcome->generated.source;
}

void assert_mistake(const char *yaml, const char *expected) {
    const Outcome *outcome = run_generator(yaml);
    ck_assert_msg(!outcome->ok, "accepted: %.1000s", yaml);
    ASSERT_HAS(outcome->messages, expected);
}
