/* Copying a tensor into a shifted frame, and making up what falls outside it. */
#ifndef TENON_KERNELS_COPY_PAD_H
#define TENON_KERNELS_COPY_PAD_H

#include "tenon/kernel.h"

typedef enum TnPadMode {
    TN_PAD_CONSTANT,
    TN_PAD_REFLECT,   /* borders must be shorter than the input */
    TN_PAD_REPLICATE, /* the input must not be empty */
    TN_PAD_WRAP       /* borders must be no longer than the input */
} TnPadMode;

/*
 * Along each dimension, index i of the out is index i - before[dim] of `self`, which has the same
 * rank and dtype. `value` serves TN_PAD_CONSTANT.
 */
void tn_pad(const TnKernelContext *ctx, const TnTensor *out, const TnTensor *self,
            const int64_t *before, TnPadMode mode, TnScalar value);

#endif
