/* NumPy's .npy files, versions 1 to 3. */
#ifndef TENON_CLI_NPY_H
#define TENON_CLI_NPY_H

#include <stdio.h>

#include "tenon/tensor.h"

/* The tensor owns its data, and is safe to release after a failure. Fortran order gives strides. */
bool read_npy(TnKernelContext *ctx, FILE *stream, TnTensor *tensor);

/* A FileWriter of a TnTensor with any strides. NumPy lacks bfloat16, so that becomes float32. */
bool write_npy(TnKernelContext *ctx, FILE *stream, const void *tensor);

#endif
