/* Bundled programs (.bpte): a .pte file inside a FlatBuffer that also has test cases for it. */
#ifndef TENON_FRONTENDS_PTE_BUNDLE_H
#define TENON_FRONTENDS_PTE_BUNDLE_H

#include "interpreter/method.h"

/* Finds the program within a bundle. Any other file is given back whole. */
bool tn_unbundle(TnKernelContext *ctx, TnBytes file, TnBytes *program);

/* Copies a bundle's test cases into its program. Any other file has none. */
bool tn_read_test_cases(TnKernelContext *ctx, TnProgram *program, TnBytes file);

#endif
