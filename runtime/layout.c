/* Where a tensor's elements lie in memory. */
#include "runtime/layout.h"

#include "runtime/arithmetic.h"

bool tn_is_contiguous(const TnTensor *tensor) {
    int64_t expected = 1;
    bool contiguous = true;
    for (int dim = tensor->rank - 1; dim >= 0; dim--) {
        contiguous &= tensor->sizes[dim] == 1 || tensor->strides[dim] == expected;
        expected *= tensor->sizes[dim];
    }
    return contiguous || expected == 0;
}

void tn_tensor_set_dim_order(TnTensor *tensor, const uint8_t *order) {
    int64_t stride = 1;
    for (int position = tensor->rank - 1; position >= 0; position--) {
        int dim = order ? order[position] : position;
        tensor->strides[dim] = stride;
        stride *= tn_max(tensor->sizes[dim], 1);
    }
}

/* In a dense tensor, two strides are equal only when the inner dimension has size 1. */
static bool lies_outside(const TnTensor *tensor, int dim, int other) {
    int64_t stride = tn_abs(tensor->strides[dim]), other_stride = tn_abs(tensor->strides[other]);
    if (stride != other_stride)
        return stride > other_stride;
    return tensor->sizes[dim] > 1 && tensor->sizes[other] <= 1;
}

void tn_tensor_dim_order(const TnTensor *tensor, uint8_t *order) {
    for (int dim = 0; dim < tensor->rank; dim++) {
        int position = dim;
        for (; position > 0 && lies_outside(tensor, dim, order[position - 1]); position--)
            order[position] = order[position - 1];
        order[position] = (uint8_t)dim;
    }
}

TnSpan tn_span(const TnTensor *tensor) {
    if (!tensor->data || tn_numel(tensor) == 0)
        return (TnSpan){0, 0};
    size_t size = tn_dtype_size(tensor->dtype);
    TnSpan span = {(uintptr_t)tensor->data, (uintptr_t)tensor->data + size};
    for (int dim = 0; dim < tensor->rank; dim++) {
        int64_t reach = (tensor->sizes[dim] - 1) * tensor->strides[dim];
        *(reach < 0 ? &span.begin : &span.end) += (uintptr_t)reach * size;
    }
    return span;
}

bool tn_may_overlap_itself(const TnTensor *tensor) {
    if (tn_is_contiguous(tensor))
        return false;
    uint8_t order[TN_MAX_RANK] = {0};
    tn_tensor_dim_order(tensor, order);
    int64_t reach = 0;
    for (int position = tensor->rank - 1; position >= 0; position--) {
        int64_t size = tensor->sizes[order[position]];
        int64_t stride = tn_abs(tensor->strides[order[position]]);
        if (size > 1 && stride <= reach)
            return true;
        reach += (size - 1) * stride;
    }
    return false;
}

bool tn_same_elements(const TnTensor *a, const TnTensor *b) {
    if (a->data != b->data || tn_dtype_size(a->dtype) != tn_dtype_size(b->dtype) ||
        !tn_has_sizes(a, tn_sizes(b)))
        return false;
    for (int dim = 0; dim < a->rank; dim++)
        if (a->sizes[dim] != 1 && a->strides[dim] != b->strides[dim])
            return false;
    return true;
}

bool tn_check_shape(TnKernelContext *ctx, TnDtype dtype, TnIntList sizes) {
    TN_CHECK(ctx, tn_dtype_in(dtype, TN_EVERY_DTYPE), "%d is not a dtype", (int)dtype);
    TN_TRY(tn_check_rank(ctx, sizes.count));
    /* Sizes of 0 count as 1, so that no partial product or stride overflows either. */
    ptrdiff_t bytes = (ptrdiff_t)tn_dtype_size(dtype);
    for (size_t dim = 0; dim < sizes.count; dim++) {
        TN_CHECK(ctx, sizes.items[dim] >= 0, "shape %s has a negative size",
                 tn_ints_text(sizes).chars);
        if (__builtin_mul_overflow(bytes, tn_max(sizes.items[dim], 1), &bytes))
            return tn_fail(ctx, TN_LIMIT_EXCEEDED, "shape %s is too large to address",
                           tn_ints_text(sizes).chars);
    }
    return true;
}

bool tn_check_layout(TnKernelContext *ctx, const TnTensor *tensor) {
    TN_TRY(tn_check_shape(ctx, tensor->dtype, tn_sizes(tensor)));
    ptrdiff_t reach = 0, step, size = (ptrdiff_t)tn_dtype_size(tensor->dtype);
    for (int dim = 0; dim < tensor->rank; dim++) {
        bool overflows = __builtin_mul_overflow(tensor->strides[dim],
                                                tn_max(tensor->sizes[dim], 1) * size, &step) ||
                         __builtin_sub_overflow(reach, step < 0 ? step : -step, &reach);
        TN_CHECK(ctx, !overflows, "strides %s are too large to address",
                 tn_ints_text((TnIntList){tensor->strides, (size_t)tensor->rank}).chars);
    }
    TN_CHECK(ctx, (uintptr_t)tensor->data % tn_dtype_size(tn_real_dtype(tensor->dtype)) == 0,
             "the data is not aligned for %s", tn_dtype_name(tensor->dtype));
    return true;
}
