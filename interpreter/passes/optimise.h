/* The way into the passes. */
#ifndef TENON_INTERPRETER_PASSES_OPTIMISE_H
#define TENON_INTERPRETER_PASSES_OPTIMISE_H

#include "interpreter/method.h"

/* Told of weights in the program's files that a computed constant has replaced. */
typedef void TnReleasePages(const TnProgram *program, TnBytes unused);

/*
 * Optimises the methods of a program that has just been read, if its options say so, and returns
 * it. On failure it destroys the program and returns NULL. `release_pages` may be NULL.
 */
TnProgram *tn_optimise(TnKernelContext *ctx, TnProgram *program, TnReleasePages *release_pages);

#endif
