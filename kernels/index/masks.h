/* Counting and finding the true elements of a mask. */
#ifndef TENON_KERNELS_INDEX_MASKS_H
#define TENON_KERNELS_INDEX_MASKS_H

#include "tenon/kernel.h"

/* The elements that are not zero, for any dtype and strides. Takes no scratch. */
int64_t tn_count_true(const TnKernelContext *ctx, const TnTensor *tensor);

/* Gets the row-major positions of `count` true elements, which `earlier` others precede. */
typedef void TnTrueTask(void *argument, const int64_t *positions, int64_t count, int64_t earlier);

/* Hands out every true element of a contiguous mask of bytes, in batches, on any threads. */
void tn_for_each_true(const TnKernelContext *ctx, const TnTensor *mask, TnTrueTask *task,
                      void *argument);

/* position / size without a division, given 1 / size. Exact for any mask that fits in memory. */
static inline int64_t tn_position_quotient(int64_t position, double reciprocal) {
    return (int64_t)(((double)position + 0.5) * reciprocal);
}

#endif
