/* Products whose rows are all but the last dimension of tensors, as in a linear layer. */
#ifndef TENON_KERNELS_GEMM_ROWS_H
#define TENON_KERNELS_GEMM_ROWS_H

#include "kernels/gemm/matrix.h"

/* A tensor of at most two dimensions, as it broadcasts to a matrix. */
static inline TnTile tn_broadcast_tile(const TnTensor *tensor) {
    int rank = tensor->rank;
    return (TnTile){tensor->data, tensor->dtype,
                    rank > 0 && tensor->sizes[rank - 1] != 1 ? tensor->strides[rank - 1] : 0,
                    rank > 1 && tensor->sizes[0] != 1 ? tensor->strides[0] : 0};
}

/* Whether no one stride steps through the rows of `tensor`, which may be NULL. */
bool tn_may_copy_rows(const TnTensor *tensor);

/*
 * Completes `product`, which has its b, kernel and epilogue, and runs it. `addend` is NULL or
 * of the out's shape. The out may be the addend or the input.
 */
bool tn_multiply_rows(TnKernelContext *ctx, TnProduct *product, const TnTensor *input,
                      const TnTensor *addend, const TnTensor *out);

/* `copies` counts those of the addend and the out that may have to be copied. */
void tn_plan_rows(const TnKernelContext *ctx, TnPlan *plan, const TnMatrixKernel *kernel,
                  const TnTensor *input, int64_t cols, int copies);

#endif
