/* Normalising over the last dimensions: layer norm and RMS norm. */
#include "kernels/norm/norm.h"

#include "kernels/norm/normalize.h"
#include "runtime/loops.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

bool tn_check_norm_parameters(TnKernelContext *ctx, const TnSchema *schema, const TnValue *args,
                              int begin, int end, const TnTensor *input, TnIntList sizes,
                              TnDtype *dtype) {
    TnDtypeSet allowed = TN_ONLY(input->dtype) | TN_ONLY(tn_compute_dtype(input->dtype));
    for (int i = begin; i < end; i++) {
        const TnTensor *tensor = tn_optional_tensor(&args[i]);
        if (!tensor)
            continue;
        TN_CHECK(ctx, tn_has_sizes(tensor, sizes), "expected %s of shape %s, found %s",
                 schema->args[i].name, tn_ints_text(sizes).chars, TN_SIZES_TEXT(tensor));
        TN_CHECK(ctx, tn_dtype_in(tensor->dtype, allowed), "expected %s of dtype %s, found %s",
                 schema->args[i].name, tn_dtypes_text(allowed).chars, tn_dtype_name(tensor->dtype));
        *dtype = tensor->dtype;
        allowed = TN_ONLY(*dtype);
    }
    return true;
}

bool tn_check_normalized_shape(TnKernelContext *ctx, const TnTensor *input, TnIntList shape) {
    TN_CHECK(ctx, shape.count > 0, "expected at least one size in normalized_shape, found none");
    bool matches = shape.count <= (size_t)input->rank;
    for (size_t i = 0; matches && i < shape.count; i++)
        matches = shape.items[i] == input->sizes[(size_t)input->rank - shape.count + i];
    TN_CHECK(ctx, matches, "expected normalized_shape to end the input's shape %s, found %s",
             TN_SIZES_TEXT(input), tn_ints_text(shape).chars);
    return true;
}

static int64_t normalized_size(const TnTensor *input, TnIntList normalized_shape) {
    return tn_size_between(input, tn_first_normalized_dim(input, normalized_shape), input->rank);
}

bool tn_layer_norm_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[NATIVE_LAYER_NORM_INPUT].tensor;
    TnIntList normalized = args[NATIVE_LAYER_NORM_NORMALIZED_SHAPE].ints;
    TnDtype dtype = input->dtype;
    TN_TRY(tn_check_normalized_shape(ctx, input, normalized));
    TN_TRY(tn_check_norm_parameters(ctx, plan->schema, args, 2, 4, input, normalized, &dtype));
    tn_plan_out(plan, 0, input->dtype, tn_sizes(input));
    for (size_t i = 1; i <= 2; i++) {
        TnOutSpec *statistic = tn_plan_out(plan, i, dtype, tn_sizes(input));
        statistic->accepts = TN_FLOAT_DTYPES;
        for (int dim = tn_first_normalized_dim(input, normalized); dim < input->rank; dim++)
            statistic->shape.sizes[dim] = 1;
    }
    tn_plan_normalization(ctx, plan,
                          &(TnNormalization){input, .cols = normalized_size(input, normalized),
                                             tn_optional_tensor(&args[NATIVE_LAYER_NORM_WEIGHT]),
                                             tn_optional_tensor(&args[NATIVE_LAYER_NORM_BIAS])});
    return true;
}

bool tn_layer_norm_kernel(TnKernelContext *ctx, const TnTensor *input, TnIntList normalized_shape,
                          const TnTensor *weight, const TnTensor *bias, double eps, TnTensor *out0,
                          TnTensor *out1, TnTensor *out2) {
    if (tn_numel(input) == 0)
        return tn_fill_empty_statistics(ctx, out1, out2);
    int64_t cols = normalized_size(input, normalized_shape);
    return tn_normalize(ctx, &(TnNormalization){input, out0, out1, out2, cols, weight, bias, eps});
}

bool tn_rms_norm_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[TENON_RMS_NORM_INPUT].tensor,
                   *weight = tn_optional_tensor(&args[TENON_RMS_NORM_WEIGHT]);
    TN_CHECK(ctx, input->rank > 0, "expected an input with dimensions, found none");
    int64_t cols = input->sizes[input->rank - 1];
    TN_CHECK(ctx, !weight || tn_has_sizes(weight, TN_INTS(cols)),
             "expected weight of shape [%" PRId64 "], found %s", cols, TN_SIZES_TEXT(weight));
    tn_plan_out(plan, 0, input->dtype, tn_sizes(input));
    tn_plan_normalization(ctx, plan, &(TnNormalization){input, .cols = cols, weight});
    return true;
}

bool tn_rms_norm_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *weight,
                        double eps, TnTensor *out) {
    TnNormalization norm = {input, out, .cols = input->sizes[input->rank - 1], weight, .eps = eps};
    return tn_numel(input) == 0 || tn_normalize(ctx, &norm);
}
