/* unique_consecutive: the first of each run of equal elements, or of equal slices. */
#include <string.h>

#include "kernels/index/masks.h"
#include "runtime/arithmetic.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

enum { BLOCK = 8 * TN_BLOCK, FLAT = -1 };

/* The things that are compared: slices along a dimension, or with FLAT, elements. */
typedef struct Items {
    const TnTensor *tensor;
    int dim;
    int64_t count;
} Items;

static bool find_items(TnKernelContext *ctx, const TnTensor *self, const int64_t *dim,
                       Items *items) {
    *items = (Items){self, FLAT, tn_numel(self)};
    if (!dim)
        return true;
    TN_CHECK(ctx, self->rank > 0, "expected 'self' to have dimensions, found none");
    TN_TRY(tn_wrap_dim(ctx, *dim, self->rank, &items->dim));
    if (self->rank == 1) {
        items->dim = FLAT;
        return true;
    }
    items->count = self->sizes[items->dim];
    int empty_dims = 0;
    for (int i = 0; i < self->rank; i++)
        empty_dims += self->sizes[i] == 0;
    TN_CHECK(ctx, empty_dims == (items->count == 0),
             "only dimension %d may be empty, found shape %s", items->dim, TN_SIZES_TEXT(self));
    return true;
}

static bool elements_differ(TnDtype dtype, const void *a, const void *b) {
    if (!tn_is_float(dtype))
        return memcmp(a, b, tn_dtype_size(dtype)) != 0;
    return tn_scalar_load(dtype, a).real != tn_scalar_load(dtype, b).real;
}

static bool differs_from_previous(const Items *items, int64_t index) {
    const TnTensor *tensor = items->tensor;
    if (items->dim == FLAT)
        return elements_differ(tensor->dtype, tn_tensor_element(tensor, index),
                               tn_tensor_element(tensor, index - 1));
    const int64_t step = tensor->strides[items->dim] * (int64_t)tn_dtype_size(tensor->dtype);
    const int64_t inner = tn_size_between(tensor, items->dim + 1, tensor->rank);
    for (int64_t outer = tn_size_between(tensor, 0, items->dim); outer-- > 0;) {
        for (int64_t i = 0; i < inner; i++) {
            const char *element =
                tn_tensor_element(tensor, (outer * items->count + index) * inner + i);
            if (elements_differ(tensor->dtype, element, element - step))
                return true;
        }
    }
    return false;
}

static TnTensor line(const void *data, TnDtype dtype, int64_t first, int64_t length) {
    return (TnTensor){data ? (char *)data + (size_t)first * tn_dtype_size(dtype) : NULL, dtype, 1,
                      .sizes = {length}, .strides = {1}};
}

/* Marks which of the items from `first` start a run, and returns the marks. */
static TnTensor mark_starts(TnKernelContext *ctx, const Items *items, int64_t first,
                            bool marks[BLOCK]) {
    const TnTensor *tensor = items->tensor;
    const int64_t count = tn_min(BLOCK, items->count - first), skipped = first == 0;
    marks[0] = true;
    if (tn_numel(tensor) == items->count && tn_is_contiguous(tensor)) {
        TnTensor later = line(tensor->data, tensor->dtype, first + skipped, count - skipped);
        TnTensor earlier = line(tensor->data, tensor->dtype, first + skipped - 1, count - skipped);
        TnTensor differences = line(marks, TN_BOOL, skipped, count - skipped);
        tn_ne_kernel(ctx, &later, &earlier, &differences);
    } else {
        for (int64_t i = skipped; i < count; i++)
            marks[i] = differs_from_previous(items, first + i);
    }
    return line(marks, TN_BOOL, 0, count);
}

/* Given a dimension, other than 0 of a vector, PyTorch gives the inverse and the counts unasked. */
bool tn_unique_consecutive_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[UNIQUE_CONSECUTIVE_SELF].tensor;
    Items items;
    TN_TRY(find_items(ctx, self, tn_optional_int(&args[UNIQUE_CONSECUTIVE_DIM]), &items));
    bool marks[BLOCK], is_flat = items.dim == FLAT;
    int64_t runs = 0;
    for (int64_t first = 0; first < items.count; first += BLOCK) {
        TnTensor starts = mark_starts(ctx, &items, first, marks);
        runs += tn_count_true(ctx, &starts);
    }
    tn_plan_out(plan, 0, self->dtype, is_flat ? TN_INTS(0) : tn_sizes(self))
        ->shape.sizes[is_flat ? 0 : items.dim] = runs;
    const int64_t *dim = tn_optional_int(&args[UNIQUE_CONSECUTIVE_DIM]);
    bool has_dim = dim && (*dim != 0 || self->rank != 1);
    tn_plan_out(plan, 1, TN_INT64,
                has_dim                                           ? TN_INTS(items.count)
                : args[UNIQUE_CONSECUTIVE_RETURN_INVERSE].boolean ? tn_sizes(self)
                                                                  : TN_INTS(0));
    tn_plan_out(plan, 2, TN_INT64,
                TN_INTS(has_dim || args[UNIQUE_CONSECUTIVE_RETURN_COUNTS].boolean ? runs : 0));
    tn_plan_scratch(plan, runs + 1, sizeof(int64_t));
    return true;
}

/* Where a block's starts go, and the block's first item. */
typedef struct Listing {
    int64_t *starts;
    int64_t first;
} Listing;

static void list_starts(void *argument, const int64_t *positions, int64_t count, int64_t earlier) {
    const Listing listing = *(const Listing *)argument;
    for (int64_t i = 0; i < count; i++)
        listing.starts[earlier + i] = listing.first + positions[i];
}

bool tn_unique_consecutive_kernel(TnKernelContext *ctx, const TnTensor *self, bool return_inverse,
                                  bool return_counts, const int64_t *dim, TnTensor *out0,
                                  TnTensor *out1, TnTensor *out2) {
    (void)return_inverse, (void)return_counts;
    Items items;
    TN_TRY(find_items(ctx, self, dim, &items));
    const int axis = items.dim == FLAT ? 0 : items.dim;
    const int64_t runs = out0->sizes[axis];
    int64_t *starts = tn_scratch(ctx, tn_saturating_bytes(runs + 1, sizeof *starts));
    TN_TRY(starts);
    bool marks[BLOCK];
    for (Listing listing = {starts, 0}; listing.first < items.count; listing.first += BLOCK) {
        TnTensor marked = mark_starts(ctx, &items, listing.first, marks);
        tn_for_each_true(ctx, &marked, list_starts, &listing);
        int64_t *inverse = out1->data, run = listing.starts - starts - 1;
        for (int64_t i = tn_numel(out1) ? 0 : BLOCK; i < marked.sizes[0]; i++)
            inverse[listing.first + i] = run += marks[i];
        listing.starts += tn_count_true(ctx, &marked);
    }
    starts[runs] = items.count;
    TnTensor ends = line(starts, TN_INT64, 1, runs), picks = line(starts, TN_INT64, 0, runs);
    TN_TRY(tn_numel(out2) == 0 || tn_sub_kernel(ctx, &ends, &picks, tn_int(1), out2));
    TnTensor flat = line(self->data, self->dtype, 0, items.count);
    return runs == 0 ||
           tn_index_select_kernel(ctx, items.dim == FLAT ? &flat : self, axis, &picks, out0);
}
