/* Finding where values belong in sorted sequences. */
#include <string.h>

#include "kernels/common/share.h"
#include "kernels/common/working.h"
#include "kernels/sort/order.h"
#include "runtime/arithmetic.h"
#include "runtime/cpu/caches.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

static TnDtype common_dtype(const TnTensor *sequences, const TnTensor *values) {
    return tn_result_dtype((const TnTensor *[]){sequences, values}, 2);
}

/* Elements are rounded to the common dtype, and then widened to the type that compares them. */
static void plan_comparable(TnPlan *plan, const TnTensor *tensor, TnDtype dtype) {
    tn_plan_dense_data(plan, tensor, dtype);
    if (dtype != tn_compute_dtype(dtype))
        tn_plan_scratch(plan, tn_numel(tensor), tn_dtype_size(tn_compute_dtype(dtype)));
}

static const char *comparable(TnKernelContext *ctx, const TnTensor *tensor, TnDtype dtype) {
    TnTensor rounded;
    return tn_dense_input(ctx, tensor, dtype, tn_sizes(tensor), &rounded)
               ? tn_dense_data(ctx, &rounded, tn_compute_dtype(dtype))
               : NULL;
}

static bool plan_search(TnKernelContext *ctx, TnPlan *plan, const TnTensor *sequences,
                        const TnTensor *values, bool out_int32) {
    TnDtype dtype = common_dtype(sequences, values);
    TN_CHECK(ctx, tn_is_float(dtype) || tn_is_integer(dtype) || tn_numel(values) == 0,
             "expected integers or floats to compare, found %s", tn_dtype_name(dtype));
    TN_CHECK(ctx, !out_int32 || sequences->sizes[sequences->rank - 1] < INT32_MAX,
             "sequences of shape %s are too long for out_int32", TN_SIZES_TEXT(sequences));
    tn_plan_out(plan, 0, out_int32 ? TN_INT32 : TN_INT64, tn_sizes(values));
    plan_comparable(plan, sequences, dtype);
    plan_comparable(plan, values, dtype);
    return true;
}

static bool check_side(TnKernelContext *ctx, const char *side, bool right) {
    bool is_left = side && strcmp(side, "left") == 0;
    TN_CHECK(ctx, !side || is_left || strcmp(side, "right") == 0,
             "expected side to be \"left\" or \"right\", found \"%s\"", side);
    TN_CHECK(ctx, !is_left || !right, "side is \"left\", but right is true");
    return true;
}

bool tn_searchsorted_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *sequences = args[SEARCHSORTED_TENSOR_SORTED_SEQUENCE].tensor,
                   *values = args[SEARCHSORTED_TENSOR_SELF].tensor;
    const TnTensor *sorter = tn_optional_tensor(&args[SEARCHSORTED_TENSOR_SORTER]);
    TN_TRY(check_side(ctx, tn_optional_string(&args[SEARCHSORTED_TENSOR_SIDE]),
                      args[SEARCHSORTED_TENSOR_RIGHT].boolean));
    TN_CHECK(ctx, sequences->rank > 0, "expected sorted_sequence to have dimensions, found none");
    bool pairs_up = values->rank == sequences->rank;
    for (int dim = 0; pairs_up && dim < values->rank - 1; dim++)
        pairs_up = values->sizes[dim] == sequences->sizes[dim];
    TN_CHECK(ctx, pairs_up || sequences->rank == 1,
             "expected self to have sorted_sequence's shape %s but for the last size, found %s",
             TN_SIZES_TEXT(sequences), TN_SIZES_TEXT(values));
    TN_CHECK(ctx, !sorter || tn_has_sizes(sorter, tn_sizes(sequences)),
             "expected sorter of shape %s, found %s", TN_SIZES_TEXT(sequences),
             TN_SIZES_TEXT(sorter));
    if (sorter)
        tn_plan_scratch(plan, tn_numel(sorter), sizeof(double));
    return plan_search(ctx, plan, sequences, values, args[SEARCHSORTED_TENSOR_OUT_INT32].boolean);
}

bool tn_bucketize_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *boundaries = args[BUCKETIZE_TENSOR_BOUNDARIES].tensor;
    TN_CHECK(ctx, boundaries->rank == 1, "expected boundaries of one dimension, found shape %s",
             TN_SIZES_TEXT(boundaries));
    TnScalar scalar = tn_unbox_scalar(&args[BUCKETIZE_TENSOR_SELF]);
    TnTensor number;
    const TnTensor *values = args[BUCKETIZE_TENSOR_SELF].tag == TN_TAG_TENSOR
                                 ? args[BUCKETIZE_TENSOR_SELF].tensor
                                 : tn_number_tensor(&number, &scalar);
    return plan_search(ctx, plan, boundaries, values, args[BUCKETIZE_TENSOR_OUT_INT32].boolean);
}

typedef struct Search {
    TnIsa isa;
    const TnOrderLoops *loops;
    TnSearch search;
    int64_t element_size;
    TnTile out;
} Search;

static void run_range(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Search *job = argument;
    int64_t places[TN_BLOCK];
    for (; begin < end; begin += TN_BLOCK) {
        int64_t count = tn_min(end - begin, TN_BLOCK);
        job->loops->search(places, &job->search, begin, count);
        tn_cast(job->isa, tn_tile_at(job->out, 0, begin).data, job->out.dtype, places, TN_INT64,
                count);
    }
}

static bool apply_sorter(TnKernelContext *ctx, Search *job, const TnTensor *sorter) {
    const int64_t *indices = sorter->data, count = tn_numel(sorter), size = job->element_size;
    const int64_t length = job->search.length;
    for (int64_t i = 0; i < count; i++)
        TN_CHECK(ctx, indices[i] >= 0 && indices[i] < length,
                 "expected sorter to hold indices below %" PRId64 ", found %" PRId64, length,
                 indices[i]);
    char *sorted = tn_scratch(ctx, tn_saturating_bytes(count, (size_t)size));
    TN_TRY(sorted);
    for (int64_t i = 0; i < count; i += length)
        job->loops->gather(sorted + i * size, (const char *)job->search.sequences + i * size,
                           indices + i, length);
    job->search.sequences = sorted;
    return true;
}

static bool search(TnKernelContext *ctx, const TnTensor *sequences, const TnTensor *values,
                   bool right, const TnTensor *sorter, TnTensor *out) {
    if (tn_numel(sequences) == 0 || tn_numel(values) == 0)
        return tn_tensor_fill(ctx, out, tn_int(0));
    TnDtype dtype = common_dtype(sequences, values);
    int last = sequences->rank - 1;
    int64_t count = tn_numel(values);
    Search job = {ctx->isa,
                  tn_order_loops(ctx->isa, dtype),
                  {.length = sequences->sizes[last],
                   .values_each = last ? values->sizes[last] : count,
                   right},
                  (int64_t)tn_dtype_size(tn_compute_dtype(dtype)),
                  tn_dense_tile(out->data, out->dtype, count)};
    job.search.sequences = comparable(ctx, sequences, dtype);
    job.search.values = comparable(ctx, values, dtype);
    TN_TRY(tn_ok(ctx) && (!sorter || apply_sorter(ctx, &job, sorter)));
    tn_share_items(ctx, count, TN_CACHE_LINE, run_range, &job);
    return true;
}

bool tn_searchsorted_kernel(TnKernelContext *ctx, const TnTensor *sorted_sequence,
                            const TnTensor *self, bool out_int32, bool right, const char *side,
                            const TnTensor *sorter, TnTensor *out) {
    (void)out_int32;
    return search(ctx, sorted_sequence, self, side ? strcmp(side, "right") == 0 : right, sorter,
                  out);
}

bool tn_bucketize_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *boundaries,
                         bool out_int32, bool right, TnTensor *out) {
    (void)out_int32;
    return search(ctx, boundaries, self, right, NULL, out);
}

bool tn_bucketize_scalar_kernel(TnKernelContext *ctx, TnScalar self, const TnTensor *boundaries,
                                bool out_int32, bool right, TnTensor *out) {
    TnTensor number;
    return tn_bucketize_kernel(ctx, tn_number_tensor(&number, &self), boundaries, out_int32, right,
                               out);
}
