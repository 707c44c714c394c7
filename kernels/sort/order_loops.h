/* The loops under sorting, selecting and searching: all that depends on the elements' type. */
#ifndef TENON_KERNELS_SORT_ORDER_LOOPS_H
#define TENON_KERNELS_SORT_ORDER_LOOPS_H

#include "runtime/tile.h"

/* A contiguous line. NaN comes after every number, and both zeros are equal. */
typedef struct TnSequence {
    const void *data;
    int64_t length;
    bool descending;
} TnSequence;

/* Integers that ascend in the order of a sequence's elements. */
typedef struct TnKeys {
    int64_t *items;
    int64_t count, least, greatest;
    bool has_nan;
} TnKeys;

/* Values to place in ascending sequences, which lie end to end. */
typedef struct TnSearch {
    const void *sequences, *values;
    int64_t length;
    int64_t values_each; /* that are sought in one sequence */
    bool right;          /* a value goes after its equals */
} TnSearch;

#define TN_MOST_FEW 128
#define TN_MOST_KEPT 32

/* Sequences of up to TN_MOST_FEW that are the columns of a matrix, whose rows are whole vectors. */
typedef struct TnColumns {
    const void *data;
    int64_t length, count;
    bool descending;
    int64_t kept;           /* the ranks that are wanted: at most TN_MOST_KEPT */
    TnTile values, indices; /* a row for each sequence */
} TnColumns;

typedef struct TnOrderLoops {
    /* Fills in `keys`, given their count, for the elements at `indices`, or the first if NULL. */
    void (*make_keys)(TnKeys *keys, const TnSequence *sequence, const int64_t *indices);
    /*
     * From `*next` on, lists the elements that come before element `bound`, until the sequence ends
     * or `room` runs out. Advances `*next`, and returns how many it listed.
     */
    int64_t (*list_before)(const TnSequence *sequence, int64_t bound, int64_t *next,
                           int64_t *indices, int64_t room);
    void (*gather)(void *values, const void *data, const int64_t *indices, int64_t count);
    /* Finds the places of `count` values, from number `first` on. */
    void (*search)(int64_t *places, const TnSearch *search, int64_t first, int64_t count);
    /* The indices in order, by counting: the fastest way for a length of up to `few`. */
    void (*sort_few)(int64_t *order, const TnSequence *sequence);
    int few; /* at most TN_MOST_FEW */
    /* Orders a vector's worth of short sequences at once. NULL in the smallest builds. */
    void (*order_columns)(const TnColumns *columns);
    int lanes;
} TnOrderLoops;

#endif
