/* The kernels of a plugin that holds two YAML files. */
#include "samples/first.h"
#include "samples/second.h"

bool mark_with_one(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    (void)self;
    return tn_tensor_fill(ctx, out, tn_int(1));
}

bool mark_with_two(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    (void)self;
    return tn_tensor_fill(ctx, out, tn_int(2));
}

bool answer_kernel(TnKernelContext *ctx, int64_t *result) {
    (void)ctx;
    *result = 42;
    return true;
}
