/* Cutting the rows or columns of a product into blocks, and into parts for threads. */
#ifndef TENON_KERNELS_COMMON_SPLIT_H
#define TENON_KERNELS_COMMON_SPLIT_H

#include "runtime/arithmetic.h"

/* Multiply-adds that a thread must get before waking it pays. */
#define TN_GRAIN_PRODUCTS 150000

/* Elements of a tensor that is likely to come from memory, and not from any cache. */
#define TN_UNCACHED_ELEMENTS (2 << 20)

/* How many of `threads` are worth using for this many multiply-adds. */
static inline int64_t tn_workers_for(double products, int64_t threads) {
    double grains = products * (1.0 / TN_GRAIN_PRODUCTS);
    return grains < (double)threads ? tn_max((int64_t)grains, 1) : threads;
}

/*
 * Splitting by rows keeps each thread's activations in its own cache from layer to layer, but
 * makes each fetch all the weights. That pays from about 48 rows a thread.
 */
static inline bool tn_splits_by_rows(int64_t rows, int64_t workers) {
    return rows >= 48 * workers;
}

/* The size, a multiple of `unit` if there are several, of the fewest even pieces within `limit`. */
static inline int64_t tn_even_piece(int64_t size, int64_t limit, int64_t unit) {
    if (size <= limit)
        return size;
    return tn_round_up(tn_ceil_div(size, tn_ceil_div(size, limit / unit * unit)), unit);
}

/* Where part `index` of `parts` starts: at the multiple of `unit` nearest to its even share. */
static inline int64_t tn_part_start(int64_t size, int64_t parts, int64_t index, int64_t unit) {
    if (index == 0 || index == parts)
        return index ? size : 0;
    int64_t share = size / parts * index + size % parts * index / parts;
    return tn_min(size, (share + unit / 2) / unit * unit);
}

#endif
