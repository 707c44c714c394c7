/* Explains a failure that comes from a position beyond a model's context. */
#ifndef TENON_INTERPRETER_OVERRUN_H
#define TENON_INTERPRETER_OVERRUN_H

#include "interpreter/instance.h"

/*
 * A model slices its tables at the position that it is given. Beyond their end that is no error,
 * but some later step fails for want of rows. If step `failed` is such a one, this says so in the
 * context's message.
 */
void tn_explain_overrun(TnKernelContext *ctx, const TnInstance *instance, uint32_t failed);

#endif
