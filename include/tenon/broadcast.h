/* Broadcasting by NumPy's and PyTorch's rules. Nothing here allocates or reads tensor data. */
#ifndef TENON_BROADCAST_H
#define TENON_BROADCAST_H

#include "tenon/tensor.h"

TN_BEGIN_DECLS

/* Whether `from` can be stretched to exactly `to`. */
TN_API bool tn_broadcastable_to(TnIntList from, TnIntList to);

/* Whether both can be stretched to one shape. */
TN_API bool tn_broadcastable(TnIntList a, TnIntList b);

/* Their common shape, or a failure. Either list may point into `common`. */
TN_API bool tn_broadcast_sizes(TnKernelContext *ctx, TnIntList a, TnIntList b, TnShape *common);

/* Makes `view` show `tensor`, whose data it borrows, stretched to `sizes`. They may be the same. */
TN_API bool tn_broadcast_view(TnKernelContext *ctx, const TnTensor *tensor, TnIntList sizes,
                              TnTensor *view);

/*
 * The element offset from `tensor->data` of `index`, a position in any shape that the tensor
 * broadcasts to.
 */
TN_API int64_t tn_index_to_offset(const TnTensor *tensor, TnIntList index);

/* The position of the element that is number `offset`, in row-major order, of a shape. */
TN_API void tn_offset_to_index(TnIntList sizes, int64_t offset, int64_t *index);

TN_END_DECLS
#endif
