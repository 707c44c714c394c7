/* The linear layers that take a packed weight and an epilogue. */
#include "kernels/common/working.h"
#include "kernels/gemm/epilogue_args.h"
#include "kernels/gemm/packing.h"
#include "kernels/gemm/rows.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

/* The arguments from `packed` on, which both forms have in this order. */
enum { PACKED, OUT_FEATURES, BIAS, RESIDUAL };

static bool plan_linear(TnKernelContext *ctx, TnPlan *plan, const TnTensor *input,
                        const TnValue *rest, int copies) {
    const TnTensor *packed = rest[PACKED].tensor, *bias = tn_optional_tensor(&rest[BIAS]);
    const int64_t cols = rest[OUT_FEATURES].integer;
    TN_CHECK(ctx, input->rank > 0, "expected 'input' to have dimensions, found none");
    TnShape *shape = &tn_plan_out(plan, 0, TN_FLOAT32, tn_sizes(input))->shape;
    shape->sizes[input->rank - 1] = cols;
    TnPacking packing;
    TN_TRY(tn_match_packing(ctx, &packing, input->dtype,
                            TN_INTS(cols, input->sizes[input->rank - 1]), 1, packed));
    TN_CHECK(ctx, !bias || (bias->rank == 1 && bias->sizes[0] == cols),
             "expected 'bias' to have shape [%" PRId64 "], found %s", cols, TN_SIZES_TEXT(bias));
    tn_plan_dense_data(plan, packed, packed->dtype);
    tn_plan_dense_data(plan, bias, TN_FLOAT32);
    tn_plan_rows(ctx, plan, packing.kernel, input, cols, copies);
    return tn_check_epilogue(ctx, &rest[RESIDUAL], shape);
}

static bool multiply(TnKernelContext *ctx, const TnTensor *input, const TnTensor *packed,
                     const TnTensor *bias, const TnTensor *residual, TnEpilogue epilogue,
                     const TnTensor *out) {
    TnPacking packing = {tn_packed_kernel(ctx->isa, input->dtype, packed->dtype), .groups = 1,
                         .cols = out->sizes[out->rank - 1],
                         .channels = input->sizes[input->rank - 1], .taps = 1};
    TnProduct product = {.epilogue = epilogue};
    product.epilogue.bias = tn_dense_data(ctx, bias, TN_FLOAT32);
    void *data = (void *)tn_dense_data(ctx, packed, packed->dtype);
    TN_TRY(tn_ok(ctx) && tn_read_tag(ctx, &packing, packed, data));
    tn_use_packed(&product, &packing, data);
    return tn_multiply_rows(ctx, &product, input, residual, out);
}

bool tn_packed_linear_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_linear(ctx, plan, args[TENON_LINEAR_INPUT].tensor, &args[TENON_LINEAR_PACKED],
                       tn_may_copy_rows(tn_optional_tensor(&args[TENON_LINEAR_RESIDUAL])) +
                           tn_may_copy_rows(tn_optional_tensor(&args[TENON_LINEAR_OUT])));
}

bool tn_packed_linear_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *packed,
                             int64_t out_features, const TnTensor *bias, const TnTensor *residual,
                             const char *activation, const double *min, const double *max,
                             TnTensor *out) {
    (void)out_features;
    TnClamp clamp;
    return multiply(ctx, input, packed, bias, residual,
                    tn_make_epilogue(ctx->isa, &clamp, activation, min, max), out);
}

bool tn_quantized_linear_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[TENON_QUANTIZED_LINEAR_INPUT].tensor;
    return plan_linear(ctx, plan, input, &args[TENON_QUANTIZED_LINEAR_PACKED], 0) &&
           tn_plan_quantization(ctx, plan, &args[TENON_QUANTIZED_LINEAR_INPUT],
                                tn_size_between(input, 0, input->rank - 1),
                                &args[TENON_QUANTIZED_LINEAR_RESIDUAL]);
}

bool tn_quantized_linear_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *scales,
                                const TnTensor *zero_points, const TnTensor *packed,
                                int64_t out_features, const TnTensor *bias,
                                const TnTensor *residual, const char *activation, const double *min,
                                const double *max, TnFloatList sum_qparams,
                                TnFloatList residual_qparams, TnFloatList out_qparams,
                                TnTensor *out) {
    (void)out_features;
    TnClamp clamp;
    TnQuantizationRoom room;
    TnEpilogue epilogue = tn_make_epilogue(ctx->isa, &clamp, activation, min, max);
    return tn_add_quantization(ctx, &epilogue, &room,
                               &(TnQuantizationArgs){input, scales, zero_points, residual,
                                                     sum_qparams, residual_qparams, out_qparams}) &&
           multiply(ctx, input, packed, bias, residual, epilogue, out);
}
