/* The arguments that end tenon::linear and tenon::convolution, as an epilogue. */
#ifndef TENON_KERNELS_GEMM_EPILOGUE_ARGS_H
#define TENON_KERNELS_GEMM_EPILOGUE_ARGS_H

#include "kernels/gemm/epilogue.h"
#include "tenon/kernel.h"

/* `args` start at the residual, and `shape` is the result's. */
bool tn_check_epilogue(TnKernelContext *ctx, const TnValue *args, const TnShape *shape);

/* An epilogue with no bias. It may point at `clamp`, which this fills. */
TnEpilogue tn_make_epilogue(TnIsa isa, TnClamp *clamp, const char *activation, const double *min,
                            const double *max);

/* The arguments that a quantized product adds. */
typedef struct TnQuantizationArgs {
    const TnTensor *input, *scales, *zero_points;
    TnFloatList sums, residual, out; /* their qparams */
} TnQuantizationArgs;

/*
 * Checks those, and gives the out its dtype. `input` is followed by its scales and zero points, of
 * which there are one or `count`. `residual` is followed by the rest of the epilogue and the qparams.
 */
bool tn_plan_quantization(TnKernelContext *ctx, TnPlan *plan, const TnValue *input, int64_t count,
                          const TnValue *residual);

/* Fails on a zero point that is not a code. The result may point into scratch. */
bool tn_make_quantization(TnKernelContext *ctx, TnQuantization *quantization,
                          const TnQuantizationArgs *args);

#endif
