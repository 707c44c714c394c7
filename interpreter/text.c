/* Formatted appending to a fixed buffer. */
#include "interpreter/text.h"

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
