/* Operators that read or write along one dimension, at the places that an index tensor gives. */
#include <math.h>
#include <string.h>

#include "kernels/common/working.h"
#include "kernels/elementwise/promote.h"
#include "kernels/index/picks.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

/* Here a 0-d tensor counts as a vector of one element. */
static int rank_of(const TnTensor *tensor) {
    return tensor->rank > 0 ? tensor->rank : 1;
}

static int64_t size_of(const TnTensor *tensor, int dim) {
    return tensor->rank > 0 ? tensor->sizes[dim] : 1;
}

/* `free_dim` may have any size. */
static bool check_index_fits(TnKernelContext *ctx, const TnTensor *index, const char *name,
                             const TnTensor *tensor, int free_dim) {
    if (tn_numel(index) == 0)
        return true;
    TN_CHECK(ctx, rank_of(index) == rank_of(tensor),
             "expected index to have %d dimensions like %s, found shape %s", tensor->rank, name,
             TN_SIZES_TEXT(index));
    for (int dim = 0; dim < rank_of(index); dim++)
        TN_CHECK(ctx, dim == free_dim || size_of(index, dim) <= size_of(tensor, dim),
                 "index of shape %s is larger in dim %d than %s of shape %s", TN_SIZES_TEXT(index),
                 dim, name, TN_SIZES_TEXT(tensor));
    return true;
}

/* `args` are self, dim and index. */
static bool plan_index(TnKernelContext *ctx, const TnValue *args, const TnTensor *out,
                       TnPlan *plan) {
    const TnTensor *self = args[GATHER_SELF].tensor, *index = args[GATHER_INDEX].tensor;
    int dim;
    TN_CHECK(ctx, index->dtype == TN_INT64 || index->dtype == TN_INT32 || tn_numel(index) == 0,
             "argument 'index': expected int32 or int64, found %s", tn_dtype_name(index->dtype));
    tn_plan_usable_input(plan, index, TN_INT64, out);
    return tn_wrap_dim(ctx, args[GATHER_DIM].integer, self->rank, &dim) &&
           check_index_fits(ctx, index, "self", self, dim);
}

/* Wraps `dim`, and makes `usable` hold the checked indices, safe from writes to `out`. */
static bool read_index(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                       const TnTensor *index, const TnTensor *out, int *wrapped, TnTensor *usable) {
    return tn_wrap_dim(ctx, dim, self->rank, wrapped) &&
           tn_usable_input(ctx, index, TN_INT64, out, usable) &&
           tn_check_indices(ctx, usable, size_of(self, *wrapped), NULL);
}

bool tn_gather_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    tn_plan_out(plan, 0, args[GATHER_SELF].tensor->dtype, tn_sizes(args[GATHER_INDEX].tensor));
    return plan_index(ctx, args, NULL, plan);
}

bool tn_gather_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                      const TnTensor *index, bool sparse_grad, TnTensor *out) {
    (void)sparse_grad;
    int wrapped;
    TnTensor usable;
    TnPicks picks;
    TN_TRY(read_index(ctx, self, dim, index, NULL, &wrapped, &usable));
    tn_pick_elements(&picks, self, wrapped, &usable);
    tn_gather(ctx, out, &picks);
    return true;
}

bool tn_index_select_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[INDEX_SELECT_SELF].tensor, *index = args[INDEX_SELECT_INDEX].tensor;
    int dim;
    TN_TRY(tn_wrap_dim(ctx, args[INDEX_SELECT_DIM].integer, self->rank, &dim));
    TN_CHECK(ctx, index->rank <= 1, "expected index to be a vector, found shape %s",
             TN_SIZES_TEXT(index));
    TN_CHECK(ctx, self->rank > 0 || tn_numel(index) == 1,
             "expected one index into a 0-d tensor, found %" PRId64, tn_numel(index));
    tn_plan_out(plan, 0, self->dtype, tn_sizes(self))->shape.sizes[dim] = tn_numel(index);
    tn_plan_usable_input(plan, index, TN_INT64, NULL);
    return true;
}

bool tn_index_select_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                            const TnTensor *index, TnTensor *out) {
    int wrapped;
    TnTensor usable;
    TnPicks picks;
    TN_TRY(read_index(ctx, self, dim, index, NULL, &wrapped, &usable));
    if (self->rank == 0)
        return tn_tensor_copy(ctx, out, self);
    TN_TRY(usable.rank == 1 || tn_view_unsqueeze(ctx, &usable, 0));
    tn_pick_slices(&picks, self, wrapped, &usable);
    tn_gather(ctx, out, &picks);
    return true;
}

typedef struct Reduction {
    TnMerge merge;
    bool averages, includes_self;
} Reduction;

static bool read_reduction(TnKernelContext *ctx, const char *name, bool include_self,
                           Reduction *reduction) {
    static const struct {
        char name[sizeof "mean"];
        TnMerge merge;
    } known[] = {{"mean", TN_MERGE_SUM}, {"sum", TN_MERGE_SUM}, {"prod", TN_MERGE_PRODUCT},
                 {"amax", TN_MERGE_MAX}, {"max", TN_MERGE_MAX}, {"amin", TN_MERGE_MIN},
                 {"min", TN_MERGE_MIN}};
    size_t i = 0;
    while (strcmp(name, known[i].name) != 0)
        TN_CHECK(ctx, ++i < TN_COUNT(known),
                 "expected reduce to be sum, prod, mean, amax or amin, found '%s'", name);
    *reduction = (Reduction){known[i].merge, .averages = i == 0, include_self};
    return true;
}

/* The value that any other replaces when the two merge. */
static TnScalar identity_of(TnMerge merge, TnDtype dtype) {
    bool lowest = merge == TN_MERGE_MAX;
    if (merge == TN_MERGE_SUM || merge == TN_MERGE_PRODUCT)
        return tn_int(merge == TN_MERGE_PRODUCT);
    switch (dtype) {
    case TN_BOOL:
    case TN_UINT8: return tn_int(lowest ? 0 : UINT8_MAX);
    case TN_INT32: return tn_int(lowest ? INT32_MIN : INT32_MAX);
    case TN_INT64: return tn_int(lowest ? INT64_MIN : INT64_MAX);
    default: return tn_float(lowest ? -INFINITY : INFINITY);
    }
}

static void scatter_scalar(TnKernelContext *ctx, const TnPicks *picks, TnScalar value,
                           TnMerge merge) {
    TnTensor filler;
    TnElement element;
    tn_scatter(ctx, picks, tn_element_tensor(&filler, &element, value, picks->base.dtype), merge);
}

static void average(TnKernelContext *ctx, const TnTensor *sums, int dim, const TnTensor *index,
                    TnTensor *counts, bool includes_self) {
    /* Where the index is broadcast along a dimension, the counts are broadcast along it too. */
    TnTensor distinct = *index;
    for (int i = 0; i < index->rank && index->rank == counts->rank; i++)
        if (i != dim && index->strides[i] == 0 && index->sizes[i] == counts->sizes[i] &&
            index->sizes[i] > 1)
            distinct.sizes[i] = counts->sizes[i] = 1;
    TnPicks picks;
    tn_fill(ctx, counts, tn_int(includes_self));
    tn_pick_elements(&picks, counts, dim, &distinct);
    scatter_scalar(ctx, &picks, tn_int(1), TN_MERGE_SUM);
    tn_average(ctx, sums, counts);
}

/* `args` are self, dim, index and src. */
static bool plan_scatter(TnKernelContext *ctx, const TnValue *args, Reduction reduction,
                         TnPlan *plan) {
    const TnTensor *self = args[SCATTER_SRC_SELF].tensor, *src = args[SCATTER_SRC_SRC].tensor;
    const TnTensor *out = tn_optional_tensor(&args[plan->schema->arg_count - 1]);
    TnDtype dtype = tn_merge_dtype(self->dtype, reduction.merge);
    tn_plan_merge_target(plan, self->dtype, tn_numel(self), reduction.merge);
    tn_plan_usable_input(plan, src, dtype, out);
    tn_plan_scratch(plan, reduction.averages ? tn_numel(self) : 0, tn_dtype_size(dtype));
    return plan_index(ctx, args, out, plan) &&
           check_index_fits(ctx, args[SCATTER_SRC_INDEX].tensor, "src", src, -1) &&
           tn_same_shape(ctx, args, plan);
}

static bool scatter(TnKernelContext *ctx, const TnTensor *self, int64_t dim, const TnTensor *index,
                    const TnTensor *src, Reduction reduction, TnTensor *out) {
    int wrapped;
    TnTensor usable, work, values, counts;
    TN_TRY(read_index(ctx, self, dim, index, out, &wrapped, &usable) &&
           tn_merge_target(ctx, out, reduction.merge, &work) &&
           tn_usable_input(ctx, src, work.dtype, out, &values));
    TN_TRY(!reduction.averages || tn_scratch_tensor(ctx, &counts, work.dtype, tn_sizes(self)));
    /* Only the corner of src that the indices cover counts. */
    values.rank = values.rank < usable.rank ? values.rank : usable.rank;
    memcpy(values.sizes, usable.sizes, (size_t)values.rank * sizeof *values.sizes);

    TnPicks picks;
    tn_pick_elements(&picks, &work, wrapped, &usable);
    tn_copy(ctx, &work, self);
    if (!reduction.includes_self)
        scatter_scalar(ctx, &picks, identity_of(reduction.merge, work.dtype), TN_MERGE_REPLACE);
    tn_scatter(ctx, &picks, &values, reduction.merge);
    if (reduction.averages)
        average(ctx, &work, wrapped, &usable, &counts, reduction.includes_self);
    tn_copy(ctx, out, &work);
    return true;
}

static const Reduction REPLACE = {TN_MERGE_REPLACE, .includes_self = true};
static const Reduction ADD = {TN_MERGE_SUM, .includes_self = true};

bool tn_scatter_src_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_scatter(ctx, args, REPLACE, plan);
}

bool tn_scatter_src_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                           const TnTensor *index, const TnTensor *src, TnTensor *out) {
    return scatter(ctx, self, dim, index, src, REPLACE, out);
}

bool tn_scatter_value_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(tn_numel(args[SCATTER_VALUE_INDEX].tensor) == 0 ||
           tn_check_scalar_fits(ctx, args, 3, args[SCATTER_VALUE_SELF].tensor->dtype, plan));
    return plan_index(ctx, args, tn_optional_tensor(&args[SCATTER_VALUE_OUT]), plan) &&
           tn_same_shape(ctx, args, plan);
}

bool tn_scatter_value_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                             const TnTensor *index, TnScalar value, TnTensor *out) {
    TnTensor src;
    TnElement element;
    return scatter(ctx, self, dim, index, tn_element_tensor(&src, &element, value, self->dtype),
                   REPLACE, out);
}

bool tn_scatter_add_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_scatter(ctx, args, ADD, plan);
}

bool tn_scatter_add_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                           const TnTensor *index, const TnTensor *src, TnTensor *out) {
    return scatter(ctx, self, dim, index, src, ADD, out);
}

bool tn_scatter_reduce_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    Reduction reduction;
    TN_TRY(read_reduction(ctx, args[SCATTER_REDUCE_TWO_REDUCE].string,
                          args[SCATTER_REDUCE_TWO_INCLUDE_SELF].boolean, &reduction));
    TN_CHECK(ctx, !reduction.averages || args[SCATTER_REDUCE_TWO_SELF].tensor->dtype != TN_BOOL,
             "cannot take the mean of bools");
    return plan_scatter(ctx, args, reduction, plan);
}

bool tn_scatter_reduce_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                              const TnTensor *index, const TnTensor *src, const char *reduce,
                              bool include_self, TnTensor *out) {
    Reduction reduction;
    return read_reduction(ctx, reduce, include_self, &reduction) &&
           scatter(ctx, self, dim, index, src, reduction, out);
}
