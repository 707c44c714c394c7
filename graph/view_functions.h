/* The copying operators that can be views instead, as functions on a tensor's description. */
#ifndef TENON_GRAPH_VIEW_FUNCTIONS_H
#define TENON_GRAPH_VIEW_FUNCTIONS_H

#include "tenon/schema.h"

/*
 * Does to `*view`, which starts as the first argument, what a copying operator does to the data.
 * A reshape returns false without a failure if strides cannot express it.
 */
typedef bool TnViewFunction(TnKernelContext *ctx, const TnValue *args, TnTensor *view);

/* For an operator with TN_OP_VIEW. */
TnViewFunction *tn_view_function(const TnSchema *schema);

#endif
