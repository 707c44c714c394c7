/*
 * Tensors: strided views of memory. The struct is public, so a tensor can live anywhere and be
 * filled by hand. Any number of threads may read a tensor that none is writing.
 */
#ifndef TENON_TENSOR_H
#define TENON_TENSOR_H

#include "tenon/context.h"
#include "tenon/value.h"

TN_BEGIN_DECLS

#define TN_MAX_RANK 16

typedef enum TnDynamism {
    TN_STATIC,         /* never changes shape */
    TN_DYNAMIC_BOUND,  /* takes any shape that fits its capacity */
    TN_DYNAMIC_UNBOUND /* grows through its allocator, or else the context's */
} TnDynamism;

struct TnTensor {
    void *data; /* the first element, aligned to its size; may be NULL if there are none */
    TnDtype dtype;
    int rank;
    TnDynamism dynamism;
    bool is_number;               /* a 0-d stand-in for a Python number, which promotes weakly */
    size_t capacity;              /* bytes from `data` that a resize may use */
    const TnAllocator *allocator; /* if not NULL, the tensor owns `data`, which came from here */
    int64_t sizes[TN_MAX_RANK];
    int64_t strides[TN_MAX_RANK]; /* in elements; may be zero or negative */
};

typedef struct TnShape {
    int rank;
    int64_t sizes[TN_MAX_RANK];
} TnShape;

/*
 * Makes `tensor` a static, contiguous view of `data`, which stays the caller's. Set `dynamism`,
 * `capacity` or `strides` afterwards for anything else. Fails on an impossible shape or dtype.
 */
TN_API bool tn_tensor_wrap(TnKernelContext *ctx, TnTensor *tensor, TnDtype dtype, TnIntList sizes,
                           void *data);

/* Gives `tensor` uninitialised contiguous data from the context's allocator, which it owns. */
TN_API bool tn_tensor_allocate(TnKernelContext *ctx, TnTensor *tensor, TnDtype dtype,
                               TnIntList sizes, TnDynamism dynamism);

/* Frees the data that `tensor` owns, if any. Safe to repeat, and after a failed allocation. */
TN_API void tn_tensor_release(TnTensor *tensor);

/*
 * Changes the shape as the dynamism allows; the same shape always succeeds and changes nothing.
 * A new shape is dense, and keeps the order of dimensions in memory (channels-last, say) if it
 * keeps the rank. Growing moves the bytes to new `data`, which the tensor then owns. On failure
 * the tensor is unchanged.
 */
TN_API bool tn_tensor_resize(TnKernelContext *ctx, TnTensor *tensor, TnIntList sizes);

/* Sets dense strides. `order` lists the dimensions outermost first; NULL means contiguous. */
TN_API void tn_tensor_set_dim_order(TnTensor *tensor, const uint8_t *order);

/* Writes the `rank` dimensions in their order in memory, outermost first. */
TN_API void tn_tensor_dim_order(const TnTensor *tensor, uint8_t *order);

/*
 * Copies `from` into `to`, broadcasting, casting and using the context's threads. Any strides
 * will do; the two must not overlap.
 */
TN_API bool tn_tensor_copy(TnKernelContext *ctx, TnTensor *to, const TnTensor *from);

/* Sets every element, converting as tn_scalar_store() does. */
TN_API bool tn_tensor_fill(TnKernelContext *ctx, TnTensor *tensor, TnScalar value);

/* The address of element number `index` in row-major order, whatever the strides. */
TN_API void *tn_tensor_element(const TnTensor *tensor, int64_t index);

/* Makes `tensor` stand for the number in `*scalar`, which it borrows. Returns `tensor`. */
TN_API TnTensor *tn_number_tensor(TnTensor *tensor, const TnScalar *scalar);

/* torch.result_type. NULL entries are skipped. */
TN_API TnDtype tn_result_dtype(const TnTensor *const *tensors, size_t count);

/* Whether the strides are the row-major ones, ignoring dimensions of size 1. */
TN_API bool tn_is_contiguous(const TnTensor *tensor);

static inline TnIntList tn_sizes(const TnTensor *tensor) {
    TnIntList sizes = {tensor->sizes, (size_t)tensor->rank};
    return sizes;
}

static inline TnIntList tn_shape_sizes(const TnShape *shape) {
    TnIntList sizes = {shape->sizes, (size_t)shape->rank};
    return sizes;
}

/* The product of the sizes of dimensions [begin, end). */
static inline int64_t tn_size_between(const TnTensor *tensor, int begin, int end) {
    int64_t product = 1;
    for (int dim = begin; dim < end; dim++)
        product *= tensor->sizes[dim];
    return product;
}

static inline int64_t tn_numel(const TnTensor *tensor) {
    return tn_size_between(tensor, 0, tensor->rank);
}

/* Bytes that the elements would take side by side. */
static inline size_t tn_nbytes(const TnTensor *tensor) {
    return (size_t)tn_numel(tensor) * tn_dtype_size(tensor->dtype);
}

static inline bool tn_has_sizes(const TnTensor *tensor, TnIntList sizes) {
    if ((size_t)tensor->rank != sizes.count)
        return false;
    for (size_t dim = 0; dim < sizes.count; dim++)
        if (tensor->sizes[dim] != sizes.items[dim])
            return false;
    return true;
}

/* Text for messages, valid to the end of the statement: `tn_ints_text(tn_sizes(t)).chars`. */
typedef struct TnText {
    char chars[128];
} TnText;

/* "[2, 3]"; a list too long for the buffer ends in "...]". */
TN_API TnText tn_ints_text(TnIntList ints);

/* "float32, float64 or bfloat16". */
TN_API TnText tn_dtypes_text(TnDtypeSet dtypes);

#define TN_SIZES_TEXT(tensor) (tn_ints_text(tn_sizes(tensor)).chars)

TN_END_DECLS
#endif
