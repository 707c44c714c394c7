/* Combining windows of rows along one axis: the step under pooling and interpolation. */
#ifndef TENON_KERNELS_LOOPS_WINDOW_H
#define TENON_KERNELS_LOOPS_WINDOW_H

#include "tenon/base.h"

/* The inputs along an axis that make one output. Padding is never among them. */
typedef struct TnWindow {
    int64_t first, count;
    int64_t divisor; /* of a mean */
} TnWindow;

typedef enum TnWindowKind {
    TN_WINDOW_MEAN,     /* integers are summed but not divided */
    TN_WINDOW_WEIGHTED, /* int32 weights are fixed-point, and the result is clamped to a byte */
    TN_WINDOW_MAX,
    TN_WINDOW_ARGMAX, /* the first largest element, or the last NaN, and its position */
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

    const void *weights; /* `taps` for each window */
    int64_t taps;
    int fraction_bits;

    /* Integers as wide as the elements, laid out alike. Input i adds i * unit to its own. */
    void *to_positions;
    const void *from_positions; /* NULL for zeros */
    int64_t unit;
    int64_t least_integer; /* the maximum of an empty window */
} TnWindowPass;

/* Bytes are widened first, so there are no loops for uint8. */
typedef struct TnWindowLoops {
    void (*combine[TN_WINDOW_KINDS])(const TnWindowPass *pass);
} TnWindowLoops;

#endif
