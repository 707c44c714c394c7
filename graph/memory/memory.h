/* Where a graph's tensors lie. Both passes return false as those of passes.h do. */
#ifndef TENON_GRAPH_MEMORY_MEMORY_H
#define TENON_GRAPH_MEMORY_MEMORY_H

#include "graph/graph.h"

/* A piece of the arena, which a tensor shares with its views. */
struct TnBuffer {
    size_t size; /* 0 for an unbounded tensor, which each run allocates */
    const struct TnBin *bin;
    uint32_t last; /* the last node to need it */
    bool dynamic;
    bool is_input;
    bool is_state;
    const TnRegion *carrier; /* the loop that carries a value in it */
};

/* Gives every tensor strides and a buffer, and turns what it can into views. */
bool tn_lay_out(TnGraph *graph);

/* Then gives every buffer a place in the arena. */
bool tn_plan_memory(TnGraph *graph);
size_t tn_buffer_offset(const TnBuffer *buffer);

/* Whether a result that is to be stored in `target` lies there already. */
bool tn_is_in_place(const TnVar *result, const TnVar *target);

#endif
