/* The loops that measure distances between two sets of points. */
#ifndef TENON_KERNELS_DISTANCE_DISTANCE_LOOPS_H
#define TENON_KERNELS_DISTANCE_DISTANCE_LOOPS_H

#include "tenon/base.h"

/* Points in a panel: two of the widest vectors. */
#define TN_PANEL_POINTS 32

/* Rows of results are written this many at a time, so they need room for a multiple of it. */
#define TN_DISTANCE_ROWS 4

typedef struct TnDistances {
    const void *points; /* `rows` of `coordinates` */
    const void *panel;  /* `coordinates` rows of TN_PANEL_POINTS, of which `cols` are wanted */
    void *results;      /* `rows` of TN_PANEL_POINTS */
    int64_t rows, cols, coordinates;
    double p;
    bool max_keeps_nan; /* for an infinite p */
} TnDistances;

/* Any two points. */
typedef struct TnPointPair {
    const void *first, *second;
} TnPointPair;

typedef struct TnDistanceLoops {
    void (*panel)(const TnDistances *distances);
    /*
     * For a finite p, with `rows` pairs in the place of points and panel. It writes whole vectors
     * of results, and is NULL in the smallest builds.
     */
    void (*pairs)(const TnDistances *distances, const TnPointPair *pairs);
} TnDistanceLoops;

#endif
