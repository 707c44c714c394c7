/* The passes, in the order in which they first run. Each returns false on failure. */
#ifndef TENON_INTERPRETER_PASSES_PASSES_H
#define TENON_INTERPRETER_PASSES_PASSES_H

#include "interpreter/passes/graph.h"

/*
 * Recovers the graph from a method's steps. If the method cannot be a graph, this and the passes
 * after it return false with the context still ok and the reason in `method->unoptimised`.
 */
bool tn_build_graph(TnGraph *graph);

bool tn_simplify(TnGraph *graph);
bool tn_merge_duplicates(TnGraph *graph);
bool tn_fold_constants(TnGraph *graph);
bool tn_fuse_activations(TnGraph *graph);
bool tn_fuse_rms_norm(TnGraph *graph);
bool tn_fuse_attention(TnGraph *graph);
bool tn_fuse_products(TnGraph *graph);
bool tn_fuse_epilogues(TnGraph *graph);
bool tn_pack_weights(TnGraph *graph);
bool tn_fuse_chains(TnGraph *graph);

/* Gives every tensor strides and a buffer, and turns what it can into views. */
bool tn_lay_out(TnGraph *graph);

/* Gives every buffer a place in the arena. */
bool tn_plan_memory(TnGraph *graph);
size_t tn_buffer_offset(const TnBuffer *buffer);

/* Replaces the method's code with the graph's. */
bool tn_lower_graph(TnGraph *graph);

/* Makes a call whose inputs are constant, and its outs constant. Those without data get some. */
bool tn_compute_now(TnGraph *graph, TnNode *node);

/* Gives up on the method, for `reason`. Returns false. */
static inline bool tn_leave_method(TnGraph *graph, const char *reason) {
    graph->method->unoptimised = reason;
    return false;
}

#endif
