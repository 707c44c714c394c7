/* Loops that pool bags of a table's rows, each into one row. */
#ifndef TENON_KERNELS_INDEX_BAG_LOOPS_H
#define TENON_KERNELS_INDEX_BAG_LOOPS_H

#include "tenon/dtype.h"

/* The table and the pooled rows have `dtype`, which the loop computes for. */
typedef struct TnBags {
    TnDtype dtype;
    const char *table;
    char *pooled;
    int64_t cols;
    const int64_t *indices; /* in range */
    const int64_t *offsets; /* where each bag's indices begin */
    int64_t count, index_count;
    int64_t skipped;     /* the index of a row that does not count */
    const void *weights; /* of the compute type, one for each index; may be NULL */
    bool prefetches;     /* the table is too large to be in the cache */
} TnBags;

static inline int64_t tn_bag_end(const TnBags *bags, int64_t bag) {
    return bag + 1 < bags->count ? bags->offsets[bag + 1] : bags->index_count;
}

/* An empty bag gives zeros. */
typedef struct TnBagLoops {
    void (*sum)(const TnBags *bags, int64_t begin, int64_t end, bool averages);
    /* `winners` gets the index of each column's first greatest. */
    void (*max)(const TnBags *bags, int64_t bag, int64_t *winners);
} TnBagLoops;

#endif
