/* Each function takes the arguments of the operator that it stands in for. */
#include "graph/view_functions.h"

#include "tenon/ops_names.h"
#include "tenon/view.h"

static bool reshape(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    TnShape shape;
    return tn_resolve_sizes(ctx, args[VIEW_COPY_SIZE].ints, tn_numel(view), &shape) &&
           tn_view_try_reshape(view, tn_shape_sizes(&shape));
}

static bool permute(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    return tn_view_permute(ctx, view, args[PERMUTE_COPY_DIMS].ints);
}

static bool transpose(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    return tn_view_transpose(ctx, view, args[TRANSPOSE_COPY_INT_DIM0].integer,
                             args[TRANSPOSE_COPY_INT_DIM1].integer);
}

static bool expand(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    return tn_view_expand(ctx, view, args[EXPAND_COPY_SIZE].ints);
}

static bool slice(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    const int64_t *start = tn_optional_int(&args[SLICE_COPY_TENSOR_START]);
    const int64_t *end = tn_optional_int(&args[SLICE_COPY_TENSOR_END]);
    return tn_view_slice(ctx, view, args[SLICE_COPY_TENSOR_DIM].integer, start ? *start : 0,
                         end ? *end : INT64_MAX, args[SLICE_COPY_TENSOR_STEP].integer);
}

static bool select_index(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    return tn_view_select(ctx, view, args[SELECT_COPY_INT_DIM].integer,
                          args[SELECT_COPY_INT_INDEX].integer);
}

static bool squeeze(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    return tn_view_squeeze(ctx, view, args[SQUEEZE_COPY_DIMS_DIM].ints);
}

static bool unsqueeze(TnKernelContext *ctx, const TnValue *args, TnTensor *view) {
    return tn_view_unsqueeze(ctx, view, args[UNSQUEEZE_COPY_DIM].integer);
}

TnViewFunction *tn_view_function(const TnSchema *schema) {
    switch (schema->op) {
    case OP_VIEW_COPY: return reshape;
    case OP_PERMUTE_COPY: return permute;
    case OP_TRANSPOSE_COPY_INT: return transpose;
    case OP_EXPAND_COPY: return expand;
    case OP_SLICE_COPY_TENSOR: return slice;
    case OP_SELECT_COPY_INT: return select_index;
    case OP_SQUEEZE_COPY_DIMS: return squeeze;
    case OP_UNSQUEEZE_COPY: return unsqueeze;
    default: return NULL;
    }
}
