/* The operators that the passes fuse attention into. */
#include "kernels/attention/attention.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

static bool plan_fused(TnKernelContext *ctx, const TnValue *args, const TnTensor *hidden,
                       const TnTensor *out, TnPlan *plan) {
    const TnAttention attention = {.query = {args[TENON_ATTENTION_QUERY].tensor},
                                   .key = {args[TENON_ATTENTION_KEY].tensor},
                                   .value = {args[TENON_ATTENTION_VALUE].tensor},
                                   .mask = tn_optional_tensor(&args[TENON_ATTENTION_MASK]),
                                   .hidden = hidden};
    return tn_plan_attention(ctx, plan, &attention, TN_FLOAT32, out);
}

bool tn_attention_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_fused(ctx, args, NULL, tn_optional_tensor(&args[TENON_ATTENTION_OUT]), plan);
}

bool tn_hiding_attention_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_fused(ctx, args, args[TENON_ATTENTION_HIDDEN_HIDDEN].tensor,
                      tn_optional_tensor(&args[TENON_ATTENTION_HIDDEN_OUT]), plan);
}

bool tn_hiding_attention_kernel(TnKernelContext *ctx, const TnTensor *query, const TnTensor *key,
                                const TnTensor *value, const TnTensor *mask, double scale,
                                bool zero_masked_rows, const TnTensor *hidden, TnTensor *out) {
    const TnAttention attention = {.query = {query},
                                   .key = {key},
                                   .value = {value},
                                   .mask = mask,
                                   .hidden = hidden,
                                   .length = key->sizes[2],
                                   .zero_masked_rows = zero_masked_rows,
                                   .scale = (float)scale};
    return tn_attend(ctx, &attention, out);
}

bool tn_attention_kernel(TnKernelContext *ctx, const TnTensor *query, const TnTensor *key,
                         const TnTensor *value, const TnTensor *mask, double scale,
                         bool zero_masked_rows, TnTensor *out) {
    return tn_hiding_attention_kernel(ctx, query, key, value, mask, scale, zero_masked_rows, NULL,
                                      out);
}
