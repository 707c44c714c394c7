/* Writes diagnostics, and finds the word that a misspelt one was meant to be. */
#include "codegen/report.h"

#include <stdarg.h>
#include <string.h>

#include "codegen/limits.h"
#include "runtime/spelling.h"

/* Messages quote the file: escapes show what is invisible there, and keep a terminal safe. */
__attribute__((format(printf, 4, 0))) static void
report(const Reader *reader, Position at, const char *label, const char *format, va_list values) {
    if (!reader->messages)
        return;
    char cause[1024];
    vsnprintf(cause, sizeof cause, format, values);
    fprintf(reader->messages, "%s:%u:%u: %s", reader->path, at.line, at.column, label);
    for (const char *c = cause; *c; c++)
        fprintf(reader->messages, *c >= ' ' && *c <= '~' ? "%c" : "\\x%02x", (unsigned char)*c);
    fputc('\n', reader->messages);
}

bool tn_report_error(Reader *reader, Position at, const char *format, ...) {
    va_list values;
    va_start(values, format);
    report(reader, at, "", format, values);
    va_end(values);
    reader->error_count++;
    return false;
}

void tn_report_warning(Reader *reader, Position at, const char *format, ...) {
    va_list values;
    va_start(values, format);
    report(reader, at, "warning: ", format, values);
    va_end(values);
}

void tn_guess_consider(Guess *guess, const char *candidate) {
    size_t length = strlen(guess->word);
    if (length > MAX_NAME_LENGTH)
        return;
    size_t distance = tn_edit_distance(guess->word, candidate);
    bool is_close = distance < length && distance <= 2 + length / 8;
    if (is_close && (!guess->nearest || distance < guess->distance)) {
        guess->nearest = candidate;
        guess->distance = distance;
    }
}

const char *tn_guess_text(Pool *pool, const Guess *guess) {
    return guess->nearest ? tn_pool_format(pool, "; did you mean '%s'?", guess->nearest) : "";
}

static const char *choices_text(Pool *pool, const char *const *choices) {
    const char *text = "";
    for (size_t i = 0; choices[i]; i++) {
        const char *separator = i == 0 ? "; expected " : choices[i + 1] ? ", " : " or ";
        text = tn_pool_format(pool, "%s%s%s", text, separator, choices[i]);
    }
    return text;
}

int tn_choose(Reader *reader, Position at, const char *noun, const char *word,
              const char *const *choices) {
    for (int i = 0; choices[i]; i++)
        if (strcmp(word, choices[i]) == 0)
            return i;
    Guess guess = {.word = word};
    for (int i = 0; choices[i]; i++)
        tn_guess_consider(&guess, choices[i]);
    tn_report_error(reader, at, "unknown %s '%s'%s", noun, word,
                    guess.nearest ? tn_guess_text(reader->pool, &guess)
                                  : choices_text(reader->pool, choices));
    return -1;
}
