/* The copying operators that can be views instead, as functions on a tensor's description. */
#ifndef TENON_INTERPRETER_PASSES_VIEWS_H
#define TENON_INTERPRETER_PASSES_VIEWS_H

#include "interpreter/passes/graph.h"

/* For an operator with TN_IS_VIEW. A reshape fails where strides cannot express it. */
TnViewFunction *tn_view_function(TnOp op);

/*
 * Applies a view node to `*view`, which starts as its input, if all its other arguments are
 * constant and the result is what the file says. Never leaves a failure in the context.
 */
bool tn_apply_view(TnGraph *graph, const TnNode *node, TnTensor *view);

#endif
