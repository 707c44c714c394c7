/* Escaping for terminals and for JSON. */
#include "cli/text.h"

#include <inttypes.h>

enum { BROKEN = -1 };

/* The code point that `*text` starts with, or BROKEN. Advances past it, or by one byte. */
static int32_t next_character(const char **text) {
    static const int32_t least[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)(*text)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return BROKEN;
    int following = bytes[0] >= 0xF0 ? 3 : bytes[0] >= 0xE0 ? 2 : 1;
    int32_t code = bytes[0] & 0x3F >> following;
    for (int i = 1; i <= following; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return BROKEN;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    if (code < least[following] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return BROKEN;
    *text += following;
    return code;
}

/* Controls, and the separators and direction marks that would rearrange a line. */
static bool is_unprintable(int32_t code) {
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

void print_text(FILE *stream, const char *text) {
    while (*text) {
        const char *start = text;
        bool escaped = is_unprintable(next_character(&text));
        for (; start < text; start++)
            fprintf(stream, escaped ? "\\x%02x" : "%c", (uint8_t)*start);
    }
}

void print_json_string(FILE *stream, const char *text) {
    fputc('"', stream);
    while (*text) {
        const char *start = text;
        int32_t code = next_character(&text);
        if (is_unprintable(code))
            fprintf(stream, "\\u%04x", code == BROKEN ? 0xFFFD : (unsigned)code);
        else
            fprintf(stream, "%s%.*s", code == '"' || code == '\\' ? "\\" : "", (int)(text - start),
                    start);
    }
    fputc('"', stream);
}

void print_failure(const char *message) {
    fputs("tenon: ", stderr);
    print_text(stderr, message);
    fputc('\n', stderr);
}

void print_value(FILE *stream, const TnValue *value) {
    if (value->tag == TN_TAG_TENSOR) {
        fprintf(stream, "%s %s", tn_dtype_name(value->tensor->dtype), TN_SIZES_TEXT(value->tensor));
    } else if (value->tag == TN_TAG_STRING) {
        print_json_string(stream, value->string);
    } else if (value->tag == TN_TAG_FLOAT) {
        fprintf(stream, "float %g", value->real);
    } else if (value->tag == TN_TAG_INT) {
        fprintf(stream, "int %" PRId64, value->integer);
    } else if (value->tag == TN_TAG_BOOL) {
        fputs(value->boolean ? "True" : "False", stream);
    } else {
        fputs("None", stream);
    }
}
