/* Prints text that came from a model or a user so that it stays text. */
#ifndef TENON_CLI_TEXT_H
#define TENON_CLI_TEXT_H

#include <stdio.h>

#include "tenon/tensor.h"

/* For a terminal: control characters and broken UTF-8 are shown as \xNN. */
void print_text(FILE *stream, const char *text);

/* A JSON string, quotes included. Broken UTF-8 becomes U+FFFD. */
void print_json_string(FILE *stream, const char *text);

/* "tenon: MESSAGE" on stderr. */
void print_failure(const char *message);

/* "float32 [2, 3]" for a tensor, otherwise the value itself. */
void print_value(FILE *stream, const TnValue *value);

#endif
