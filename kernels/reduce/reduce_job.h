/* What the two halves of the reduce driver share. */
#ifndef TENON_KERNELS_REDUCE_REDUCE_JOB_H
#define TENON_KERNELS_REDUCE_REDUCE_JOB_H

#include "kernels/reduce/reduce.h"
#include "runtime/tile.h"

enum {
    STRIP = TN_BLOCK,            /* outputs that are worked on together */
    DIRECT_PIECE = 16 * 1024,    /* elements of a piece that is read where it lies */
    STAGED_PIECE = 4 * TN_BLOCK, /* and of one that is gathered or converted */
    SMALL_PIECE = 96,            /* under this, a piece's overhead outweighs a gather */
    NARROW = 16,                 /* rows shorter than this are taken this many side by side */
    TASKS_PER_THREAD = 4,        /* enough to share the work about evenly */
    WIDEST_VECTOR = 64           /* in elements */
};

typedef struct Axis {
    int64_t size, stride;
    int64_t out_strides[TN_MAX_PLANES];
} Axis;

/*
 * The first axis is the one that loops run over, cut into `chunks` of `chunk` elements. The second
 * is cut into `bands` of `layers`, which is 1 unless the kept axis is too short to make a strip.
 */
typedef struct Axes {
    int count;
    Axis items[TN_MAX_RANK];
    int64_t chunk, chunks, layers, bands;
    int64_t total; /* parts of all the axes: strips of the kept ones, pieces of the reduced */
} Axes;

typedef struct Job {
    const TnReduction *reduction;
    TnIsa isa;
    TnDtype compute;
    int64_t threads;
    Axes kept, reduced;
    bool along, staged;
    bool doubles_up;  /* narrow rows are laid side by side, to fill the vectors */
    bool interleaves; /* or the loop does so by itself */
    int planes;
    size_t plane_bytes, stage_bytes, worker_bytes;
    char *workspace;
    /* With too few strips for the threads, each is done as subtrees of `span` pieces. */
    int64_t span, subtrees;
    char *subtree_planes;
    int64_t *subtree_counts;
} Job;

/* Given the reduction, its compute type, planes and threads, chooses how to go through it. */
void tn_route_reduction(Job *job);

#endif
