/* What views do to the tensors of a graph. */
#ifndef TENON_GRAPH_VIEWS_H
#define TENON_GRAPH_VIEWS_H

#include "graph/graph.h"
#include "graph/view_functions.h"

/* The same sizes, and the same strides where they matter. */
bool tn_same_layout(const TnTensor *a, const TnTensor *b);

/* Whether `with` can stand for `var`, as far as dtype, bounds and dynamism go. */
bool tn_can_stand_for(const TnVar *with, const TnVar *var);

/* Whether both are tensors, with the same bounds. Either may be NULL. */
bool tn_same_sizes(const TnVar *a, const TnVar *b);

/* The wrapped dimensions of a permutation, if they are constant and valid. It may be NULL. */
bool tn_permutation(const TnNode *permute, int64_t *dims);

/*
 * Applies a view node to `*view`, which starts in the shape of its input, if all its other
 * arguments are constant and the result has the shape of its out. Never leaves a failure in the
 * context.
 */
bool tn_apply_view(TnGraph *graph, const TnNode *node, TnTensor *view);

#endif
