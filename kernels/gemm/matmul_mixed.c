/* Products of floats with int8 weights, which are dequantized a panel at a time. */
#include "kernels/common/working.h"
#include "kernels/gemm/matrix.h"
#include "kernels/gemm/weights_loops.h"
#include "runtime/loops.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_SINGLE_LOOPS(TnWeightLoop, weights);

typedef struct Weight {
    TnQuantizedWeight matrix;
    TnWeightLoop *loop;
} Weight;

static void gather_rows(const void *source, const int64_t batch[2], TnTile to, int64_t row,
                        int64_t col, int64_t rows, int64_t cols) {
    (void)batch;
    const Weight *weight = source;
    weight->loop(&weight->matrix, &to, row, col, rows, cols);
}

static void gather_transposed(const void *source, const int64_t batch[2], TnTile to, int64_t k,
                              int64_t first, int64_t depth, int64_t count) {
    gather_rows(source, batch, tn_transposed_tile(to), first, k, count, depth);
}

static bool multiply(TnKernelContext *ctx, const TnTensor *input, const TnTensor *weight,
                     const TnTensor *scales, const TnTensor *zero_points, bool transposes,
                     const TnTensor *out) {
    int64_t groups = scales->rank == 2 ? scales->sizes[1] : 1;
    Weight source = {{weight->data, tn_dense_data(ctx, scales, TN_FLOAT32),
                      tn_dense_data(ctx, zero_points, TN_FLOAT32), weight->sizes[1], groups,
                      tn_ceil_div(weight->sizes[1], groups)},
                     TN_PICK(weights_loops, ctx->isa, TN_FLOAT32)};
    TnProduct product = {.batches = {1, 1},
                         .rows = out->sizes[0],
                         .cols = out->sizes[1],
                         .depth = input->sizes[1],
                         .kernel = tn_plain_matrix_kernel(ctx->isa, TN_FLOAT32),
                         .a = tn_matrix_of(input),
                         .b = {.gather = transposes ? gather_transposed : gather_rows,
                               .source = &source,
                               .transposes = transposes},
                         .out = tn_matrix_of(out)};
    return tn_ok(ctx) && tn_multiply(ctx, &product);
}

static bool plan_mixed(TnKernelContext *ctx, const TnValue *args, TnPlan *plan, bool transposes) {
    const TnTensor *input = args[QUANTIZED_MIXED_MM_INPUT].tensor,
                   *weight = args[QUANTIZED_MIXED_MM_WEIGHT].tensor,
                   *scales = args[QUANTIZED_MIXED_MM_WEIGHT_SCALES].tensor;
    const TnTensor *zero_points = tn_optional_tensor(&args[QUANTIZED_MIXED_MM_WEIGHT_ZERO_POINTS]);
    TN_CHECK(ctx,
             input->rank == 2 && weight->rank == 2 && input->sizes[1] == weight->sizes[transposes],
             "shapes %s of 'input' and %s of 'weight' cannot be multiplied", TN_SIZES_TEXT(input),
             TN_SIZES_TEXT(weight));
    bool has_groups = transposes && scales->rank == 2 && scales->sizes[1] > 0;
    TN_CHECK(ctx, (scales->rank == 1 || has_groups) && scales->sizes[0] == weight->sizes[0],
             "expected 'weight_scales' to have %s for each of the %" PRId64
             " rows of 'weight', found shape %s",
             transposes ? "one value or a row of values" : "one value", weight->sizes[0],
             TN_SIZES_TEXT(scales));
    TN_CHECK(ctx, !zero_points || tn_has_sizes(zero_points, tn_sizes(scales)),
             "expected 'weight_zero_points' to have the shape %s of the scales, found %s",
             TN_SIZES_TEXT(scales), TN_SIZES_TEXT(zero_points));
    int64_t rows = input->sizes[0], cols = weight->sizes[!transposes];
    tn_plan_out(plan, 0, input->dtype, TN_INTS(rows, cols));
    tn_plan_dense_data(plan, scales, TN_FLOAT32);
    tn_plan_dense_data(plan, zero_points, TN_FLOAT32);
    tn_plan_product(ctx, plan, TN_FLOAT32, rows, cols, input->sizes[1]);
    return true;
}

bool tn_mixed_mm_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_mixed(ctx, args, plan, false);
}

bool tn_mixed_mm_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *weight,
                        const TnTensor *weight_scales, const TnTensor *weight_zero_points,
                        TnTensor *out) {
    return multiply(ctx, input, weight, weight_scales, weight_zero_points, false, out);
}

bool tn_mixed_linear_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnDtype dtype = tn_optional_dtype(&args[QUANTIZED_MIXED_LINEAR_DTYPE]);
    TN_CHECK(ctx, dtype == TN_NO_DTYPE || tn_is_float(dtype),
             "expected 'dtype' to be a float dtype, found %s", tn_dtype_name(dtype));
    TN_TRY(plan_mixed(ctx, args, plan, true));
    if (dtype != TN_NO_DTYPE)
        plan->outs[0].dtype = dtype;
    plan->outs[0].accepts = dtype == TN_NO_DTYPE ? TN_FLOAT_DTYPES : TN_ONLY(dtype);
    return true;
}

bool tn_mixed_linear_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *weight,
                            const TnTensor *weight_scales, const TnTensor *weight_zero_points,
                            TnDtype dtype, TnTensor *out) {
    (void)dtype;
    return multiply(ctx, input, weight, weight_scales, weight_zero_points, true, out);
}
