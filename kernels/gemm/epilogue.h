/* What is done to sums before they leave the cache. */
#ifndef TENON_KERNELS_GEMM_EPILOGUE_H
#define TENON_KERNELS_GEMM_EPILOGUE_H

#include "tenon/base.h"

/* NaN passes through. */
typedef struct TnClamp {
    float min, max;
} TnClamp;

/* Works in place, on contiguous rows that are `stride` apart. */
typedef void TnActivationLoop(void *values, int64_t stride, int64_t rows, int64_t cols);

typedef struct TnActivation {
    char name[sizeof "gelu_tanh"];
    TnActivationLoop *loop;
} TnActivation;

typedef struct TnActivations {
    TnActivation items[6];
} TnActivations;

/* activation(clamp(sum + bias + residual)). All zeros does nothing. Only float32 has the last two.
 */
typedef struct TnEpilogue {
    const void *bias; /* a sum for each output channel, contiguous; or NULL */
    const TnClamp *clamp;
    TnActivationLoop *activate; /* or NULL */
} TnEpilogue;

/* The last step, for rows of finished sums. */
static inline void tn_activate(const TnEpilogue *epilogue, void *sums, int64_t stride, int64_t rows,
                               int64_t cols) {
    if (epilogue->activate)
        epilogue->activate(sums, stride, rows, cols);
}

#endif
