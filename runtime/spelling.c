/* Finding what a misspelt name was meant to be. */
#include "runtime/spelling.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { COMPARED_LENGTH = 127 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t tn_edit_distance(const char *a, const char *b) {
    size_t a_length = smaller(strlen(a), COMPARED_LENGTH);
    size_t b_length = smaller(strlen(b), COMPARED_LENGTH);
    size_t rows[3][COMPARED_LENGTH + 1] = {0};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t *row = rows[(i + 1) % 3], *last = rows[i % 3], *before_last = rows[(i + 2) % 3];
        row[0] = i + 1;
        for (size_t j = 0; j < b_length; j++) {
            row[j + 1] =
                smaller(last[j] + !same_letter(a[i], b[j]), smaller(row[j], last[j + 1]) + 1);
            if (i > 0 && j > 0 && same_letter(a[i], b[j - 1]) && same_letter(a[i - 1], b[j]))
                row[j + 1] = smaller(row[j + 1], before_last[j - 1] + 1);
        }
    }
    return rows[a_length % 3][b_length] + strlen(a + a_length) + strlen(b + b_length);
}
