/* Choosing the scale and zero point that fit a tensor, or each of its tokens, in float32. */
#include <float.h>
#include <math.h>

#include "kernels/common/share.h"
#include "kernels/quantize/quantize_loops.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_FLOAT_LOOPS(const TnQuantizeLoops, quantize);

/* The least and the greatest of some values and 0, which must stay exact when quantized. */
typedef struct Range {
    float ends[2];
} Range;

typedef struct Job {
    TnIsa isa;
    const TnTensor *input;
    Range *ranges;        /* of a whole tensor: one for each worker */
    double *scales;       /* of tokens */
    int64_t *zero_points; /* of tokens */
} Job;

static Range range_of(const Job *job, int64_t begin, int64_t end) {
    const TnQuantizeLoops *loops = TN_PICK(quantize_loops, job->isa, TN_FLOAT32);
    TnDtype dtype = job->input->dtype;
    Range range = {{0, 0}};
    TnBlock widened;
    while (begin < end) {
        const void *values = (const char *)job->input->data + begin * tn_dtype_size(dtype);
        int64_t count = dtype == TN_FLOAT32 ? end - begin : tn_min(end - begin, 2 * TN_BLOCK);
        if (dtype != TN_FLOAT32)
            tn_cast(job->isa, &widened, TN_FLOAT32, values, dtype, count);
        loops->extend_range(range.ends, dtype == TN_FLOAT32 ? values : &widened, (size_t)count);
        begin += count;
    }
    return range;
}

/* NaN stays NaN. */
static float scale_for(Range range, float steps, float least) {
    float scale = (range.ends[1] - range.ends[0]) / steps;
    return scale < least ? least : scale;
}

static int64_t nearest_within(double x, int64_t lowest, int64_t highest) {
    return x >= (double)highest ? highest : x > (double)lowest ? (int64_t)rint(x) : lowest;
}

static void plan_outs(TnPlan *plan, TnIntList sizes) {
    tn_plan_out(plan, 0, TN_FLOAT64, sizes);
    tn_plan_out(plan, 1, TN_INT64, sizes);
}

bool tn_choose_qparams_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    int64_t low = args[QUANTIZED_CHOOSE_QPARAMS_TENSOR_QUANT_MIN].integer,
            high = args[QUANTIZED_CHOOSE_QPARAMS_TENSOR_QUANT_MAX].integer;
    TN_CHECK(ctx, tn_numel(args[QUANTIZED_CHOOSE_QPARAMS_TENSOR_INPUT].tensor) > 0,
             "expected 'input' not to be empty");
    TN_CHECK(ctx, INT32_MIN <= low && low < high && high <= INT32_MAX,
             "expected 'quant_min' below 'quant_max', both within int32, found %" PRId64
             " and %" PRId64,
             low, high);
    plan_outs(plan, TN_INTS(1));
    tn_plan_scratch(plan, tn_thread_count(ctx), sizeof(Range));
    return true;
}

static void find_range(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    job->ranges[worker] = range_of(job, begin, end);
}

bool tn_choose_qparams_kernel(TnKernelContext *ctx, const TnTensor *input, int64_t quant_min,
                              int64_t quant_max, double eps, TnDtype dtype, TnTensor *scale_out,
                              TnTensor *zero_point_out) {
    (void)dtype;
    int workers = tn_thread_count(ctx);
    Job job = {ctx->isa, input, tn_scratch(ctx, (size_t)workers * sizeof(Range))};
    TN_TRY(job.ranges);
    for (int i = 0; i < workers; i++)
        job.ranges[i] = (Range){{0, 0}};
    tn_share_items(ctx, tn_numel(input), sizeof(float), find_range, &job);
    Range range = {{0, 0}};
    for (int i = 0; i < workers; i++)
        TN_PICK(quantize_loops, ctx->isa, TN_FLOAT32)
            ->extend_range(range.ends, job.ranges[i].ends, 2);
    float scale = scale_for(range, (float)(quant_max - quant_min), (float)eps);
    double zero_point = (double)quant_min - rintf(range.ends[0] / scale);
    *(double *)scale_out->data = scale;
    *(int64_t *)zero_point_out->data = nearest_within(zero_point, quant_min, quant_max);
    return true;
}

bool tn_choose_qparams_per_token_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor tokens = *args[QUANTIZED_CHOOSE_QPARAMS_PER_TOKEN_ASYMMETRIC_INPUT].tensor;
    TN_CHECK(ctx, tokens.rank > 0 && tokens.sizes[tokens.rank - 1] > 0,
             "expected 'input' to have a last dimension that is not empty, found shape %s",
             TN_SIZES_TEXT(&tokens));
    tokens.sizes[tokens.rank - 1] = 1;
    plan_outs(plan, tn_sizes(&tokens));
    return true;
}

/* Tokens always get int8's range. The zero point is measured from the end that rounds less. */
static void choose_for_tokens(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Job *job = argument;
    int64_t length = job->input->sizes[job->input->rank - 1];
    for (int64_t token = begin; token < end; token++) {
        Range range = range_of(job, token * length, (token + 1) * length);
        float scale = scale_for(range, INT8_MAX - INT8_MIN, FLT_EPSILON);
        float low = range.ends[0] / scale, high = range.ends[1] / scale;
        float zero_point =
            (INT8_MIN + low) + (INT8_MAX + high) > 0 ? INT8_MIN - low : INT8_MAX - high;
        job->scales[token] = scale;
        job->zero_points[token] = nearest_within(zero_point, INT8_MIN, INT8_MAX);
    }
}

bool tn_choose_qparams_per_token_kernel(TnKernelContext *ctx, const TnTensor *input, TnDtype dtype,
                                        TnTensor *scale_out, TnTensor *zero_point_out) {
    (void)dtype;
    Job job = {ctx->isa, input, NULL, scale_out->data, zero_point_out->data};
    tn_share_items(ctx, tn_numel(scale_out), input->sizes[input->rank - 1] * (int64_t)sizeof(float),
                   choose_for_tokens, &job);
    return true;
}

bool tn_quantize_tokens_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensor tokens = *args[TENON_QUANTIZE_TOKENS_INPUT].tensor;
    TN_CHECK(ctx, tokens.rank > 0, "expected 'input' to have dimensions, found none");
    tn_plan_out(plan, 0, TN_INT8, tn_sizes(&tokens));
    tokens.sizes[tokens.rank - 1] = 1;
    tn_plan_out(plan, 1, TN_FLOAT32, tn_sizes(&tokens));
    tn_plan_out(plan, 2, TN_INT32, tn_sizes(&tokens));
    return true;
}

typedef struct Tokens {
    Job job;
    int8_t *codes;
    float *scales;
    int32_t *zero_points;
} Tokens;

/* The least value gets the lowest code, as in XNNPACK. */
static void quantize_tokens(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Tokens *tokens = argument;
    const TnTensor *input = tokens->job.input;
    const int64_t length = input->sizes[input->rank - 1];
    for (int64_t token = begin; token < end; token++) {
        const Range range = range_of(&tokens->job, token * length, (token + 1) * length);
        const float width = range.ends[1] - range.ends[0];
        float inverse = width < 1e-35F ? 1 : UINT8_MAX / width;
        float zero_point =
            (float)nearest_within(INT8_MIN - range.ends[0] * inverse, INT8_MIN, INT8_MAX);
        tokens->scales[token] = 1 / inverse;
        tokens->zero_points[token] = (int32_t)zero_point;
        const TnMapWork work = {
            1,
            length,
            &(TnQuantizing){INT8_MIN, INT8_MAX},
            {tn_dense_tile(tokens->codes + token * length, TN_INT8, 0),
             tn_dense_tile((float *)input->data + token * length, TN_FLOAT32, 0),
             {(char *)&inverse},
             {(char *)&zero_point}}};
        TN_PICK(quantize_loops, tokens->job.isa, TN_FLOAT32)->quantize(&work);
    }
}

bool tn_quantize_tokens_kernel(TnKernelContext *ctx, const TnTensor *input, TnTensor *out,
                               TnTensor *scales, TnTensor *zero_points) {
    Tokens tokens = {{ctx->isa, input}, out->data, scales->data, zero_points->data};
    tn_share_items(ctx, tn_numel(scales),
                   2 * input->sizes[input->rank - 1] * (int64_t)sizeof(float), quantize_tokens,
                   &tokens);
    return true;
}
