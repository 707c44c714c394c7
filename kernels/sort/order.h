/*
 * Putting a sequence in order, wholly or in part. Equal elements keep their order, and the time is
 * at worst linear in the length, as all of it goes by the digits of integer keys.
 */
#ifndef TENON_KERNELS_SORT_ORDER_H
#define TENON_KERNELS_SORT_ORDER_H

#include "kernels/sort/order_loops.h"
#include "tenon/context.h"
#include "tenon/dtype.h"

/* The loops for the compute type of `dtype`. */
const TnOrderLoops *tn_order_loops(TnIsa isa, TnDtype dtype);

/* Bytes of workspace for the `count` first of `length` elements; for a median, count them all. */
size_t tn_order_workspace(int64_t length, int64_t count);

/* The indices of the `count` > 0 elements that come first, in order. They lie in `workspace`. */
const int64_t *tn_order_first(TnIsa isa, TnDtype dtype, const TnSequence *sequence, int64_t count,
                              void *workspace);

/* The index of the element that has `rank` others before it; or with `nan_wins`, of the first NaN.
 */
int64_t tn_order_select(TnIsa isa, TnDtype dtype, const TnSequence *sequence, int64_t rank,
                        bool nan_wins, void *workspace);

#endif
