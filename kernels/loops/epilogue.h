/* What fused operators do to float32 sums before these leave the cache. */
#ifndef TENON_KERNELS_LOOPS_EPILOGUE_H
#define TENON_KERNELS_LOOPS_EPILOGUE_H

#include "tenon/base.h"

/* NaN passes through. */
typedef struct TnClamp {
    float min, max;
} TnClamp;

typedef enum TnActivation {
    TN_NO_ACTIVATION,
    TN_ACTIVATION_GELU,
    TN_ACTIVATION_GELU_TANH,
    TN_ACTIVATION_SILU,
    TN_ACTIVATION_SIGMOID,
    TN_ACTIVATION_TANH,
    TN_ACTIVATION_HARDSWISH,
    TN_ACTIVATION_COUNT
} TnActivation;

/* activation(clamp(sum + bias + residual)). All zeros does nothing. */
typedef struct TnEpilogue {
    const void *bias; /* one for each output channel, contiguous; or NULL */
    const TnClamp *clamp;
    TnActivation activation;
} TnEpilogue;

/* Works in place, on contiguous rows that are `stride` apart. */
typedef void TnActivationLoop(TnActivation activation, float *values, int64_t stride, int64_t rows,
                              int64_t cols);

#endif
