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
    const TnTensor *input, *scales, *zero_points, *residual;
    TnFloatList sum_qparams, residual_qparams, out_qparams;
} TnQuantizationArgs;

/*
 * Checks those, and gives the out its dtype. `input` is followed by its scales and zero points, of
 * which there are one or `count`. `residual` is followed by the rest of the epilogue and the
 * qparams.
 */
bool tn_plan_quantization(TnKernelContext *ctx, TnPlan *plan, const TnValue *input, int64_t count,
                          const TnValue *residual);

/* What the epilogue of a quantized product points at. */
typedef struct TnQuantizationRoom {
    TnQuantization quantization;
    uint8_t table[UINT8_MAX + 1];
} TnQuantizationRoom;

/* Makes an epilogue a quantized one, which may point into scratch. Fails on a zero point that is no
 * code. */
bool tn_add_quantization(TnKernelContext *ctx, TnEpilogue *epilogue, TnQuantizationRoom *room,
                         const TnQuantizationArgs *args);

#endif
