/* Copying a program's constants out of its mapped files. */
#ifndef TENON_INTERPRETER_DETACH_H
#define TENON_INTERPRETER_DETACH_H

#include "interpreter/method.h"

/* Copies those of at most `largest` bytes, and releases the pages that it reads as it goes. */
bool tn_detach_constants(TnKernelContext *ctx, TnProgram *program, size_t largest,
                         TnReleasePages *release_pages);

#endif
