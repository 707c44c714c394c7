/*
 * Views: the same data under other sizes and strides, as PyTorch's view operators give them.
 *
 * Start from tn_view(), then apply steps, each of which changes the view in place or fails with
 * a message. Dimensions and indices may be negative. No step reads or writes the data, which may
 * be NULL.
 */
#ifndef TENON_VIEW_H
#define TENON_VIEW_H

#include "tenon/tensor.h"

TN_BEGIN_DECLS

/* A static tensor that borrows the data of `tensor`. */
TN_API TnTensor tn_view(const TnTensor *tensor);

/* Turns `dim` into [0, rank), or fails. As in PyTorch, rank 0 accepts 0 and -1. */
TN_API bool tn_wrap_dim(TnKernelContext *ctx, int64_t dim, int rank, int *wrapped);

TN_API bool tn_view_permute(TnKernelContext *ctx, TnTensor *view, TnIntList dims);
TN_API bool tn_view_transpose(TnKernelContext *ctx, TnTensor *view, int64_t dim0, int64_t dim1);

/* Python's start:end:step, with bounds clamped and a positive step. */
TN_API bool tn_view_slice(TnKernelContext *ctx, TnTensor *view, int64_t dim, int64_t start,
                          int64_t end, int64_t step);

/* Keeps one index of `dim` and drops the dimension. */
TN_API bool tn_view_select(TnKernelContext *ctx, TnTensor *view, int64_t dim, int64_t index);

/* Drops those of `dims` whose size is 1. */
TN_API bool tn_view_squeeze(TnKernelContext *ctx, TnTensor *view, TnIntList dims);
TN_API bool tn_view_unsqueeze(TnKernelContext *ctx, TnTensor *view, int64_t dim);

/* Broadcasts; a size of -1 keeps the dimension as it is. */
TN_API bool tn_view_expand(TnKernelContext *ctx, TnTensor *view, TnIntList sizes);

/* The shape that `sizes`, with at most one -1, gives to `numel` elements; or a failure. */
TN_API bool tn_resolve_sizes(TnKernelContext *ctx, TnIntList sizes, int64_t numel, TnShape *shape);

/*
 * Reshapes to `sizes`, which must hold as many elements, if strides can express the result.
 * Otherwise returns false and leaves the view alone: the data must be copied first.
 */
TN_API bool tn_view_try_reshape(TnTensor *view, TnIntList sizes);

/* Keeps `length` items from `start` of a wrapped `dim`. The caller vouches for the range. */
TN_API void tn_view_narrow(TnTensor *view, int dim, int64_t start, int64_t length);

TN_END_DECLS
#endif
