/* Runs every suite that is linked in. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

static TnFixture the_fixture;
TnFixture *const fixture = &the_fixture;
TnKernelContext *const ctx = &the_fixture.ctx;

static SRunner *runner;
static TnRegistry *registry;
static TnThreads *threads;
static TnKernelContext run_ctx;

const TnRegistry *builtins(void) {
    return registry;
}

/* Started on first use, because Check forks each test and threads do not survive that. */
void call_within_plan(const char *name, TnValue *args, size_t count) {
    const TnKernel *kernel = tn_registry_resolve(ctx, builtins(), name, args[0].tensor->dtype);
    TnOutSpec spec;
    TnPlan plan = {.outs = &spec, .capacity = 1};
    ASSERT_OK(kernel && tn_infer(ctx, kernel, args, count, &plan));
    if (args[count - 1].tag == TN_TAG_NONE)
        args[count - 1] = tn_box_tensor(OUT(spec.dtype, tn_shape_sizes(&spec.shape)));
    ctx->scratch.peak = 0;
    ASSERT_OK(tn_call(ctx, kernel, args, count, NULL));
    ck_assert_uint_le(ctx->scratch.peak, plan.scratch);
}

const TnThreads *test_threads(void) {
    if (!threads)
        threads = tn_threads_create(&run_ctx, 3);
    ck_assert_msg(threads, "%s", run_ctx.message);
    return threads;
}

bool call_by_name(const char *name, const TnValue *args, size_t count) {
    const TnKernel *kernel = tn_registry_resolve(ctx, registry, name, TN_NO_DTYPE);
    if (kernel && count == kernel->schema->arg_count)
        kernel = tn_registry_resolve(ctx, registry, name, tn_key_dtype(kernel->schema, args));
    return tn_call(ctx, kernel, args, count, NULL);
}

const char *unexpected_outcome(bool succeeded, const char *cause) {
    if (succeeded || tn_ok(ctx))
        return "success";
    if (!strstr(ctx->message, cause))
        return ctx->message;
    tn_context_clear(ctx);
    return NULL;
}

static void set_up(void) {
    tn_fixture_init(fixture);
    ctx->isa = run_ctx.isa;
}

static void tear_down(void) {
    ck_assert_msg(tn_ok(ctx), "the test left a failure: %s", ctx->message);
    ck_assert_msg(tn_fixture_release(fixture), "something wrote outside a tensor");
}

void add_suite(const char *file, const TTest *const *tests, size_t count) {
    /* "tests/runtime/tensor.c" becomes "runtime/tensor". Check keeps the pointer. */
    static char names[16384], *name = names;
    int length = (int)(strlen(file) - strlen("tests/.c"));
    snprintf(name, (size_t)(names + sizeof names - name), "%.*s", length, file + strlen("tests/"));

    Suite *suite = suite_create(name);
    TCase *cases = tcase_create(name);
    name += length + 1;
    tcase_add_checked_fixture(cases, set_up, tear_down);
    tcase_set_timeout(cases, 0);
    for (size_t i = 0; i < count; i++)
        tcase_add_test(cases, tests[i]);
    suite_add_tcase(suite, cases);
    if (runner)
        srunner_add_suite(runner, suite);
    else
        runner = srunner_create(suite);
}

int main(void) {
    const char *isa = getenv("TENON_ISA");
    tn_context_init(&run_ctx, tn_heap_allocator());
    if (isa && tn_isa_named(isa) != TN_ISA_COUNT && !tn_isa_available(tn_isa_named(isa))) {
        printf("This machine has no %s.\n", isa);
        return EXIT_SUCCESS;
    }
    if (isa)
        tn_context_set_isa(&run_ctx, tn_isa_named(isa));
    registry = tn_registry_create(&run_ctx);
    if (!tn_register_ops(&run_ctx, registry)) {
        fprintf(stderr, "%s\n", run_ctx.message);
        return EXIT_FAILURE;
    }
    printf("Instruction set: %s\n", tn_isa_name(run_ctx.isa));
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    tn_threads_destroy(threads);
    tn_registry_destroy(registry);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
