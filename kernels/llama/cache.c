/* Writing to a key-value cache. A call that is refused has written nothing. */
#include "kernels/llama/cache.h"

#include <string.h>

#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

bool tn_check_positions(TnKernelContext *ctx, int64_t start, int64_t count, int64_t capacity) {
    TN_CHECK(ctx, start >= 0, "expected 'start_pos' not to be negative, found %" PRId64, start);
    TN_CHECK(ctx, count <= capacity - start,
             "the cache has %" PRId64 " positions, too few for %" PRId64
             " more from 'start_pos' %" PRId64,
             capacity, count, start);
    return true;
}

static bool check_tokens(TnKernelContext *ctx, const char *name, const TnTensor *tokens,
                         const char *cache_name, const TnTensor *cache) {
    TN_CHECK(ctx,
             tokens->rank == 4 && cache->rank == 4 && tokens->sizes[0] == cache->sizes[0] &&
                 tokens->sizes[2] == cache->sizes[2] && tokens->sizes[3] == cache->sizes[3],
             "expected '%s' [B, T, H, D] and '%s' [B, S, H, D], found %s and %s", name, cache_name,
             TN_SIZES_TEXT(tokens), TN_SIZES_TEXT(cache));
    return true;
}

bool tn_check_cache_write(TnKernelContext *ctx, const char *name, const TnTensor *tokens,
                          const char *cache_name, const TnTensor *cache, int64_t start) {
    return check_tokens(ctx, name, tokens, cache_name, cache) &&
           tn_check_positions(ctx, start, tokens->sizes[TN_POSITION_DIM],
                              cache->sizes[TN_POSITION_DIM]);
}

void tn_write_cache(const TnKernelContext *ctx, const TnTensor *cache, const TnTensor *tokens,
                    int64_t start) {
    TnTensor place = tn_view(cache);
    tn_view_narrow(&place, TN_POSITION_DIM, start, tokens->sizes[TN_POSITION_DIM]);
    tn_copy(ctx, &place, tokens);
}

/* ExecuTorch needs every operator to have an out. Nothing reads this one, which holds a zero. */
static bool plan_placeholder(TnPlan *plan, const TnTensor *value) {
    tn_plan_out(plan, 0, value->dtype, TN_INTS(1));
    return true;
}

static bool fill_placeholder(TnTensor *out) {
    memset(out->data, 0, tn_dtype_size(out->dtype));
    return true;
}

bool tn_update_cache_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *value = args[LLAMA_UPDATE_CACHE_VALUE].tensor;
    return tn_check_cache_write(ctx, "value", value, "cache", args[LLAMA_UPDATE_CACHE_CACHE].tensor,
                                args[LLAMA_UPDATE_CACHE_START_POS].integer) &&
           plan_placeholder(plan, value);
}

bool tn_update_cache_kernel(TnKernelContext *ctx, const TnTensor *value, TnTensor *cache,
                            int64_t start_pos, TnTensor *out) {
    tn_write_cache(ctx, cache, value, start_pos);
    return fill_placeholder(out);
}

bool tn_update_cache_with_indices_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *value = args[LLAMA_UPDATE_CACHE_WITH_INDICES_VALUE].tensor;
    const TnTensor *indices = args[LLAMA_UPDATE_CACHE_WITH_INDICES_INDICES].tensor;
    TN_TRY(check_tokens(ctx, "value", value, "cache",
                        args[LLAMA_UPDATE_CACHE_WITH_INDICES_CACHE].tensor));
    const TnIntList tokens = {value->sizes, 2};
    TN_CHECK(ctx, tn_has_sizes(indices, tokens), "expected 'indices' %s, found %s",
             tn_ints_text(tokens).chars, TN_SIZES_TEXT(indices));
    return plan_placeholder(plan, value);
}

/* A row for each head. */
static TnTile token_of(const TnTensor *tensor, int64_t batch, int64_t position) {
    const int64_t *strides = tensor->strides;
    const TnTile tokens = {tensor->data, tensor->dtype, strides[TN_POSITION_DIM], strides[0]};
    return (TnTile){tn_tile_at(tokens, batch, position).data, tensor->dtype, strides[3],
                    strides[2]};
}

static int64_t index_at(const TnTensor *indices, int64_t batch, int64_t token) {
    return (
        (const int64_t *)indices->data)[batch * indices->strides[0] + token * indices->strides[1]];
}

bool tn_update_cache_with_indices_kernel(TnKernelContext *ctx, const TnTensor *value,
                                         TnTensor *cache, int64_t start_pos,
                                         const TnTensor *indices, TnTensor *out) {
    (void)start_pos;
    const int64_t capacity = cache->sizes[TN_POSITION_DIM], tokens = value->sizes[TN_POSITION_DIM];
    const int64_t count = tn_numel(indices);
    for (int64_t i = 0; i < count; i++) {
        const int64_t position = index_at(indices, i / tokens, i % tokens);
        TN_CHECK(ctx, position >= 0 && position < capacity,
                 "the cache has %" PRId64 " positions, but 'indices' holds %" PRId64, capacity,
                 position);
    }
    for (int64_t i = 0; i < count && value->sizes[2] > 0 && value->sizes[3] > 0; i++) {
        const int64_t batch = i / tokens, token = i % tokens;
        tn_copy_tile(ctx->isa, token_of(cache, batch, index_at(indices, batch, token)),
                     token_of(value, batch, token), value->sizes[2], value->sizes[3]);
    }
    return fill_placeholder(out);
}
