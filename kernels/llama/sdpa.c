/*
 * Attention over a key-value cache. Without a mask, the queries are the tokens from `start_pos`,
 * and nothing after them is read. With one, the whole cache is. As in ExecuTorch, dropout is
 * ignored.
 */
#include <math.h>

#include "kernels/attention/attention.h"
#include "kernels/llama/cache.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

static int position_dim(const TnAttention *attention) {
    return attention->tokens_first ? TN_POSITION_DIM : 2;
}

static bool plan_sdpa(TnKernelContext *ctx, TnPlan *plan, TnAttention attention, int64_t start,
                      TnDtype dtype, const TnValue *out) {
    const TnTensor *query = attention.query.elements, *value = attention.value.elements;
    const TnTensor *mask = attention.mask;
    TN_CHECK(ctx, !mask || !attention.is_causal, "expected no 'attn_mask' with 'is_causal'");
    const int dim = position_dim(&attention);
    if (mask && query->rank == 4 && value->rank == 4) {
        const TnIntList scores = TN_INTS(query->sizes[dim], value->sizes[dim]);
        TN_CHECK(ctx, tn_has_sizes(mask, scores), "expected 'attn_mask' %s, found %s",
                 tn_ints_text(scores).chars, TN_SIZES_TEXT(mask));
    }
    TN_TRY(tn_plan_attention(ctx, plan, &attention, dtype, tn_optional_tensor(out)));
    TN_CHECK(ctx, value->sizes[3] == query->sizes[3],
             "expected 'value' to have the %" PRId64 " features of 'query', found %s",
             query->sizes[3], TN_SIZES_TEXT(value));
    return mask || tn_check_positions(ctx, start, query->sizes[dim], value->sizes[dim]);
}

static bool run_sdpa(TnKernelContext *ctx, TnAttention attention, int64_t start,
                     const double *scale, TnTensor *out) {
    const int64_t *sizes = attention.query.elements->sizes;
    const int dim = position_dim(&attention);
    attention.length = attention.mask ? attention.key.elements->sizes[dim] : start + sizes[dim];
    attention.scale = scale ? (float)*scale : (float)(1 / sqrt((double)sizes[3]));
    return tn_attend(ctx, &attention, out);
}

static TnAttention over_cache(const TnTensor *query, const TnTensor *key, const TnTensor *value,
                              const TnTensor *mask, bool is_causal) {
    return (TnAttention){
        {query}, {key}, {value}, .tokens_first = true, .mask = mask, .is_causal = is_causal};
}

/* The quantized operator begins with the same arguments. */
static TnAttention attention_in(const TnValue *args) {
    return over_cache(args[LLAMA_CUSTOM_SDPA_QUERY].tensor, args[LLAMA_CUSTOM_SDPA_KEY].tensor,
                      args[LLAMA_CUSTOM_SDPA_VALUE].tensor,
                      tn_optional_tensor(&args[LLAMA_CUSTOM_SDPA_ATTN_MASK]),
                      args[LLAMA_CUSTOM_SDPA_IS_CAUSAL].boolean);
}

bool tn_custom_sdpa_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_sdpa(ctx, plan, attention_in(args), args[LLAMA_CUSTOM_SDPA_START_POS].integer,
                     args[LLAMA_CUSTOM_SDPA_QUERY].tensor->dtype, &args[LLAMA_CUSTOM_SDPA_OUT]);
}

bool tn_custom_sdpa_kernel(TnKernelContext *ctx, const TnTensor *query, const TnTensor *key,
                           const TnTensor *value, int64_t start_pos, const TnTensor *attn_mask,
                           double drpout_p, bool is_causal, const double *scale, TnTensor *out) {
    (void)drpout_p;
    return run_sdpa(ctx, over_cache(query, key, value, attn_mask, is_causal), start_pos, scale,
                    out);
}

/* Takes argument `index`, which has one element for each row of `codes`. */
static bool take_parameter(TnKernelContext *ctx, const TnValue *args, const TnPlan *plan, int index,
                           const TnTensor *codes, const TnTensor **parameter) {
    TN_CHECK(ctx, codes->rank == 4, "expected codes of 4 dimensions, found %s",
             TN_SIZES_TEXT(codes));
    const TnIntList rows = TN_INTS(codes->sizes[0], codes->sizes[1], codes->sizes[2], 1);
    *parameter = tn_optional_tensor(&args[index]);
    TN_CHECK(ctx, *parameter && tn_has_sizes(*parameter, rows), "expected '%s' %s, found %s",
             plan->schema->args[index].name, tn_ints_text(rows).chars,
             *parameter ? TN_SIZES_TEXT(*parameter) : "None");
    return true;
}

/* Each argument of zero points is followed by its scales. */
static bool take_parameters(TnKernelContext *ctx, const TnValue *args, const TnPlan *plan,
                            int zero_points, TnHeads *heads) {
    return take_parameter(ctx, args, plan, zero_points, heads->elements, &heads->zero_points) &&
           take_parameter(ctx, args, plan, zero_points + 1, heads->elements, &heads->scales);
}

bool tn_quantized_sdpa_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnAttention attention = attention_in(args);
    attention.tokens_first = !args[LLAMA_CUSTOM_QUANTIZED_SDPA_IS_SEQ_AT_DIM_2].boolean;
    TN_TRY(take_parameters(ctx, args, plan, LLAMA_CUSTOM_QUANTIZED_SDPA_Q_ZERO_POINTS,
                           &attention.query) &&
           take_parameters(ctx, args, plan, LLAMA_CUSTOM_QUANTIZED_SDPA_K_ZERO_POINTS,
                           &attention.key) &&
           take_parameters(ctx, args, plan, LLAMA_CUSTOM_QUANTIZED_SDPA_V_ZERO_POINTS,
                           &attention.value));
    return plan_sdpa(ctx, plan, attention, args[LLAMA_CUSTOM_QUANTIZED_SDPA_START_POS].integer,
                     TN_FLOAT32, &args[LLAMA_CUSTOM_QUANTIZED_SDPA_OUT]);
}

bool tn_quantized_sdpa_kernel(TnKernelContext *ctx, const TnTensor *query, const TnTensor *key,
                              const TnTensor *value, int64_t start_pos, const TnTensor *attn_mask,
                              double drpout_p, bool is_causal, const double *scale,
                              const TnTensor *q_zero_points, const TnTensor *q_scales,
                              const TnTensor *k_zero_points, const TnTensor *k_scales,
                              const TnTensor *v_zero_points, const TnTensor *v_scales,
                              bool is_seq_at_dim_2, TnTensor *out) {
    (void)drpout_p;
    const TnAttention attention = {{query, q_scales, q_zero_points},
                                   {key, k_scales, k_zero_points},
                                   {value, v_scales, v_zero_points},
                                   .tokens_first = !is_seq_at_dim_2,
                                   .mask = attn_mask,
                                   .is_causal = is_causal};
    return run_sdpa(ctx, attention, start_pos, scale, out);
}

bool tn_sdpa_with_kv_cache_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *query = args[LLAMA_SDPA_WITH_KV_CACHE_QUERY].tensor;
    const TnTensor *keys = args[LLAMA_SDPA_WITH_KV_CACHE_KEY_CACHE].tensor;
    const TnTensor *values = args[LLAMA_SDPA_WITH_KV_CACHE_VALUE_CACHE].tensor;
    const int64_t start = args[LLAMA_SDPA_WITH_KV_CACHE_START_POS].integer;
    TN_TRY(tn_check_cache_write(ctx, "key", args[LLAMA_SDPA_WITH_KV_CACHE_KEY].tensor, "key_cache",
                                keys, start) &&
           tn_check_cache_write(ctx, "value", args[LLAMA_SDPA_WITH_KV_CACHE_VALUE].tensor,
                                "value_cache", values, start) &&
           tn_check_positions(ctx, start, args[LLAMA_SDPA_WITH_KV_CACHE_SEQ_LEN].integer,
                              keys->sizes[TN_POSITION_DIM]));
    return plan_sdpa(ctx, plan,
                     over_cache(query, keys, values,
                                tn_optional_tensor(&args[LLAMA_SDPA_WITH_KV_CACHE_ATTN_MASK]),
                                args[LLAMA_SDPA_WITH_KV_CACHE_IS_CAUSAL].boolean),
                     start, query->dtype, &args[LLAMA_SDPA_WITH_KV_CACHE_OUT]);
}

bool tn_sdpa_with_kv_cache_kernel(TnKernelContext *ctx, const TnTensor *query, const TnTensor *key,
                                  const TnTensor *value, TnTensor *key_cache, TnTensor *value_cache,
                                  int64_t start_pos, int64_t seq_len, const TnTensor *attn_mask,
                                  double drpout_p, bool is_causal, const double *scale,
                                  TnTensor *out) {
    (void)seq_len;
    tn_write_cache(ctx, key_cache, key, start_pos);
    tn_write_cache(ctx, value_cache, value, start_pos);
    return tn_custom_sdpa_kernel(ctx, query, key_cache, value_cache, start_pos, attn_mask, drpout_p,
                                 is_causal, scale, out);
}
