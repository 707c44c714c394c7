/*
 * (A + i A') B is A B + i (A' B). A real matrix times a complex one is a real product with twice
 * the columns, so the matrix driver does both, as two outer batches.
 */
#include "kernels/gemm/complex_product.h"

#include "kernels/elementwise/map.h"
#include "kernels/gemm/matrix.h"

TN_FLOAT_LOOPS(TnMapLoop, map_add_turned);

static bool has_contiguous_rows(const TnTensor *tensor) {
    return tensor->strides[tensor->rank - 1] == 1;
}

/* The real parts of a matrix, which `col_stride` may make all the parts. */
static TnMatrix parts_of(const TnTensor *tensor, int64_t col_stride, int64_t outer_stride) {
    TnMatrix matrix = tn_matrix_of(tensor);
    return (TnMatrix){
        {tensor->data, tn_real_dtype(tensor->dtype), col_stride, 2 * matrix.tile.row_stride},
        {outer_stride, 2 * matrix.batch_strides[1]}};
}

bool tn_multiply_complex(TnKernelContext *ctx, const TnTensor *left, const TnTensor *right,
                         const void *alpha, const TnTensor *out) {
    const int last = out->rank - 1;
    if (tn_numel(out) == 0 || left->sizes[last] == 0) {
        tn_fill(ctx, out, tn_int(0));
        return true;
    }
    TnTensor rows = *right, terms[] = {*out, *out};
    TN_TRY(has_contiguous_rows(right) || tn_stage(ctx, &rows, right->dtype, NULL));
    char *room = tn_scratch(ctx, tn_saturating_bytes(2, tn_nbytes(out)));
    TN_TRY(room);
    for (size_t i = 0; i < TN_COUNT(terms); i++) {
        tn_tensor_set_dim_order(&terms[i], NULL);
        terms[i].data = room + i * tn_nbytes(out);
    }
    TnProduct product = {.batches = {2, last == 2 ? out->sizes[0] : 1},
                         .rows = out->sizes[last - 1],
                         .cols = 2 * out->sizes[last],
                         .depth = left->sizes[last],
                         .kernel = tn_plain_matrix_kernel(ctx->isa, out->dtype),
                         .a = parts_of(left, 2 * left->strides[last], 1),
                         .b = parts_of(&rows, 1, 0),
                         .out = parts_of(terms, 1, 2 * tn_numel(out)),
                         .alpha = alpha};
    return tn_multiply(ctx, &product) && tn_map(ctx, &TN_MAP(map_add_turned_loops, ctx, out->dtype),
                                                out, TN_INPUTS(&terms[0], &terms[1]));
}

void tn_plan_complex_product(const TnKernelContext *ctx, TnPlan *plan, const TnTensor *left,
                             const TnTensor *right) {
    const int last = left->rank - 1;
    const size_t size = tn_dtype_size(left->dtype);
    if (!has_contiguous_rows(right))
        tn_plan_scratch(plan, tn_numel(right), size);
    tn_plan_scratch(plan, tn_size_between(left, 0, last),
                    tn_saturating_bytes(right->sizes[last], 2 * size));
    tn_plan_product(ctx, plan, tn_real_dtype(left->dtype), left->sizes[last - 1],
                    2 * tn_min(right->sizes[last], INT32_MAX), left->sizes[last]);
}
