/* Checks an epilogue's arguments, and finds its activation by name. */
#include "kernels/gemm/epilogue_args.h"

#include <math.h>
#include <string.h>

#include "kernels/common/working.h"
#include "runtime/loops.h"

TN_SINGLE_LOOPS(const TnActivations, activations);
TN_SINGLE_LOOPS(TnRequantizeLoop, requantize);

enum { RESIDUAL, ACTIVATION, MINIMUM, MAXIMUM, SUM_QPARAMS, RESIDUAL_QPARAMS, OUT_QPARAMS };
enum { INPUT, SCALES, ZERO_POINTS };
enum { SCALE, ZERO_POINT, QUANT_MIN, QUANT_MAX, QPARAM_COUNT };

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

static bool is_code(double number, TnDtype dtype) {
    const double lowest = dtype == TN_INT8 ? INT8_MIN : 0;
    return number >= lowest && number <= lowest + UINT8_MAX && number == (int)number;
}

static bool check_qparams(TnKernelContext *ctx, const char *name, TnFloatList list, TnDtype dtype) {
    const double *items = list.items;
    TN_CHECK(ctx,
             list.count == 0 ||
                 (list.count == QPARAM_COUNT && items[SCALE] > 1e-37 && items[SCALE] < 1e37 &&
                  is_code(items[ZERO_POINT], dtype) && is_code(items[QUANT_MIN], dtype) &&
                  is_code(items[QUANT_MAX], dtype) && items[QUANT_MIN] <= items[QUANT_MAX]),
             "expected '%s' to be empty, or a positive scale, then a zero point, a least and a "
             "greatest code of %s",
             name, tn_dtype_name(dtype));
    return true;
}

bool tn_plan_quantization(TnKernelContext *ctx, TnPlan *plan, const TnValue *input, int64_t count,
                          const TnValue *residual) {
    static const char *const names[] = {"sum_qparams", "residual_qparams", "out_qparams"};
    const TnDtype dtype = input[INPUT].tensor->dtype;
    const TnTensor *scales = input[SCALES].tensor, *zero_points = input[ZERO_POINTS].tensor;
    TN_CHECK(ctx,
             (tn_numel(scales) == 1 || tn_numel(scales) == count) &&
                 tn_numel(zero_points) == tn_numel(scales),
             "expected 'scales' and 'zero_points' both to have 1 element or %" PRId64
             ", found shapes %s and %s",
             count, TN_SIZES_TEXT(scales), TN_SIZES_TEXT(zero_points));
    for (int i = SUM_QPARAMS; i <= OUT_QPARAMS; i++)
        TN_TRY(check_qparams(ctx, names[i - SUM_QPARAMS], residual[i].floats, dtype));
    const TnDtype added = residual[RESIDUAL_QPARAMS].floats.count ? dtype : TN_FLOAT32;
    TN_CHECK(ctx, residual->tag == TN_TAG_NONE || residual->tensor->dtype == added,
             "expected 'residual' to be %s, as 'residual_qparams' says, found %s",
             tn_dtype_name(added), tn_dtype_name(residual->tensor->dtype));
    plan->outs[0].dtype = residual[OUT_QPARAMS].floats.count ? dtype : TN_FLOAT32;
    plan->outs[0].accepts = TN_ONLY(plan->outs[0].dtype);
    tn_plan_dense_data(plan, scales, TN_FLOAT32);
    tn_plan_dense_data(plan, zero_points, TN_INT32);
    return true;
}

static TnQParams qparams_from(TnFloatList list) {
    return list.count ? (TnQParams){(float)list.items[SCALE], (int32_t)list.items[ZERO_POINT],
                                    (int32_t)list.items[QUANT_MIN], (int32_t)list.items[QUANT_MAX]}
                      : (TnQParams){0};
}

/* What follows the rounding of a sum depends only on its code, so it is done once for each. */
static void tabulate(TnIsa isa, TnEpilogue *epilogue, TnQuantizationRoom *room) {
    TnQuantization *whole = &room->quantization;
    const TnQuantization rest = {whole->is_unsigned, &whole->sums.scale, &(int32_t){0},
                                 .out = whole->out};
    int32_t sums[sizeof room->table];
    for (int i = 0; i <= UINT8_MAX; i++)
        sums[i] = (whole->is_unsigned ? i : (int8_t)i) - whole->sums.zero_point;
    TN_PICK(requantize_loops, isa, TN_FLOAT32)
    (&(TnRequantizing){1, TN_COUNT(sums), tn_dense_tile(sums, TN_INT32, 0),
                       .epilogue = {NULL, epilogue->clamp, epilogue->activate, &rest},
                       .out = tn_dense_tile(room->table, TN_INT8, 0)});
    whole->out = whole->sums;
    whole->sums = (TnQParams){0};
    whole->table = room->table;
    *epilogue = (TnEpilogue){.quantization = whole};
}

bool tn_add_quantization(TnKernelContext *ctx, TnEpilogue *epilogue, TnQuantizationRoom *room,
                         const TnQuantizationArgs *args) {
    TnQuantization *quantization = &room->quantization;
    const int64_t count = tn_numel(args->scales);
    *quantization = (TnQuantization){args->input->dtype == TN_UINT8,
                                     tn_dense_data(ctx, args->scales, TN_FLOAT32),
                                     tn_dense_data(ctx, args->zero_points, TN_INT32),
                                     count > 1,
                                     qparams_from(args->sum_qparams),
                                     qparams_from(args->residual_qparams),
                                     qparams_from(args->out_qparams)};
    TN_TRY(tn_ok(ctx));
    for (int64_t i = 0; i < count; i++)
        TN_CHECK(ctx, is_code(quantization->zero_points[i], args->input->dtype),
                 "expected 'zero_points' to be codes of %s, found %" PRId32,
                 tn_dtype_name(args->input->dtype), quantization->zero_points[i]);
    epilogue->quantization = quantization;
    if (epilogue->activate && !args->residual && args->sum_qparams.count && args->out_qparams.count)
        tabulate(ctx->isa, epilogue, room);
    return true;
}
