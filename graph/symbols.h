/*
 * What is known of the sizes of dynamic tensors.
 *
 * A dynamic tensor is described by its bounds, and two dimensions with the same bound may differ in
 * any run. So each dimension, and each int that varies, has a symbol. Symbols are joined when a
 * call proves them equal, and a pass that needs two sizes to be equal asks here.
 */
#ifndef TENON_GRAPH_SYMBOLS_H
#define TENON_GRAPH_SYMBOLS_H

#include "graph/graph.h"

/* Whether a dimension has the size of its bound in every run. */
bool tn_size_is_known(const TnVar *var, int dim);

/* Whether two dimensions have the same size in every run. Negative ones count from the end. */
bool tn_sizes_are_equal(const TnVar *a, int a_dim, const TnVar *b, int b_dim);

/* Notes what a call proves of the sizes of its outs. */
void tn_learn_sizes(const TnNode *node);

/* Notes that two variables have the same value. */
void tn_share_sizes(const TnVar *a, const TnVar *b);

#endif
