/*
 * What every test file shares. A file is a Check suite, named after its path; it ends with
 *
 *     TN_SUITE(test_one, test_two)
 *
 * Each test starts with a fresh `fixture` and `ctx`, and fails if it leaves a failure in `ctx` or
 * writes outside a tensor. `CK_RUN_SUITE=runtime/tensor build/tests/check` runs one file, and
 * TENON_ISA=avx2 chooses the instruction set.
 */
#ifndef TENON_TESTS_SUPPORT_SUPPORT_H
#define TENON_TESTS_SUPPORT_SUPPORT_H

#include <check.h>
#include <math.h>
#include <string.h>

#include "tenon/tenon.h"
#include "tenon/testing.h"

extern TnFixture *const fixture;
extern TnKernelContext *const ctx;

/* The built-in operators, and a pool of three threads. Both last for the whole run. */
const TnRegistry *builtins(void);
const TnThreads *test_threads(void);

/* A boxed call, on a tensor first, that must keep within its plan's scratch. An out that is None is
 * made. */
void call_within_plan(const char *name, TnValue *args, size_t count);

void add_suite(const char *file, const TTest *const *tests, size_t count);

#define TN_SUITE(...)                                                                              \
    __attribute__((constructor)) static void add_this_suite(void) {                                \
        const TTest *const tests[] = {__VA_ARGS__};                                                \
        add_suite(__FILE__, tests, TN_COUNT(tests));                                               \
    }

/* TENSOR(TN_FLOAT32, TN_INTS(2), 1.5, 2.5) */
#define TENSOR(dtype, sizes, ...) tn_test_tensor(fixture, dtype, sizes, TN_FLOATS(__VA_ARGS__))
#define OUT(dtype, sizes) tn_test_out(fixture, dtype, sizes, TN_STATIC)

/* Resolves `name` among the built-ins for the key's dtype, and makes the boxed call. */
bool call_by_name(const char *name, const TnValue *args, size_t count);
#define CALL(name, ...)                                                                            \
    call_by_name(name, (TnValue[]){__VA_ARGS__}, TN_COUNT(((TnValue[]){__VA_ARGS__})))

/* NULL if the call failed with `cause` in its message, which is then cleared; else what is wrong.
 */
const char *unexpected_outcome(bool succeeded, const char *cause);

#define ASSERT_OK(call) ck_assert_msg((call) && tn_ok(ctx), "%s", ctx->message)
#define ASSERT_EQUAL(actual, expected) ASSERT_OK(tn_test_equal(ctx, actual, expected))
#define ASSERT_CLOSE(actual, expected) ASSERT_OK(tn_test_close(ctx, actual, expected))
#define ASSERT_REFUSED(call, cause)                                                                \
    do {                                                                                           \
        const char *problem = unexpected_outcome(call, cause);                                     \
        ck_assert_msg(!problem, "expected a refusal that says \"%s\", found: %s", cause, problem); \
    } while (0)

#endif
