/* Input past a limit is refused by that limit's name. */
#include "codegen/limits.h"

#include <stdlib.h>

#include "tests/codegen/harness.h"

/* `before`, then `count` times `piece` with a running number in place of its `#`, then `after`. */
static char *repeated(const char *before, const char *piece, int count, const char *after) {
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    fputs(before, stream);
    int head = (int)strcspn(piece, "#");
    for (int i = 0; i < count; i++) {
        fprintf(stream, "%.*s", head, piece);
        if (piece[head])
            fprintf(stream, "%d%s", i, piece + head + 1);
    }
    fputs(after, stream);
    fclose(stream);
    return text;
}

static void assert_too_much(char *yaml, const char *expected) {
    assert_mistake(yaml, expected);
    free(yaml);
}

START_TEST(yaml_limits) {
    assert_too_much(repeated("", "[", 100000, ""), "my.yaml:1:17: nested deeper than the limit");
    assert_too_much(repeated("- ", "x", MAX_SCALAR_BYTES + 1, ""), "the limit is 4000");
    assert_too_much(repeated("- {", "k#: 1, ", MAX_MAPPING_KEYS + 1, "}"), "at most 64 keys");
    assert_too_much(repeated("", "%TAG !t#! x\n", MAX_TAG_DIRECTIVES + 1, "--- []"),
                    "more %TAG directives than the limit of 1000");

    char *huge = calloc(MAX_FILE_BYTES + 1, 1);
    const Outcome *outcome = run_request((Request){.yaml = {NULL, huge, MAX_FILE_BYTES + 1}});
    ASSERT_HAS(outcome->messages, "larger than the limit of 16 MiB");
    free(huge);
}
END_TEST

START_TEST(aliases_cannot_multiply_without_bound) {
    assert_too_much(repeated("- &a [x]\n", "- &a [*a, *a, *a, *a]\n", 30, ""),
                    "with its aliases written out, the file exceeds the limit");
}
END_TEST

START_TEST(schema_limits) {
    assert_too_much(repeated("- func: f(", "int a#, ", TN_MAX_ARGS, "int z) -> ()"),
                    "at most 32 arguments");
    assert_too_much(repeated("- func: f(*", ", Tensor! a#", TN_MAX_OUTS + 1, ") -> ()"),
                    "at most 8 outs");
    assert_too_much(repeated("- func: f(int[] a=[", "1,", MAX_DEFAULT_ITEMS, "1]) -> ()"),
                    "at most 64 items");
    assert_too_much(repeated("- func: ", "f", MAX_NAME_LENGTH + 1, "() -> ()"),
                    "at most 200 characters");
}
END_TEST

START_TEST(reading_stops_after_some_errors) {
    char *yaml = repeated("", "- op: missing#\n", 1000, "");
    const char *messages = run_generator(yaml)->messages;
    ASSERT_HAS(messages, "missing19");
    ASSERT_LACKS(messages, "missing20");
    free(yaml);
}
END_TEST

START_TEST(many_operators_are_no_trouble) {
    char *yaml = repeated("", "- func: my::f#.out" UNARY "\n" ANY_KERNEL, 3000, "");
    ck_assert_ptr_nonnull(strstr(source_of(yaml), "tn_file_kernels, 3000)"));
    free(yaml);
}
END_TEST

TN_SUITE(yaml_limits, aliases_cannot_multiply_without_bound, schema_limits,
         reading_stops_after_some_errors, many_operators_are_no_trouble)
