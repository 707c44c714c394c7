/* Guessing which operator an unknown name was meant to be. */
#include "registry/suggestions.h"

#include <stdio.h>
#include <string.h>

#include "runtime/spelling.h"
#include "tenon/tensor.h"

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

static int find_nearest(TnNextName *next, const void *names, const char *name,
                        const char **nearest) {
    size_t least = SIZE_MAX - 1;
    int count = 0;
    for (const char *known = NULL; (known = next(names, known));) {
        size_t distance = name_distance(name, known);
        if (distance < least) {
            least = distance;
            count = 0;
        }
        if (distance == least && count < MOST_SUGGESTIONS)
            nearest[count++] = known;
    }
    return count;
}

void tn_fail_unknown_name(TnKernelContext *ctx, TnNextName *next, const void *names,
                          const char *name) {
    tn_fail(ctx, TN_NOT_FOUND, "no operator is named '%.200s'", name);
    const char *nearest[MOST_SUGGESTIONS];
    for (int i = 0, count = find_nearest(next, names, name, nearest); i < count; i++) {
        size_t length = strlen(ctx->message);
        snprintf(ctx->message + length, sizeof ctx->message - length, "%s%s%s",
                 i ? " or " : "; did you mean ", nearest[i], i == count - 1 ? "?" : "");
    }
}
