/* Runs the generator in process, against a small set of built-in operators. */
#ifndef TENON_TESTS_CODEGEN_HARNESS_H
#define TENON_TESTS_CODEGEN_HARNESS_H

#include <string.h>

#include "codegen/generate.h"
#include "tests/support/support.h"

#define UNARY "(Tensor self, *, Tensor(a!) out) -> Tensor(a!)"
#define ANY_KERNEL "  kernels: [{dtypes: any, kernel_name: k}]\n"

/* relu.out, add.out, and where.self_out with its key and its fixed condition. */
extern const char sample_builtins[];

typedef struct Outcome {
    bool ok;
    Generated generated;
    char *messages;
} Outcome;

/* These free the previous outcome. The YAML is called my.yaml unless the request says otherwise. */
const Outcome *run_request(Request request);
const Outcome *run_generator(const char *yaml);

/* The source that `yaml` gives; the test fails if it gives none. */
const char *source_of(const char *yaml);

/* Fails the test unless `yaml` is refused with a message that contains `expected`. */
void assert_mistake(const char *yaml, const char *expected);

#define ASSERT_HAS(text, part)                                                                     \
    ck_assert_msg(strstr(text, part), "no \"%s\" in:\n%.3000s", part, text)
#define ASSERT_LACKS(text, part)                                                                   \
    ck_assert_msg(!strstr(text, part), "\"%s\" in:\n%.3000s", part, text)

#endif
