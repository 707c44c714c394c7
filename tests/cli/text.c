/* Names from a model stay text. */
#include "cli/text.h"

#include <stdlib.h>

#include "tests/support/support.h"

static void expect_printed(void (*print)(FILE *, const char *), const char *text,
                           const char *expected) {
    char *printed;
    size_t size;
    FILE *stream = open_memstream(&printed, &size);
    print(stream, text);
    fclose(stream);
    ck_assert_str_eq(printed, expected);
    free(printed);
}

START_TEST(a_terminal_gets_no_controls) {
    expect_printed(print_text, "na\xc3\xafve \xf0\x9f\x98\x80", "na\xc3\xafve \xf0\x9f\x98\x80");
    expect_printed(print_text, "\x1b[2J\n\xc2\x9b", "\\x1b[2J\\x0a\\xc2\\x9b");
    expect_printed(print_text, "\xff \xc0\xaf \xe2\x82", "\\xff \\xc0\\xaf \\xe2\\x82");
}
END_TEST

START_TEST(json_strings_are_always_valid) {
    expect_printed(print_json_string, "a\"b\\c\t\xc3\xa9", "\"a\\\"b\\\\c\\u0009\xc3\xa9\"");
    expect_printed(print_json_string, "\xed\xa0\x80", "\"\\ufffd\\ufffd\\ufffd\"");
}
END_TEST

TN_SUITE(a_terminal_gets_no_controls, json_strings_are_always_valid)
