/* Flattening tensors to the rows of a product, by copying where strides cannot. */
#include "kernels/gemm/rows.h"

#include "runtime/strides.h"
#include "runtime/walk.h"

static inline bool as_rows(const TnTensor *tensor, TnTile *rows) {
    *rows = (TnTile){tensor->data, tensor->dtype, tensor->strides[tensor->rank - 1]};
    return tn_merge_dims(tensor, NULL, tensor->rank - 1, &rows->row_stride);
}

bool tn_may_copy_rows(const TnTensor *tensor) {
    return tensor && tensor->rank > 0 && !as_rows(tensor, &(TnTile){0});
}

static bool copy_rows(TnKernelContext *ctx, const TnTensor *tensor, TnTile *rows) {
    TnTensor copy = *tensor;
    TN_TRY(tn_stage(ctx, &copy, copy.dtype, NULL));
    *rows = tn_dense_tile(copy.data, copy.dtype, copy.sizes[copy.rank - 1]);
    return true;
}

static bool multiply_into_copy(TnKernelContext *ctx, TnProduct *product, const TnTensor *out) {
    TnTensor copy = *out;
    TN_TRY(tn_move_to_scratch(ctx, &copy, copy.dtype, NULL));
    product->out.tile = tn_dense_tile(copy.data, copy.dtype, product->cols);
    TN_TRY(tn_multiply(ctx, product));
    tn_copy(ctx, out, &copy);
    return true;
}

bool tn_multiply_rows(TnKernelContext *ctx, TnProduct *product, const TnTensor *input,
                      const TnTensor *addend, const TnTensor *out) {
    int last = out->rank - 1;
    product->batches[0] = product->batches[1] = 1;
    product->rows = tn_size_between(out, 0, last);
    product->cols = out->sizes[last];
    product->depth = input->sizes[last];
    if (product->rows == 0 || product->cols == 0)
        return true;
    if (!as_rows(input, &product->a.tile) || input->data == out->data)
        TN_TRY(copy_rows(ctx, input, &product->a.tile));
    if (tn_is_integer_kernel(product->kernel))
        product->a.tile.dtype = TN_INT8;
    if (addend && !as_rows(addend, &product->addend.tile))
        TN_TRY(copy_rows(ctx, addend, &product->addend.tile));
    return as_rows(out, &product->out.tile) ? tn_multiply(ctx, product)
                                            : multiply_into_copy(ctx, product, out);
}

void tn_plan_rows(const TnKernelContext *ctx, TnPlan *plan, const TnMatrixKernel *kernel,
                  const TnTensor *input, int64_t cols, int copies) {
    int64_t rows = tn_size_between(input, 0, input->rank - 1),
            depth = input->sizes[input->rank - 1];
    size_t size = tn_dtype_size(input->dtype);
    /* Only an out of the input's shape can be the input. */
    if (tn_may_copy_rows(input) || depth == cols)
        tn_plan_scratch(plan, tn_numel(input), size);
    for (int i = 0; i < copies; i++)
        tn_plan_scratch(plan, rows, tn_saturating_bytes(cols, size));
    tn_plan_product_with(ctx, plan, kernel, rows, cols, depth);
}
