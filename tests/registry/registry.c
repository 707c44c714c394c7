/* Registering, overriding and resolving. */
#include <stdio.h>

#include "tests/registry/demo.h"

static bool add(TnRegistry *registry, TnKernel kernel) {
    return tn_registry_add(ctx, registry, (const TnKernel *[]){&kernel}, 1);
}

static const TnKernel *resolve(const TnRegistry *registry, TnDtype dtype) {
    return tn_registry_resolve(ctx, registry, demo_schema.name, dtype);
}

START_TEST(a_named_dtype_wins_over_the_fallback_in_any_order) {
    TnRegistry *registry = tn_registry_create(ctx);
    ASSERT_OK(add(registry, demo_kernel("floats", TN_FLOAT_DTYPES, 0)));
    ASSERT_REFUSED(resolve(registry, TN_INT8),
                   "no kernel for int8, only for float16, float32, float64 or bfloat16");
    ASSERT_OK(add(registry, demo_kernel("fallback", TN_ANY_DTYPE, 0)));
    ASSERT_OK(add(registry, demo_kernel("bytes", TN_ONLY(TN_INT8), 0)));
    ck_assert_str_eq(resolve(registry, TN_FLOAT16)->name, "floats");
    ck_assert_str_eq(resolve(registry, TN_INT8)->name, "bytes");
    ck_assert_str_eq(resolve(registry, TN_BOOL)->name, "fallback");
    tn_registry_destroy(registry);
}
END_TEST

START_TEST(a_duplicate_names_both_sources_and_adds_nothing) {
    TnRegistry *registry = tn_registry_create(ctx);
    TnSchema other_schema = demo_schema;
    other_schema.name = "demo::other";
    TnKernel other = demo_kernel("other", TN_ANY_DTYPE, 0),
             bytes = demo_kernel("bytes", TN_ONLY(TN_INT8), 0);
    TnKernel second = demo_kernel("second", TN_ONLY(TN_FLOAT32), 0);
    other.schema = &other_schema;
    second.source = "mine.yaml";
    ASSERT_OK(add(registry, demo_kernel("first", TN_FLOAT_DTYPES, 0)));
    ASSERT_REFUSED(tn_registry_add(ctx, registry, (const TnKernel *[]){&other, &bytes, &second}, 3),
                   "two kernels for float32: first in demo.yaml and second in mine.yaml");
    ck_assert_ptr_null(tn_registry_find(registry, "demo::other"));
    ck_assert_uint_eq(tn_kernel_dtypes(resolve(registry, TN_NO_DTYPE)), TN_FLOAT_DTYPES);
    tn_registry_destroy(registry);
}
END_TEST

START_TEST(an_override_inherits_the_schema_and_passes_on_mixed_calls) {
    TnRegistry *registry = tn_registry_create(ctx);
    TnKernel override = demo_kernel("override", TN_ONLY(TN_FLOAT32), TN_KERNEL_OVERRIDE);
    TnSchema bare = demo_schema, original = demo_schema;
    TnKernel builtin = demo_kernel("builtin", TN_REAL_DTYPES, TN_KERNEL_MIXED);
    bare.shape = NULL;
    original.shape = tn_unary_float_shape;
    override.schema = &bare;
    builtin.schema = &original;
    ASSERT_REFUSED(add(registry, override), "override in demo.yaml has nothing to override");
    ASSERT_OK(add(registry, builtin) && add(registry, override));
    const TnKernel *resolved = resolve(registry, TN_FLOAT32);
    ck_assert_ptr_eq(resolved->schema, &original);
    ck_assert_str_eq(resolve(registry, TN_FLOAT64)->name, "builtin");

    TnTensor *self = TENSOR(TN_FLOAT32, TN_INTS(1), 1);
    ASSERT_OK(
        demo_call(resolved, self, TENSOR(TN_BOOL, TN_INTS(1), 1), OUT(TN_FLOAT32, TN_INTS(1))));
    ck_assert_str_eq(ctx->last_kernel->name, "override");
    ASSERT_OK(demo_call(resolved, self, NULL, OUT(TN_FLOAT64, TN_INTS(1))));
    ck_assert_str_eq(ctx->last_kernel->name, "builtin");

    bare.arg_count--;
    ASSERT_REFUSED(add(registry, override), "but demo.yaml declared");
    tn_registry_destroy(registry);
}
END_TEST

START_TEST(an_unknown_name_suggests_the_nearest) {
    TnRegistry *registry = tn_registry_create(ctx);
    ASSERT_OK(add(registry, demo_kernel("any", TN_ANY_DTYPE, 0)));
    const char *near[] = {"demo::revrese.out", "demo::reverse", "reverse", "demo::reverse.Tensor",
                          "aten::reverse.out"};
    for (size_t i = 0; i < TN_COUNT(near); i++)
        ASSERT_REFUSED(tn_registry_resolve(ctx, registry, near[i], TN_INT8),
                       "did you mean demo::reverse.out?");
    ck_assert_ptr_null(tn_registry_resolve(ctx, registry, "aten::convolution", TN_INT8));
    ck_assert_str_eq(ctx->message, "no operator is named 'aten::convolution'");
    tn_context_clear(ctx);
    ASSERT_REFUSED(tn_registry_resolve(ctx, builtins(), "mm", TN_INT8), "mean aten::mm.out?");
    tn_registry_destroy(registry);
}
END_TEST

START_TEST(many_operators_are_enumerated_in_order) {
    enum { COUNT = 2000 };
    static char names[COUNT][24];
    static TnSchema schemas[COUNT];
    TnRegistry *registry = tn_registry_create(ctx);
    for (int i = 0; i < COUNT; i++) {
        TnKernel kernel = demo_kernel("any", TN_ANY_DTYPE, 0);
        snprintf(names[i], sizeof names[i], "demo::op%d", i);
        schemas[i] = (TnSchema){names[i]};
        kernel.schema = &schemas[i];
        add(registry, kernel);
    }
    int seen = 0;
    for (const TnKernel *kernel = NULL; (kernel = tn_registry_next(registry, kernel));)
        seen +=
            kernel->schema == &schemas[seen] && tn_registry_find(registry, names[seen]) == kernel;
    ck_assert_int_eq(seen, COUNT);
    tn_registry_destroy(registry);
}
END_TEST

TN_SUITE(a_named_dtype_wins_over_the_fallback_in_any_order,
         a_duplicate_names_both_sources_and_adds_nothing,
         an_override_inherits_the_schema_and_passes_on_mixed_calls,
         an_unknown_name_suggests_the_nearest, many_operators_are_enumerated_in_order)
