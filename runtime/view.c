/* Views: the same data under other sizes and strides. */
#include "tenon/view.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/arithmetic.h"
#include "runtime/layout.h"
#include "runtime/strides.h"
#include "tenon/broadcast.h"

TnTensor tn_view(const TnTensor *tensor) {
    TnTensor view = *tensor;
    view.dynamism = TN_STATIC;
    view.capacity = 0;
    view.allocator = NULL;
    return view;
}

bool tn_wrap_dim(TnKernelContext *ctx, int64_t dim, int rank, int *wrapped) {
    int count = rank > 0 ? rank : 1;
    TN_CHECK(ctx, dim >= -count && dim < count, "expected a dim in [%d, %d], found %" PRId64,
             -count, count - 1, dim);
    *wrapped = (int)(dim < 0 ? dim + count : dim);
    return tn_ok(ctx);
}

/* Wraps a dimension that is not in the set `seen`, and adds it. */
static bool wrap_new_dim(TnKernelContext *ctx, int64_t dim, int rank, unsigned *seen,
                         int *wrapped) {
    TN_TRY(tn_wrap_dim(ctx, dim, rank, wrapped));
    TN_CHECK(ctx, !(*seen >> *wrapped & 1), "dim %d is given twice", *wrapped);
    *seen |= 1U << *wrapped;
    return true;
}

static void remove_dim(TnTensor *view, int dim) {
    size_t bytes = (size_t)(--view->rank - dim) * sizeof(int64_t);
    memmove(view->sizes + dim, view->sizes + dim + 1, bytes);
    memmove(view->strides + dim, view->strides + dim + 1, bytes);
}

bool tn_view_permute(TnKernelContext *ctx, TnTensor *view, TnIntList dims) {
    TN_CHECK(ctx, dims.count == (size_t)view->rank, "expected %d dims to permute, found %s",
             view->rank, tn_ints_text(dims).chars);
    TnTensor permuted = *view;
    unsigned seen = 0;
    for (int dim = 0, source; dim < view->rank; dim++) {
        TN_TRY(wrap_new_dim(ctx, dims.items[dim], view->rank, &seen, &source));
        permuted.sizes[dim] = view->sizes[source];
        permuted.strides[dim] = view->strides[source];
    }
    *view = permuted;
    return tn_ok(ctx);
}

static void swap(int64_t *items, int a, int b) {
    int64_t first = items[a];
    items[a] = items[b];
    items[b] = first;
}

bool tn_view_transpose(TnKernelContext *ctx, TnTensor *view, int64_t dim0, int64_t dim1) {
    int a, b;
    TN_TRY(tn_wrap_dim(ctx, dim0, view->rank, &a) && tn_wrap_dim(ctx, dim1, view->rank, &b));
    if (a != b) {
        swap(view->sizes, a, b);
        swap(view->strides, a, b);
    }
    return true;
}

void tn_view_narrow(TnTensor *view, int dim, int64_t start, int64_t length) {
    view->sizes[dim] = length;
    if (view->data && tn_numel(view) > 0)
        view->data =
            (char *)view->data + start * view->strides[dim] * (int64_t)tn_dtype_size(view->dtype);
}

static int64_t clamp_bound(int64_t bound, int64_t size) {
    return bound < 0 ? tn_max(bound + size, 0) : tn_min(bound, size);
}

bool tn_view_slice(TnKernelContext *ctx, TnTensor *view, int64_t dim, int64_t start, int64_t end,
                   int64_t step) {
    int wrapped;
    TN_CHECK(ctx, view->rank > 0, "cannot slice a 0-d tensor");
    TN_CHECK(ctx, step > 0, "expected a positive step, found %" PRId64, step);
    TN_TRY(tn_wrap_dim(ctx, dim, view->rank, &wrapped));
    start = clamp_bound(start, view->sizes[wrapped]);
    end = tn_max(clamp_bound(end, view->sizes[wrapped]), start);
    tn_view_narrow(view, wrapped, start, tn_ceil_div(end - start, step));
    if (view->sizes[wrapped] > 1)
        view->strides[wrapped] *= step;
    return true;
}

bool tn_view_select(TnKernelContext *ctx, TnTensor *view, int64_t dim, int64_t index) {
    int wrapped;
    TN_CHECK(ctx, view->rank > 0, "cannot select from a 0-d tensor");
    TN_TRY(tn_wrap_dim(ctx, dim, view->rank, &wrapped));
    int64_t size = view->sizes[wrapped];
    TN_CHECK(ctx, index >= -size && index < size,
             "index %" PRId64 " is out of range for dim %d of size %" PRId64, index, wrapped, size);
    tn_view_narrow(view, wrapped, index < 0 ? index + size : index, 1);
    remove_dim(view, wrapped);
    return true;
}

bool tn_view_squeeze(TnKernelContext *ctx, TnTensor *view, TnIntList dims) {
    unsigned chosen = 0;
    int wrapped;
    for (size_t i = 0; i < dims.count; i++)
        TN_TRY(wrap_new_dim(ctx, dims.items[i], view->rank, &chosen, &wrapped));
    for (int dim = TN_MAX_RANK - 1; dim >= 0; dim--)
        if (dim < view->rank && chosen >> dim & 1 && view->sizes[dim] == 1)
            remove_dim(view, dim);
    return tn_ok(ctx);
}

bool tn_view_unsqueeze(TnKernelContext *ctx, TnTensor *view, int64_t dim) {
    int wrapped;
    TN_TRY(tn_check_rank(ctx, (size_t)view->rank + 1));
    TN_TRY(tn_wrap_dim(ctx, dim, view->rank + 1, &wrapped));
    int64_t stride = wrapped < view->rank ? view->sizes[wrapped] * view->strides[wrapped] : 1;
    size_t bytes = (size_t)(view->rank++ - wrapped) * sizeof(int64_t);
    memmove(view->sizes + wrapped + 1, view->sizes + wrapped, bytes);
    memmove(view->strides + wrapped + 1, view->strides + wrapped, bytes);
    view->sizes[wrapped] = 1;
    view->strides[wrapped] = stride;
    return true;
}

bool tn_resolve_sizes(TnKernelContext *ctx, TnIntList sizes, int64_t numel, TnShape *shape) {
    TN_TRY(tn_check_rank(ctx, sizes.count));
    int inferred = -1;
    shape->rank = (int)sizes.count;
    for (int dim = 0; dim < shape->rank; dim++) {
        shape->sizes[dim] = sizes.items[dim] == -1 ? 1 : sizes.items[dim];
        if (sizes.items[dim] == -1) {
            TN_CHECK(ctx, inferred < 0, "shape %s has more than one -1", tn_ints_text(sizes).chars);
            inferred = dim;
        }
    }
    TN_TRY(tn_check_shape(ctx, TN_UINT8, tn_shape_sizes(shape)));
    int64_t known = 1;
    for (int dim = 0; dim < shape->rank; dim++)
        known *= shape->sizes[dim];
    TN_CHECK(ctx, inferred < 0 ? known == numel : known > 0 && numel % known == 0,
             "shape %s does not suit %" PRId64 " elements", tn_ints_text(sizes).chars, numel);
    if (inferred >= 0)
        shape->sizes[inferred] = numel / known;
    return tn_ok(ctx);
}

bool tn_view_try_reshape(TnTensor *view, TnIntList sizes) {
    int64_t strides[TN_MAX_RANK];
    bool empty = tn_numel(view) == 0;
    /* From the inside out, each new dimension is cut from a run of evenly spaced elements. */
    int source = view->rank - 1;
    int64_t run = 1, stride = 1;
    for (size_t dim = sizes.count; dim-- > 0;) {
        int64_t size = tn_max(sizes.items[dim], 1);
        for (; !empty && run % size != 0; source--) {
            if (source < 0)
                return false;
            if (run == 1 && view->sizes[source] != 1)
                stride = view->strides[source];
            else if (view->sizes[source] != 1 && !tn_runs_on(run, stride, view->strides[source]))
                return false;
            run *= view->sizes[source];
        }
        strides[dim] = stride;
        stride *= size;
        run /= size;
    }
    view->rank = (int)sizes.count;
    for (size_t dim = 0; dim < sizes.count; dim++) {
        view->sizes[dim] = sizes.items[dim];
        view->strides[dim] = strides[dim];
    }
    return true;
}
