/* Making, resizing and freeing tensors. */
#include "tenon/tensor.h"

#include <string.h>

#include "runtime/layout.h"
#include "runtime/memory.h"

static void set_shape(TnTensor *tensor, TnIntList sizes, const uint8_t *order) {
    tensor->rank = (int)sizes.count;
    for (size_t dim = 0; dim < sizes.count; dim++)
        tensor->sizes[dim] = sizes.items[dim];
    tn_tensor_set_dim_order(tensor, order);
}

bool tn_tensor_wrap(TnKernelContext *ctx, TnTensor *tensor, TnDtype dtype, TnIntList sizes,
                    void *data) {
    tensor->data = NULL;
    tensor->allocator = NULL;
    TN_TRY(tn_ok(ctx) && tn_check_shape(ctx, dtype, sizes));
    tensor->data = data;
    tensor->dtype = dtype;
    tensor->dynamism = TN_STATIC;
    tensor->is_number = false;
    set_shape(tensor, sizes, NULL);
    tensor->capacity = data ? tn_nbytes(tensor) : 0;
    return true;
}

/* Moves the tensor's bytes to a new block of `capacity`, which it then owns. */
static bool grow(TnKernelContext *ctx, TnTensor *tensor, size_t capacity) {
    const TnAllocator *allocator = tensor->allocator ? tensor->allocator : ctx->allocator;
    void *data = tn_allocate_from(ctx, allocator, capacity, TN_ALIGNMENT);
    TN_TRY(data);
    if (tensor->data)
        memcpy(data, tensor->data, tensor->capacity);
    tn_tensor_release(tensor);
    tensor->data = data;
    tensor->capacity = capacity;
    tensor->allocator = allocator;
    return true;
}

bool tn_tensor_allocate(TnKernelContext *ctx, TnTensor *tensor, TnDtype dtype, TnIntList sizes,
                        TnDynamism dynamism) {
    TN_TRY(tn_tensor_wrap(ctx, tensor, dtype, sizes, NULL));
    tensor->dynamism = dynamism;
    return grow(ctx, tensor, tn_nbytes(tensor));
}

void tn_tensor_release(TnTensor *tensor) {
    if (!tensor->allocator)
        return;
    tn_release(tensor->allocator, tensor->data);
    tensor->data = NULL;
    tensor->capacity = 0;
}

bool tn_tensor_resize(TnKernelContext *ctx, TnTensor *tensor, TnIntList sizes) {
    TN_TRY(tn_ok(ctx));
    bool unbound = tensor->dynamism == TN_DYNAMIC_UNBOUND;
    if (tn_has_sizes(tensor, sizes) && (tensor->data || !unbound))
        return true;
    TN_TRY(tn_check_shape(ctx, tensor->dtype, sizes));
    TN_CHECK(ctx, tensor->dynamism != TN_STATIC,
             "expected shape %s, found a static tensor of shape %s", tn_ints_text(sizes).chars,
             TN_SIZES_TEXT(tensor));

    size_t bytes = tn_dtype_size(tensor->dtype), capacity = tensor->data ? tensor->capacity : 0;
    for (size_t dim = 0; dim < sizes.count; dim++)
        bytes *= (size_t)sizes.items[dim];
    if (bytes > capacity && !unbound)
        return tn_fail(ctx, TN_OUT_OF_MEMORY, "shape %s needs %zu bytes, but the capacity is %zu",
                       tn_ints_text(sizes).chars, bytes, capacity);
    TN_TRY(bytes <= capacity || grow(ctx, tensor, bytes));

    uint8_t order[TN_MAX_RANK];
    tn_tensor_dim_order(tensor, order);
    set_shape(tensor, sizes, (size_t)tensor->rank == sizes.count ? order : NULL);
    return true;
}

TnTensor *tn_number_tensor(TnTensor *tensor, const TnScalar *scalar) {
    tensor->data = (void *)&scalar->integer;
    tensor->dtype = tn_scalar_dtype(*scalar);
    tensor->rank = 0;
    tensor->dynamism = TN_STATIC;
    tensor->is_number = true;
    tensor->capacity = 0;
    tensor->allocator = NULL;
    return tensor;
}
