/* Fetching ahead for loops over many short rows, whose breaks throw the hardware off. */
#ifndef TENON_RUNTIME_SIMD_ROWS_H
#define TENON_RUNTIME_SIMD_ROWS_H

#include "runtime/cpu/caches.h"
#include "runtime/simd/vector.h"
#include "runtime/tile.h"

TN_INLINE bool is_uncached(int64_t rows, int64_t cols) {
    return !TN_SMALL && rows * cols * ELEM_BYTES > TN_L3_SHARE;
}

/* Asks for every line of a later row or for none: to ask for only some is the slowest. */
TN_INLINE void prefetch_rows(const void *first, const void *second, size_t bytes) {
    if (bytes < TN_ALIGNMENT / 2 || bytes > STREAM_AHEAD)
        return;
    for (size_t at = 0; at < bytes; at += TN_ALIGNMENT) {
        prefetch(first, STREAM_AHEAD + at);
        prefetch(second, STREAM_AHEAD + at);
    }
}

#endif
