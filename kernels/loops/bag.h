/* Loops that pool some rows of a table into one. */
#ifndef TENON_KERNELS_LOOPS_BAG_H
#define TENON_KERNELS_LOOPS_BAG_H

#include "tenon/dtype.h"

/* The table and the pooled row have `dtype`, which the loop computes for. */
typedef struct TnBag {
    TnDtype dtype;
    const char *table;
    int64_t cols;
    const int64_t *indices; /* in range */
    int64_t count;
    int64_t skipped;     /* the index of a row that does not count */
    const void *weights; /* of the compute type, one for each index; may be NULL */
} TnBag;

typedef struct TnBagLoops {
    void (*sum)(const TnBag *bag, int64_t divisor, void *pooled);
    /* `winners` gets the index of each column's first greatest. An empty bag gives zeros. */
    void (*max)(const TnBag *bag, int64_t *winners, void *pooled);
} TnBagLoops;

#endif
