/* Merging dimensions that one stride steps through. */
#ifndef TENON_RUNTIME_STRIDES_H
#define TENON_RUNTIME_STRIDES_H

#include "tenon/tensor.h"

/* Whether a step of `outer_stride` lands just after `size` steps of `stride`, so that the two
 * merge. */
static inline bool tn_runs_on(int64_t size, int64_t stride, int64_t outer_stride) {
    int64_t span;
    return !__builtin_mul_overflow(size, stride, &span) && span == outer_stride;
}

/*
 * Whether one stride steps through `count` dimensions, listed outermost first or, if `dims` is
 * NULL, the first ones. That stride is 1 if they hold one element.
 */
static inline bool tn_merge_dims(const TnTensor *tensor, const uint8_t *dims, int count,
                                 int64_t *stride) {
    int64_t size = 1;
    *stride = 1;
    for (int position = count - 1; position >= 0; position--) {
        const int dim = dims ? dims[position] : position;
        if (tensor->sizes[dim] == 1)
            continue;
        if (size == 1)
            *stride = tensor->strides[dim];
        else if (!tn_runs_on(size, *stride, tensor->strides[dim]))
            return false;
        size *= tensor->sizes[dim];
    }
    return true;
}

#endif
