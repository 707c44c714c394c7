/* Looking up bags of rows in a table, and pooling each bag into one row. */
#include "kernels/drivers/picks.h"
#include "kernels/drivers/working.h"
#include "kernels/loops/bag.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"

TN_FLOAT_LOOPS(const TnBagLoops, bag);

enum { MODE_SUM, MODE_MEAN, MODE_MAX };
enum { WEIGHT, INDICES, OFFSETS, MODE = 4, SAMPLE_WEIGHTS = 6, HAS_LAST, PADDING, OFFSET2BAG = 10 };

static bool check_arguments(TnKernelContext *ctx, const TnValue *args) {
    const TnTensor *weight = args[WEIGHT].tensor, *indices = args[INDICES].tensor;
    const TnTensor *offsets = args[OFFSETS].tensor;
    const TnTensor *sample_weights = tn_optional_tensor(&args[SAMPLE_WEIGHTS]);
    int64_t mode = args[MODE].integer;
    TN_CHECK(ctx, weight->rank == 2 && indices->rank == 1 && offsets->rank == 1,
             "expected weight to be a matrix, and indices and offsets vectors, found shapes %s, "
             "%s and %s",
             TN_SIZES_TEXT(weight), TN_SIZES_TEXT(indices), TN_SIZES_TEXT(offsets));
    TN_CHECK(ctx, mode >= MODE_SUM && mode <= MODE_MAX,
             "expected mode 0 (sum), 1 (mean) or 2 (max), found %" PRId64, mode);
    TN_CHECK(ctx, offsets->sizes[0] > 0 || !args[HAS_LAST].boolean,
             "include_last_offset needs at least one offset");
    TN_CHECK(ctx, !sample_weights || mode == MODE_SUM, "per_sample_weights needs mode 0 (sum)");
    TN_CHECK(ctx, !sample_weights || tn_has_sizes(sample_weights, tn_sizes(indices)),
             "expected per_sample_weights of shape %s, found %s", TN_SIZES_TEXT(indices),
             TN_SIZES_TEXT(sample_weights));
    return true;
}

/* PyTorch has a shortcut for these, which alone heeds the last offset and skips offset2bag. */
static bool is_plain_sum(TnDtype dtype, int64_t mode, int64_t padding_idx) {
    return mode == MODE_SUM && dtype != TN_FLOAT64 && padding_idx < 0;
}

bool tn_embedding_bag_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(check_arguments(ctx, args));
    const TnTensor *weight = args[WEIGHT].tensor, *indices = args[INDICES].tensor;
    const TnTensor *offsets = args[OFFSETS].tensor;
    const TnTensor *sample_weights = tn_optional_tensor(&args[SAMPLE_WEIGHTS]);
    const TnTensor *offset2bag = tn_optional_tensor(&args[OFFSET2BAG]);
    int64_t bags = offsets->sizes[0] - args[HAS_LAST].boolean, mode = args[MODE].integer;
    /* Exporters do not always foresee the shortcut, so an out of the full length is filled. */
    bool skips = is_plain_sum(weight->dtype, mode, args[PADDING].integer) &&
                 !(offset2bag && tn_has_sizes(offset2bag, tn_sizes(indices)));
    TnDtype dtype = tn_promote_dtypes(indices->dtype, offsets->dtype);
    TnIntList pooled = TN_INTS(bags, weight->sizes[1]);
    tn_plan_out(plan, 0, weight->dtype, pooled);
    tn_plan_out(plan, 1, dtype, TN_INTS(skips ? 0 : indices->sizes[0]));
    tn_plan_out(plan, 2, dtype, TN_INTS(bags));
    tn_plan_out(plan, 3, dtype, mode == MODE_MAX ? pooled : TN_INTS(bags));

    tn_plan_usable_input(plan, indices, TN_INT64, NULL);
    tn_plan_usable_input(plan, offsets, TN_INT64, NULL);
    if (sample_weights)
        tn_plan_usable_input(plan, sample_weights, tn_compute_dtype(weight->dtype), NULL);
    if (mode == MODE_MAX)
        tn_plan_scratch(plan, weight->sizes[1], sizeof(int64_t) * (size_t)tn_thread_count(ctx));
    return true;
}

typedef struct Pooling {
    TnIsa isa;
    int64_t mode;
    TnBag all; /* every index, as one bag */
    const int64_t *offsets;
    int64_t bags;
    int64_t *winners; /* a row for each thread */
    const TnTensor *pooled, *offset2bag, *bag_size, *max_indices;
} Pooling;

static void store_index(const TnTensor *tensor, int64_t at, int64_t value) {
    if (tensor->dtype == TN_INT64)
        ((int64_t *)tensor->data)[at] = value;
    else
        ((int32_t *)tensor->data)[at] = (int32_t)value;
}

static TnBag bag_at(const Pooling *job, int64_t number) {
    TnBag bag = job->all;
    int64_t begin = job->offsets[number];
    bag.count = (number + 1 < job->bags ? job->offsets[number + 1] : bag.count) - begin;
    if (bag.count > 0)
        bag.indices += begin;
    if (bag.weights)
        bag.weights =
            (const char *)bag.weights + (size_t)begin * tn_dtype_size(tn_compute_dtype(bag.dtype));
    return bag;
}

static void pool_bags(void *argument, int64_t begin, int64_t end, int worker) {
    const Pooling *job = argument;
    const TnBagLoops *loops = TN_PICK(bag_loops, job->isa, job->all.dtype);
    const int64_t cols = job->all.cols;
    for (int64_t number = begin; number < end; number++) {
        TnBag bag = bag_at(job, number);
        int64_t size = 0; /* PyTorch leaves it 0 for sums */
        for (int64_t i = 0; i < bag.count && job->mode != MODE_SUM; i++)
            size += bag.indices[i] != bag.skipped;
        for (int64_t i = 0; i < bag.count && job->offset2bag->sizes[0] > 0; i++)
            store_index(job->offset2bag, job->offsets[number] + i, number);
        store_index(job->bag_size, number, size);
        if (job->mode != MODE_MAX)
            store_index(job->max_indices, number, size);
        if (cols == 0)
            continue;
        void *pooled =
            (char *)job->pooled->data + (size_t)(number * cols) * tn_dtype_size(bag.dtype);
        if (job->mode != MODE_MAX) {
            loops->sum(&bag, tn_max(size, 1), pooled);
            continue;
        }
        int64_t *winners = job->winners + worker * cols;
        loops->max(&bag, winners, pooled);
        for (int64_t col = 0; col < cols; col++)
            store_index(job->max_indices, number * cols + col, winners[col]);
    }
}

static bool check_offsets(TnKernelContext *ctx, const TnTensor *offsets, int64_t index_count) {
    const int64_t *items = offsets->data;
    for (int64_t i = 0; i < offsets->sizes[0]; i++)
        TN_CHECK(ctx, i == 0 ? items[i] == 0 : items[i] >= items[i - 1] && items[i] <= index_count,
                 "expected offsets that rise from 0 to at most %" PRId64 ", found %" PRId64
                 " at %" PRId64,
                 index_count, items[i], i);
    return true;
}

bool tn_embedding_bag_kernel(TnKernelContext *ctx, const TnTensor *weight, const TnTensor *indices,
                             const TnTensor *offsets, bool scale_grad_by_freq, int64_t mode,
                             bool sparse, const TnTensor *per_sample_weights,
                             bool include_last_offset, int64_t padding_idx, TnTensor *out0,
                             TnTensor *out1, TnTensor *out2, TnTensor *out3) {
    (void)scale_grad_by_freq, (void)sparse; /* these shape the gradient */
    TnTensor rows, starts, factors = {0};
    int64_t bags = out0->sizes[0], cols = weight->sizes[1];
    TN_TRY(tn_usable_input(ctx, indices, TN_INT64, NULL, &rows) &&
           tn_check_indices(ctx, &rows, weight->sizes[0], NULL) &&
           tn_usable_input(ctx, offsets, TN_INT64, NULL, &starts) &&
           check_offsets(ctx, &starts, rows.sizes[0]));
    TN_TRY(!per_sample_weights || tn_usable_input(ctx, per_sample_weights,
                                                  tn_compute_dtype(weight->dtype), NULL, &factors));
    TnBag all = {weight->dtype, weight->data, cols,        rows.data,
                 rows.sizes[0], padding_idx,  factors.data};
    Pooling job = {ctx->isa, mode, all, starts.data, bags, NULL, out0, out1, out2, out3};
    if (mode == MODE_MAX)
        TN_TRY(job.winners = tn_scratch(
                   ctx, tn_saturating_bytes(cols, sizeof(int64_t) * (size_t)tn_thread_count(ctx))));
    if (include_last_offset && is_plain_sum(weight->dtype, mode, padding_idx))
        job.all.count = job.offsets[bags];
    if (bags == 0 || job.all.count < out1->sizes[0])
        tn_fill(ctx, out1, tn_int(bags - 1));
    int64_t rows_per_grain = TN_GRAIN_BYTES / (int64_t)sizeof(float) / tn_max(cols, 8);
    tn_parallel_for(ctx, bags, rows_per_grain / (all.count / tn_max(bags, 1) + 1), pool_bags, &job);
    return true;
}
