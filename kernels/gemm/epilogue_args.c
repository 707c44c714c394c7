/* Checks an epilogue's arguments, and finds its activation by name. */
#include "kernels/gemm/epilogue_args.h"

#include <math.h>
#include <string.h>

#include "runtime/loops.h"

TN_SINGLE_LOOPS(const TnActivations, activations);

enum { RESIDUAL, ACTIVATION, MINIMUM, MAXIMUM };

/* NULL for None, and for a name that is unknown. */
static TnActivationLoop *activation_named(TnIsa isa, const char *name) {
    const TnActivations *activations = TN_PICK(activations_loops, isa, TN_FLOAT32);
    for (size_t i = 0; name && i < TN_COUNT(activations->items); i++)
        if (strcmp(name, activations->items[i].name) == 0)
            return activations->items[i].loop;
    return NULL;
}

TnEpilogue tn_make_epilogue(TnIsa isa, TnClamp *clamp, const char *activation, const double *min,
                            const double *max) {
    *clamp = (TnClamp){min ? (float)*min : -INFINITY, max ? (float)*max : INFINITY};
    return (TnEpilogue){NULL, min || max ? clamp : NULL, activation_named(isa, activation)};
}

bool tn_check_epilogue(TnKernelContext *ctx, const TnValue *args, const TnShape *shape) {
    const TnTensor *residual = tn_optional_tensor(&args[RESIDUAL]);
    const char *activation = tn_optional_string(&args[ACTIVATION]);
    TN_CHECK(ctx, !residual || tn_has_sizes(residual, tn_shape_sizes(shape)),
             "expected 'residual' to have the result's shape %s, found %s",
             tn_ints_text(tn_shape_sizes(shape)).chars, TN_SIZES_TEXT(residual));
    TN_CHECK(ctx, !activation || activation_named(ctx->isa, activation),
             "expected 'activation' to be gelu, gelu_tanh, silu, sigmoid, tanh or hardswish, "
             "found '%s'",
             activation);
    for (int i = MINIMUM; i <= MAXIMUM; i++)
        TN_CHECK(ctx, args[i].tag == TN_TAG_NONE || !isnan(args[i].real),
                 "expected '%s' to be a number, found NaN", i == MINIMUM ? "min" : "max");
    return true;
}
