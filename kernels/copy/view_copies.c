/* Operators that copy a view of their input, or write into a view of its copy. */
#include "kernels/common/formats.h"
#include "kernels/common/working.h"
#include "runtime/arithmetic.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

static bool plan_view(TnPlan *plan, const TnTensor *view) {
    tn_plan_out(plan, 0, view->dtype, tn_sizes(view));
    return true;
}

static bool copy_view(TnKernelContext *ctx, TnTensor *out, const TnTensor *view) {
    tn_copy(ctx, out, view);
    return true;
}

bool tn_alias_copy_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return copy_view(ctx, out, self);
}

bool tn_permute_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view = tn_view(args[PERMUTE_COPY_SELF].tensor);
    return tn_view_permute(ctx, &view, args[PERMUTE_COPY_DIMS].ints) && plan_view(plan, &view);
}

bool tn_permute_copy_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList dims,
                            TnTensor *out) {
    TnTensor view = tn_view(self);
    return tn_view_permute(ctx, &view, dims) && copy_view(ctx, out, &view);
}

bool tn_transpose_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view = tn_view(args[TRANSPOSE_COPY_INT_SELF].tensor);
    return tn_view_transpose(ctx, &view, args[TRANSPOSE_COPY_INT_DIM0].integer,
                             args[TRANSPOSE_COPY_INT_DIM1].integer) &&
           plan_view(plan, &view);
}

bool tn_transpose_copy_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim0,
                              int64_t dim1, TnTensor *out) {
    TnTensor view = tn_view(self);
    return tn_view_transpose(ctx, &view, dim0, dim1) && copy_view(ctx, out, &view);
}

bool tn_t_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view = tn_view(args[T_COPY_SELF].tensor);
    TN_CHECK(ctx, view.rank <= 2, "expected self to have at most 2 dimensions, found %d",
             view.rank);
    return tn_view_transpose(ctx, &view, 0, -1) && plan_view(plan, &view);
}

bool tn_t_copy_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return tn_transpose_copy_kernel(ctx, self, 0, -1, out);
}

bool tn_expand_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view = tn_view(args[EXPAND_COPY_SELF].tensor);
    return tn_view_expand(ctx, &view, args[EXPAND_COPY_SIZE].ints) && plan_view(plan, &view);
}

bool tn_expand_copy_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList size,
                           bool implicit, TnTensor *out) {
    (void)size, (void)implicit;
    return copy_view(ctx, out, self);
}

/* Copies elements in row-major order between two shapes. */
static bool copy_reshaped(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    TnTensor view = tn_view(self);
    if (tn_view_try_reshape(&view, tn_sizes(out)))
        return copy_view(ctx, out, &view);
    view = tn_view(out);
    if (tn_view_try_reshape(&view, tn_sizes(self)))
        return copy_view(ctx, &view, self);
    return tn_dense_input(ctx, self, self->dtype, tn_sizes(self), &view) &&
           tn_view_try_reshape(&view, tn_sizes(out)) && copy_view(ctx, out, &view);
}

bool tn_view_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[VIEW_COPY_SELF].tensor,
                   *out = tn_optional_tensor(&args[VIEW_COPY_OUT]);
    TnShape shape;
    TN_TRY(tn_resolve_sizes(ctx, args[VIEW_COPY_SIZE].ints, tn_numel(self), &shape));
    if (out && !(tn_has_sizes(out, tn_shape_sizes(&shape)) && tn_is_contiguous(out)))
        tn_plan_dense_input(plan, self, self->dtype, tn_numel(self));
    tn_plan_out(plan, 0, self->dtype, tn_shape_sizes(&shape));
    return true;
}

bool tn_view_copy_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList size,
                         TnTensor *out) {
    (void)size;
    return copy_reshaped(ctx, self, out);
}

bool tn_squeeze_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view = tn_view(args[SQUEEZE_COPY_DIM_SELF].tensor);
    TnIntList dims = args[SQUEEZE_COPY_DIM_DIM].tag == TN_TAG_INT
                         ? (TnIntList){&args[SQUEEZE_COPY_DIM_DIM].integer, 1}
                         : args[SQUEEZE_COPY_DIMS_DIM].ints;
    return tn_view_squeeze(ctx, &view, dims) && plan_view(plan, &view);
}

bool tn_unsqueeze_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view = tn_view(args[UNSQUEEZE_COPY_SELF].tensor);
    return tn_view_unsqueeze(ctx, &view, args[UNSQUEEZE_COPY_DIM].integer) &&
           plan_view(plan, &view);
}

/* Unsqueezing too: the out's shape says all. */
bool tn_squeeze_copy_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                            TnTensor *out) {
    (void)dim;
    return copy_reshaped(ctx, self, out);
}

bool tn_select_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view = tn_view(args[SELECT_COPY_INT_SELF].tensor);
    return tn_view_select(ctx, &view, args[SELECT_COPY_INT_DIM].integer,
                          args[SELECT_COPY_INT_INDEX].integer) &&
           plan_view(plan, &view);
}

bool tn_select_copy_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, int64_t index,
                           TnTensor *out) {
    TnTensor view = tn_view(self);
    return tn_view_select(ctx, &view, dim, index) && copy_view(ctx, out, &view);
}

static bool slice(TnKernelContext *ctx, TnTensor *view, int64_t dim, const int64_t *start,
                  const int64_t *end, int64_t step) {
    return tn_view_slice(ctx, view, dim, start ? *start : 0, end ? *end : INT64_MAX, step);
}

/* `args` are dim, start, end and step. */
static bool slice_by(TnKernelContext *ctx, TnTensor *view, const TnValue *args) {
    return slice(ctx, view, args[SLICE_SCATTER_SELF].integer,
                 tn_optional_int(&args[SLICE_SCATTER_SRC]),
                 tn_optional_int(&args[SLICE_SCATTER_DIM]), args[SLICE_SCATTER_START].integer);
}

bool tn_slice_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view = tn_view(args[SLICE_COPY_TENSOR_SELF].tensor);
    return slice_by(ctx, &view, &args[SLICE_COPY_TENSOR_DIM]) && plan_view(plan, &view);
}

bool tn_slice_copy_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim,
                          const int64_t *start, const int64_t *end, int64_t step, TnTensor *out) {
    TnTensor view = tn_view(self);
    return slice(ctx, &view, dim, start, end, step) && copy_view(ctx, out, &view);
}

static bool narrow(TnKernelContext *ctx, TnTensor *view, int64_t dim, int64_t start,
                   int64_t length) {
    int wrapped;
    TN_CHECK(ctx, view->rank > 0, "cannot narrow a 0-d tensor");
    TN_TRY(tn_wrap_dim(ctx, dim, view->rank, &wrapped));
    int64_t size = view->sizes[wrapped], first = start < 0 ? start + size : start;
    TN_CHECK(ctx, first >= 0 && length >= 0 && length <= size - first,
             "start %" PRId64 " and length %" PRId64 " do not fit dim %d of size %" PRId64, start,
             length, wrapped, size);
    tn_view_narrow(view, wrapped, first, length);
    return true;
}

bool tn_narrow_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view = tn_view(args[NARROW_COPY_SELF].tensor);
    return narrow(ctx, &view, args[NARROW_COPY_DIM].integer, args[NARROW_COPY_START].integer,
                  args[NARROW_COPY_LENGTH].integer) &&
           plan_view(plan, &view);
}

bool tn_narrow_copy_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, int64_t start,
                           int64_t length, TnTensor *out) {
    TnTensor view = tn_view(self);
    return narrow(ctx, &view, dim, start, length) && copy_view(ctx, out, &view);
}

static bool append_dim(TnKernelContext *ctx, TnTensor *view, int64_t size, int64_t stride) {
    TN_TRY(tn_view_unsqueeze(ctx, view, -1));
    view->sizes[view->rank - 1] = size;
    view->strides[view->rank - 1] = stride;
    return true;
}

static bool diagonal(TnKernelContext *ctx, TnTensor *view, int64_t offset, int64_t dim1,
                     int64_t dim2) {
    int rows, cols;
    TN_TRY(tn_wrap_dim(ctx, dim1, view->rank, &rows) && tn_wrap_dim(ctx, dim2, view->rank, &cols));
    TN_CHECK(ctx, rows != cols, "expected dim1 and dim2 to differ, but both are %d", rows);
    offset = tn_max(-view->sizes[rows], tn_min(offset, view->sizes[cols]));
    int64_t row = tn_max(-offset, 0), col = tn_max(offset, 0);
    int64_t length = tn_min(view->sizes[rows] - row, view->sizes[cols] - col);
    int64_t stride = length > 1 ? view->strides[rows] + view->strides[cols] : 1;
    tn_view_narrow(view, rows, length > 0 ? row : 0, 1);
    tn_view_narrow(view, cols, length > 0 ? col : 0, 1);
    return tn_view_squeeze(ctx, view, TN_INTS(rows, cols)) && append_dim(ctx, view, length, stride);
}

bool tn_diagonal_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view = tn_view(args[DIAGONAL_COPY_SELF].tensor);
    return diagonal(ctx, &view, args[DIAGONAL_COPY_OFFSET].integer,
                    args[DIAGONAL_COPY_DIM1].integer, args[DIAGONAL_COPY_DIM2].integer) &&
           plan_view(plan, &view);
}

bool tn_diagonal_copy_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t offset,
                             int64_t dim1, int64_t dim2, TnTensor *out) {
    TnTensor view = tn_view(self);
    return diagonal(ctx, &view, offset, dim1, dim2) && copy_view(ctx, out, &view);
}

static bool unfold(TnKernelContext *ctx, TnTensor *view, int64_t dimension, int64_t size,
                   int64_t step) {
    int dim;
    TN_TRY(tn_wrap_dim(ctx, dimension, view->rank, &dim));
    int64_t length = view->rank > 0 ? view->sizes[dim] : 1;
    TN_CHECK(ctx, size >= 0 && size <= length,
             "expected a size in [0, %" PRId64 "], found %" PRId64, length, size);
    TN_CHECK(ctx, step > 0, "expected a positive step, found %" PRId64, step);
    if (view->rank == 0)
        return append_dim(ctx, view, size, 1);
    TN_CHECK(ctx, length - size < INT64_MAX, "there are too many windows");
    TN_TRY(append_dim(ctx, view, size, view->strides[dim]));
    view->sizes[dim] = (length - size) / step + 1;
    if (view->sizes[dim] > 1)
        view->strides[dim] *= step;
    return true;
}

bool tn_unfold_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view = tn_view(args[UNFOLD_COPY_SELF].tensor);
    return unfold(ctx, &view, args[UNFOLD_COPY_DIMENSION].integer, args[UNFOLD_COPY_SIZE].integer,
                  args[UNFOLD_COPY_STEP].integer) &&
           plan_view(plan, &view);
}

bool tn_unfold_copy_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dimension,
                           int64_t size, int64_t step, TnTensor *out) {
    TnTensor view = tn_view(self);
    return unfold(ctx, &view, dimension, size, step) && copy_view(ctx, out, &view);
}

static bool as_real(TnKernelContext *ctx, TnTensor *view) {
    view->dtype = tn_real_dtype(view->dtype);
    for (int dim = 0; dim < view->rank; dim++)
        view->strides[dim] *= 2;
    return append_dim(ctx, view, 2, 1);
}

bool tn_view_as_real_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view = tn_view(args[VIEW_AS_REAL_COPY_SELF].tensor);
    return as_real(ctx, &view) && plan_view(plan, &view);
}

bool tn_view_as_real_copy_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    TnTensor view = tn_view(self);
    return as_real(ctx, &view) && copy_view(ctx, out, &view);
}

bool tn_view_as_complex_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[VIEW_AS_COMPLEX_COPY_SELF].tensor;
    TN_CHECK(ctx, self->rank > 0 && self->sizes[self->rank - 1] == 2,
             "expected the last size of 'self' to be 2, found shape %s", TN_SIZES_TEXT(self));
    tn_plan_out(plan, 0, tn_promote_dtypes(self->dtype, TN_COMPLEX64),
                (TnIntList){self->sizes, (size_t)self->rank - 1});
    return true;
}

bool tn_view_as_complex_copy_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    TnTensor parts = tn_view(out);
    return as_real(ctx, &parts) && copy_view(ctx, &parts, self);
}

bool tn_view_dtype_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[VIEW_COPY_DTYPE_SELF].tensor;
    TnOutSpec *out =
        tn_plan_out(plan, 0, (TnDtype)args[VIEW_COPY_DTYPE_DTYPE].integer, tn_sizes(self));
    const int64_t from = (int64_t)tn_dtype_size(self->dtype),
                  to = (int64_t)tn_dtype_size(out->dtype);
    if (from == to)
        return true;
    TN_CHECK(ctx, self->rank > 0 && self->sizes[self->rank - 1] * from % to == 0,
             "expected the last dimension of %s%s to hold whole elements of %s",
             tn_dtype_name(self->dtype), TN_SIZES_TEXT(self), tn_dtype_name(out->dtype));
    out->shape.sizes[self->rank - 1] = self->sizes[self->rank - 1] * from / to;
    return true;
}

/* Both are contiguous. Bytes that become bools are made 0 or 1. */
bool tn_view_dtype_copy_kernel(TnKernelContext *ctx, const TnTensor *self, TnDtype dtype,
                               TnTensor *out) {
    TnTensor from = {self->data, TN_UINT8, 1, .sizes = {(int64_t)tn_nbytes(self)}, .strides = {1}};
    TnTensor to = from;
    to.data = out->data;
    to.dtype = dtype == TN_BOOL ? TN_BOOL : TN_UINT8;
    return copy_view(ctx, &to, &from);
}

/* How many elements past its data pointer a tensor's highest element lies; -1 if it has none. */
static int64_t highest_offset(const TnTensor *tensor) {
    int64_t offset = 0;
    for (int dim = 0; dim < tensor->rank; dim++)
        offset += (tensor->sizes[dim] - 1) * tn_max(tensor->strides[dim], 0);
    return tn_numel(tensor) > 0 ? offset : -1;
}

static bool as_strided(TnKernelContext *ctx, const TnTensor *self, TnIntList size, TnIntList stride,
                       const int64_t *storage_offset, TnTensor *view) {
    int64_t offset = storage_offset ? *storage_offset : 0;
    TN_CHECK(ctx, offset >= 0, "storage_offset %" PRId64 " is negative", offset);
    TN_TRY(tn_strided_view(ctx, view, self->dtype, size, stride));
    if (tn_numel(view) == 0)
        return true;
    TN_CHECK(ctx, offset <= highest_offset(self) - highest_offset(view),
             "size %s and stride %s from offset %" PRId64 " reach beyond the %" PRId64
             " elements that self spans",
             tn_ints_text(size).chars, tn_ints_text(stride).chars, offset,
             highest_offset(self) + 1);
    if (self->data)
        view->data = (char *)self->data + (size_t)offset * tn_dtype_size(self->dtype);
    return true;
}

bool tn_as_strided_copy_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor view;
    return as_strided(ctx, args[AS_STRIDED_COPY_SELF].tensor, args[AS_STRIDED_COPY_SIZE].ints,
                      args[AS_STRIDED_COPY_STRIDE].ints,
                      tn_optional_int(&args[AS_STRIDED_COPY_STORAGE_OFFSET]), &view) &&
           plan_view(plan, &view);
}

bool tn_as_strided_copy_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList size,
                               TnIntList stride, const int64_t *storage_offset, TnTensor *out) {
    TnTensor view;
    return as_strided(ctx, self, size, stride, storage_offset, &view) && copy_view(ctx, out, &view);
}

static bool plan_replacement(TnKernelContext *ctx, const TnValue *args, const TnTensor *part,
                             TnPlan *plan) {
    TN_CHECK(ctx, tn_has_sizes(args[SELECT_SCATTER_SRC].tensor, tn_sizes(part)),
             "expected src of shape %s, found %s", TN_SIZES_TEXT(part),
             TN_SIZES_TEXT(args[SELECT_SCATTER_SRC].tensor));
    return plan_view(plan, args[SELECT_SCATTER_SELF].tensor);
}

/* `part` is a view of the out. If `src` is the out, the part is all of it. */
static bool replace(TnKernelContext *ctx, const TnTensor *self, const TnTensor *src, TnTensor *part,
                    TnTensor *out) {
    if (tn_numel(part) < tn_numel(out))
        tn_copy(ctx, out, self);
    return copy_view(ctx, part, src);
}

bool tn_select_scatter_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor part = tn_view(args[SELECT_SCATTER_SELF].tensor);
    return tn_view_select(ctx, &part, args[SELECT_SCATTER_DIM].integer,
                          args[SELECT_SCATTER_INDEX].integer) &&
           plan_replacement(ctx, args, &part, plan);
}

bool tn_select_scatter_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *src,
                              int64_t dim, int64_t index, TnTensor *out) {
    TnTensor part = tn_view(out);
    return tn_view_select(ctx, &part, dim, index) && replace(ctx, self, src, &part, out);
}

bool tn_slice_scatter_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor part = tn_view(args[SLICE_SCATTER_SELF].tensor);
    return slice_by(ctx, &part, &args[SLICE_SCATTER_DIM]) &&
           plan_replacement(ctx, args, &part, plan);
}

bool tn_slice_scatter_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *src,
                             int64_t dim, const int64_t *start, const int64_t *end, int64_t step,
                             TnTensor *out) {
    TnTensor part = tn_view(out);
    return slice(ctx, &part, dim, start, end, step) && replace(ctx, self, src, &part, out);
}
