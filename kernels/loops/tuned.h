/* Whether a loop has special cases for speed: not where size matters more. */
#ifndef TENON_KERNELS_LOOPS_TUNED_H
#define TENON_KERNELS_LOOPS_TUNED_H

#include "runtime/simd/vector.h"

#ifdef __OPTIMIZE_SIZE__
#define IS_TUNED 0
#else
#define IS_TUNED 1
#endif

#endif
