/* What is done to sums before they leave the cache. */
#ifndef TENON_KERNELS_GEMM_EPILOGUE_H
#define TENON_KERNELS_GEMM_EPILOGUE_H

#include "runtime/tile.h"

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

/* A code c in [min, max] stands for (c - zero_point) * scale. A scale of 0 means no codes. */
typedef struct TnQParams {
    float scale;
    int32_t zero_point, min, max;
} TnQParams;

/* What the codes of a product of integers stand for. Its sums are scaled before anything else. */
typedef struct TnQuantization {
    bool is_unsigned;    /* all codes but the weights are uint8, whatever their tiles say */
    const float *scales; /* of the input */
    const int32_t *zero_points;
    int64_t step;   /* through those two: 1 if each row has its own, and otherwise 0 */
    TnQParams sums; /* once they have the bias, sums are rounded to these codes and back */
    TnQParams residual, out;
    const uint8_t *table; /* if not NULL, each byte of the out is then replaced by its entry */
} TnQuantization;

/* activation(clamp(sum + bias + residual)). All zeros does nothing. Only float32 has the last two.
 */
typedef struct TnEpilogue {
    const void *bias; /* a sum for each output channel, contiguous; or NULL */
    const TnClamp *clamp;
    TnActivationLoop *activate;         /* or NULL */
    const TnQuantization *quantization; /* for integer factors, whose bias is float32 */
} TnEpilogue;

/* The whole epilogue of a block of integer sums. Every tile has a column stride of 1. */
typedef struct TnRequantizing {
    int64_t rows, cols;
    TnTile sums; /* int32 or float32, in rows of whole vectors; they are overwritten */
    /* For each column, in whole vectors: the sum that inputs of 1 would give, and a factor. */
    const void *totals;   /* NULL if the zero point was taken off beforehand */
    const float *scales;  /* or NULL */
    int32_t input_offset; /* which was added to the input's codes */
    int64_t first_row;    /* among the input's scales */
    TnEpilogue epilogue;
    TnTile residual, out; /* the residual may have no data, or be the out */
} TnRequantizing;

typedef void TnRequantizeLoop(const TnRequantizing *work);

/* The last step, for rows of finished sums. */
static inline void tn_activate(const TnEpilogue *epilogue, void *sums, int64_t stride, int64_t rows,
                               int64_t cols) {
    if (epilogue->activate)
        epilogue->activate(sums, stride, rows, cols);
}

#endif
