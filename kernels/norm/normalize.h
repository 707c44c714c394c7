/* Normalising the rows of a contiguous tensor, each while it is in cache. */
#ifndef TENON_KERNELS_NORM_NORMALIZE_H
#define TENON_KERNELS_NORM_NORMALIZE_H

#include "tenon/kernel.h"

typedef struct TnNormalization {
    const TnTensor *input, *out;
    const TnTensor *means, *rstds; /* one for each row; without them no mean is taken out */
    int64_t cols;
    const TnTensor *weight, *bias; /* one for each column, of any strides; may be NULL */
    double eps;
    /* If not 0, `groups` rows make a sample, and the parameters go by channels of `area` columns.
     */
    int64_t area, groups;
} TnNormalization;

/* The input must have elements. */
bool tn_normalize(TnKernelContext *ctx, const TnNormalization *norm);

/* Accounts for its scratch, from the input, `cols` and the parameters. */
void tn_plan_normalization(const TnKernelContext *ctx, TnPlan *plan, const TnNormalization *norm);

#endif
