/* Building a graph: its inputs, calls, control flow and outputs. graph.h says what NULL means. */
#ifndef TENON_GRAPH_BUILDER_H
#define TENON_GRAPH_BUILDER_H

#include "graph/variables.h"

/* The most regions that may lie one within another. */
enum { TN_DEEPEST_REGION = 16 };

/* The inputs are variables that no node produces. The list is copied. */
bool tn_graph_set_inputs(TnGraph *graph, TnVarList inputs);

/* Makes `initial`, which no node produces, a state. Set its `final` before the outputs. */
TnState *tn_add_state(TnGraph *graph, TnVar *initial);

/* Completes the graph. Each output gets the strides of its layout; without those, it is contiguous.
 */
bool tn_graph_set_outputs(TnGraph *graph, TnVarList outputs, TnVar *const *layouts);

/*
 * Adds a call at the cursor, with a variable for each argument of the schema. Those for the outs
 * become the node's own. It makes one for each in-place argument, and for a returned number.
 */
TnNode *tn_add_node(TnGraph *graph, const TnKernel *kernel, TnVar *const *args);

/*
 * The same from the inputs alone, of which the last may be left to their defaults. tn_infer() gives
 * the outs, at the inputs' bounds. So no shape may depend on data, or on a number that varies.
 */
TnNode *tn_add_call(TnGraph *graph, const TnKernel *kernel, TnVarList inputs);

/* tn_add_call() of a built-in. Returns its first out. */
TnVar *tn_emit(TnGraph *graph, TnOp op, TnVarList inputs);
#define TN_EMIT(graph, op, ...) tn_emit(graph, op, TN_VARS(__VA_ARGS__))

/* The same with one out, `out`, where the caller knows more of it than inference would. */
TnVar *tn_emit_into(TnGraph *graph, TnVar *out, TnOp op, TnVarList inputs);
#define TN_EMIT_INTO(graph, out, op, ...) tn_emit_into(graph, out, op, TN_VARS(__VA_ARGS__))

/* The same with an out that has the shape of `like`. */
#define TN_EMIT_LIKE(graph, like, op, ...)                                                         \
    TN_EMIT_INTO(graph, tn_var_like(graph, like), op, __VA_ARGS__)

/* tn_add_node() of a built-in. */
TnNode *tn_emit_node(TnGraph *graph, TnOp op, TnVar *const *args);

/* The call of `node`, which has one out, on another first argument and so in that one's dtype. */
TnVar *tn_emit_again(TnGraph *graph, const TnNode *node, TnVar *self);

/* A copy into `out`, with the strides that it has, that no pass will take away. */
TnVar *tn_emit_copy(TnGraph *graph, TnVar *var, TnVar *out);

/* A tensor as `dtype`: itself, if it has that already. */
TnVar *tn_emit_cast(TnGraph *graph, TnVar *var, TnDtype dtype);

/*
 * A `cond`: nodes added after tn_begin_then() run if `condition`, a bool or a tensor of bools, is
 * true throughout, and those after tn_begin_else() otherwise. Each branch gives a result for each
 * of `outs`, which are new variables.
 */
bool tn_begin_then(TnGraph *graph, TnVar *condition);
bool tn_begin_else(TnGraph *graph, TnVarList then_results);
bool tn_end_cond(TnGraph *graph, TnVarList else_results, TnVarList outs);

/*
 * A loop, as `map` and `scan` need: its body runs until `stop` is true, and at least once. The body
 * reads `carried`, which are new variables. They start as `initial`, or as anything where that is
 * None, and then take the `results` of the previous round. Returns the last round's.
 */
bool tn_begin_loop(TnGraph *graph, TnVarList initial, TnVarList carried);
TnVar **tn_end_loop(TnGraph *graph, TnVarList results, TnVar *stop);

/* For the two files that implement the above. */

/* What stands for `var` in `region`: itself, or a parameter if it is from outside. */
TnVar *tn_capture(TnGraph *graph, TnRegion *region, TnVar *var);

/* Makes `node` the producer of `var`. Its `outs` must have room. */
static inline void tn_adopt(TnNode *node, TnRegion *region, TnVar *var) {
    node->outs[node->out_count++] = var;
    var->producer = node;
    var->region = region;
}

#endif
