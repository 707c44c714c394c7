/* The loops under sorting, selecting and searching: all that depends on the elements' type. */
#ifndef TENON_KERNELS_LOOPS_ORDER_H
#define TENON_KERNELS_LOOPS_ORDER_H

#include "tenon/base.h"

/* A contiguous lane. NaN comes after every number, and both zeros are equal. */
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

#define TN_MOST_FEW 128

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
    /* Where each value belongs in an ascending sequence: before its equals, or to their `right`. */
    void (*search)(int64_t *places, const TnSequence *sequence, const void *values, int64_t count,
                   bool right);
    /* The indices in order, by counting: the fastest way for a length of up to `few`. */
    void (*sort_few)(int64_t *order, const TnSequence *sequence);
    int few; /* at most TN_MOST_FEW */
} TnOrderLoops;

#endif
