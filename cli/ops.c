/* `tenon ops`: lists the registered operators. */
#include <fnmatch.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/text.h"

/* With wildcards, the namespace may be left out. */
static bool matches(const char *name, const char *pattern) {
    const char *separator = strstr(name, "::");
    return strstr(name, pattern) || fnmatch(pattern, name, 0) == 0 ||
           (separator && fnmatch(pattern, separator + 2, 0) == 0);
}

static void print_operator(const TnKernel *first) {
    print_text(stdout, first->schema->text);
    for (const TnKernel *kernel = first; kernel; kernel = kernel->next) {
        printf("\n    %s: ", kernel->name);
        if (kernel->dtypes == TN_ANY_DTYPE)
            fputs("any dtype", stdout);
        else
            fputs(tn_dtypes_text(kernel->dtypes).chars, stdout);
    }
}

bool ops_command(TnKernelContext *ctx, const TnRegistry *registry, const Options *options) {
    const char *pattern = options->operands.count ? options->operands.items[0] : "";
    bool found = false;
    for (const TnKernel *kernel = NULL; (kernel = tn_registry_next(registry, kernel));) {
        if (!matches(kernel->schema->name, pattern))
            continue;
        found = true;
        if (options->names)
            print_text(stdout, kernel->schema->name);
        else
            print_operator(kernel);
        putchar('\n');
    }
    /* Resolving it fails with the nearest names. */
    return found || tn_registry_resolve(ctx, registry, pattern, TN_NO_DTYPE);
}
