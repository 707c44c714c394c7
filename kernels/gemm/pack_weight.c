/* Packing a weight ahead of time. */
#include "kernels/gemm/packers.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

bool tn_pack_weight(TnKernelContext *ctx, const TnPacking *packing, const TnTensor *weight,
                    const TnTensor *scales, void *packed) {
    tn_write_tag(packing, packed);
    if (tn_numel(weight) == 0)
        return true;
    return tn_is_narrow(packing->kernel) ? tn_pack_narrow(ctx, packing, weight, scales, packed)
                                         : tn_pack_floats(ctx, packing, weight, scales, packed);
}

static void plan_packing(const TnKernelContext *ctx, TnPlan *plan, const TnPacking *packing,
                         const TnTensor *weight, const TnTensor *scales) {
    if (tn_is_narrow(packing->kernel)) {
        tn_plan_packing_narrow(ctx, plan, packing);
    } else {
        tn_plan_dense_data(plan, scales, TN_FLOAT32);
        tn_plan_packing_floats(ctx, plan, packing, weight);
    }
}

bool tn_pack_weight_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *weight = args[TENON_PACK_WEIGHT_WEIGHT].tensor,
                   *scale = tn_optional_tensor(&args[TENON_PACK_WEIGHT_SCALE]);
    TnPacking packing;
    TN_TRY(tn_choose_packing(ctx, &packing, weight, scale, args[TENON_PACK_WEIGHT_GROUPS].integer,
                             args[TENON_PACK_WEIGHT_OUTPUT_SIZE].ints,
                             args[TENON_PACK_WEIGHT_BFLOAT16].boolean));
    TnOutSpec *spec =
        tn_plan_out(plan, 0, packing.kernel->panel_dtype, (TnIntList){packing.sizes, 3});
    TnTensor expected;
    TN_TRY(tn_expected_out(ctx, tn_optional_tensor(&args[TENON_PACK_WEIGHT_OUT]), spec, &expected));
    tn_plan_dense_data(plan, &expected, spec->dtype);
    plan_packing(ctx, plan, &packing, weight, scale);
    return true;
}

bool tn_pack_weight_kernel(TnKernelContext *ctx, const TnTensor *weight, const TnTensor *scale,
                           int64_t groups, TnIntList output_size, bool bfloat16, TnTensor *out) {
    TnPacking packing;
    TnTensor packed = *out;
    return tn_choose_packing(ctx, &packing, weight, scale, groups, output_size, bfloat16) &&
           (tn_is_contiguous(out) || tn_move_to_scratch(ctx, &packed, out->dtype, NULL)) &&
           tn_pack_weight(ctx, &packing, weight, scale, packed.data) &&
           tn_tensor_copy(ctx, out, &packed);
}
