/* Looking up bags of rows in a table, and pooling each bag into one row. */
#include "kernels/common/share.h"
#include "kernels/common/working.h"
#include "kernels/index/bag_loops.h"
#include "kernels/index/picks.h"
#include "runtime/arithmetic.h"
#include "runtime/cpu/caches.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"

TN_FLOAT_LOOPS(const TnBagLoops, bag);

enum { MODE_SUM, MODE_MEAN, MODE_MAX };
enum { WEIGHT, INDICES, OFFSETS, MODE = 4, SAMPLE_WEIGHTS = 6, HAS_LAST, PADDING };
enum { POOLED = PADDING + 1, OFFSET2BAG };

enum { CACHED_TABLE_BYTES = 2 * TN_L2_SIZE };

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
    /*
     * An exporter may have planned a full-length out where PyTorch skips it, so one that is given
     * is filled.
     */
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

/*
 * The outs that have an element for each bag may have one more, for the last offset. PyTorch
 * adds it for sums and exporters do not, so an out of either length is accepted.
 */
bool tn_embedding_bag_forward_only_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(tn_embedding_bag_shape(ctx, args, plan));
    int64_t mode = args[MODE].integer, offsets = args[OFFSETS].tensor->sizes[0];
    for (int i = 2; i < (mode == MODE_MAX ? 3 : 4); i++) {
        const TnTensor *out = tn_optional_tensor(&args[POOLED + i]);
        int64_t *length = plan->outs[i].shape.sizes, given = out ? tn_numel(out) : -1;
        if (given == offsets || (mode == MODE_SUM && given != *length))
            *length = offsets;
    }
    return true;
}

typedef struct Pooling {
    TnIsa isa;
    int64_t mode;
    TnBags bags;
    int64_t *winners; /* a row for each thread */
    const TnTensor *offset2bag, *bag_size, *max_indices;
} Pooling;

static void store_index(const TnTensor *tensor, int64_t at, int64_t value) {
    if (tensor->dtype == TN_INT64)
        ((int64_t *)tensor->data)[at] = value;
    else
        ((int32_t *)tensor->data)[at] = (int32_t)value;
}

/* Writes the outs that say which items a bag has, and how many of them count. */
static void describe_bag(const Pooling *job, int64_t bag) {
    int64_t size = 0;
    for (int64_t item = job->bags.offsets[bag]; item < tn_bag_end(&job->bags, bag); item++) {
        size += job->bags.indices[item] != job->bags.skipped;
        store_index(job->offset2bag, item, bag);
    }
    if (job->mode != MODE_SUM) /* PyTorch leaves it 0 for sums */
        store_index(job->bag_size, bag, size);
    if (job->mode == MODE_MEAN)
        store_index(job->max_indices, bag, size);
}

static void pool_bags(void *argument, int64_t begin, int64_t end, int worker) {
    const Pooling *job = argument;
    const TnBagLoops *loops = TN_PICK(bag_loops, job->isa, job->bags.dtype);
    const int64_t cols = job->bags.cols;
    for (int64_t bag = begin; bag < end && job->offset2bag->sizes[0] > 0; bag++)
        describe_bag(job, bag);
    if (cols > 0 && job->mode != MODE_MAX)
        loops->sum(&job->bags, begin, end, job->mode == MODE_MEAN);
    for (int64_t bag = begin; bag < end && cols > 0 && job->mode == MODE_MAX; bag++) {
        int64_t *winners = job->winners + worker * cols;
        loops->max(&job->bags, bag, winners);
        tn_cast(job->isa,
                (char *)job->max_indices->data +
                    (size_t)(bag * cols) * tn_dtype_size(job->max_indices->dtype),
                job->max_indices->dtype, winners, TN_INT64, cols);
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
    TnBags all = {weight->dtype,
                  weight->data,
                  out0->data,
                  cols,
                  rows.data,
                  starts.data,
                  bags,
                  rows.sizes[0],
                  padding_idx,
                  factors.data,
                  tn_nbytes(weight) > CACHED_TABLE_BYTES};
    Pooling job = {ctx->isa, mode, all, NULL, out1, out2, out3};
    if (mode == MODE_MAX)
        TN_TRY(job.winners = tn_scratch(
                   ctx, tn_saturating_bytes(cols, sizeof(int64_t) * (size_t)tn_thread_count(ctx))));
    if (include_last_offset && is_plain_sum(weight->dtype, mode, padding_idx))
        job.bags.index_count = all.offsets[bags];
    if (bags == 0 || job.bags.index_count < out1->sizes[0])
        tn_fill(ctx, out1, tn_int(bags - 1));
    tn_fill(ctx, out2, tn_int(0));
    if (mode != MODE_MAX)
        tn_fill(ctx, out3, tn_int(0));
    const int64_t row_cost = tn_max(cols, 8) * (int64_t)sizeof(float);
    tn_share_items(ctx, bags, row_cost * (all.index_count / tn_max(bags, 1) + 1), pool_bags, &job);
    return true;
}
