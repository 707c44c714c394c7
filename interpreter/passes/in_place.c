/*
 * Turns index_put, which copies a whole key-value cache to change one row, into its in-place form.
 * Laying out puts the copy back wherever the old contents are still needed.
 */
#include "interpreter/passes/passes.h"

#include "interpreter/passes/patterns.h"

static void update(TnGraph *graph, TnNode *node, void *state) {
    (void)state;
    if (node->op != OP_INDEX_PUT || !tn_can_stand_for(node->args[0], node->outs[0]))
        return;
    TnVar *const *args = node->args;
    TnVar *updated = tn_var_like(graph, args[0]);
    if (!updated ||
        !tn_emit(graph, OP_INDEX_PUT_IN_PLACE, args, node->kernel->schema->arg_count - 1U))
        return;
    TnNode *in_place = node->previous;
    in_place->updated = updated;
    tn_add_result(in_place, updated);
    tn_replace(node->outs[0], updated);
}

bool tn_update_in_place(TnGraph *graph) {
    return tn_rewrite(graph, update, NULL);
}
