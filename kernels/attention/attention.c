/*
 * Cuts attention into bands of queries and chunks of keys, and shares those between threads. The
 * cuts depend on the sizes alone, and each band merges its chunks in order, so the bits do not
 * depend on the threads.
 */
#include "kernels/attention/attention.h"

#include <math.h>

#include "kernels/attention/attention_job.h"
#include "kernels/common/share.h"
#include "kernels/common/split.h"
#include "kernels/common/working.h"
#include "runtime/walk.h"

TN_SINGLE_LOOPS(const TnAttentionLoops, attention);
TN_SINGLE_LOOPS(const TnFewQueriesLoops, few_queries);

enum { BATCH, FEATURE = 3, RANK };

/* Up to this many queries read keys and values where they lie, and threads share out the keys. */
enum { FEW_QUERIES = 8 };

/* The most keys in a chunk, for many queries and for few. */
enum { CHUNK_KEYS = TN_SMALL ? 64 : 512, SHORT_CHUNK_KEYS = TN_SMALL ? 64 : 128 };

/* A band has as many queries as have this many scores in a chunk, up to a limit. */
enum { BAND_SCORES = 4 * TN_MR * CHUNK_KEYS, BAND_ROWS = 8 * TN_MR };

/* A causal band computes half a square of scores in vain, so it is lower. */
enum { CAUSAL_BAND_ROWS = 4 * TN_MR };

/* The most bands that use a chunk once it is packed. */
enum { BLOCK_BANDS = TN_SMALL ? 4 : 32 };

/* In place of a sum of weights, it marks a chunk that has no effect. */
#define SKIPPED (-1.0F)

typedef struct Sizes {
    int64_t batches, heads, key_heads, queries, capacity, depth, features;
    bool is_coded;
} Sizes;

typedef struct Worker {
    TnAttentionRoom room;
    float *partial_out;
    TnSoftmaxTotal *totals; /* of each band of a block, and then of the partial */
} Worker;

typedef struct Work {
    TnAttentionJob job;
    Sizes sizes;
    int64_t band_rows, bands; /* in a head */
    int64_t chunk_keys, chunks;
    char *scratch;
    size_t worker_size;
    /* Where threads share out the keys: each chunk's partial for each head. */
    float *partial_outs;
    TnSoftmaxTotal *partial_totals;
} Work;

static int head_dim(const TnAttention *attention) {
    return attention->tokens_first ? 2 : 1;
}

static int token_dim(const TnAttention *attention) {
    return attention->tokens_first ? 1 : 2;
}

static Sizes sizes_of(const TnAttention *attention) {
    const int64_t *query = attention->query.elements->sizes;
    const int64_t *value = attention->value.elements->sizes;
    const int head = head_dim(attention), token = token_dim(attention);
    return (Sizes){query[BATCH], query[head],    value[head],    query[token],
                   value[token], query[FEATURE], value[FEATURE], attention->key.scales != NULL};
}

/* Scratch. */

static void *take_floats(char *scratch, size_t *used, int64_t rows, int64_t cols) {
    void *taken = scratch ? scratch + *used : NULL;
    const size_t size = tn_saturating_bytes(rows, tn_saturating_bytes(cols, sizeof(float)));
    *used = tn_saturating_add(*used, tn_saturating_align(size, TN_ALIGNMENT));
    return taken;
}

/* Returns the bytes that a worker takes. `scratch` may be NULL. */
static size_t lay_out_worker(const Sizes *sizes, char *scratch, Worker *worker) {
    const int64_t rows = tn_min(tn_max(sizes->queries, sizes->heads), BAND_ROWS);
    /* A band of few queries may have those of all heads. */
    const int64_t all =
        TN_SMALL ? rows : tn_max(rows, sizes->heads * tn_min(sizes->queries, FEW_QUERIES));
    const int64_t keys = tn_round_up(tn_min(sizes->capacity, CHUNK_KEYS), TN_WIDEST_VECTOR);
    const int64_t codes = sizes->is_coded ? keys : 0;
    size_t used = 0;
    worker->room.scores = take_floats(scratch, &used, all, keys);
    worker->room.queries = take_floats(scratch, &used, all, sizes->depth);
    worker->room.packed_keys = take_floats(scratch, &used, keys, sizes->depth);
    worker->room.packed_values = take_floats(scratch, &used, keys, sizes->features);
    take_floats(scratch, &used, keys, TN_WIDEST_VECTOR); /* those values' padding */
    worker->room.decoded_keys = take_floats(scratch, &used, codes, sizes->depth);
    worker->room.decoded_values = take_floats(scratch, &used, codes, sizes->features);
    worker->partial_out = take_floats(scratch, &used, rows, sizes->features);
    worker->totals = take_floats(scratch, &used, (BLOCK_BANDS + 1) * rows,
                                 sizeof(TnSoftmaxTotal) / sizeof(float));
    return used;
}

static Worker worker_of(const Work *work, int index) {
    Worker worker;
    lay_out_worker(&work->sizes, work->scratch + (size_t)index * work->worker_size, &worker);
    return worker;
}

/* Several are an even number, which threads can share. */
static int64_t count_short_chunks(int64_t keys) {
    return keys <= SHORT_CHUNK_KEYS ? 1 : 2 * tn_ceil_div(keys, 2 * SHORT_CHUNK_KEYS);
}

/* Bytes for something of `size` bytes for each of a few queries and each of their chunks. */
static size_t partials_size(const Sizes *sizes, size_t size) {
    size = tn_saturating_bytes(count_short_chunks(sizes->capacity), size);
    size = tn_saturating_bytes(tn_min(sizes->queries, FEW_QUERIES), size);
    return tn_saturating_bytes(sizes->batches, tn_saturating_bytes(sizes->heads, size));
}

static bool has_contiguous_rows(const TnTensor *tensor) {
    return tensor->rank == 0 || tensor->sizes[tensor->rank - 1] == 1 ||
           tensor->strides[tensor->rank - 1] == 1;
}

/* Shapes. */

static bool check_heads(TnKernelContext *ctx, const TnAttention *attention) {
    const TnTensor *query = attention->query.elements, *key = attention->key.elements,
                   *value = attention->value.elements;
    const int64_t *q = query->sizes, *k = key->sizes, *v = value->sizes;
    const int head = head_dim(attention);
    const char *of_query = attention->tokens_first ? "T, H" : "H, T";
    const char *of_key = attention->tokens_first ? "S, G" : "G, S";
    TN_CHECK(ctx,
             query->rank == RANK && key->rank == RANK && value->rank == RANK &&
                 k[BATCH] == q[BATCH] && v[BATCH] == q[BATCH] && k[FEATURE] == q[FEATURE] &&
                 v[1] == k[1] && v[2] == k[2] && (k[head] > 0 ? q[head] % k[head] : q[head]) == 0,
             "expected 'query' [B, %s, D], 'key' [B, %s, D] and 'value' [B, %s, E], where G "
             "divides H, found %s, %s and %s",
             of_query, of_key, of_key, TN_SIZES_TEXT(query), TN_SIZES_TEXT(key),
             TN_SIZES_TEXT(value));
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

bool tn_plan_attention(TnKernelContext *ctx, TnPlan *plan, const TnAttention *attention,
                       TnDtype dtype, const TnTensor *out) {
    TN_TRY(check_heads(ctx, attention));
    const TnTensor *query = attention->query.elements;
    const Sizes sizes = sizes_of(attention);
    const TnIntList scores = TN_INTS(sizes.batches, sizes.heads, sizes.queries, sizes.capacity);
    const size_t row_size = tn_saturating_bytes(sizes.features, sizeof(float));
    TN_TRY(plan_mask(ctx, plan, "mask", attention->mask, scores) &&
           plan_mask(ctx, plan, "hidden", attention->hidden, scores));
    tn_plan_out(plan, 0, dtype, tn_sizes(query))->shape.sizes[FEATURE] = sizes.features;
    if (dtype != TN_FLOAT32 || (out && out->rank == RANK && out->strides[FEATURE] != 1))
        tn_plan_scratch(plan, tn_size_between(query, 0, FEATURE), row_size);
    tn_plan_scratch(plan, tn_thread_count(ctx), lay_out_worker(&sizes, NULL, &(Worker){0}));
    if (!TN_SMALL) {
        tn_plan_scratch(plan, 1, partials_size(&sizes, row_size));
        tn_plan_scratch(plan, 1, partials_size(&sizes, sizeof(TnSoftmaxTotal)));
    }
    return true;
}

/* Running. */

static void merge(const TnAttentionJob *job, TnPartial whole, TnPartial part, int64_t rows) {
    job->loops->merge(&whole.out, whole.totals, &part.out, part.totals, rows, job->features);
}

/* The softmax of nothing but -infinity is NaN. So far it has counted as zeros. */
static void finish(const TnAttentionJob *job, TnPartial whole, int64_t rows) {
    for (int64_t row = 0; row < rows && !job->zero_masked_rows; row++) {
        float *out = (float *)whole.out.data + row * whole.out.row_stride;
        for (int64_t col = 0; whole.totals[row].sum == 0 && col < job->features; col++)
            out[col] = NAN;
    }
}

static void load_chunk(const Work *work, const Worker *worker, TnTokenAt query, int64_t index,
                       int64_t keys, TnChunk *chunk) {
    const TnTokenAt at = {query.batch, query.head / work->job.sharing, index * work->chunk_keys};
    tn_load_chunk(&work->job, &worker->room, at, tn_min(work->chunk_keys, keys - at.token), chunk);
}

/* Causal bands are taken from both ends in turn, so that equal shares are equal work. */
static TnBand band_of(const Work *work, int64_t item) {
    const int64_t head = item / work->bands;
    int64_t index = item % work->bands;
    if (work->job.is_causal)
        index = index % 2 ? work->bands - 1 - index / 2 : index / 2;
    const int64_t token = index * work->band_rows;
    return (TnBand){{head / work->job.heads, head % work->job.heads, token},
                    tn_min(work->band_rows, work->job.queries - token),
                    1};
}

/* For bands that have the same keys. */
static void attend_block(const Work *work, const Worker *worker, int64_t first, int64_t count) {
    const TnAttentionJob *job = &work->job;
    const TnPartial part = {tn_dense_tile(worker->partial_out, TN_FLOAT32, job->features),
                            worker->totals + BLOCK_BANDS * work->band_rows};
    TnBand bands[BLOCK_BANDS];
    int64_t keys = 0;
    for (int64_t i = 0; i < count; i++) {
        bands[i] = band_of(work, first + i);
        keys = tn_max(keys, tn_keys_seen_by(job, bands[i].at.token + bands[i].rows - 1));
    }
    for (int64_t index = 0; index * work->chunk_keys < keys; index++) {
        TnChunk chunk;
        load_chunk(work, worker, bands[0].at, index, keys, &chunk);
        for (int64_t i = 0; i < count; i++) {
            const TnPartial whole = {tn_tokens_from(&job->out, bands[i].at),
                                     worker->totals + i * work->band_rows};
            if (tn_attend_to_chunk(job, &worker->room, bands[i], &chunk, index ? part : whole) &&
                index > 0)
                merge(job, whole, part, bands[i].rows);
            if (chunk.first + chunk.count == keys)
                finish(job, whole, bands[i].rows);
        }
    }
}

static void attend_bands(void *argument, int64_t begin, int64_t end, int index) {
    const Work *work = argument;
    const Worker worker = worker_of(work, index);
    const int64_t alike = work->job.sharing * work->bands;
    for (int64_t count = 0; begin < end; begin += count) {
        count = tn_even_piece(tn_min(end - begin, alike - begin % alike), BLOCK_BANDS, 1);
        attend_block(work, &worker, begin, count);
    }
}

/* Numbered by batch, then chunk, then head: the order in which a cache usually lies. */
static TnPartial partial_of(const Work *work, int64_t number) {
    const int64_t row = number * work->job.queries, features = work->job.features;
    return (TnPartial){tn_dense_tile(work->partial_outs + row * features, TN_FLOAT32, features),
                       work->partial_totals + row};
}

/* Heads whose keys are interleaved go together, so that memory is read without gaps. */
static int64_t heads_in_band(const TnAttentionJob *job) {
    const TnHeadGrid *keys = &job->key.elements;
    const bool are_interleaved = tn_abs(keys->head_stride) < tn_abs(keys->tile.row_stride);
    return tn_reads_in_place(job) && are_interleaved ? job->heads : job->sharing;
}

static void attend_chunks(void *argument, int64_t begin, int64_t end, int index) {
    const Work *work = argument;
    const TnAttentionJob *job = &work->job;
    const Worker worker = worker_of(work, index);
    const int64_t heads = heads_in_band(job);
    for (int64_t number = begin * heads; number < end * heads; number += heads) {
        const int64_t place = number / job->heads;
        const TnBand band = {{place / work->chunks, number % job->heads, 0}, job->queries, heads};
        TnChunk chunk;
        load_chunk(work, &worker, band.at, place % work->chunks, job->keys, &chunk);
        if (!tn_attend_to_chunk(job, &worker.room, band, &chunk, partial_of(work, number)))
            for (int64_t head = 0; head < heads; head++)
                partial_of(work, number + head).totals[0].sum = SKIPPED;
    }
}

static void merge_chunks(void *argument, int64_t begin, int64_t end, int index) {
    const Work *work = argument;
    const TnAttentionJob *job = &work->job;
    (void)index;
    for (int64_t item = begin; item < end; item++) {
        const TnTokenAt at = {item / job->heads, item % job->heads, 0};
        const int64_t first = at.batch * work->chunks * job->heads + at.head;
        const TnPartial whole = partial_of(work, first);
        for (int64_t chunk = 1; chunk < work->chunks; chunk++) {
            const TnPartial part = partial_of(work, first + chunk * job->heads);
            if (part.totals[0].sum != SKIPPED)
                merge(job, whole, part, job->queries);
        }
        finish(job, whole, job->queries);
        tn_copy_tile(job->kernel->isa, tn_tokens_from(&job->out, at), whole.out, job->queries,
                     job->features);
    }
}

static bool run_by_chunks(TnKernelContext *ctx, Work *work, int64_t workers) {
    const Sizes *sizes = &work->sizes;
    const size_t row_size = (size_t)sizes->features * sizeof(float);
    const int64_t heads = sizes->batches * work->job.heads;
    const int64_t items = heads / heads_in_band(&work->job) * work->chunks;
    work->partial_outs = tn_scratch(ctx, partials_size(sizes, row_size));
    TN_TRY(work->partial_totals = tn_scratch(ctx, partials_size(sizes, sizeof(TnSoftmaxTotal))));
    tn_parallel_for(ctx, items, items / workers, attend_chunks, work);
    tn_share_items(ctx, heads, work->chunks * work->job.queries * (int64_t)row_size, merge_chunks,
                   work);
    return true;
}

static bool run(TnKernelContext *ctx, Work *work) {
    TnAttentionJob *job = &work->job;
    const int64_t threads = tn_thread_count(ctx);
    const int64_t most_rows = job->is_causal ? CAUSAL_BAND_ROWS : BAND_ROWS;
    job->has_few_queries = job->queries <= FEW_QUERIES;
    work->chunk_keys = job->has_few_queries
                           ? tn_round_up(tn_ceil_div(job->keys, count_short_chunks(job->keys)), 4)
                           : tn_even_piece(job->keys, CHUNK_KEYS, 4 * TN_WIDEST_VECTOR);
    work->chunks = tn_ceil_div(job->keys, work->chunk_keys);
    work->band_rows =
        tn_even_piece(job->queries, tn_min(BAND_SCORES / work->chunk_keys, most_rows), TN_MR);
    work->bands = tn_ceil_div(job->queries, work->band_rows);
    work->worker_size = lay_out_worker(&work->sizes, NULL, &(Worker){0});
    TN_TRY(work->scratch = tn_scratch(ctx, tn_saturating_bytes(threads, work->worker_size)));
    /* Few queries wait on memory, and take as long as more would. */
    const int64_t items = work->sizes.batches * job->heads * work->bands;
    const int64_t workers =
        tn_workers_for((double)items * (double)tn_max(work->band_rows, FEW_QUERIES) *
                           (double)job->keys * (double)(job->depth + job->features),
                       threads);
    if (!TN_SMALL && job->has_few_queries && work->chunks > 1)
        return run_by_chunks(ctx, work, workers);
    tn_parallel_for(ctx, items, items / workers, attend_bands, work);
    return true;
}

/* Describing the job. */

static TnHeadGrid grid_of(const TnAttention *attention, const TnTensor *tensor) {
    if (!tensor)
        return (TnHeadGrid){0};
    const int64_t *strides = tensor->strides;
    /* Heads without features may have no data, and nothing is read from them. */
    if (tensor->sizes[FEATURE] == 0)
        return (TnHeadGrid){{(char *)attention, tensor->dtype, 1, 0}};
    return (TnHeadGrid){{tensor->data, tensor->dtype,
                         has_contiguous_rows(tensor) ? 1 : strides[FEATURE],
                         strides[token_dim(attention)]},
                        strides[BATCH],
                        strides[head_dim(attention)]};
}

static TnCodedGrid coded_grid_of(const TnAttention *attention, TnHeads heads) {
    return (TnCodedGrid){grid_of(attention, heads.elements), grid_of(attention, heads.scales),
                         grid_of(attention, heads.zero_points)};
}

static bool stretch_mask(TnKernelContext *ctx, const TnTensor *mask, const Sizes *sizes,
                         TnHeadGrid *grid) {
    if (!mask)
        return true;
    TnTensor view = *mask;
    TN_TRY((has_contiguous_rows(mask) || tn_stage(ctx, &view, mask->dtype, NULL)) &&
           tn_broadcast_view(ctx, &view,
                             TN_INTS(sizes->batches, sizes->heads, sizes->queries, sizes->capacity),
                             &view));
    *grid = grid_of(&(TnAttention){.tokens_first = false}, &view);
    return true;
}

/* With one token, the heads that share keys become the queries of one head, and read them once. */
static void join_sharing_heads(TnAttentionJob *job) {
    TnHeadGrid *const grids[] = {&job->query.elements, &job->query.scales, &job->query.zero_points,
                                 &job->mask,           &job->hidden,       &job->out};
    for (size_t i = 0; i < TN_COUNT(grids); i++) {
        grids[i]->tile.row_stride = grids[i]->head_stride;
        grids[i]->head_stride *= job->sharing;
    }
    job->queries = job->sharing;
    job->heads /= job->sharing;
    job->sharing = 1;
    job->is_causal = false;
}

bool tn_attend(TnKernelContext *ctx, const TnAttention *attention, TnTensor *out) {
    if (attention->length == 0 || tn_numel(out) == 0)
        return tn_tensor_fill(ctx, out, tn_int(0));
    const Sizes sizes = sizes_of(attention);
    TnTensor sums = *out;
    if (out->dtype != TN_FLOAT32 || !has_contiguous_rows(out))
        TN_TRY(tn_move_to_scratch(ctx, &sums, TN_FLOAT32, NULL));
    Work work = {{.query = coded_grid_of(attention, attention->query),
                  .key = coded_grid_of(attention, attention->key),
                  .value = coded_grid_of(attention, attention->value),
                  .out = grid_of(attention, &sums),
                  .heads = sizes.heads,
                  .sharing = sizes.heads / sizes.key_heads,
                  .queries = sizes.queries,
                  .keys = attention->length,
                  .depth = sizes.depth,
                  .features = sizes.features,
                  .is_causal = attention->is_causal,
                  .zero_masked_rows = attention->zero_masked_rows,
                  .scale = attention->scale,
                  .loops = TN_PICK(attention_loops, ctx->isa, TN_FLOAT32),
                  .few_loops = TN_PICK(few_queries_loops, ctx->isa, TN_FLOAT32),
                  .kernel = tn_plain_matrix_kernel(ctx->isa, TN_FLOAT32)},
                 sizes};
    TN_TRY(stretch_mask(ctx, attention->mask, &sizes, &work.job.mask) &&
           stretch_mask(ctx, attention->hidden, &sizes, &work.job.hidden));
    if (sizes.queries == 1 && work.job.sharing > 1)
        join_sharing_heads(&work.job);
    TN_TRY(run(ctx, &work));
    if (sums.data != out->data)
        tn_copy(ctx, out, &sums);
    return true;
}
