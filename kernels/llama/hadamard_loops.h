/* The loop under the Hadamard transform. */
#ifndef TENON_KERNELS_LLAMA_HADAMARD_LOOPS_H
#define TENON_KERNELS_LLAMA_HADAMARD_LOOPS_H

#include "tenon/base.h"

/* The one order of Hadamard matrix, other than powers of two, that ExecuTorch has. */
#define TN_WILLIAMSON_ORDER 28

/*
 * Transforms contiguous rows in place. A row is `pieces` pieces, 1 or TN_WILLIAMSON_ORDER, of
 * `length` elements, a power of two.
 */
typedef void TnHadamardLoop(void *data, int64_t rows, int64_t pieces, int64_t length);

#endif
