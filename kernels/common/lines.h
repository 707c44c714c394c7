/*
 * The driver for operators that work line by line. A line is the elements along one dimension, at
 * one position of all the others.
 */
#ifndef TENON_KERNELS_COMMON_LINES_H
#define TENON_KERNELS_COMMON_LINES_H

#include "runtime/tile.h"
#include "tenon/kernel.h"

#define TN_LINE_OPERANDS 3

/* Some lines of each operand: a tile's rows are lines, and its columns the positions in them. */
typedef struct TnBundle {
    TnIsa isa;
    int64_t count, length; /* lines, and the input's elements in each; neither is 0 */
    bool across;           /* what is contiguous is not each line, but each position */
    int64_t offset;        /* of the first line in the input, in elements */
    TnTile tiles[TN_LINE_OPERANDS];
    void *workspace;
} TnBundle;

typedef void TnBundleTask(const void *argument, const TnBundle *bundle);

typedef struct TnLines {
    /* The input and then the outs, of one shape but for `dim`, where no out is the longer. */
    const TnTensor *tensors[TN_LINE_OPERANDS];
    int count;
    int dim;
    /* The first `dense` tensors reach the task contiguous and as `dtype`; others as they are. */
    int dense;
    TnDtype dtype;
    int fewest_across; /* lines that the task takes in a bundle that lies across, or 0 if none */
    int cost;          /* of an element, where copying a float costs 1 */
    size_t workspace;  /* bytes that the task needs for itself */
} TnLines;

bool tn_for_lines(TnKernelContext *ctx, const TnLines *lines, TnBundleTask *task,
                  const void *argument);

/* Accounts for its scratch. Outs may be NULL; dense ones must have the input's dtype. */
void tn_plan_lines(const TnKernelContext *ctx, TnPlan *plan, const TnLines *lines);

/* A 0-d tensor is one line of one element. */
static inline int64_t tn_line_length(const TnTensor *tensor, int dim) {
    return tensor->rank ? tensor->sizes[dim] : 1;
}

#endif
