/* The order of the passes. */
#include "graph/passes/passes.h"

#include "graph/memory/memory.h"

static TnPass *const passes[] = {
    tn_simplify,
    tn_merge_duplicates,

    /* Narrow weights must meet their products before folding would widen them. */
    tn_fold_all_but_weights,
    tn_widen_halves,
    tn_keep_codes,
    tn_fuse_narrow_products,
    tn_fold_constants,

    tn_fuse_activations,
    tn_fuse_rms_norm,
    tn_fuse_rotary,
    tn_fuse_attention,
    tn_fuse_products,
    tn_fuse_epilogues,
    tn_fuse_requantizing,

    /* Fusing leaves views side by side, views of constants, and weights to pack. */
    tn_simplify,
    tn_merge_duplicates,
    tn_fold_constants,

    tn_pack_weights,
    tn_fuse_chains,
    tn_lay_out,
    tn_plan_memory,
};

bool tn_plan_graph(TnGraph *graph) {
    return tn_lay_out(graph) && tn_plan_memory(graph);
}

bool tn_optimise_graph(TnGraph *graph, TnPass *check) {
    TN_TRY(!check || check(graph));
    for (size_t i = 0; i < TN_COUNT(passes); i++)
        TN_TRY(passes[i](graph) && (!check || check(graph)));
    return true;
}
