/* An operator written by hand, for testing the registry and the call without the generator. */
#ifndef TENON_TESTS_REGISTRY_DEMO_H
#define TENON_TESTS_REGISTRY_DEMO_H

#include "tests/support/support.h"

/* demo::reverse.out(Tensor self, Tensor? mask, int add, *, Tensor(a!) out) */
extern const TnSchema demo_schema;

/* A kernel that assumes contiguous float32: out[i] = self[last - i] + add, where the mask allows.
 */
TnKernel demo_kernel(const char *name, TnDtypeSet dtypes, unsigned flags);

bool demo_call(const TnKernel *kernel, const TnTensor *self, const TnTensor *mask, TnTensor *out);

#endif
