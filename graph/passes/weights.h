/* Finds a product's weight as the model stores it: perhaps narrower, and with scales. */
#ifndef TENON_GRAPH_PASSES_WEIGHTS_H
#define TENON_GRAPH_PASSES_WEIGHTS_H

#include "graph/graph.h"

/* Whether a call makes float32 of a constant that may be a narrow weight. */
bool tn_widens_weight(const TnNode *node);

/* Constants, as tenon::pack_weight takes them. */
typedef struct TnStoredWeight {
    TnVar *weight;
    TnVar *scale; /* may be None */
} TnStoredWeight;

/*
 * `var` is float32, with the output channels first. It may be views of a constant, or of such a
 * call. With `only_narrow`, it must be the latter.
 */
bool tn_find_weight(TnGraph *graph, const TnVar *var, bool only_narrow, TnStoredWeight *stored);

#endif
