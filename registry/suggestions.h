/* Guessing which operator an unknown name was meant to be. */
#ifndef TENON_REGISTRY_SUGGESTIONS_H
#define TENON_REGISTRY_SUGGESTIONS_H

#include "tenon/context.h"

/* The name after `previous`, the first for NULL, or NULL after the last. */
typedef const char *TnNextName(const void *names, const char *previous);

/* Fails with a message that offers the nearest names. */
void tn_fail_unknown_name(TnKernelContext *ctx, TnNextName *next, const void *names,
                          const char *name);

#endif
