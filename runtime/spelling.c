/* Finding what a misspelt name was meant to be. */
#include "runtime/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { COMPARED_LENGTH = 127 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

size_t tn_edit_distance(const char *a, const char *b) {
    size_t a_length = smaller(strlen(a), COMPARED_LENGTH);
    size_t b_length = smaller(strlen(b), COMPARED_LENGTH);
    size_t row[COMPARED_LENGTH + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_length; j++) {
            bool differs = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
            size_t substituted = diagonal + differs;
            diagonal = row[j + 1];
            row[j + 1] = smaller(substituted, smaller(row[j], diagonal) + 1);
        }
    }
    return row[b_length] + strlen(a + a_length) + strlen(b + b_length);
}
