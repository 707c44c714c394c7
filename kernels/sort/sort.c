/* Sorting, the top few, and the element of a given rank. */
#include <math.h>
#include <string.h>

#include "kernels/common/dims.h"
#include "kernels/common/lines.h"
#include "kernels/sort/order.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

enum { SELF, VALUES, INDICES };

/* `count` elements of each line are put in order. The outs may be NULL. */
static TnLines find_lines(const TnTensor *self, int dim, int64_t count, const TnTensor *values,
                          const TnTensor *indices) {
    int64_t length = tn_line_length(self, dim);
    return (TnLines){{self, values, indices},
                     .count = 3,
                     dim,
                     .dense = 2,
                     tn_compute_dtype(self->dtype),
                     .cost = count < length / 16 ? 1 : 16,
                     .workspace = tn_order_workspace(length, count)};
}

static const TnTensor *values_out(const TnValue *args, const TnPlan *plan) {
    return tn_optional_tensor(&args[plan->schema->arg_count - 2]);
}

static bool plan_first(const TnKernelContext *ctx, const TnValue *args, TnPlan *plan, int dim,
                       int64_t count) {
    const TnTensor *self = args[SORT_VALUES_SELF].tensor;
    tn_plan_out(plan, 0, self->dtype, tn_sizes(self))->shape.sizes[dim] = count;
    tn_plan_out(plan, 1, TN_INT64, tn_sizes(self))->shape.sizes[dim] = count;
    TnLines lines = find_lines(self, dim, self->rank ? count : 1, values_out(args, plan), NULL);
    tn_plan_lines(ctx, plan, &lines);
    return true;
}

bool tn_sort_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[SORT_VALUES_SELF].tensor;
    int dim;
    TN_TRY(tn_wrap_dim(ctx, args[plan->schema->arg_count - 4].integer, self->rank, &dim));
    return plan_first(ctx, args, plan, dim, tn_line_length(self, dim));
}

bool tn_topk_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[TOPK_VALUES_SELF].tensor;
    int64_t k = args[TOPK_VALUES_K].integer;
    int dim;
    TN_TRY(tn_wrap_dim(ctx, args[TOPK_VALUES_DIM].integer, self->rank, &dim));
    TN_CHECK(ctx, k >= 0 && k <= tn_line_length(self, dim),
             "expected k from 0 to %" PRId64 ", found %" PRId64, tn_line_length(self, dim), k);
    return plan_first(ctx, args, plan, dim, k);
}

static bool plan_selection(TnKernelContext *ctx, const TnValue *args, TnPlan *plan, int dim,
                           bool keepdim) {
    const TnTensor *self = args[MEDIAN_DIM_VALUES_SELF].tensor;
    TN_CHECK(ctx, tn_line_length(self, dim) > 0,
             "expected elements along dimension %d, but self has shape %s", dim,
             TN_SIZES_TEXT(self));
    tn_plan_reduced_out(plan, 0, self->dtype, self, (TnDimSet)1 << dim, keepdim);
    tn_plan_reduced_out(plan, 1, TN_INT64, self, (TnDimSet)1 << dim, keepdim);
    TnLines lines = find_lines(self, dim, tn_line_length(self, dim), values_out(args, plan), NULL);
    tn_plan_lines(ctx, plan, &lines);
    return true;
}

bool tn_median_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    int dim;
    return tn_wrap_dim(ctx, args[MEDIAN_DIM_VALUES_DIM].integer,
                       args[MEDIAN_DIM_VALUES_SELF].tensor->rank, &dim) &&
           plan_selection(ctx, args, plan, dim, args[MEDIAN_DIM_VALUES_KEEPDIM].boolean);
}

bool tn_kthvalue_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[KTHVALUE_VALUES_SELF].tensor;
    int64_t k = args[KTHVALUE_VALUES_K].integer;
    int dim;
    TN_TRY(tn_wrap_dim(ctx, args[KTHVALUE_VALUES_DIM].integer, self->rank, &dim) &&
           plan_selection(ctx, args, plan, dim, args[KTHVALUE_VALUES_KEEPDIM].boolean));
    TN_CHECK(ctx, k >= 1 && k <= tn_line_length(self, dim),
             "expected k from 1 to %" PRId64 ", found %" PRId64, tn_line_length(self, dim), k);
    return true;
}

/* A contiguous tensor as one line. */
static TnTensor flattened(const TnTensor *self) {
    return (TnTensor){self->data, self->dtype, .rank = 1, .sizes = {tn_numel(self)},
                      .strides = {1}};
}

bool tn_median_all_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor flat = flattened(args[MEDIAN_SELF].tensor);
    tn_plan_out(plan, 0, flat.dtype, TN_NO_INTS);
    TnLines lines = find_lines(&flat, 0, flat.sizes[0], NULL, NULL);
    tn_plan_lines(ctx, plan, &lines);
    return true;
}

typedef struct Ordering {
    int64_t count;
    bool descending;
    bool selects; /* only the element of this `rank` is wanted */
    bool nan_wins;
    int64_t rank;
} Ordering;

/* Inserting costs a step for each element and rank, but serves a vector of lines. */
static bool suits_columns(const TnOrderLoops *loops, Ordering ordering, const TnBundle *bundle) {
    enum { MOST_STEPS_A_LINE = 48 };
    int64_t lines = tn_min(bundle->count, loops->lanes);
    return !TN_SMALL && !ordering.selects && bundle->length <= TN_MOST_FEW &&
           ordering.count <= TN_MOST_KEPT &&
           (bundle->length - ordering.count / 2) * ordering.count <= MOST_STEPS_A_LINE * lines &&
           lines >= 4;
}

__attribute__((noinline)) static void order_as_columns(const TnOrderLoops *loops, Ordering ordering,
                                                       const TnBundle *bundle) {
    _Alignas(TN_ALIGNMENT) char columns[TN_MOST_FEW * TN_ALIGNMENT];
    const TnTile *tiles = bundle->tiles;
    for (int64_t line = 0; line < bundle->count; line += loops->lanes) {
        int64_t count = tn_min(loops->lanes, bundle->count - line);
        if (line == 0 && count < loops->lanes)
            memset(columns, 0, (size_t)bundle->length * TN_ALIGNMENT);
        tn_copy_tile(bundle->isa, tn_dense_tile(columns, tiles[SELF].dtype, loops->lanes),
                     tn_transposed_tile(tn_tile_at(tiles[SELF], line, 0)), bundle->length, count);
        loops->order_columns(&(TnColumns){columns, bundle->length, count, ordering.descending,
                                          ordering.count, tn_tile_at(tiles[VALUES], line, 0),
                                          tn_tile_at(tiles[INDICES], line, 0)});
    }
}

static void run_bundle(const void *argument, const TnBundle *given) {
    const Ordering ordering = *(const Ordering *)argument;
    const TnBundle bundle = *given;
    TnDtype dtype = bundle.tiles[SELF].dtype;
    const TnOrderLoops *loops = tn_order_loops(bundle.isa, dtype);
    if (suits_columns(loops, ordering, &bundle)) {
        order_as_columns(loops, ordering, &bundle);
        return;
    }
    for (int64_t line = 0; line < bundle.count; line++) {
        TnSequence sequence = {tn_tile_at(bundle.tiles[SELF], line, 0).data, bundle.length,
                               ordering.descending};
        int64_t selected = 0;
        const int64_t *order = &selected;
        if (ordering.selects)
            selected = tn_order_select(bundle.isa, dtype, &sequence, ordering.rank,
                                       ordering.nan_wins, bundle.workspace);
        else
            order = tn_order_first(bundle.isa, dtype, &sequence, ordering.count, bundle.workspace);
        loops->gather(tn_tile_at(bundle.tiles[VALUES], line, 0).data, sequence.data, order,
                      ordering.count);
        int64_t *indices = (int64_t *)tn_tile_at(bundle.tiles[INDICES], line, 0).data;
        for (int64_t i = 0; i < ordering.count; i++)
            indices[i * bundle.tiles[INDICES].col_stride] = order[i];
    }
}

/* The outs' length along `dim` says how many elements are wanted. */
static bool put_first(TnKernelContext *ctx, const TnTensor *self, int64_t dim, bool descending,
                      const TnTensor *values, const TnTensor *indices) {
    int wrapped;
    TN_TRY(tn_wrap_dim(ctx, dim, self->rank, &wrapped));
    Ordering ordering = {tn_line_length(values, wrapped), descending};
    TnLines lines = find_lines(self, wrapped, ordering.count, values, indices);
    return ordering.count == 0 || tn_for_lines(ctx, &lines, run_bundle, &ordering);
}

bool tn_sort_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, bool descending,
                    TnTensor *values, TnTensor *indices) {
    return put_first(ctx, self, dim, descending, values, indices);
}

bool tn_sort_stable_kernel(TnKernelContext *ctx, const TnTensor *self, const bool *stable,
                           int64_t dim, bool descending, TnTensor *values, TnTensor *indices) {
    (void)stable;
    return put_first(ctx, self, dim, descending, values, indices);
}

bool tn_topk_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t k, int64_t dim,
                    bool largest, bool sorted, TnTensor *values, TnTensor *indices) {
    (void)k, (void)sorted;
    return put_first(ctx, self, dim, largest, values, indices);
}

/* With a `k` of 0 it takes the lower median, or NaN if the line holds one. */
bool tn_kthvalue_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t k, int64_t dim,
                        bool keepdim, TnTensor *values, TnTensor *indices) {
    int wrapped;
    TN_TRY(tn_wrap_dim(ctx, dim, self->rank, &wrapped));
    TnTensor outs[] = {tn_view(values), tn_view(indices)};
    for (size_t i = 0; i < TN_COUNT(outs) && !keepdim && self->rank > 0; i++)
        TN_TRY(tn_view_unsqueeze(ctx, &outs[i], wrapped));
    TnLines lines = find_lines(self, wrapped, tn_line_length(self, wrapped), &outs[0], &outs[1]);
    Ordering ordering = {1, .selects = true, .nan_wins = k == 0,
                         .rank = k ? k - 1 : (tn_line_length(self, wrapped) - 1) / 2};
    return tn_for_lines(ctx, &lines, run_bundle, &ordering);
}

bool tn_median_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, bool keepdim,
                      TnTensor *values, TnTensor *indices) {
    return tn_kthvalue_kernel(ctx, self, 0, dim, keepdim, values, indices);
}

bool tn_median_all_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    TnTensor flat = flattened(self), index = {&(int64_t){0}, TN_INT64};
    if (flat.sizes[0] == 0) /* PyTorch casts a NaN, even to an integer */
        return tn_tensor_fill(ctx, out, out->dtype == TN_INT32 ? tn_int(INT32_MIN) : tn_float(NAN));
    return tn_median_kernel(ctx, &flat, 0, false, out, &index);
}
