/* Weight packing, and the linear layer that takes a packed weight and an epilogue. */
#include "kernels/common/working.h"
#include "kernels/gemm/epilogue_args.h"
#include "kernels/gemm/packing.h"
#include "kernels/gemm/rows.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

static bool check_channels(TnKernelContext *ctx, const char *name, const TnTensor *tensor,
                           int64_t channels) {
    TN_CHECK(ctx, !tensor || (tensor->rank == 1 && tensor->sizes[0] == channels),
             "expected '%s' to have shape [%" PRId64 "], found %s", name, channels,
             TN_SIZES_TEXT(tensor));
    return true;
}

bool tn_pack_weight_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *weight = args[TENON_PACK_WEIGHT_WEIGHT].tensor,
                   *out = tn_optional_tensor(&args[TENON_PACK_WEIGHT_OUT]);
    TnPacking packing;
    TN_TRY(tn_choose_packing(ctx, &packing, tn_sizes(weight),
                             args[TENON_PACK_WEIGHT_GROUPS].integer,
                             args[TENON_PACK_WEIGHT_OUTPUT_SIZE].ints,
                             args[TENON_PACK_WEIGHT_BFLOAT16].boolean) &&
           check_channels(ctx, "scale", tn_optional_tensor(&args[TENON_PACK_WEIGHT_SCALE]),
                          weight->sizes[0]));
    TnOutSpec *spec =
        tn_plan_out(plan, 0, packing.kernel->factor_dtype, (TnIntList){packing.sizes, 3});
    TnTensor expected;
    TN_TRY(tn_expected_out(ctx, out, spec, &expected));
    tn_plan_dense_data(plan, &expected, spec->dtype);
    tn_plan_dense_data(plan, tn_optional_tensor(&args[TENON_PACK_WEIGHT_SCALE]), TN_FLOAT32);
    tn_plan_packing(ctx, plan, &packing, weight);
    return true;
}

bool tn_pack_weight_kernel(TnKernelContext *ctx, const TnTensor *weight, const TnTensor *scale,
                           int64_t groups, TnIntList output_size, bool bfloat16, TnTensor *out) {
    TnPacking packing;
    TnTensor packed = *out;
    const float *factors = tn_dense_data(ctx, scale, TN_FLOAT32);
    TN_TRY(tn_ok(ctx) &&
           tn_choose_packing(ctx, &packing, tn_sizes(weight), groups, output_size, bfloat16));
    return (tn_is_contiguous(out) || tn_move_to_scratch(ctx, &packed, out->dtype, NULL)) &&
           tn_pack_weight(ctx, &packing, weight, factors, packed.data) &&
           tn_tensor_copy(ctx, out, &packed);
}

bool tn_packed_linear_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[TENON_LINEAR_INPUT].tensor;
    int64_t cols = args[TENON_LINEAR_OUT_FEATURES].integer;
    TN_CHECK(ctx, input->rank > 0, "expected 'input' to have dimensions, found none");
    TnShape *shape = &tn_plan_out(plan, 0, TN_FLOAT32, tn_sizes(input))->shape;
    shape->sizes[input->rank - 1] = cols;
    TnPacking packing;
    TN_TRY(tn_match_packing(ctx, &packing, TN_INTS(cols, input->sizes[input->rank - 1]), 1,
                            args[TENON_LINEAR_PACKED].tensor) &&
           check_channels(ctx, "bias", tn_optional_tensor(&args[TENON_LINEAR_BIAS]), cols) &&
           tn_check_epilogue(ctx, &args[TENON_LINEAR_RESIDUAL], shape));
    tn_plan_dense_data(plan, args[TENON_LINEAR_PACKED].tensor,
                       args[TENON_LINEAR_PACKED].tensor->dtype);
    tn_plan_dense_data(plan, tn_optional_tensor(&args[TENON_LINEAR_BIAS]), TN_FLOAT32);
    tn_plan_rows(ctx, plan, input, cols,
                 tn_may_copy_rows(tn_optional_tensor(&args[TENON_LINEAR_RESIDUAL])) +
                     tn_may_copy_rows(tn_optional_tensor(&args[TENON_LINEAR_OUT])));
    return true;
}

bool tn_packed_linear_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *packed,
                             int64_t out_features, const TnTensor *bias, const TnTensor *residual,
                             const char *activation, const double *min, const double *max,
                             TnTensor *out) {
    TnClamp clamp;
    const TnPacking packing = {tn_best_matrix_kernel(ctx->isa, packed->dtype), .groups = 1,
                               .cols = out_features, .channels = input->sizes[input->rank - 1],
                               .taps = 1};
    TnProduct product = {.epilogue = tn_make_epilogue(ctx->isa, &clamp, activation, min, max)};
    product.epilogue.bias = tn_dense_data(ctx, bias, TN_FLOAT32);
    tn_use_packed(&product, &packing, (void *)tn_dense_data(ctx, packed, packed->dtype));
    return tn_ok(ctx) && tn_check_tag(ctx, &packing, packed, product.b.tile.data) &&
           tn_multiply_rows(ctx, &product, input, residual, out);
}
