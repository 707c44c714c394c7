/* Builds a line of text in a fixed buffer. What does not fit is replaced by "...". */
#ifndef TENON_INTERPRETER_TEXT_H
#define TENON_INTERPRETER_TEXT_H

#include "tenon/base.h"

typedef struct TnLine {
    char *chars;
    size_t size; /* at least 1 */
    size_t length;
} TnLine;

void tn_line_add(TnLine *line, const char *format, ...) TN_PRINTF(2);

#endif
