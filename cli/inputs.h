/* The inputs of `tenon run`: read from .npy files, or seeded. */
#ifndef TENON_CLI_INPUTS_H
#define TENON_CLI_INPUTS_H

#include "cli/options.h"

typedef struct Inputs {
    TnValue *values;
    TnTensor *tensors; /* one for each value, whether it needs one or not */
    size_t count;
} Inputs;

/*
 * Takes a file for each tensor input, or for each tensor and each number, or none at all. Release
 * the inputs even after a failure.
 */
bool prepare_inputs(TnKernelContext *ctx, const TnMethod *method, Words paths, Inputs *inputs);

void release_inputs(TnKernelContext *ctx, Inputs *inputs);

#endif
