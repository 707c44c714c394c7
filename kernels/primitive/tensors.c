/* The primitives that ask about a tensor, view it, or collect the results of a loop. */
#include "runtime/layout.h"
#include "tenon/kernel.h"
#include "tenon/ops.h"

bool tn_sym_size_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, int64_t *result) {
    int wrapped;
    TN_CHECK(ctx, self->rank > 0, "self has no dimensions");
    TN_TRY(tn_wrap_dim(ctx, dim, self->rank, &wrapped));
    *result = self->sizes[wrapped];
    return true;
}

bool tn_sym_numel_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t *result) {
    (void)ctx;
    *result = tn_numel(self);
    return true;
}

bool tn_local_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar *result) {
    TN_CHECK(ctx, tn_numel(self) > 0, "self must have an element, but has shape %s",
             TN_SIZES_TEXT(self));
    *result = tn_scalar_load(self->dtype, self->data);
    return true;
}

bool tn_prim_view_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList size,
                         TnTensor *out) {
    TN_CHECK(ctx, out->dtype == self->dtype, "out must have dtype %s, not %s",
             tn_dtype_name(self->dtype), tn_dtype_name(out->dtype));
    TN_CHECK(ctx, !out->allocator, "out must not own memory, since it will borrow that of self");
    TnShape shape;
    TN_TRY(tn_resolve_sizes(ctx, size, tn_numel(self), &shape));
    TnTensor view = tn_view(self);
    TN_CHECK(ctx, tn_view_try_reshape(&view, tn_shape_sizes(&shape)),
             "the strides of self allow no view of shape %s", tn_ints_text(size).chars);
    *out = view;
    return true;
}

bool tn_prim_copy_index_kernel(TnKernelContext *ctx, TnTensor *self, const TnTensor *row,
                               int64_t index) {
    TN_CHECK(ctx, index >= 0 && index < INT64_MAX, "index must not be negative, but is %" PRId64,
             index);
    TN_CHECK(ctx, row->dtype == self->dtype, "row must have dtype %s, not %s",
             tn_dtype_name(self->dtype), tn_dtype_name(row->dtype));
    TN_CHECK(ctx,
             self->rank == row->rank + 1 &&
                 (index == 0 || tn_has_sizes(row, (TnIntList){self->sizes + 1, (size_t)row->rank})),
             "a row of shape %s does not fit self, of shape %s", TN_SIZES_TEXT(row),
             TN_SIZES_TEXT(self));
    TN_CHECK(ctx, tn_is_contiguous(self), "self must be contiguous");

    /* The first row settles the shape of a dynamic stack, and each later one lengthens it. */
    TnShape shape = {self->rank, {index + 1}};
    for (int dim = 0; dim < row->rank; dim++)
        shape.sizes[dim + 1] = row->sizes[dim];
    if (self->dynamism == TN_STATIC && index < self->sizes[0])
        shape.sizes[0] = self->sizes[0];
    TN_TRY(tn_tensor_resize(ctx, self, tn_shape_sizes(&shape)));
    TnTensor target = tn_view(self);
    TN_TRY(tn_view_select(ctx, &target, 0, index));
    TN_CHECK(ctx, !tn_spans_overlap(tn_span(&target), tn_span(row)), "row overlaps self");
    return tn_tensor_copy(ctx, &target, row);
}
