/* Sorting for bookkeeping. The C library's qsort() may allocate, and takes no state. */
#ifndef TENON_RUNTIME_SORT_H
#define TENON_RUNTIME_SORT_H

#include "tenon/base.h"

typedef bool TnPrecedes(const void *state, uint32_t a, uint32_t b);

/* Sorts the numbers of some things, in place. It is not stable. */
void tn_sort_indices(uint32_t *indices, size_t count, TnPrecedes *precedes, const void *state);

#endif
