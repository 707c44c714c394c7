/* Errors and warnings, as `file:line:column: cause`, with suggestions for misspelt words. */
#ifndef TENON_CODEGEN_REPORT_H
#define TENON_CODEGEN_REPORT_H

#include <stdio.h>

#include "codegen/pool.h"

/* Both count from 1. */
typedef struct Position {
    unsigned line;
    unsigned column;
} Position;

/* The reading of one file. */
typedef struct Reader {
    Pool *pool;
    const char *path;
    FILE *messages; /* NULL to say nothing */
    int error_count;
} Reader;

/* Always returns false. */
bool tn_report_error(Reader *reader, Position at, const char *format, ...) TN_PRINTF(3);
void tn_report_warning(Reader *reader, Position at, const char *format, ...) TN_PRINTF(3);

/* Returns false from the enclosing function, with an error, unless `condition` holds. */
#define REQUIRE(reader, at, condition, ...)                                                        \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            tn_report_error(reader, at, __VA_ARGS__);                                              \
            return false;                                                                          \
        }                                                                                          \
    } while (0)

/* A search among candidates for what `word` was meant to be. Set `word` and zero the rest. */
typedef struct Guess {
    const char *word;
    const char *nearest;
    size_t distance;
} Guess;

void tn_guess_consider(Guess *guess, const char *candidate);

/* "; did you mean 'x'?", or "" if no candidate came close. */
const char *tn_guess_text(Pool *pool, const Guess *guess);

/* The index of `word` among the NULL-terminated `choices`, or -1 after an error about a `noun`. */
int tn_choose(Reader *reader, Position at, const char *noun, const char *word,
              const char *const *choices);

#endif
