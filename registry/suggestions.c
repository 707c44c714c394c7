/* Guessing which operator an unknown name was meant to be. */
#include "registry/suggestions.h"

#include <stdio.h>
#include <string.h>

#include "runtime/spelling.h"

enum { MOST_SUGGESTIONS = 4 };

/* The "add" of "aten::add.out". */
static TnText stem_of(const char *name) {
    const char *separator = strstr(name, "::");
    TnText stem;
    snprintf(stem.chars, sizeof stem.chars, "%s", separator ? separator + 2 : name);
    stem.chars[strcspn(stem.chars, ".")] = '\0';
    return stem;
}

/* Namespaces and overloads do not count, as they are what people most often get wrong. */
static size_t name_distance(const char *asked, const char *known) {
    TnText stem = stem_of(known);
    size_t edits = tn_edit_distance(stem_of(asked).chars, stem.chars);
    return edits <= 1 + strlen(stem.chars) / 4 ? edits : SIZE_MAX;
}

static int find_nearest(const TnRegistry *registry, const char *name, const char **nearest) {
    size_t least = SIZE_MAX - 1;
    int count = 0;
    for (const TnKernel *kernel = NULL; (kernel = tn_registry_next(registry, kernel));) {
        size_t distance = name_distance(name, kernel->schema->name);
        if (distance < least) {
            least = distance;
            count = 0;
        }
        if (distance == least && count < MOST_SUGGESTIONS)
            nearest[count++] = kernel->schema->name;
    }
    return count;
}

void tn_fail_unknown_name(TnKernelContext *ctx, const TnRegistry *registry, const char *name) {
    tn_fail(ctx, TN_NOT_FOUND, "no operator is named '%.200s'", name);
#ifdef TN_TERSE
    return;
#endif
    const char *nearest[MOST_SUGGESTIONS];
    for (int i = 0, count = find_nearest(registry, name, nearest); i < count; i++) {
        size_t length = strlen(ctx->message);
        snprintf(ctx->message + length, sizeof ctx->message - length, "%s%s%s",
                 i ? " or " : "; did you mean ", nearest[i], i == count - 1 ? "?" : "");
    }
}
