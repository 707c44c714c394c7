/*
 * The passes. Each returns false on failure or, with the context still ok, after tn_refuse(). The
 * graph is then fit only to be released.
 */
#ifndef TENON_GRAPH_PASSES_PASSES_H
#define TENON_GRAPH_PASSES_PASSES_H

#include "graph/graph.h"

typedef bool TnPass(TnGraph *graph);

TnPass tn_simplify, tn_merge_duplicates, tn_fold_constants, tn_fold_all_but_weights;
TnPass tn_widen_halves, tn_keep_codes, tn_fuse_narrow_products, tn_fuse_requantizing;
TnPass tn_fuse_activations, tn_fuse_rms_norm, tn_fuse_rotary, tn_fuse_attention, tn_fuse_products,
    tn_fuse_epilogues;
TnPass tn_pack_weights, tn_fuse_chains;

/* Only plans the memory, for a graph that is to run as it was built. */
bool tn_plan_graph(TnGraph *graph);

/*
 * Runs all of them in order, and then plans the memory. If `check` is not NULL, it runs first and
 * again after each.
 */
bool tn_optimise_graph(TnGraph *graph, TnPass *check);

/* Lists of packed weights, chosen by the address of the plain ones. Zero it, then set `slab`. */
typedef struct TnPackedWeight TnPackedWeight;
struct TnPackedSet {
    TnSlab *slab;
    const TnPackedWeight *lists[509];
};

/* Makes a call whose inputs are constant, and its outs constant. Those without data get some. */
bool tn_compute_now(TnGraph *graph, TnNode *node);

#endif
