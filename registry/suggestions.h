/* Guessing which operator an unknown name was meant to be. */
#ifndef TENON_REGISTRY_SUGGESTIONS_H
#define TENON_REGISTRY_SUGGESTIONS_H

#include "tenon/registry.h"

/* Fails with a message that offers the nearest names. */
void tn_fail_unknown_name(TnKernelContext *ctx, const TnRegistry *registry, const char *name);

#endif
