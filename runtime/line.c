/* Formatted appending to a fixed buffer. */
#include "runtime/line.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void tn_line_add(TnLine *line, const char *format, ...) {
    static const char ellipsis[] = "...";
    if (line->length >= line->size)
        return;
    va_list args;
    va_start(args, format);
    int length = vsnprintf(line->chars + line->length, line->size - line->length, format, args);
    va_end(args);
    line->length += length > 0 ? (size_t)length : 0;
    if (line->length >= line->size && line->size >= sizeof ellipsis)
        memcpy(line->chars + line->size - sizeof ellipsis, ellipsis, sizeof ellipsis);
}

static void add_list(TnLine *line, const TnValue *list) {
    tn_line_add(line, "[");
    /* All lists keep their count in the same place. */
    for (size_t i = 0; i < list->ints.count; i++) {
        tn_line_add(line, "%s", i ? ", " : "");
        if (list->tag == TN_TAG_BOOL_LIST)
            tn_line_add(line, "%s", list->bools.items[i] ? "True" : "False");
        else if (list->tag == TN_TAG_FLOAT_LIST)
            tn_line_add(line, "%g", list->floats.items[i]);
        else
            tn_line_add(line, "%" PRId64, list->ints.items[i]);
    }
    tn_line_add(line, "]");
}

void tn_line_add_constant(TnLine *line, const TnValue *value) {
    switch (value->tag) {
    case TN_TAG_BOOL: tn_line_add(line, "%s", value->boolean ? "True" : "False"); break;
    case TN_TAG_INT: tn_line_add(line, "%" PRId64, value->integer); break;
    case TN_TAG_FLOAT: tn_line_add(line, "%g", value->real); break;
    case TN_TAG_STRING: tn_line_add(line, "'%s'", value->string); break;
    case TN_TAG_BOOL_LIST:
    case TN_TAG_INT_LIST:
    case TN_TAG_FLOAT_LIST: add_list(line, value); break;
    default: tn_line_add(line, "None");
    }
}

void tn_line_add_type(TnLine *line, TnDtype dtype, TnIntList sizes, bool dynamic) {
    tn_line_add(line, "%s%s%s", tn_dtype_name(dtype), dynamic ? "<=" : "",
                tn_ints_text(sizes).chars);
}
