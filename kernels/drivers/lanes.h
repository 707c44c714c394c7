/*
 * The driver for operators that work lane by lane. A lane is the elements along one dimension, at
 * one position of all the others.
 */
#ifndef TENON_KERNELS_DRIVERS_LANES_H
#define TENON_KERNELS_DRIVERS_LANES_H

#include "runtime/tile.h"
#include "tenon/kernel.h"

#define TN_LANE_OPERANDS 3

/* Some lanes of each operand: a tile's rows are lanes, and its columns the positions in them. */
typedef struct TnBundle {
    TnIsa isa;
    int64_t count, length; /* lanes, and the input's elements in each; neither is 0 */
    bool across;           /* what is contiguous is not each lane, but each position */
    int64_t offset;        /* of the first lane in the input, in elements */
    TnTile tiles[TN_LANE_OPERANDS];
    void *workspace;
} TnBundle;

typedef void TnBundleTask(const void *argument, const TnBundle *bundle);

typedef struct TnLanes {
    /* The input and then the outs, of one shape but for `dim`, where no out is the longer. */
    const TnTensor *tensors[TN_LANE_OPERANDS];
    int count;
    int dim;
    /* The first `dense` tensors reach the task contiguous and as `dtype`; others as they are. */
    int dense;
    TnDtype dtype;
    int fewest_across; /* lanes that the task takes in a bundle that lies across, or 0 if none */
    int cost;          /* of an element, where copying a float costs 1 */
    size_t workspace;  /* bytes that the task needs for itself */
} TnLanes;

bool tn_for_lanes(TnKernelContext *ctx, const TnLanes *lanes, TnBundleTask *task,
                  const void *argument);

/* Accounts for its scratch. Outs may be NULL; dense ones must have the input's dtype. */
void tn_plan_lanes(const TnKernelContext *ctx, TnPlan *plan, const TnLanes *lanes);

/* A 0-d tensor is one lane of one element. */
static inline int64_t tn_lane_length(const TnTensor *tensor, int dim) {
    return tensor->rank ? tensor->sizes[dim] : 1;
}

#endif
