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

#endif
