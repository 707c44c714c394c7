/* Checking that a graph is as graph.h describes it. */
#ifndef TENON_GRAPH_VERIFY_H
#define TENON_GRAPH_VERIFY_H

#include "graph/graph.h"

/* For a complete graph, between passes. Fails with what is wrong, and leaves the graph as it was.
 */
bool tn_verify_graph(TnGraph *graph);

#endif
