/* The contract between the reduce driver and its loops. */
#ifndef TENON_KERNELS_REDUCE_REDUCE_LOOPS_H
#define TENON_KERNELS_REDUCE_REDUCE_LOOPS_H

#include "tenon/dtype.h"

typedef enum TnDirection {
    TN_ALONG,      /* a result for each row */
    TN_ACROSS,     /* a result for each column */
    TN_ONTO,       /* the same, taking in the results that are there; for reducers of one plane */
    TN_INTERLEAVED /* TN_ACROSS for rows of 2, 4, 8... in the compute type that lie end to end */
} TnDirection;

/* Results are located across at most this many rows, so that a byte can number them. */
#define TN_MAX_PIECE_ROWS 128

/* A matrix with contiguous rows. */
typedef struct TnPiece {
    const void *data;
    TnDtype dtype; /* the compute type, or a half if the reducer takes them */
    int64_t stride, rows, cols;
    TnDirection direction;
    int64_t first; /* the index at which it starts along the reduced dimension */
} TnPiece;

/* What planes hold: the compute type, but int64 for indices. A mean's error is what it lacks. */
enum { TN_VALUES, TN_INDICES };
enum { TN_VARIANCES, TN_MEANS, TN_MEAN_ERRORS, TN_MAX_PLANES };

/* The results so far for a strip of outputs. Each plane has room for whole vectors. */
typedef struct TnPartial {
    void *planes[TN_MAX_PLANES];
    int64_t count; /* elements that each result stands for */
} TnPartial;

/* `finish` and `locate` may be NULL. */
typedef struct TnReducer {
    int planes;
    void (*reduce)(const TnPartial *results, const TnPiece *piece);
    /* Leaves the results for both in `earlier`, and may overwrite `later`. */
    void (*merge)(const struct TnReducer *reducer, const TnPartial *earlier, const TnPartial *later,
                  int64_t width);
    void (*finish)(const TnPartial *results, int64_t width, double divisor);
    /* Follows `reduce`, to find where its results came from. */
    void (*locate)(const TnPartial *results, const TnPiece *piece);
    bool takes_halves;
    int most_interleaved; /* columns that it takes as TN_INTERLEAVED */
} TnReducer;

typedef struct TnReduceLoops {
    TnReducer max, min;       /* NaN beats every number */
    TnReducer argmax, argmin; /* the first of equals */
    TnReducer sum, product;   /* for floats and int64 */
    TnReducer mean;           /* for floats */
} TnReduceLoops;

#endif
