/* Loading the plugins of tests/standalone/plugins/. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

static const char *path_of(const char *name) {
    static char path[1024];
    const char *build = getenv("TENON_BUILD");
    snprintf(path, sizeof path, "%s/tests/%s", build ? build : "build", name);
    return path;
}

static double mark(const TnRegistry *registry, TnDtype dtype) {
    TnTensor *out = tn_test_out(fixture, dtype, TN_INTS(0), TN_DYNAMIC_UNBOUND);
    TnValue args[] = {tn_box_tensor(TENSOR(dtype, TN_INTS(2), 0, 0)), tn_box_tensor(out)};
    ASSERT_OK(
        tn_call(ctx, tn_registry_resolve(ctx, registry, "test::mark.out", dtype), args, 2, NULL));
    return tn_test_element(out, 1);
}

START_TEST(every_file_of_a_plugin_is_registered) {
    TnRegistry *registry = tn_registry_create(ctx);
    TnPlugin *plugin = tn_plugin_load(ctx, registry, path_of("two_files.so"));
    ASSERT_OK(plugin);
    ck_assert_double_eq(mark(registry, TN_INT32), 1);
    ck_assert_double_eq(mark(registry, TN_FLOAT32), 2);
    TnValue answer;
    ASSERT_OK(tn_call(ctx, tn_registry_find(registry, "test::answer"), NULL, 0, &answer));
    ck_assert_int_eq(answer.integer, 42);
    tn_registry_destroy(registry);
    tn_plugin_unload(plugin);
}
END_TEST

START_TEST(a_refused_plugin_leaves_the_registry_as_it_was) {
    TnRegistry *registry = tn_registry_create(ctx);
    TnPlugin *plugin = tn_plugin_load(ctx, registry, path_of("two_files.so"));
    ASSERT_REFUSED(tn_plugin_load(ctx, registry, path_of("two_files.so")), "has two kernels");
    ck_assert_double_eq(mark(registry, TN_FLOAT32), 2);
    tn_registry_destroy(registry);
    tn_plugin_unload(plugin);
}
END_TEST

START_TEST(what_is_no_plugin_of_this_version_is_refused) {
    TnRegistry *registry = tn_registry_create(ctx);
    char long_path[5000] = {0};
    memset(long_path, 'x', sizeof long_path - 1);
    ASSERT_REFUSED(tn_plugin_load(ctx, registry, path_of("other_abi.so")), "built for ABI version");
    ASSERT_REFUSED(tn_plugin_load(ctx, registry, path_of("no_kernels.so")), "holds no kernels");
    ASSERT_REFUSED(tn_plugin_load(ctx, registry, path_of("absent.so")), "No such file");
    ASSERT_REFUSED(tn_plugin_load(ctx, registry, long_path), "the path is longer");
    ASSERT_REFUSED(tn_plugin_load(ctx, registry, NULL), "a registry and a path");
    ck_assert_ptr_null(tn_registry_next(registry, NULL));
    tn_registry_destroy(registry);
}
END_TEST

START_TEST(a_bare_name_is_not_searched_for) {
    TnRegistry *registry = tn_registry_create(ctx);
    ASSERT_REFUSED(tn_plugin_load(ctx, registry, "libm.so.6"), "./libm.so.6");
    tn_registry_destroy(registry);
}
END_TEST

TN_SUITE(every_file_of_a_plugin_is_registered, a_refused_plugin_leaves_the_registry_as_it_was,
         what_is_no_plugin_of_this_version_is_refused, a_bare_name_is_not_searched_for)
