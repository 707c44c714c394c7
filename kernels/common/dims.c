/* Sets of dimensions. */
#include "kernels/common/dims.h"

bool tn_dim_set(TnKernelContext *ctx, const TnTensor *tensor, TnIntList dims, TnDimSet *set) {
    *set = dims.count ? 0 : tn_every_dim(tensor);
    for (size_t i = 0; i < dims.count; i++) {
        int dim;
        TN_TRY(tn_wrap_dim(ctx, dims.items[i], tensor->rank, &dim));
        TN_CHECK(ctx, !(*set >> dim & 1), "dimension %d appears twice in %s", dim,
                 tn_ints_text(dims).chars);
        *set |= (TnDimSet)1 << dim;
    }
    return true;
}

int64_t tn_size_of_dims(const TnTensor *tensor, TnDimSet dims) {
    int64_t size = 1;
    for (int dim = 0; dim < tensor->rank; dim++)
        size *= dims >> dim & 1 ? tensor->sizes[dim] : 1;
    return size;
}

TnOutSpec *tn_plan_reduced_out(TnPlan *plan, size_t index, TnDtype dtype, const TnTensor *input,
                               TnDimSet dims, bool keepdim) {
    TnOutSpec *out = tn_plan_out(plan, index, dtype, TN_NO_INTS);
    for (int dim = 0; dim < input->rank; dim++)
        if (keepdim || !(dims >> dim & 1))
            out->shape.sizes[out->shape.rank++] = dims >> dim & 1 ? 1 : input->sizes[dim];
    return out;
}
