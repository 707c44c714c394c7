/*
 * The reduce driver: combines a tensor's elements over any set of its dimensions.
 *
 * The elements of each output are cut into pieces, whose results are merged pairwise. The pieces
 * and the tree depend on the shape and strides alone, so long sums stay accurate and their bits
 * do not depend on the threads.
 */
#ifndef TENON_KERNELS_REDUCE_REDUCE_H
#define TENON_KERNELS_REDUCE_REDUCE_H

#include "kernels/common/dims.h"
#include "kernels/reduce/reduce_loops.h"

typedef struct TnReduction {
    const TnReducer *reducer; /* for the compute type of `dtype`; one that locates takes one dim */
    const TnTensor *input;
    TnDtype dtype; /* that the elements are converted to first */
    TnDimSet dims;
    /* One for each plane, or NULL: any dtype and strides, with or without the reduced dims. */
    const TnTensor *outs[TN_MAX_PLANES];
    double divisor;  /* for the reducer's `finish` */
    double if_empty; /* the result for no elements */
} TnReduction;

bool tn_reduce(TnKernelContext *ctx, const TnReduction *reduction);

/* The scratch to reduce `elements` to at most `outputs`, by a reducer of `planes`. */
void tn_plan_reduction(const TnKernelContext *ctx, TnPlan *plan, int64_t elements, int64_t outputs,
                       int planes);

#endif
