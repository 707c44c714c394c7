/* Broadcasting: shapes are aligned at their last dimension, and a size of 1 stretches. */
#include "tenon/broadcast.h"

#include "runtime/layout.h"
#include "tenon/view.h"

/* Dimensions that a shape lacks have size 1. */
static int64_t size_from_end(TnIntList sizes, size_t back) {
    return back < sizes.count ? sizes.items[sizes.count - 1 - back] : 1;
}

bool tn_broadcastable_to(TnIntList from, TnIntList to) {
    for (size_t back = 0; back < from.count; back++)
        if (size_from_end(from, back) != 1 && size_from_end(from, back) != size_from_end(to, back))
            return false;
    return from.count <= to.count;
}

bool tn_broadcastable(TnIntList a, TnIntList b) {
    for (size_t back = 0; back < a.count; back++) {
        int64_t a_size = size_from_end(a, back), b_size = size_from_end(b, back);
        if (a_size != b_size && a_size != 1 && b_size != 1)
            return false;
    }
    return true;
}

bool tn_broadcast_sizes(TnKernelContext *ctx, TnIntList a, TnIntList b, TnShape *common) {
    size_t rank = a.count > b.count ? a.count : b.count;
    TN_TRY(tn_ok(ctx) && tn_check_rank(ctx, rank));
    TN_CHECK(ctx, tn_broadcastable(a, b), "shapes %s and %s cannot be broadcast together",
             tn_ints_text(a).chars, tn_ints_text(b).chars);
    /* From the back, so that a list inside `common` is read before it is overwritten. */
    for (size_t back = 0; back < rank; back++) {
        int64_t a_size = size_from_end(a, back);
        common->sizes[rank - 1 - back] = a_size == 1 ? size_from_end(b, back) : a_size;
    }
    common->rank = (int)rank;
    return true;
}

bool tn_broadcast_view(TnKernelContext *ctx, const TnTensor *tensor, TnIntList sizes,
                       TnTensor *view) {
    TN_TRY(tn_ok(ctx) && tn_check_shape(ctx, tensor->dtype, sizes));
    TN_CHECK(ctx, tn_broadcastable_to(tn_sizes(tensor), sizes),
             "shape %s cannot be broadcast to %s", TN_SIZES_TEXT(tensor),
             tn_ints_text(sizes).chars);
    TnTensor stretched = tn_view(tensor);
    stretched.rank = (int)sizes.count;
    for (int dim = 0; dim < stretched.rank; dim++) {
        int source = dim - (stretched.rank - tensor->rank);
        bool kept = source >= 0 && tensor->sizes[source] == sizes.items[dim];
        stretched.sizes[dim] = sizes.items[dim];
        stretched.strides[dim] = kept ? tensor->strides[source] : 0;
    }
    *view = stretched;
    return true;
}

int64_t tn_index_to_offset(const TnTensor *tensor, TnIntList index) {
    int64_t offset = 0;
    for (int dim = 0; dim < tensor->rank; dim++)
        if (tensor->sizes[dim] != 1)
            offset +=
                index.items[index.count - (size_t)(tensor->rank - dim)] * tensor->strides[dim];
    return offset;
}

void tn_offset_to_index(TnIntList sizes, int64_t offset, int64_t *index) {
    for (size_t dim = sizes.count; dim-- > 0;) {
        int64_t size = sizes.items[dim] > 0 ? sizes.items[dim] : 1;
        index[dim] = offset % size;
        offset /= size;
    }
}

void *tn_tensor_element(const TnTensor *tensor, int64_t index) {
    int64_t position[TN_MAX_RANK];
    tn_offset_to_index(tn_sizes(tensor), index, position);
    int64_t offset = tn_index_to_offset(tensor, (TnIntList){position, (size_t)tensor->rank});
    return (char *)tensor->data + offset * (int64_t)tn_dtype_size(tensor->dtype);
}

bool tn_view_expand(TnKernelContext *ctx, TnTensor *view, TnIntList sizes) {
    TN_TRY(tn_check_rank(ctx, sizes.count));
    TnShape shape = {.rank = (int)sizes.count};
    for (int dim = 0; dim < shape.rank; dim++) {
        int source = dim - (shape.rank - view->rank);
        bool kept = sizes.items[dim] == -1 && source >= 0;
        shape.sizes[dim] = kept ? view->sizes[source] : sizes.items[dim];
    }
    return tn_broadcast_view(ctx, view, tn_shape_sizes(&shape), view);
}
