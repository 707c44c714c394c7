/* The functions of one real number, and measuring their errors. */
#include "tests/support/functions.h"

#include <math.h>
#include <string.h>

static double reciprocal(double x) {
    return 1 / x;
}
static double rsqrt(double x) {
    return 1 / sqrt(x);
}
static double sigmoid(double x) {
    return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x));
}
static double silu(double x) {
    return x * sigmoid(x);
}
static double elu(double x) {
    return x > 0 ? x : expm1(x);
}
static double logit(double x) {
    return log(x / (1 - x));
}
static double gelu(double x) {
    return x * (erfc(-x * M_SQRT1_2) / 2);
}
static double gelu_tanh(double x) {
    return x * sigmoid(sqrt(8 / M_PI) * (x + 0.044715 * x * x * x));
}

static bool run_elu(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return tn_elu_out(ctx, self, tn_int(1), tn_int(1), tn_int(1), out);
}
static bool run_logit(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return tn_logit_out(ctx, self, NULL, out);
}
static bool run_gelu(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return tn_gelu_out(ctx, self, "none", out);
}
static bool run_gelu_tanh(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return tn_gelu_out(ctx, self, "tanh", out);
}

const Function functions[] = {
    {"acos", tn_acos_out, acos},    {"acosh", tn_acosh_out, acosh},
    {"asin", tn_asin_out, asin},    {"asinh", tn_asinh_out, asinh},
    {"atan", tn_atan_out, atan},    {"atanh", tn_atanh_out, atanh},
    {"cos", tn_cos_out, cos},       {"cosh", tn_cosh_out, cosh},
    {"erf", tn_erf_out, erf},       {"exp", tn_exp_out, exp},
    {"expm1", tn_expm1_out, expm1}, {"log", tn_log_out, log},
    {"log10", tn_log10_out, log10}, {"log1p", tn_log1p_out, log1p},
    {"log2", tn_log2_out, log2},    {"reciprocal", tn_reciprocal_out, reciprocal},
    {"rsqrt", tn_rsqrt_out, rsqrt}, {"sigmoid", tn_sigmoid_out, sigmoid},
    {"sin", tn_sin_out, sin},       {"sinh", tn_sinh_out, sinh},
    {"sqrt", tn_sqrt_out, sqrt},    {"tan", tn_tan_out, tan},
    {"tanh", tn_tanh_out, tanh},    {"elu", run_elu, elu},
    {"gelu", run_gelu, gelu},       {"gelu_tanh", run_gelu_tanh, gelu_tanh},
    {"logit", run_logit, logit},    {"silu", tn_silu_out, silu},
};

double ulp_error(double actual, double expected, TnDtype dtype) {
    static const struct {
        double epsilon, smallest_normal, overflow;
    } formats[TN_DTYPE_LIMIT] = {[TN_FLOAT16] = {0x1p-10, 0x1p-14, 0x1p16},
                                 [TN_BFLOAT16] = {0x1p-7, 0x1p-126, 0x1p128},
                                 [TN_FLOAT32] = {0x1p-23, 0x1p-126, 0x1p128},
                                 [TN_FLOAT64] = {0x1p-52, 0x1p-1022, 0x1.fffffffffffffp1023}};
    if (isnan(actual) || isnan(expected))
        return isnan(actual) && isnan(expected) ? 0 : INFINITY;
    /* Infinity counts as the number after the largest. */
    double overflow = formats[dtype].overflow, binade;
    actual = fabs(actual) > overflow ? copysign(overflow, actual) : actual;
    expected = fabs(expected) > overflow ? copysign(overflow, expected) : expected;
    uint64_t bits;
    memcpy(&bits, &expected, sizeof bits);
    bits &= (uint64_t)0x7ff << 52;
    memcpy(&binade, &bits, sizeof binade);
    if (binade < formats[dtype].smallest_normal)
        binade = formats[dtype].smallest_normal;
    return fabs(actual - expected) / binade / formats[dtype].epsilon;
}

enum { BATCH = 2048 };

static bool measure_batch(TnKernelContext *ctx, const Function *function, float *inputs,
                          const double *expected, int64_t count, WorstError *worst) {
    float results[BATCH];
    TnTensor self, out;
    TN_TRY(tn_tensor_wrap(ctx, &self, TN_FLOAT32, TN_INTS(count), inputs) &&
           tn_tensor_wrap(ctx, &out, TN_FLOAT32, TN_INTS(count), results) &&
           function->run(ctx, &self, &out));
    for (int64_t i = 0; i < count; i++) {
        double error = ulp_error(results[i], expected[i], TN_FLOAT32);
        if (is_compound(function) && isfinite(error))
            error = error <= ULP_BOUND ? 0 : fabs(results[i] - expected[i]);
        if (error > worst->error)
            *worst = (WorstError){error, inputs[i]};
    }
    return true;
}

bool sweep_float32(const Function *function, uint32_t first, uint32_t stride,
                   WorstError worst[TN_ISA_COUNT]) {
    TnKernelContext ctx;
    tn_context_init(&ctx, NULL);
    for (uint64_t next = first; next <= UINT32_MAX;) {
        float inputs[BATCH];
        double expected[BATCH];
        int count = 0;
        for (; count < BATCH && next <= UINT32_MAX; count++, next += stride) {
            memcpy(&inputs[count], &(uint32_t){(uint32_t)next}, sizeof(float));
            expected[count] = function->reference(inputs[count]);
        }
        for (TnIsa isa = TN_ISA_BASELINE; isa < TN_ISA_COUNT; isa++)
            if (tn_isa_available(isa))
                TN_TRY(tn_context_set_isa(&ctx, isa) &&
                       measure_batch(&ctx, function, inputs, expected, count, &worst[isa]));
    }
    return true;
}
