/* Several elementwise operators in one pass: each step runs its own loop on a block in cache. */
#include "tenon/chain.h"

#include <math.h>

#include "kernels/elementwise/map.h"
#include "kernels/quantize/quantize_loops.h"
#include "runtime/arithmetic.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

/* Each operation's loop, and how many values it takes. */
/* clang-format off */
#define OPERATIONS(X)                                                                              \
    X(NEG, map_neg, 1) X(ABS, map_abs, 1) X(RECIPROCAL, map_reciprocal, 1)                         \
    X(SQRT, map_sqrt, 1) X(RSQRT, map_rsqrt, 1) X(CUBE, map_cube, 1)                               \
    X(EXP, map_exp, 1) X(LOG, map_log, 1) X(SIN, map_sin, 1)                                       \
    X(COS, map_cos, 1) X(TANH, map_tanh, 1) X(ERF, map_erf, 1)                                     \
    X(SIGMOID, map_sigmoid, 1) X(SILU, map_silu, 1) X(GELU, map_gelu, 1)                           \
    X(GELU_TANH, map_gelu_tanh, 1) X(ADD, map_add, 2) X(SUB, map_sub, 2)                           \
    X(MUL, map_mul, 2) X(DIV, map_div, 2) X(MAXIMUM, map_maximum, 2)                               \
    X(MINIMUM, map_minimum, 2) X(LEAKY_RELU, map_leaky_relu, 2) X(CLAMP, map_clamp, 3)
/* clang-format on */

#define DECLARE_LOOPS(NAME, loop, arity) TN_FLOAT_LOOPS(TnMapLoop, loop);
#define OPERATION_ROW(NAME, loop, arity) [TN_CHAIN_##NAME] = {&loop##_loops, arity},

OPERATIONS(DECLARE_LOOPS)
TN_FLOAT_LOOPS(TnMapLoop, map_mul_constant);
TN_FLOAT_LOOPS(TnMapLoop, map_div_constant);
TN_FLOAT_LOOPS(TnMapLoop, map_clamp_constant);
TN_FLOAT_LOOPS(const TnQuantizeLoops, quantize);
TN_SINGLE_LOOPS(TnMapLoop, look_up);

static const struct {
    TnFloatMapLoops *loops;
    int arity;
} operations[TN_CHAIN_OPERATION_COUNT] = {
    [TN_CHAIN_DEQUANTIZE] = {NULL, 3}, [TN_CHAIN_QUANTIZE] = {NULL, 3}, OPERATIONS(OPERATION_ROW)};

enum {
    MAX_ARITY = TN_CHAIN_STEP_SIZE - 1,
    MAX_VALUES = TN_CHAIN_MAX_INPUTS + TN_CHAIN_MAX_CONSTANTS + TN_CHAIN_MAX_STEPS,
    SLOT_ROOM = 2 * sizeof(TnBlock)
};

static bool check_count(TnKernelContext *ctx, const char *name, size_t count, size_t least,
                        size_t most) {
    TN_CHECK(ctx, least <= count && count <= most, "argument '%s': expected %zu to %zu, found %zu",
             name, least, most, count);
    return true;
}

/* Values from `first_constant` up to `first_result` are constants, and `defined` exist so far. */
static bool check_step(TnKernelContext *ctx, const int64_t *step, int64_t first_constant,
                       int64_t first_result, int64_t defined) {
    TN_CHECK(ctx, 0 <= step[0] && step[0] < TN_CHAIN_OPERATION_COUNT,
             "expected an operation, found %" PRId64, step[0]);
    for (int i = 1; i <= operations[step[0]].arity; i++)
        TN_CHECK(ctx, 0 <= step[i] && step[i] < defined,
                 "expected a value numbered below %" PRId64 ", found %" PRId64, defined, step[i]);
    TN_CHECK(ctx,
             step[0] != TN_CHAIN_LEAKY_RELU ||
                 (first_constant <= step[2] && step[2] < first_result),
             "expected a constant slope, found value %" PRId64, step[2]);
    return true;
}

static bool holds_codes(const TnTensor *tensor) {
    return !tn_is_float(tensor->dtype);
}

/* The dtype of the steps' values. */
static TnDtype value_dtype(TnTensorList inputs, TnIntList steps) {
    for (size_t i = 0; i < steps.count; i += TN_CHAIN_STEP_SIZE)
        if (steps.items[i] >= TN_CHAIN_DEQUANTIZE)
            return TN_FLOAT32;
    return inputs.items[0]->dtype;
}

static bool check_codes(TnKernelContext *ctx, const int64_t *step, TnTensorList inputs,
                        bool is_last) {
    for (int i = 1; i <= operations[step[0]].arity; i++)
        TN_CHECK(ctx,
                 (step[i] < (int64_t)inputs.count && holds_codes(inputs.items[step[i]])) ==
                     (step[0] == TN_CHAIN_DEQUANTIZE && i == 1),
                 "expected integer inputs to be dequantized, and nothing else");
    TN_CHECK(ctx, step[0] != TN_CHAIN_QUANTIZE || is_last, "only the last step can quantize");
    return true;
}

bool tn_chain_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnTensorList inputs = args[TENON_CHAIN_INPUTS].tensors;
    TnIntList steps = args[TENON_CHAIN_STEPS].ints;
    size_t step_count = steps.count / TN_CHAIN_STEP_SIZE;
    TN_CHECK(ctx, steps.count % TN_CHAIN_STEP_SIZE == 0,
             "argument 'steps': expected %d ints a step, found %zu in all", TN_CHAIN_STEP_SIZE,
             steps.count);
    TN_TRY(check_count(ctx, "inputs", inputs.count, 1, TN_CHAIN_MAX_INPUTS) &&
           check_count(ctx, "constants", args[TENON_CHAIN_CONSTANTS].floats.count, 0,
                       TN_CHAIN_MAX_CONSTANTS) &&
           check_count(ctx, "steps", step_count, 1, TN_CHAIN_MAX_STEPS));
    int64_t first_result = (int64_t)(inputs.count + args[TENON_CHAIN_CONSTANTS].floats.count);
    for (size_t i = 0; i < step_count; i++)
        if (!check_step(ctx, steps.items + i * TN_CHAIN_STEP_SIZE, (int64_t)inputs.count,
                        first_result, first_result + (int64_t)i) ||
            !check_codes(ctx, steps.items + i * TN_CHAIN_STEP_SIZE, inputs, i + 1 == step_count))
            return tn_fail_within(ctx, "argument 'steps': step %zu", i);
    const TnDtype dtype = value_dtype(inputs, steps);
    const TnDtypeSet codes = TN_ONLY(TN_INT8) | TN_ONLY(TN_UINT8);
    const bool quantizes = steps.items[steps.count - TN_CHAIN_STEP_SIZE] == TN_CHAIN_QUANTIZE;
    TnOutSpec *out = tn_plan_out(plan, 0, quantizes ? TN_INT8 : dtype, TN_NO_INTS);
    out->accepts = quantizes ? codes : TN_ONLY(dtype);
    for (size_t i = 0; i < inputs.count; i++) {
        TN_CHECK(ctx,
                 tn_is_float(dtype) && tn_dtype_in(inputs.items[i]->dtype, TN_ONLY(dtype) | codes),
                 "argument 'inputs': expected one float dtype, or float32 beside int8 or uint8 to "
                 "dequantize, found %s",
                 tn_dtype_name(inputs.items[i]->dtype));
        TN_TRY(tn_broadcast_sizes(ctx, tn_shape_sizes(&out->shape), tn_sizes(inputs.items[i]),
                                  &out->shape));
    }
    return true;
}

typedef struct Step {
    TnMapLoop *loop;
    TnScalar constants[MAX_ARITY - 1];
    const TnQuantizing *range; /* which a loop for codes takes instead */
    int input_count;
    uint8_t inputs[MAX_ARITY];
    uint8_t slot; /* where its result is kept */
} Step;

typedef struct Chain {
    TnDtype dtype;
    TnQuantizing range; /* of an out of codes */
    int input_count, first_result, step_count, slot_count;
    double elements[TN_CHAIN_MAX_CONSTANTS]; /* the constants, in the tensors' dtype */
    Step steps[TN_CHAIN_MAX_STEPS];
} Chain;

static bool is_constant(const Chain *chain, int64_t value) {
    return chain->input_count <= value && value < chain->first_result;
}

/* The loop that takes a step's later values as constants, if its operator would use one. */
static TnFloatMapLoops *loops_with_constants(const Chain *chain, const int64_t *step,
                                             const double *constants) {
    for (int i = 2; i <= operations[step[0]].arity; i++)
        if (!is_constant(chain, step[i]) ||
            (step[0] == TN_CHAIN_CLAMP && isnan(constants[step[i] - chain->input_count])))
            return NULL;
    switch (step[0]) {
    case TN_CHAIN_MUL: return &map_mul_constant_loops;
    case TN_CHAIN_DIV: return &map_div_constant_loops;
    case TN_CHAIN_LEAKY_RELU: return &map_leaky_relu_loops;
    case TN_CHAIN_CLAMP: return &map_clamp_constant_loops;
    default: return NULL;
    }
}

static void bind_step(Step *bound, const Chain *chain, const int64_t *step, const double *constants,
                      TnIsa isa) {
    if (step[0] >= TN_CHAIN_DEQUANTIZE) {
        const TnQuantizeLoops *loops = TN_PICK(quantize_loops, isa, TN_FLOAT32);
        *bound = (Step){step[0] == TN_CHAIN_QUANTIZE ? loops->quantize : loops->dequantize,
                        .range = &chain->range, .input_count = MAX_ARITY,
                        .inputs = {(uint8_t)step[1], (uint8_t)step[2], (uint8_t)step[3]}};
        return;
    }
    TnFloatMapLoops *special = loops_with_constants(chain, step, constants);
    int arity = operations[step[0]].arity;
    bound->loop = TN_PICK(special ? *special : *operations[step[0]].loops, isa, chain->dtype);
    bound->input_count = special ? 1 : arity;
    for (int i = 0; i < bound->input_count; i++)
        bound->inputs[i] = (uint8_t)step[1 + i];
    for (int i = bound->input_count; i < arity; i++)
        bound->constants[i - 1] = tn_float(constants[step[1 + i] - chain->input_count]);
}

/* Going backwards, a result takes a slot at its last use and frees it where it is made. */
static void assign_slots(Chain *chain) {
    uint32_t taken = 0;
    bool is_placed[TN_CHAIN_MAX_STEPS] = {false};
    chain->slot_count = 1;
    for (int index = chain->step_count - 1; index >= 0; index--) {
        Step *step = &chain->steps[index];
        if (!is_placed[index])
            step->slot = (uint8_t)__builtin_ctz(~taken);
        taken &= ~(1U << step->slot);
        chain->slot_count = (int)tn_max(chain->slot_count, step->slot + 1);
        for (int i = 0; i < step->input_count; i++) {
            int source = step->inputs[i] - chain->first_result;
            if (source >= 0 && !is_placed[source]) {
                chain->steps[source].slot = (uint8_t)__builtin_ctz(~taken);
                taken |= 1U << chain->steps[source].slot;
                is_placed[source] = true;
            }
        }
    }
}

/* `values` has the tiles of the inputs and the constants, and gets those of the results. */
static void run_steps(const Chain *chain, TnTile *values, TnTile out, char *slots,
                      size_t slot_bytes, int64_t rows, int64_t cols) {
    TnMapWork work;
    work.rows = rows;
    work.cols = cols;
    for (int index = 0; index < chain->step_count; index++) {
        const Step *step = &chain->steps[index];
        work.constants = step->range ? (const void *)step->range : step->constants;
        work.tiles[0] = values[chain->first_result + index] =
            index + 1 == chain->step_count
                ? out
                : tn_dense_tile(slots + step->slot * slot_bytes, chain->dtype, cols);
        for (int i = 0; i < step->input_count; i++)
            work.tiles[1 + i] = values[step->inputs[i]];
        step->loop(&work);
    }
}

static void run_chain(const TnMapWork *work) {
    const Chain *chain = work->constants;
    _Alignas(TN_ALIGNMENT) char slots[SLOT_ROOM];
    TnTile values[MAX_VALUES], out = work->tiles[0];
    for (int i = chain->input_count; i < chain->first_result; i++)
        values[i] = (TnTile){(char *)&chain->elements[i - chain->input_count], chain->dtype, 0, 0};
    size_t slot_bytes =
        SLOT_ROOM / (size_t)tn_max(chain->slot_count, 2) / TN_ALIGNMENT * TN_ALIGNMENT;
    int64_t rows, cols;
    tn_block_shape(work->rows, work->cols, false,
                   (int64_t)(slot_bytes / tn_dtype_size(chain->dtype)), &rows, &cols);
    for (int64_t row = 0; row < work->rows; row += rows) {
        for (int64_t col = 0; col < work->cols; col += cols) {
            for (int i = 0; i < chain->input_count; i++)
                values[i] = tn_tile_at(work->tiles[1 + i], row, col);
            run_steps(chain, values, tn_tile_at(out, row, col), slots, slot_bytes,
                      tn_min(rows, work->rows - row), tn_min(cols, work->cols - col));
        }
    }
}

/* A chain from one input's codes to codes runs once for each value that those can have. */
static bool map_by_table(TnKernelContext *ctx, const Chain *chain, const TnTensor *input,
                         const TnTensor *out) {
    uint8_t table[TN_BYTE_VALUES];
    for (int i = 0; i < TN_BYTE_VALUES; i++)
        table[i] = (uint8_t)i;
    run_chain(
        &(TnMapWork){1,
                     TN_BYTE_VALUES,
                     chain,
                     {tn_dense_tile(table, out->dtype, 0), tn_dense_tile(table, input->dtype, 0)}});
    const TnMap map = {TN_PICK(look_up_loops, ctx->isa, TN_FLOAT32), table, input->dtype,
                       out->dtype, .is_costly = true};
    return tn_map(ctx, &map, out, TN_INPUTS(input));
}

bool tn_chain_kernel(TnKernelContext *ctx, TnTensorList inputs, TnFloatList constants,
                     TnIntList steps, TnTensor *out) {
    const int32_t lowest = out->dtype == TN_INT8 ? INT8_MIN : 0;
    Chain chain = {.dtype = value_dtype(inputs, steps),
                   .range = {lowest, lowest + UINT8_MAX},
                   .input_count = (int)inputs.count,
                   .first_result = (int)(inputs.count + constants.count),
                   .step_count = (int)(steps.count / TN_CHAIN_STEP_SIZE)};
    for (size_t i = 0; i < constants.count; i++)
        tn_store_operand(tn_float(constants.items[i]), chain.dtype, &chain.elements[i]);
    for (int i = 0; i < chain.step_count; i++)
        bind_step(&chain.steps[i], &chain, steps.items + i * TN_CHAIN_STEP_SIZE, constants.items,
                  ctx->isa);
    assign_slots(&chain);
    if (inputs.count == 1 && holds_codes(inputs.items[0]) && holds_codes(out) &&
        tn_numel(out) > 2 * TN_BYTE_VALUES)
        return map_by_table(ctx, &chain, inputs.items[0], out);
    TnDtype dtypes[TN_CHAIN_MAX_INPUTS];
    for (int i = 0; i < chain.input_count; i++)
        dtypes[i] = inputs.items[i]->dtype;
    TnMap map = {run_chain, &chain, chain.dtype, out->dtype, dtypes, .is_costly = true};
    return tn_map(ctx, &map, out, (const TnTensor *const *)inputs.items, chain.input_count);
}
