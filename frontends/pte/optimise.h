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

/* Reads a program or a bundled one, with its delegates. NULL on failure. Optimise it next. */
TnProgram *tn_read_whole(TnKernelContext *ctx, const TnRegistry *registry, TnBytes file,
                         const TnBytes *data, size_t data_count, const TnLoadOptions *options);

/*
 * Optimises the methods of a program that has just been read, as far as its options allow, and
 * returns it. On failure it destroys the program and returns NULL. `release_pages` may be NULL.
 */
TnProgram *tn_optimise(TnKernelContext *ctx, TnProgram *program, TnReleasePages *release_pages);

#endif
