/* Combining windows of rows along one axis: the step under pooling and interpolation. */
#ifndef TENON_KERNELS_WINDOW_WINDOW_LOOPS_H
#define TENON_KERNELS_WINDOW_WINDOW_LOOPS_H

#include "tenon/base.h"

/* The inputs along an axis that make one output. Padding is never among them. */
typedef struct TnWindow {
    int64_t first, count;
    int64_t divisor; /* of a mean */
} TnWindow;

typedef enum TnWindowKind {
    TN_WINDOW_MEAN,     /* of floats; int64 is summed but not divided */
    TN_WINDOW_WEIGHTED, /* of floats; uint8 has fixed-point int32 weights, and is clamped */
    TN_WINDOW_MAX,      /* of all but uint8 */
    TN_WINDOW_ARGMAX,   /* the same, with the position of the first largest or of the last NaN */
    TN_WINDOW_KINDS
} TnWindowKind;

/* Takes rows [outer][inputs][length] to dense rows [outer][count][length]. */
typedef struct TnWindowPass {
    void *to;
    const void *from;
    int64_t outer, count, length;
    int64_t outer_stride, row_stride; /* of `from` */
    int64_t origin;                   /* the input that `from` starts with */
    const TnWindow *windows;          /* `count` of them */
    int64_t step;                     /* between a window's inputs */

    /* Memory to prefetch for later steps: this many bytes for each that is written. */
    const char *upcoming;
    int64_t upcoming_rate;
    bool prefetches_to; /* and the lines a little beyond those being written */

    const void *weights; /* `taps` for each window */
    int64_t taps;
    int fraction_bits;

    /*
     * The positions of the maxima: integers as wide as the elements, in the same layout. Input i
     * adds i * unit to its position.
     */
    void *to_positions;
    const void *from_positions; /* NULL for zeros */
    int64_t unit;
    int64_t least_integer; /* the maximum of an empty window */
} TnWindowPass;

typedef struct TnWindowLoops {
    void (*combine[TN_WINDOW_KINDS])(const TnWindowPass *pass);
} TnWindowLoops;

#endif
