/* The steps of tn_lay_out(). */
#ifndef TENON_GRAPH_MEMORY_LAYOUT_H
#define TENON_GRAPH_MEMORY_LAYOUT_H

#include "graph/memory/memory.h"

/* buffers.c */

TnBuffer *tn_new_buffer(TnGraph *graph, const TnVar *var);

/* Gives a tensor with dense strides a buffer of its own. */
bool tn_own_buffer(TnGraph *graph, TnVar *var);

void tn_take_place_of(TnVar *var, const TnVar *old);

/* Copies a tensor, at the cursor, into a buffer of its own and the strides of `layout`. */
TnVar *tn_copy_to_buffer(TnGraph *graph, TnVar *var, const TnTensor *layout);

/* aliases.c */

/* Makes a node with TN_OP_VIEW share its input's buffer, if it can. */
bool tn_lay_out_view(TnGraph *graph, TnNode *node);

/* concatenation.c */

/* Marks the tensors that could be computed straight into the result of a `cat`. */
void tn_find_parts(TnGraph *graph);

/* Puts such a tensor there, if that suits the strides that were chosen for it. */
bool tn_place_part(TnGraph *graph, TnVar *var);

/* For a `cat` with a part in place: copies in the others, which leaves it nothing to do. */
bool tn_complete_concatenation(TnGraph *graph, TnNode *cat);

/* borders.c */

bool tn_lay_out_sources(TnGraph *graph);

/* For a node that opens or ends a region. */
bool tn_lay_out_border(TnGraph *graph, TnNode *node);

bool tn_lay_out_results(TnGraph *graph);

#endif
