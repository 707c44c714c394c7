/* Builds a line of text in a fixed buffer. What does not fit is replaced by "...". */
#ifndef TENON_RUNTIME_LINE_H
#define TENON_RUNTIME_LINE_H

#include "tenon/tensor.h"
#include "tenon/value.h"

typedef struct TnLine {
    char *chars;
    size_t size; /* at least 1 */
    size_t length;
} TnLine;

void tn_line_add(TnLine *line, const char *format, ...) TN_PRINTF(2);

/* Adds None, a number, a string or a list of numbers, as Python would write it. */
void tn_line_add_constant(TnLine *line, const TnValue *value);

/* Adds "float32[2, 8]" or, for a dynamic tensor, its bounds as "float32<=[2, 8]". */
void tn_line_add_type(TnLine *line, TnDtype dtype, TnIntList sizes, bool dynamic);

#endif
