/*
 * What rules recognise nodes with, and make common ones with. All accept NULL.
 *
 * tn_same_sizes() and tn_can_stand_for() compare bounds. That settles the sizes only for the
 * operands of an elementwise call, where equal bounds mean that neither broadcasts. Across a view,
 * ask symbols.h.
 */
#ifndef TENON_GRAPH_PASSES_PATTERNS_H
#define TENON_GRAPH_PASSES_PATTERNS_H

#include "graph/builder.h"
#include "graph/rewrite.h"
#include "graph/views.h"

/* The node that produces `var` as its first out, if it is an `op`. */
TnNode *tn_made_by(const TnVar *var, TnOp op);

/* The same, if only one thing uses `var`. */
TnNode *tn_made_only_by(const TnVar *var, TnOp op);

bool tn_is_float32(const TnVar *var);

/* A constant number, or a constant real tensor whose elements are all one and the same. */
bool tn_constant_number(const TnVar *var, double *number);
bool tn_is_number(const TnVar *var, double number);

/* Whether a list of ints is constant, and has only ones. */
bool tn_is_all_ones(const TnVar *list);

/* Whether `var` is a constant that names the last dimension of `tensor`. */
bool tn_is_last_dim(const TnVar *var, const TnVar *tensor);

/* The float32 x, if `var` is x + number or x * number, in any spelling, with the shape of x. */
TnVar *tn_match_offset(const TnVar *var, double *number);
TnVar *tn_match_scaling(const TnVar *var, double *number);

/* Whether `var` is a float32 a + b, a - b or a * b of tensors, as `op` says. */
bool tn_match_pair(const TnVar *var, TnOp op, TnVar *operands[2]);

/* The int variable that one of a tensor's sizes is known to be, or NULL. */
TnVar *tn_named_size(TnGraph *graph, const TnVar *var, int dim);

/* A list that reshapes to the shape of `var` at any size, or NULL if too little is known of it. */
TnVar *tn_named_sizes(TnGraph *graph, const TnVar *var);

TnVar *tn_emit_reshape(TnGraph *graph, TnVar *var, TnIntList sizes);
TnVar *tn_emit_permute(TnGraph *graph, TnVar *var, TnIntList dims);
TnVar *tn_emit_select(TnGraph *graph, TnVar *var, int dim, int64_t index);

#endif
