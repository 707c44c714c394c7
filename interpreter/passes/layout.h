/* What layout.c and concatenation.c need of each other. */
#ifndef TENON_INTERPRETER_PASSES_LAYOUT_H
#define TENON_INTERPRETER_PASSES_LAYOUT_H

#include "interpreter/passes/graph.h"

/* Gives a tensor with dense strides a buffer of its own. */
bool tn_own_buffer(TnGraph *graph, TnVar *var);

/* Marks the tensors that could be computed straight into the result of a `cat`. */
void tn_find_parts(TnGraph *graph);

/* Puts such a tensor there, if that suits the strides that were chosen for it. */
bool tn_place_part(TnGraph *graph, TnVar *var);

/* For a `cat` with a part in place: copies in the others, which leaves it nothing to do. */
bool tn_complete_concatenation(TnGraph *graph, TnNode *cat);

#endif
