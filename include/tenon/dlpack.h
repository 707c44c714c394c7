/*
 * Exchanging tensors with other libraries through DLPack, without copying their data.
 *
 * This header needs <dlpack/dlpack.h>, 0.6 or later. The library does not, so all of it is here.
 * It keeps no state: threads may convert different tensors at once, each with its own context.
 */
#ifndef TENON_DLPACK_H
#define TENON_DLPACK_H

#include <dlpack/dlpack.h>

#include "tenon/tensor.h"

TN_BEGIN_DECLS

/* `dtype` must name a dtype. */
static inline DLDataType tn_dtype_to_dlpack(TnDtype dtype) {
    DLDataType type = {kDLInt, (uint8_t)(8 * tn_dtype_size(dtype)), 1};
    if (dtype == TN_BOOL)
        type.code = 6; /* kDLBool, which has a name only since DLPack 0.8 */
    else if (dtype == TN_UINT8 || dtype == TN_UINT16)
        type.code = kDLUInt;
    else if (dtype == TN_BFLOAT16)
        type.code = kDLBfloat;
    else if (tn_is_float(dtype))
        type.code = kDLFloat;
    else if (tn_is_complex(dtype))
        type.code = kDLComplex;
    return type;
}

/* TN_NO_DTYPE if Tenon has no such dtype. */
static inline TnDtype tn_dtype_from_dlpack(DLDataType type) {
    TN_FOR_EACH_DTYPE(dtype, TN_EVERY_DTYPE) {
        DLDataType candidate = tn_dtype_to_dlpack(dtype);
        if (candidate.code == type.code && candidate.bits == type.bits && type.lanes == 1)
            return dtype;
    }
    return TN_NO_DTYPE;
}

/*
 * Makes `tensor` a static view of the data of `from`, which must outlive it. Fails for memory that
 * is not the host's, a dtype that Tenon lacks, or data that is not aligned to its elements.
 */
static inline bool tn_tensor_from_dlpack(TnKernelContext *ctx, TnTensor *tensor,
                                         const DLTensor *from) {
    DLDeviceType device = from->device.device_type;
    if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost)
        return tn_fail(ctx, TN_UNSUPPORTED,
                       "a DLPack tensor must be in host memory, but its device type is %d",
                       (int)device);
    TnDtype dtype = tn_dtype_from_dlpack(from->dtype);
    if (dtype == TN_NO_DTYPE)
        return tn_fail(ctx, TN_UNSUPPORTED, "no dtype has DLPack's code %d, %d bits and %d lanes",
                       from->dtype.code, from->dtype.bits, from->dtype.lanes);
    TN_CHECK(ctx, from->ndim == 0 || (from->ndim > 0 && from->shape),
             "a DLPack tensor of rank %d has no shape", (int)from->ndim);
    char *data = from->data ? (char *)from->data + from->byte_offset : NULL;
    TN_CHECK(ctx, (uintptr_t)data % tn_dtype_size(tn_real_dtype(dtype)) == 0,
             "the data of a DLPack tensor is not aligned for %s", tn_dtype_name(dtype));

    TnIntList sizes = {from->shape, (size_t)from->ndim};
    TN_TRY(tn_tensor_wrap(ctx, tensor, dtype, sizes, data));
    for (int dim = 0; from->strides && dim < tensor->rank; dim++)
        tensor->strides[dim] = from->strides[dim];
    return true;
}

/* A view that borrows the data, sizes and strides of `tensor`, which must be a valid one. */
static inline DLTensor tn_tensor_to_dlpack(TnTensor *tensor) {
    DLTensor view = {tensor->data,
                     {kDLCPU, 0},
                     tensor->rank,
                     tn_dtype_to_dlpack(tensor->dtype),
                     tensor->sizes,
                     tensor->strides,
                     0};
    return view;
}

/* What tn_tensor_export_dlpack() allocates. */
typedef struct TnDlpackExport {
    DLManagedTensor managed;
    TnTensor tensor;
    const TnAllocator *allocator;
} TnDlpackExport;

static inline void tn_dlpack_export_release(DLManagedTensor *managed) {
    TnDlpackExport *exported = (TnDlpackExport *)managed->manager_ctx;
    tn_tensor_release(&exported->tensor);
    tn_release(exported->allocator, exported);
}

/*
 * Hands `tensor` to a consumer such as torch.from_dlpack(), which calls the deleter when it is
 * done. If `tensor` owns its data, the deleter frees that and `tensor` becomes a static view of it;
 * if not, the data must last until then. Returns NULL on failure, with `tensor` unchanged.
 */
static inline DLManagedTensor *tn_tensor_export_dlpack(TnKernelContext *ctx, TnTensor *tensor) {
    TnDlpackExport *exported = (TnDlpackExport *)tn_allocate(ctx, 1, sizeof(TnDlpackExport));
    if (!exported)
        return NULL;
    exported->allocator = ctx->allocator;
    exported->tensor = *tensor;
    exported->managed.dl_tensor = tn_tensor_to_dlpack(&exported->tensor);
    exported->managed.manager_ctx = exported;
    exported->managed.deleter = tn_dlpack_export_release;
    if (tensor->allocator) {
        tensor->allocator = NULL;
        tensor->dynamism = TN_STATIC;
    }
    return &exported->managed;
}

TN_END_DECLS
#endif
