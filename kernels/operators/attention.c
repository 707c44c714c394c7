/* Fused attention: a few queries at a time, whose scores never leave the cache. */
#include "kernels/loops/attention.h"

#include <math.h>

#include "kernels/drivers/matrix.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"

TN_SINGLE_LOOPS(TnAttentionLoop, attention);

enum { BATCH, HEAD, TOKEN, FEATURE, RANK };

/* A block has as many queries as have this many scores, within these limits. */
enum {
    BLOCK_SCORES = 6 * 1024,
    FEWEST_QUERIES = 2 * TN_TILE_ROWS,
    MOST_QUERIES = 8 * TN_TILE_ROWS
};

/* Up to this many queries read keys and values where they lie. */
enum { FEW_QUERIES = 4 };

typedef struct Job {
    TnTensor query, key, value, mask, out; /* the mask may have no data */
    float scale;
    bool zero_masked_rows, packs_keys, packs_values;
    TnPanels panels;
    int64_t keys, block_rows, blocks; /* blocks of queries in a head */
    size_t worker_size;
    char *scratch;
} Job;

/* One head's keys, transposed, and its values: as they lie, and packed if the job packs them. */
typedef struct Head {
    TnTile keys, values;
    float *packed_keys, *packed_values;
} Head;

static TnTile head_of(const TnTensor *tensor, int64_t batch, int64_t head, int64_t token) {
    const int64_t *strides = tensor->strides;
    int64_t offset = batch * strides[BATCH] + head * strides[HEAD] + token * strides[TOKEN];
    return (TnTile){tensor->data ? (char *)((float *)tensor->data + offset) : NULL, TN_FLOAT32,
                    strides[FEATURE], strides[TOKEN]};
}

/* Keys after the last that any of these queries may see need no work: in a cache, most of them. */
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

/* `strip` has the queries, and the mask as its addend. */
static void score_keys(const Job *job, const Head *head, TnStrip strip, int64_t keys) {
    const TnPanels *panels = &job->panels;
    const TnTile mask = strip.addend;
    float *scores = strip.out;
    if (!job->packs_keys) {
        strip.cols = keys;
        strip.b = head->keys.data;
        strip.b_stride = head->keys.col_stride;
        strip.b_dtype = TN_FLOAT32;
        panels->loops->multiply_columns(&strip);
        return;
    }
    for (int64_t col = 0; col < keys; col += panels->width) {
        strip.cols = tn_min(panels->width, keys - col);
        strip.b = tn_panel_at(panels, head->packed_keys, strip.depth, job->keys, 0, col);
        strip.b_stride = tn_panel_width(panels, job->keys, col);
        strip.out = scores + col;
        if (mask.data)
            strip.addend = tn_tile_at(mask, 0, col);
        panels->multiply(&strip);
    }
}

static void weigh_values(const Job *job, const Head *head, TnTile weights, TnTile out, int64_t rows,
                         int64_t keys) {
    const TnPanels *panels = &job->panels;
    const int64_t features = job->out.sizes[FEATURE];
    TnStrip strip = {.rows = rows, .depth = keys, .a = weights, .out_stride = out.row_stride};
    for (int64_t col = 0; col < features; col += panels->width) {
        strip.cols = tn_min(panels->width, features - col);
        strip.b = job->packs_values
                      ? tn_panel_at(panels, head->packed_values, job->keys, features, 0, col)
                      : tn_tile_at(head->values, 0, col).data;
        strip.b_stride =
            job->packs_values ? tn_padded_cols(panels, strip.cols) : head->values.row_stride;
        strip.out = tn_tile_at(out, 0, col).data;
        panels->multiply(&strip);
    }
}

static void attend(const Job *job, const Head *head, float *scores, const int64_t at[3]) {
    const int64_t rows = tn_min(job->block_rows, job->out.sizes[TOKEN] - at[TOKEN]);
    const TnTile mask = head_of(&job->mask, at[BATCH], at[HEAD], at[TOKEN]);
    const int64_t keys = count_visible_keys(mask, rows, job->keys);
    const int64_t stride = tn_padded_cols(&job->panels, keys);
    TnStrip strip = {.rows = rows,
                     .depth = job->query.sizes[FEATURE],
                     .a = head_of(&job->query, at[BATCH], at[HEAD], at[TOKEN]),
                     .out = scores,
                     .out_stride = stride,
                     .alpha = &job->scale,
                     .addend = mask};
    score_keys(job, head, strip, keys);
    TN_PICK(attention_loops, job->panels.isa, TN_FLOAT32)
    (scores, stride, rows, keys, job->zero_masked_rows);
    weigh_values(job, head, tn_dense_tile(scores, TN_FLOAT32, stride),
                 head_of(&job->out, at[BATCH], at[HEAD], at[TOKEN]), rows, keys);
}

static void load_head(const Job *job, Head *head, int64_t batch, int64_t number) {
    head->keys = tn_transposed_tile(head_of(&job->key, batch, number, 0));
    head->values = head_of(&job->value, batch, number, 0);
    if (job->packs_keys && job->key.sizes[FEATURE] > 0)
        tn_pack_panels(&job->panels, head->packed_keys, head->keys, job->key.sizes[FEATURE],
                       job->keys);
    if (job->packs_values)
        tn_pack_panels(&job->panels, head->packed_values, head->values, job->keys,
                       job->value.sizes[FEATURE]);
}

static void attend_blocks(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    const int64_t heads = job->out.sizes[HEAD], sharing = heads / job->key.sizes[HEAD];
    const int64_t padded_keys = tn_padded_cols(&job->panels, job->keys);
    float *scores = (float *)(job->scratch + (size_t)worker * job->worker_size);
    Head head = {.packed_keys = scores + job->block_rows * padded_keys};
    head.packed_values = head.packed_keys + job->key.sizes[FEATURE] * padded_keys;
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

bool tn_attention_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *query = args[0].tensor, *key = args[1].tensor, *value = args[2].tensor;
    const TnTensor *mask = tn_optional_tensor(&args[3]), *out = tn_optional_tensor(&args[6]);
    TN_TRY(check_heads(ctx, query, key, value));
    TnShape *shape = &tn_plan_out(plan, 0, TN_FLOAT32, tn_sizes(query))->shape;
    shape->sizes[FEATURE] = key->sizes[TOKEN];
    TN_CHECK(ctx, !mask || tn_broadcastable_to(tn_sizes(mask), tn_shape_sizes(shape)),
             "expected 'mask' to broadcast to %s, found %s",
             tn_ints_text(tn_shape_sizes(shape)).chars, TN_SIZES_TEXT(mask));
    shape->sizes[FEATURE] = value->sizes[FEATURE];
    if (mask && !has_contiguous_rows(mask))
        tn_plan_scratch(plan, tn_numel(mask), sizeof(float));
    if (out && out->rank == RANK && out->strides[FEATURE] != 1)
        tn_plan_scratch(plan, tn_size_between(query, 0, FEATURE),
                        tn_saturating_bytes(value->sizes[FEATURE], sizeof(float)));
    tn_plan_scratch(plan, tn_thread_count(ctx), worker_size(query, value));
    return true;
}

static bool run(TnKernelContext *ctx, Job *job) {
    const int64_t *sizes = job->out.sizes, depth = job->query.sizes[FEATURE];
    bool few = sizes[TOKEN] <= FEW_QUERIES;
    tn_choose_panels(&job->panels, ctx->isa, TN_FLOAT32);
    job->packs_keys = !few || !has_contiguous_rows(&job->key) || !has_contiguous_rows(&job->query);
    job->packs_values = !few || job->value.strides[FEATURE] != 1 ||
                        tn_padded_cols(&job->panels, sizes[FEATURE]) != sizes[FEATURE];
    int64_t limit = tn_min(tn_max(BLOCK_SCORES / job->keys, FEWEST_QUERIES), MOST_QUERIES);
    job->block_rows = tn_even_piece(sizes[TOKEN], limit, TN_TILE_ROWS);
    job->blocks = tn_ceil_div(sizes[TOKEN], job->block_rows);
    job->worker_size = worker_size(&job->query, &job->value);
    int64_t threads = tn_thread_count(ctx), items = sizes[BATCH] * sizes[HEAD] * job->blocks;
    TN_TRY(job->scratch = tn_scratch(ctx, tn_saturating_bytes(threads, job->worker_size)));
    double work = (double)items * (double)tn_max(job->block_rows, FEW_QUERIES) * (double)job->keys *
                  (double)(depth + sizes[FEATURE]);
    tn_parallel_for(ctx, items, items / tn_workers_for(work, threads), attend_blocks, job);
    return true;
}

bool tn_attention_kernel(TnKernelContext *ctx, const TnTensor *query, const TnTensor *key,
                         const TnTensor *value, const TnTensor *mask, double scale,
                         bool zero_masked_rows, TnTensor *out) {
    const int64_t keys = key->sizes[TOKEN], *sizes = out->sizes;
    if (keys == 0 || tn_numel(out) == 0)
        return tn_tensor_fill(ctx, out, tn_int(0));
    Job job = {*query, *key, *value, .out = *out, (float)scale, zero_masked_rows, .keys = keys};
    if (mask) {
        job.mask = *mask;
        TN_TRY(has_contiguous_rows(mask) || tn_stage(ctx, &job.mask, TN_FLOAT32, NULL));
        TN_TRY(tn_broadcast_view(
            ctx, &job.mask, TN_INTS(sizes[BATCH], sizes[HEAD], sizes[TOKEN], keys), &job.mask));
    }
    TN_TRY(has_contiguous_rows(out) || tn_move_to_scratch(ctx, &job.out, TN_FLOAT32, NULL));
    TN_TRY(run(ctx, &job));
    tn_copy(ctx, out, &job.out);
    return true;
}
