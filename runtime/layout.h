/* Where a tensor's elements lie in memory. */
#ifndef TENON_RUNTIME_LAYOUT_H
#define TENON_RUNTIME_LAYOUT_H

#include "tenon/tensor.h"

/* The bytes [begin, end) between a tensor's lowest and highest elements. */
typedef struct TnSpan {
    uintptr_t begin, end;
} TnSpan;

static inline bool tn_spans_overlap(TnSpan a, TnSpan b) {
    return a.begin < b.end && b.begin < a.end;
}

/*
 * The quick look that settles most tensors: its bytes, if it is sound and has elements that lie in
 * row-major order. 0 says nothing, and leaves the tensor to the functions below.
 */
static inline size_t tn_contiguous_bytes(const TnTensor *tensor) {
    if ((unsigned)tensor->rank > TN_MAX_RANK || (unsigned)tensor->dtype >= TN_DTYPE_LIMIT)
        return 0;
    ptrdiff_t length = 1;
    for (ptrdiff_t dim = tensor->rank; dim-- > 0;)
        if (tensor->strides[dim] != length ||
            __builtin_mul_overflow(length, tensor->sizes[dim], &length) ||
            (size_t)length > PTRDIFF_MAX / (2 * sizeof(double)))
            return 0;
    size_t size = tn_dtype_size(tensor->dtype);
    return tensor->data && ((uintptr_t)tensor->data & (size - 1)) == 0 ? (size_t)length * size : 0;
}

/* Empty if the tensor has no elements or no data. */
TnSpan tn_span(const TnTensor *tensor);

/* Whether two elements may share an address. */
bool tn_may_overlap_itself(const TnTensor *tensor);

/* Whether every element of one is exactly the same element of the other. */
bool tn_same_elements(const TnTensor *a, const TnTensor *b);

static inline bool tn_check_rank(TnKernelContext *ctx, size_t rank) {
    if (TN_UNLIKELY(rank > TN_MAX_RANK))
        tn_fail(ctx, TN_LIMIT_EXCEEDED, "a tensor has at most %d dimensions", TN_MAX_RANK);
    return rank <= TN_MAX_RANK;
}

/* Fails unless a tensor of this dtype and shape could exist. */
bool tn_check_shape(TnKernelContext *ctx, TnDtype dtype, TnIntList sizes);

/* Fails unless the dtype, shape, strides and alignment are possible. The data may be NULL. */
bool tn_check_layout(TnKernelContext *ctx, const TnTensor *tensor);

#endif
