/* The gradients of layer norm and group norm. */
#include "kernels/norm/norm_backward_loops.h"

#include "kernels/common/share.h"
#include "kernels/common/working.h"
#include "kernels/norm/norm.h"
#include "kernels/reduce/reduce.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_FLOAT_LOOPS(const TnNormBackwardLoops, norm_backward);
TN_NUMBER_LOOPS(const TnReduceLoops, reduce);

enum { INPUT_GRAD, WEIGHT_GRAD, BIAS_GRAD, GRADS };

/* What both operators are given, and the shape of the matrices of parts. */
typedef struct Arguments {
    const TnTensor *grad, *input, *mean, *rstd, *weight;
    TnBoolList mask;
    const TnTensor *outs[GRADS];
    int64_t parts, parameters;
} Arguments;

static TnDtype loop_dtype(const TnKernelContext *ctx, const TnTensor *input) {
    bool as_it_is = TN_PICK(norm_backward_loops, ctx->isa, input->dtype)->takes_halves;
    return as_it_is ? input->dtype : tn_compute_dtype(input->dtype);
}

static bool check_statistic(TnKernelContext *ctx, const char *name, const TnTensor *tensor,
                            int64_t rows) {
    TN_CHECK(ctx, tn_numel(tensor) == rows, "expected %" PRId64 " elements in %s, found shape %s",
             rows, name, TN_SIZES_TEXT(tensor));
    return true;
}

static bool check(TnKernelContext *ctx, const Arguments *given, int64_t rows) {
    const TnTensor *grad = given->grad, *input = given->input;
    TN_CHECK(ctx, grad->dtype == input->dtype && tn_has_sizes(grad, tn_sizes(input)),
             "expected grad_out to be %s %s like the input, found %s %s",
             tn_dtype_name(input->dtype), TN_SIZES_TEXT(input), tn_dtype_name(grad->dtype),
             TN_SIZES_TEXT(grad));
    TN_CHECK(ctx, given->mask.count == GRADS, "expected 3 items in output_mask, found %zu",
             given->mask.count);
    TN_CHECK(ctx, given->weight || !given->mask.items[WEIGHT_GRAD],
             "output_mask asks for the weight's gradient, but there is no weight");
    return check_statistic(ctx, "mean", given->mean, rows) &&
           check_statistic(ctx, "rstd", given->rstd, rows);
}

/* An out that the mask leaves out stays as it is. */
static void plan_all(const TnKernelContext *ctx, const TnValue *args, TnPlan *plan,
                     const Arguments *given, TnDtype parameter_dtype, TnIntList parameter_sizes) {
    const TnValue *outs = &args[plan->schema->arg_count - GRADS];
    const TnTensor *input = given->input;
    for (size_t i = 0; i < GRADS; i++) {
        const TnTensor *out = tn_optional_tensor(&outs[i]);
        TnDtype dtype = i == INPUT_GRAD ? input->dtype : parameter_dtype;
        if (given->mask.items[i])
            tn_plan_out(plan, i, dtype, i == INPUT_GRAD ? tn_sizes(input) : parameter_sizes);
        else
            tn_plan_out(plan, i, out ? out->dtype : dtype, out ? tn_sizes(out) : TN_INTS(0));
    }
    TnDtype compute = tn_compute_dtype(input->dtype);
    for (int i = 0; i < 3; i++) /* the input and both gradients */
        tn_plan_dense_data(plan, input, loop_dtype(ctx, input));
    tn_plan_dense_data(plan, given->mean, compute);
    tn_plan_dense_data(plan, given->rstd, compute);
    tn_plan_dense_data(plan, given->weight, compute);
    if (tn_numel(input) > 0) {
        tn_plan_scratch(plan, given->parts * given->parameters, 2 * tn_dtype_size(compute));
        tn_plan_reduction(ctx, plan, given->parts * given->parameters, given->parameters, 1);
    }
}

static bool sum_parts(TnKernelContext *ctx, const Arguments *given, void *parts, int index) {
    if (!given->mask.items[index])
        return true;
    const TnTensor *out = given->outs[index];
    TnDtype dtype = tn_compute_dtype(given->input->dtype);
    TnTensor matrix, sums;
    return tn_tensor_wrap(ctx, &matrix, dtype, TN_INTS(given->parts, given->parameters), parts) &&
           tn_tensor_wrap(ctx, &sums, out->dtype, TN_INTS(given->parameters), out->data) &&
           tn_reduce(ctx, &(TnReduction){&TN_PICK(reduce_loops, ctx->isa, dtype)->sum, &matrix,
                                         dtype, .dims = 1, .outs = {&sums}});
}

/* Runs `task` over `count` items. `job` comes with its sizes. */
static bool run(TnKernelContext *ctx, const Arguments *given, TnNormGradients *job,
                TnRangeTask *task, int64_t count) {
    int64_t numel = tn_numel(given->input);
    if (numel == 0) {
        for (int i = WEIGHT_GRAD; i <= BIAS_GRAD; i++)
            if (given->mask.items[i])
                tn_tensor_fill(ctx, (TnTensor *)given->outs[i], tn_int(0));
        return tn_ok(ctx);
    }
    TnDtype dtype = tn_compute_dtype(given->input->dtype);
    job->dtype = loop_dtype(ctx, given->input);
    job->grad = tn_dense_data(ctx, given->grad, job->dtype);
    job->input = tn_dense_data(ctx, given->input, job->dtype);
    job->means = tn_dense_data(ctx, given->mean, dtype);
    job->rstds = tn_dense_data(ctx, given->rstd, dtype);
    job->weight = tn_dense_data(ctx, given->weight, dtype);
    TnTensor input_grad = *given->outs[INPUT_GRAD];
    if (given->mask.items[INPUT_GRAD] && input_grad.dtype != job->dtype)
        tn_scratch_tensor(ctx, &input_grad, job->dtype, tn_sizes(given->input));
    job->input_grad = given->mask.items[INPUT_GRAD] ? input_grad.data : NULL;
    size_t bytes = tn_saturating_bytes(given->parts * given->parameters, 2 * tn_dtype_size(dtype));
    job->weight_parts = tn_scratch(ctx, bytes);
    TN_TRY(tn_ok(ctx));
    job->bias_parts = (char *)job->weight_parts + bytes / 2;

    tn_share_items(ctx, count, 2 * (numel / count), task, job);
    if (job->input_grad)
        tn_copy(ctx, given->outs[INPUT_GRAD], &input_grad);
    return sum_parts(ctx, given, job->weight_parts, WEIGHT_GRAD) &&
           sum_parts(ctx, given, job->bias_parts, BIAS_GRAD);
}

/* Gives the number of rows. */
static int64_t size_layer(Arguments *given, TnIntList normalized_shape) {
    int first = tn_first_normalized_dim(given->input, normalized_shape);
    int64_t rows = tn_size_between(given->input, 0, first);
    given->parts = tn_ceil_div(rows, TN_ROWS_PER_PART);
    given->parameters = tn_size_between(given->input, first, given->input->rank);
    return rows;
}

bool tn_layer_norm_backward_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    Arguments given = {args[NATIVE_LAYER_NORM_BACKWARD_GRAD_OUT].tensor,
                       args[NATIVE_LAYER_NORM_BACKWARD_INPUT].tensor,
                       args[NATIVE_LAYER_NORM_BACKWARD_MEAN].tensor,
                       args[NATIVE_LAYER_NORM_BACKWARD_RSTD].tensor,
                       tn_optional_tensor(&args[NATIVE_LAYER_NORM_BACKWARD_WEIGHT]),
                       args[NATIVE_LAYER_NORM_BACKWARD_OUTPUT_MASK].bools};
    TnIntList normalized = args[NATIVE_LAYER_NORM_BACKWARD_NORMALIZED_SHAPE].ints;
    TnDtype dtype = given.input->dtype;
    TN_TRY(
        tn_check_normalized_shape(ctx, given.input, normalized) &&
        check(ctx, &given, size_layer(&given, normalized)) &&
        tn_check_norm_parameters(ctx, plan->schema, args, 5, 7, given.input, normalized, &dtype));
    TN_CHECK(ctx,
             args[NATIVE_LAYER_NORM_BACKWARD_BIAS].tag == TN_TAG_TENSOR ||
                 !given.mask.items[BIAS_GRAD],
             "output_mask asks for the bias's gradient, but there is no bias");
    plan_all(ctx, args, plan, &given, dtype, normalized);
    return true;
}

bool tn_layer_norm_backward_kernel(TnKernelContext *ctx, const TnTensor *grad_out,
                                   const TnTensor *input, TnIntList normalized_shape,
                                   const TnTensor *mean, const TnTensor *rstd,
                                   const TnTensor *weight, const TnTensor *bias,
                                   TnBoolList output_mask, TnTensor *out0, TnTensor *out1,
                                   TnTensor *out2) {
    (void)bias;
    Arguments given = {grad_out, input, mean, rstd, weight, output_mask, {out0, out1, out2}};
    int64_t rows = size_layer(&given, normalized_shape);
    return run(ctx, &given, &(TnNormGradients){rows, given.parameters, .area = 1, .groups = 1},
               TN_PICK(norm_backward_loops, ctx->isa, input->dtype)->layer, given.parts);
}

bool tn_group_norm_backward_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    Arguments given = {args[NATIVE_GROUP_NORM_BACKWARD_GRAD_OUT].tensor,
                       args[NATIVE_GROUP_NORM_BACKWARD_INPUT].tensor,
                       args[NATIVE_GROUP_NORM_BACKWARD_MEAN].tensor,
                       args[NATIVE_GROUP_NORM_BACKWARD_RSTD].tensor,
                       tn_optional_tensor(&args[NATIVE_GROUP_NORM_BACKWARD_WEIGHT]),
                       args[NATIVE_GROUP_NORM_BACKWARD_OUTPUT_MASK].bools,
                       .parts = args[NATIVE_GROUP_NORM_BACKWARD_N].integer,
                       .parameters = args[NATIVE_GROUP_NORM_BACKWARD_C].integer};
    TnIntList channels = TN_INTS(given.parameters);
    TnDtype dtype = given.input->dtype;
    TN_TRY(tn_check_groups(ctx, given.input, &args[NATIVE_GROUP_NORM_BACKWARD_N]));
    int64_t rows;
    TN_CHECK(
        ctx,
        !__builtin_mul_overflow(given.parts, args[NATIVE_GROUP_NORM_BACKWARD_GROUP].integer, &rows),
        "there are too many groups: %" PRId64, args[NATIVE_GROUP_NORM_BACKWARD_GROUP].integer);
    TN_TRY(check(ctx, &given, rows) &&
           tn_check_norm_parameters(ctx, plan->schema, args, 4, 5, given.input, channels, &dtype));
    plan_all(ctx, args, plan, &given, dtype, channels);
    return true;
}

bool tn_group_norm_backward_kernel(TnKernelContext *ctx, const TnTensor *grad_out,
                                   const TnTensor *input, const TnTensor *mean,
                                   const TnTensor *rstd, const TnTensor *weight, int64_t N,
                                   int64_t C, int64_t HxW, int64_t group, TnBoolList output_mask,
                                   TnTensor *out0, TnTensor *out1, TnTensor *out2) {
    Arguments given = {grad_out, input, mean, rstd, weight, output_mask, {out0, out1, out2}, N, C};
    return run(ctx, &given, &(TnNormGradients){N * group, C / group, HxW, group},
               TN_PICK(norm_backward_loops, ctx->isa, input->dtype)->group, N * group);
}
