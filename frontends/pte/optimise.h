/* The way from a program as its file has it, through graphs, to one that runs faster. */
#ifndef TENON_FRONTENDS_PTE_OPTIMISE_H
#define TENON_FRONTENDS_PTE_OPTIMISE_H

#include "graph/graph.h"
#include "interpreter/method.h"

/*
 * Builds a method's steps into an empty graph, which then borrows from `code`. If they cannot be a
 * graph, this returns false with the context still ok and the reason in the graph's `refusal`.
 */
bool tn_lift_method(TnGraph *graph, const TnCode *code);

/*
 * Optimises the methods of a program that has just been read, if its options say so, and returns
 * it. On failure it destroys the program and returns NULL. `release_pages` may be NULL.
 */
TnProgram *tn_optimise(TnKernelContext *ctx, TnProgram *program, TnReleasePages *release_pages);

#endif
