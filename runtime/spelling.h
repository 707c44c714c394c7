/* Finding what a misspelt name was meant to be. */
#ifndef TENON_RUNTIME_SPELLING_H
#define TENON_RUNTIME_SPELLING_H

#include <stddef.h>

/*
 * The fewest insertions, deletions, substitutions and swaps of neighbours from one to the other,
 * ignoring case. Characters past the 127th each count as one edit.
 */
size_t tn_edit_distance(const char *a, const char *b);

#endif
