/* Fused attention: a few queries at a time, whose scores never leave the cache. */
#include "kernels/attention/attention_loops.h"

#include <math.h>

#include "kernels/gemm/matrix.h"
#include "runtime/loops.h"
#include "runtime/match.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_SINGLE_LOOPS(const TnAttentionLoops, attention);

enum { BATCH, HEAD, TOKEN, FEATURE, RANK };

/* A block has as many queries as have this many scores, within these limits. */
enum { BLOCK_SCORES = 6 * 1024, FEWEST_QUERIES = 2 * TN_MR, MOST_QUERIES = 8 * TN_MR };

/* Up to this many queries read keys and values where they lie. */
enum { FEW_QUERIES = 4 };

typedef struct Job {
    TnTensor query, key, value, out;
    TnTensor mask, hidden; /* either may have no data */
    const TnAttentionLoops *loops;
    float scale;
    bool zero_masked_rows, packs_keys, packs_values;
    const TnMatrixKernel *kernel;
    int64_t keys, block_rows, blocks; /* blocks of queries in a head */
    size_t worker_size;
    char *scratch;
} Job;

/* One head's keys, transposed, and its values: as they lie, and packed if the job packs them. */
typedef struct Head {
    TnTile keys, values;
    TnPanels packed_keys, packed_values;
    int64_t moderate_from; /* the keys and values from this one on are known to be moderate */
} Head;

static TnTile head_of(const TnTensor *tensor, int64_t batch, int64_t head, int64_t token) {
    const int64_t *strides = tensor->strides;
    int64_t offset = batch * strides[BATCH] + head * strides[HEAD] + token * strides[TOKEN];
    char *data = tensor->data;
    return (TnTile){data ? data + offset * (int64_t)tn_dtype_size(tensor->dtype) : NULL,
                    tensor->dtype, strides[FEATURE], strides[TOKEN]};
}

/* One more than the last key that the mask leaves to any of these queries. */
static int64_t count_visible_keys(TnTile mask, int64_t rows, int64_t keys) {
    if (!mask.data)
        return keys;
    int64_t visible = 1;
    for (int64_t row = mask.row_stride ? rows - 1 : 0; row >= 0 && visible < keys; row--) {
        const float *scores = (const float *)mask.data + row * mask.row_stride;
        int64_t end = keys;
        while (end > visible && scores[(end - 1) * mask.col_stride] == -INFINITY)
            end--;
        visible = end;
    }
    return visible;
}

/* Whether the elements are finite, and so small that no product of two rows overflows. */
static bool is_moderate(const Job *job, TnTile tile, int64_t rows, int64_t cols) {
    const float *values = (const float *)tile.data;
    if (tile.col_stride == 1)
        return job->loops->sum_squares(values, tile.row_stride, rows, cols) < 0x1p100F;
    return tile.row_stride == 1 &&
           job->loops->sum_squares(values, tile.col_stride, cols, rows) < 0x1p100F;
}

/*
 * Keys that are masked for a whole block, as most of a cache is, need no products. But adding
 * -infinity does not hide a NaN or +infinity, and nor does a weight of zero, so those are looked
 * for.
 */
static bool can_skip(const Job *job, Head *head, TnTile queries, int64_t rows, int64_t first) {
    const int64_t depth = job->query.sizes[FEATURE], unchecked = head->moderate_from - first;
    TN_ONLY_IF(fabsf(job->scale) < 0x1p27F && is_moderate(job, queries, rows, depth));
    if (unchecked <= 0)
        return true;
    TN_ONLY_IF(
        is_moderate(job, tn_transposed_tile(tn_tile_at(head->keys, 0, first)), unchecked, depth) &&
        is_moderate(job, tn_tile_at(head->values, first, 0), unchecked, job->out.sizes[FEATURE]));
    head->moderate_from = first;
    return true;
}

/* `strip` has the queries, and the mask as its addend. */
static void score_keys(const Job *job, const Head *head, TnStrip *strip) {
    if (job->packs_keys) {
        tn_multiply_panels(&head->packed_keys, strip);
        return;
    }
    strip->b = head->keys.data;
    strip->b_stride = head->keys.col_stride;
    strip->b_dtype = TN_FLOAT32;
    tn_multiply_strip(job->kernel->multiply_columns, strip);
}

static void weigh_values(const Job *job, const Head *head, TnTile weights, TnTile out, int64_t rows,
                         int64_t keys) {
    TnStrip strip = {rows,
                     job->out.sizes[FEATURE],
                     keys,
                     weights,
                     head->values.data,
                     head->values.row_stride,
                     .out = out.data,
                     .out_stride = out.row_stride};
    if (job->packs_values)
        tn_multiply_panels(&head->packed_values, &strip);
    else
        tn_multiply_strip(job->kernel->multiply, &strip);
}

static void attend(const Job *job, Head *head, float *scores, const int64_t at[3]) {
    const int64_t rows = tn_min(job->block_rows, job->out.sizes[TOKEN] - at[TOKEN]);
    const TnTile mask = head_of(&job->mask, at[BATCH], at[HEAD], at[TOKEN]);
    const TnTile hidden = head_of(&job->hidden, at[BATCH], at[HEAD], at[TOKEN]);
    const TnTile queries = head_of(&job->query, at[BATCH], at[HEAD], at[TOKEN]);
    int64_t keys = count_visible_keys(mask, rows, job->keys);
    if (keys < job->keys && (!queries.data || !can_skip(job, head, queries, rows, keys)))
        keys = job->keys;
    const int64_t stride = tn_padded_cols(job->kernel, keys);
    TnStrip strip = {.rows = rows,
                     .cols = keys,
                     .depth = job->query.sizes[FEATURE],
                     .a = queries,
                     .out = scores,
                     .out_stride = stride,
                     .alpha = &job->scale,
                     .addend = hidden.data ? (TnTile){0} : mask};
    score_keys(job, head, &strip);
    if (hidden.data)
        job->loops->hide(scores, stride, rows, keys, &hidden, &mask);
    job->loops->weigh(scores, stride, rows, keys, job->zero_masked_rows);
    weigh_values(job, head, tn_dense_tile(scores, TN_FLOAT32, stride),
                 head_of(&job->out, at[BATCH], at[HEAD], at[TOKEN]), rows, keys);
}

static void load_head(const Job *job, Head *head, int64_t batch, int64_t number) {
    head->keys = tn_transposed_tile(head_of(&job->key, batch, number, 0));
    head->values = head_of(&job->value, batch, number, 0);
    head->moderate_from = job->keys;
    if (job->packs_keys && job->key.sizes[FEATURE] > 0)
        tn_pack_panels(&head->packed_keys, head->keys);
    if (job->packs_values)
        tn_pack_panels(&head->packed_values, head->values);
}

static void attend_blocks(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    const int64_t heads = job->out.sizes[HEAD], sharing = heads / job->key.sizes[HEAD];
    const int64_t padded_keys = tn_padded_cols(job->kernel, job->keys);
    float *scores = (float *)(job->scratch + (size_t)worker * job->worker_size);
    float *keys = scores + job->block_rows * padded_keys,
          *values = keys + job->key.sizes[FEATURE] * padded_keys;
    Head head = {
        .packed_keys = {job->kernel, (char *)keys, job->key.sizes[FEATURE], job->keys},
        .packed_values = {job->kernel, (char *)values, job->keys, job->value.sizes[FEATURE]}};
    for (int64_t item = begin; item < end; item++) {
        int64_t number = item / job->blocks;
        int64_t at[] = {number / heads, number % heads, item % job->blocks * job->block_rows};
        if (item == begin || (at[TOKEN] == 0 && at[HEAD] % sharing == 0))
            load_head(job, &head, at[BATCH], at[HEAD] / sharing);
        attend(job, &head, scores, at);
    }
}

/* Bytes for a block of scores, and for one head's packed keys and values. */
static size_t worker_size(const TnTensor *query, const TnTensor *value) {
    const int64_t vector = TN_ALIGNMENT / sizeof(float);
    int64_t rows = tn_min(query->sizes[TOKEN], MOST_QUERIES) + query->sizes[FEATURE] +
                   tn_round_up(value->sizes[FEATURE], vector);
    return tn_saturating_bytes(
        rows, tn_saturating_bytes(tn_round_up(value->sizes[TOKEN], vector), sizeof(float)));
}

static bool has_contiguous_rows(const TnTensor *tensor) {
    return tensor->rank == 0 || tensor->sizes[tensor->rank - 1] == 1 ||
           tensor->strides[tensor->rank - 1] == 1;
}

static bool check_heads(TnKernelContext *ctx, const TnTensor *query, const TnTensor *key,
                        const TnTensor *value) {
    const int64_t *q = query->sizes, *k = key->sizes, *v = value->sizes;
    TN_CHECK(ctx,
             query->rank == RANK && key->rank == RANK && value->rank == RANK &&
                 k[BATCH] == q[BATCH] && v[BATCH] == q[BATCH] && k[FEATURE] == q[FEATURE] &&
                 v[HEAD] == k[HEAD] && v[TOKEN] == k[TOKEN] &&
                 (k[HEAD] > 0 ? q[HEAD] % k[HEAD] : q[HEAD]) == 0,
             "expected 'query' [B, H, T, D], 'key' [B, G, S, D] and 'value' [B, G, S, E], where G "
             "divides H, found %s, %s and %s",
             TN_SIZES_TEXT(query), TN_SIZES_TEXT(key), TN_SIZES_TEXT(value));
    return true;
}

static bool plan_mask(TnKernelContext *ctx, TnPlan *plan, const char *name, const TnTensor *mask,
                      TnIntList scores) {
    if (!mask)
        return true;
    TN_CHECK(ctx, tn_broadcastable_to(tn_sizes(mask), scores),
             "expected '%s' to broadcast to %s, found %s", name, tn_ints_text(scores).chars,
             TN_SIZES_TEXT(mask));
    if (!has_contiguous_rows(mask))
        tn_plan_scratch(plan, tn_numel(mask), tn_dtype_size(mask->dtype));
    return true;
}

static bool plan_attention(TnKernelContext *ctx, const TnValue *args, const TnTensor *hidden,
                           const TnTensor *out, TnPlan *plan) {
    const TnTensor *query = args[TENON_ATTENTION_QUERY].tensor,
                   *key = args[TENON_ATTENTION_KEY].tensor,
                   *value = args[TENON_ATTENTION_VALUE].tensor;
    TN_TRY(check_heads(ctx, query, key, value));
    TnShape *shape = &tn_plan_out(plan, 0, TN_FLOAT32, tn_sizes(query))->shape;
    shape->sizes[FEATURE] = key->sizes[TOKEN];
    TN_TRY(plan_mask(ctx, plan, "mask", tn_optional_tensor(&args[TENON_ATTENTION_MASK]),
                     tn_shape_sizes(shape)) &&
           plan_mask(ctx, plan, "hidden", hidden, tn_shape_sizes(shape)));
    shape->sizes[FEATURE] = value->sizes[FEATURE];
    if (out && out->rank == RANK && out->strides[FEATURE] != 1)
        tn_plan_scratch(plan, tn_size_between(query, 0, FEATURE),
                        tn_saturating_bytes(value->sizes[FEATURE], sizeof(float)));
    tn_plan_scratch(plan, tn_thread_count(ctx), worker_size(query, value));
    return true;
}

bool tn_attention_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_attention(ctx, args, NULL, tn_optional_tensor(&args[TENON_ATTENTION_OUT]), plan);
}

bool tn_hiding_attention_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_attention(ctx, args, args[TENON_ATTENTION_HIDDEN_HIDDEN].tensor,
                          tn_optional_tensor(&args[TENON_ATTENTION_HIDDEN_OUT]), plan);
}

static bool run(TnKernelContext *ctx, Job *job) {
    const int64_t *sizes = job->out.sizes, depth = job->query.sizes[FEATURE];
    bool few = sizes[TOKEN] <= FEW_QUERIES;
    job->kernel = tn_plain_matrix_kernel(ctx->isa, TN_FLOAT32);
    job->packs_keys = !few || !has_contiguous_rows(&job->key) || !has_contiguous_rows(&job->query);
    job->packs_values = !few || job->value.strides[FEATURE] != 1 ||
                        tn_padded_cols(job->kernel, sizes[FEATURE]) != sizes[FEATURE];
    int64_t limit = tn_min(tn_max(BLOCK_SCORES / job->keys, FEWEST_QUERIES), MOST_QUERIES);
    job->block_rows = tn_even_piece(sizes[TOKEN], limit, TN_MR);
    job->blocks = tn_ceil_div(sizes[TOKEN], job->block_rows);
    job->worker_size = worker_size(&job->query, &job->value);
    int64_t threads = tn_thread_count(ctx), items = sizes[BATCH] * sizes[HEAD] * job->blocks;
    TN_TRY(job->scratch = tn_scratch(ctx, tn_saturating_bytes(threads, job->worker_size)));
    double work = (double)items * (double)tn_max(job->block_rows, FEW_QUERIES) * (double)job->keys *
                  (double)(depth + sizes[FEATURE]);
    tn_parallel_for(ctx, items, items / tn_workers_for(work, threads), attend_blocks, job);
    return true;
}

static bool stretch_mask(TnKernelContext *ctx, const TnTensor *mask, TnIntList scores,
                         TnTensor *stretched) {
    if (!mask)
        return true;
    *stretched = *mask;
    return (has_contiguous_rows(mask) || tn_stage(ctx, stretched, mask->dtype, NULL)) &&
           tn_broadcast_view(ctx, stretched, scores, stretched);
}

bool tn_hiding_attention_kernel(TnKernelContext *ctx, const TnTensor *query, const TnTensor *key,
                                const TnTensor *value, const TnTensor *mask, double scale,
                                bool zero_masked_rows, const TnTensor *hidden, TnTensor *out) {
    const int64_t keys = key->sizes[TOKEN], *sizes = out->sizes;
    if (keys == 0 || tn_numel(out) == 0)
        return tn_tensor_fill(ctx, out, tn_int(0));
    Job job = {*query,
               *key,
               *value,
               *out,
               .loops = TN_PICK(attention_loops, ctx->isa, TN_FLOAT32),
               (float)scale,
               zero_masked_rows,
               .keys = keys};
    TnIntList scores = TN_INTS(sizes[BATCH], sizes[HEAD], sizes[TOKEN], keys);
    TN_TRY(stretch_mask(ctx, mask, scores, &job.mask) &&
           stretch_mask(ctx, hidden, scores, &job.hidden));
    TN_TRY(has_contiguous_rows(out) || tn_move_to_scratch(ctx, &job.out, TN_FLOAT32, NULL));
    TN_TRY(run(ctx, &job));
    tn_copy(ctx, out, &job.out);
    return true;
}

bool tn_attention_kernel(TnKernelContext *ctx, const TnTensor *query, const TnTensor *key,
                         const TnTensor *value, const TnTensor *mask, double scale,
                         bool zero_masked_rows, TnTensor *out) {
    return tn_hiding_attention_kernel(ctx, query, key, value, mask, scale, zero_masked_rows, NULL,
                                      out);
}
