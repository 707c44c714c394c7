/* How operators that need no driver of their own share their work between threads. */
#ifndef TENON_KERNELS_COMMON_SHARE_H
#define TENON_KERNELS_COMMON_SHARE_H

#include "runtime/arithmetic.h"
#include "runtime/walk.h"
#include "tenon/threads.h"

/*
 * Runs `task` over `count` items, each of which takes about as long as copying `cost` bytes, on as
 * many threads as that pays for. The operator says what its work costs, and only this decides.
 */
static inline void tn_share_items(const TnKernelContext *ctx, int64_t count, int64_t cost,
                                  TnRangeTask *task, void *argument) {
    tn_parallel_for(ctx, count, tn_ceil_div(TN_GRAIN_BYTES, tn_max(cost, 1)), task, argument);
}

#endif
