/* The contract between the elementwise driver and its loops. */
#ifndef TENON_KERNELS_ELEMENTWISE_MAP_LOOPS_H
#define TENON_KERNELS_ELEMENTWISE_MAP_LOOPS_H

#include "runtime/walk.h"

/*
 * `tiles[0]` is the out, and the inputs follow. All have one dtype, but for the bools that a test
 * writes and a condition holds. The out's column stride is 1, and an input's is 1 or 0. The out
 * may be one of the inputs.
 */
typedef struct TnMapWork {
    int64_t rows, cols;    /* neither is 0 */
    const void *constants; /* the loop's own: TnScalars, unless it says otherwise */
    TnTile tiles[TN_WALK_OPERANDS];
} TnMapWork;

typedef void TnMapLoop(const TnMapWork *work);

#endif
