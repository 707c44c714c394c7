/* Matrix products: mm, bmm, addmm and linear. */
#include "kernels/elementwise/map.h"
#include "kernels/gemm/complex_product.h"
#include "kernels/gemm/rows.h"
#include "runtime/loops.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_NUMBER_LOOPS(TnMapLoop, map_mul);

static bool check_rank(TnKernelContext *ctx, const char *name, const TnTensor *tensor, int rank) {
    TN_CHECK(ctx, tensor->rank == rank, "expected '%s' to have %d dimensions, found shape %s", name,
             rank, TN_SIZES_TEXT(tensor));
    return true;
}

/* Plans `left` times 'mat2', which have `rank` dimensions each. */
static bool plan_product(TnKernelContext *ctx, TnPlan *plan, const char *left_name,
                         const TnTensor *left, const TnTensor *right, int rank) {
    TN_TRY(check_rank(ctx, left_name, left, rank) && check_rank(ctx, "mat2", right, rank));
    int64_t rows = left->sizes[rank - 2], depth = left->sizes[rank - 1];
    int64_t cols = right->sizes[rank - 1];
    TN_CHECK(ctx,
             right->sizes[rank - 2] == depth && (rank == 2 || right->sizes[0] == left->sizes[0]),
             "shapes %s of '%s' and %s of 'mat2' cannot be multiplied", TN_SIZES_TEXT(left),
             left_name, TN_SIZES_TEXT(right));
    tn_plan_out(plan, 0, left->dtype, tn_sizes(left))->shape.sizes[rank - 1] = cols;
    if (tn_is_complex(left->dtype))
        tn_plan_complex_product(ctx, plan, left, right);
    else
        tn_plan_product(ctx, plan, left->dtype, rows, cols, depth);
    return true;
}

bool tn_mm_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_product(ctx, plan, "self", args[MM_SELF].tensor, args[MM_MAT2].tensor, 2);
}

bool tn_bmm_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_product(ctx, plan, "self", args[BMM_SELF].tensor, args[BMM_MAT2].tensor, 3);
}

static void describe_product(TnProduct *product, TnIsa isa, const TnTensor *left,
                             const TnTensor *right, const TnTensor *out) {
    int rank = out->rank;
    *product = (TnProduct){.batches = {1, rank > 2 ? out->sizes[0] : 1},
                           .rows = out->sizes[rank - 2],
                           .cols = out->sizes[rank - 1],
                           .depth = left->sizes[rank - 1],
                           .kernel = tn_best_matrix_kernel(isa, out->dtype),
                           .a = tn_matrix_of(left),
                           .b = tn_matrix_of(right),
                           .out = tn_matrix_of(out)};
}

bool tn_mm_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *mat2, TnTensor *out) {
    /* An outer product has no sums, and so is a broadcast. */
    if (!TN_SMALL && self->sizes[self->rank - 1] == 1)
        return tn_map_pair(ctx, map_mul_loops, self, mat2, out);
    TnProduct product;
    describe_product(&product, ctx->isa, self, mat2, out);
    return tn_multiply(ctx, &product);
}

bool tn_complex_mm_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *mat2,
                          TnTensor *out) {
    return tn_multiply_complex(ctx, self, mat2, NULL, out);
}

bool tn_addmm_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[ADDMM_SELF].tensor;
    TN_TRY(plan_product(ctx, plan, "mat1", args[ADDMM_MAT1].tensor, args[ADDMM_MAT2].tensor, 2));
    TnIntList sizes = tn_shape_sizes(&plan->outs[0].shape);
    TN_CHECK(ctx, tn_broadcastable_to(tn_sizes(self), sizes),
             "expected 'self' to broadcast to the product's shape %s, found %s",
             tn_ints_text(sizes).chars, TN_SIZES_TEXT(self));
    TnDtype dtype = tn_is_half(self->dtype) ? TN_FLOAT32 : self->dtype;
    for (int i = 3; i <= 4; i++)
        TN_CHECK(ctx, tn_scalar_fits(tn_unbox_scalar(&args[i]), dtype),
                 "expected '%s' to fit %s, found %g", plan->schema->args[i].name,
                 tn_dtype_name(dtype), tn_scalar_real(tn_unbox_scalar(&args[i])));
    return true;
}

/* Stores `scalar` in the compute type, and returns its value there. */
static double store_factor(TnScalar scalar, TnDtype dtype, int64_t *element) {
    tn_scalar_store(scalar, tn_compute_dtype(dtype), element);
    return tn_scalar_real(tn_scalar_load(tn_compute_dtype(dtype), element));
}

bool tn_addmm_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *mat1,
                     const TnTensor *mat2, TnScalar beta, TnScalar alpha, TnTensor *out) {
    TnProduct product;
    describe_product(&product, ctx->isa, mat1, mat2, out);
    int64_t alpha_element, beta_element;
    double alpha_value = store_factor(alpha, out->dtype, &alpha_element);
    double beta_value = store_factor(beta, out->dtype, &beta_element);
    /* As in BLAS, what a zero multiplies is not read, so its NaNs do not spread. */
    if (alpha_value == 0)
        product.depth = 0;
    if (alpha_value != 1 && product.depth > 0)
        product.alpha = &alpha_element;
    if (beta_value != 0) {
        product.addend.tile = tn_broadcast_tile(self);
        product.beta = &beta_element;
    }
    return tn_multiply(ctx, &product);
}

bool tn_complex_addmm_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *mat1,
                             const TnTensor *mat2, TnScalar beta, TnScalar alpha, TnTensor *out) {
    int64_t alpha_element;
    if (store_factor(alpha, out->dtype, &alpha_element) == 0 || mat2->sizes[0] == 0)
        tn_fill(ctx, out, tn_int(0));
    else
        TN_TRY(tn_multiply_complex(ctx, mat1, mat2, &alpha_element, out));
    return tn_scalar_real(beta) == 0 || tn_add_kernel(ctx, out, self, beta, out);
}

bool tn_linear_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[LINEAR_INPUT].tensor, *weight = args[LINEAR_WEIGHT].tensor;
    const TnTensor *bias = tn_optional_tensor(&args[LINEAR_BIAS]);
    TN_CHECK(ctx, input->rank >= 1 && (weight->rank == 1 || weight->rank == 2),
             "expected 'input' to have dimensions and 'weight' to have 1 or 2, found %s and %s",
             TN_SIZES_TEXT(input), TN_SIZES_TEXT(weight));
    int64_t depth = input->sizes[input->rank - 1], cols = weight->rank == 2 ? weight->sizes[0] : 1;
    TN_CHECK(ctx, weight->sizes[weight->rank - 1] == depth,
             "expected 'input' and 'weight' to end in the same size, found %s and %s",
             TN_SIZES_TEXT(input), TN_SIZES_TEXT(weight));
    TnShape *shape = &tn_plan_out(plan, 0, input->dtype, tn_sizes(input))->shape;
    shape->sizes[shape->rank - 1] = cols;
    shape->rank -= weight->rank == 1;
    TN_CHECK(ctx, !bias || tn_broadcastable_to(tn_sizes(bias), tn_shape_sizes(shape)),
             "expected 'bias' to broadcast to the result's shape %s, found %s",
             tn_ints_text(tn_shape_sizes(shape)).chars, TN_SIZES_TEXT(bias));
    bool varies_by_row = bias && (bias->rank > 1 || weight->rank == 1);
    const TnTensor *out = weight->rank == 2 ? tn_optional_tensor(&args[LINEAR_OUT]) : NULL;
    tn_plan_rows(ctx, plan, tn_plain_matrix_kernel(ctx->isa, input->dtype), input, cols,
                 varies_by_row + (weight->rank == 1) + tn_may_copy_rows(out));
    return true;
}

bool tn_linear_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *weight,
                      const TnTensor *bias, TnTensor *out) {
    TnTensor result = tn_view(out), addend;
    if (bias)
        TN_TRY(tn_broadcast_view(ctx, bias, tn_sizes(out), &addend));
    /* A vector of weights is a matrix of one row, whose result has no dimension of its own. */
    if (weight->rank == 1)
        TN_TRY(tn_view_unsqueeze(ctx, &result, -1) &&
               (!bias || tn_view_unsqueeze(ctx, &addend, -1)));
    TnProduct product = {.kernel = tn_best_matrix_kernel(ctx->isa, out->dtype),
                         .b = {tn_transposed_tile(tn_broadcast_tile(weight))}};
    return tn_multiply_rows(ctx, &product, input, bias ? &addend : NULL, &result);
}
