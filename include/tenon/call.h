/*
 * Calling a kernel with boxed arguments: shape, resize, kernel.
 *
 * `args` holds every argument of the schema in order, defaults and outs included. Kernels are
 * immutable, so any number of threads may call one at once, each with its own context and outs.
 * A NULL kernel is a failure, so the answer of a lookup needs no check of its own.
 */
#ifndef TENON_CALL_H
#define TENON_CALL_H

#include "tenon/schema.h"

TN_BEGIN_DECLS

/*
 * Checks the arguments, resizes the outs and runs the kernel, or the first after it that takes
 * these dtypes. An operator that returns a value stores it in `*result`; for others `result` may
 * be NULL. If the arguments are refused, no data has been written.
 *
 * Inputs and outs may have any strides and may overlap; outs may not overlap each other.
 */
TN_API bool tn_call(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args, size_t count,
                    TnValue *result);

/*
 * Runs only the checks and the shape function. The caller sets `plan->outs` and `plan->capacity`;
 * if `plan->count` comes back larger, ask again with more room. Outs may be None, and are then
 * taken to be contiguous. Tensor data may be NULL unless the operator is data-dependent.
 * `plan->scratch` covers the whole call. Fails with TN_UNSUPPORTED if there is no shape function.
 */
TN_API bool tn_infer(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args,
                     size_t count, TnPlan *plan);

/*
 * For calls that repeat: takes every step of tn_call() but the last. `*prepared` becomes the
 * kernel to give to tn_call_prepared(), or NULL if this call needs tn_call() each time, because its
 * arguments must be staged or its shapes depend on data.
 */
TN_API bool tn_prepare(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args,
                       size_t count, const TnKernel **prepared);

/* Runs a kernel unchecked. Only the tensors' contents may have changed since tn_prepare(). */
TN_API bool tn_call_prepared(TnKernelContext *ctx, const TnKernel *prepared, const TnValue *args,
                             TnValue *result);

/* The kernel that tn_call() would run for the dtypes of `args`, or NULL on failure. */
TN_API const TnKernel *tn_select_kernel(TnKernelContext *ctx, const TnKernel *kernel,
                                        const TnValue *args, size_t count);

/* The dtype that selects the kernel for `args`, or TN_NO_DTYPE if they hold no key tensor. */
TN_API TnDtype tn_key_dtype(const TnSchema *schema, const TnValue *args);

TN_END_DECLS
#endif
