/* Changing a graph. A node is dropped as soon as it is pure and nothing uses its outs. */
#ifndef TENON_GRAPH_REWRITE_H
#define TENON_GRAPH_REWRITE_H

#include "graph/graph.h"

/*
 * Calls `rule` on each node in order, with the cursor on it. A rule must make its new nodes before
 * it takes anything away, since dropping is immediate.
 */
typedef void TnRule(TnGraph *graph, TnNode *node, void *state);
bool tn_rewrite(TnGraph *graph, TnRule *rule, void *state);

/* Makes the later nodes use `with`, if it is not NULL, in place of an out of the cursor's node. */
void tn_replace(TnVar *var, TnVar *with);

/* Brings a node's inputs up to date with what has been replaced. tn_rewrite() does this itself. */
void tn_follow_replacements(TnNode *node);

/* Changes one of a node's inputs. */
void tn_set_input(TnGraph *graph, TnVar **input, TnVar *var);

/* Moves a node to just before the cursor, within its region. */
void tn_move_to_cursor(TnGraph *graph, TnNode *node);

#endif
