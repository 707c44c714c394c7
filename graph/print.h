/* A graph as text, for tests and for whoever debugs a pass. */
#ifndef TENON_GRAPH_PRINT_H
#define TENON_GRAPH_PRINT_H

#include "graph/graph.h"
#include "runtime/line.h"

/*
 * Adds a line for each node, such as "%2 float32[4] = aten::add.out(%in0, %1)", and then one for
 * the results. Last arguments that have their defaults are left out, and regions are indented.
 */
void tn_print_graph(TnGraph *graph, TnLine *text);

#endif
