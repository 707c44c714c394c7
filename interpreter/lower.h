/* From a graph to steps. */
#ifndef TENON_INTERPRETER_LOWER_H
#define TENON_INTERPRETER_LOWER_H

#include "graph/graph.h"
#include "interpreter/method.h"

/*
 * Replaces the code of `method`, one of `program`, with that of a graph whose memory is planned.
 * The code takes over the constants that the graph computed. On failure the method is unchanged.
 */
bool tn_lower_graph(TnGraph *graph, TnProgram *program, TnMethod *method);

#endif
