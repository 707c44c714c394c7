/* Normalising by channel: batch norm and group norm. */
#include "kernels/norm/norm.h"

#include "kernels/elementwise/map.h"
#include "kernels/norm/norm_loops.h"
#include "kernels/norm/normalize.h"
#include "kernels/reduce/reduce.h"
#include "runtime/arithmetic.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_FLOAT_LOOPS(const TnNormLoops, norm);

/*
 * Columns with an item for each channel, or for each channel of each sample. They hold float64, but
 * for the last three, which hold the compute type.
 */
enum { VARIANCES = TN_VARIANCES, MEANS = TN_MEANS, MEAN_ERRORS = TN_MEAN_ERRORS };
enum { RSTDS = TN_MAX_PLANES, WEIGHTS, BIASES, CENTERS, SCALES, SHIFTS, COLUMNS };

typedef struct Table {
    const TnKernelContext *ctx;
    const TnTensor *input;
    TnDimSet dims; /* those that an item spans */
    int64_t count;
    double *columns[COLUMNS];
} Table;

/* Batch norm spans all but the channels, and group norm all but the samples and channels. */
static const TnDimSet BATCH_DIMS = ~(TnDimSet)2, SAMPLE_DIMS = ~(TnDimSet)3;

static void plan_table(TnPlan *plan, const TnTensor *input, TnDimSet dims) {
    tn_plan_out(plan, 0, input->dtype, tn_sizes(input));
    tn_plan_scratch(plan, tn_size_of_dims(input, ~dims), COLUMNS * sizeof(double));
}

static bool make_table(TnKernelContext *ctx, const TnTensor *input, TnDimSet dims, Table *table) {
    *table = (Table){ctx, input, dims, tn_size_of_dims(input, ~dims)};
    double *memory = tn_scratch(ctx, tn_saturating_bytes(table->count, COLUMNS * sizeof(double)));
    for (int i = 0; memory && i < COLUMNS; i++)
        table->columns[i] = memory + i * table->count;
    return memory;
}

/* A column as a tensor that broadcasts to the input. */
static TnTensor column_view(const Table *table, int column, TnDtype dtype) {
    TnTensor view = {table->columns[column], dtype, table->input->rank};
    for (int dim = 0; dim < view.rank; dim++)
        view.sizes[dim] = table->dims >> dim & 1 ? 1 : table->input->sizes[dim];
    tn_tensor_set_dim_order(&view, NULL);
    return view;
}

/* Fills a column with a value for each channel, or with `absent` if there is no tensor. */
static void read_column(const Table *table, int column, const TnTensor *from, double absent) {
    int64_t channels = table->input->sizes[1];
    TnTile source = from ? (TnTile){from->data, from->dtype, from->strides[0], 0}
                         : (TnTile){(char *)&absent, TN_FLOAT64, 0, 0};
    tn_copy_tile(table->ctx->isa, tn_dense_tile(table->columns[column], TN_FLOAT64, channels),
                 source, table->count / channels, channels);
}

/* Writes every `step`th item of a column to a vector or a matrix. */
static void write_column(const Table *table, int column, int64_t step, const TnTensor *to) {
    int last = to->rank - 1;
    TnTile source = {(char *)table->columns[column], TN_FLOAT64, step, step * to->sizes[last]};
    tn_copy_tile(table->ctx->isa, (TnTile){to->data, to->dtype, to->strides[last], to->strides[0]},
                 source, last ? to->sizes[0] : 1, to->sizes[last]);
}

static bool measure(TnKernelContext *ctx, const Table *table) {
    const TnTensor *input = table->input;
    TnReduction moments = {&TN_PICK(norm_loops, ctx->isa, input->dtype)->moments, input,
                           input->dtype, table->dims,
                           .divisor = (double)tn_size_of_dims(input, table->dims)};
    TnTensor outs[TN_MAX_PLANES];
    for (int i = 0; i < TN_MAX_PLANES; i++) {
        outs[i] = column_view(table, i, TN_FLOAT64);
        moments.outs[i] = &outs[i];
    }
    TN_TRY(tn_reduce(ctx, &moments));
    for (int64_t i = 0; i < table->count; i++)
        table->columns[MEANS][i] += table->columns[MEAN_ERRORS][i];
    return true;
}

static void run_affine(void *loop, const TnTile *tiles, int64_t rows, int64_t cols, int worker) {
    (void)worker;
    TnMapWork work = {rows, cols, NULL, {tiles[0], tiles[1], tiles[2], tiles[3], tiles[4]}};
    (*(TnMapLoop **)loop)(&work);
}

/* The elementwise driver takes any layout, but would convert halves that the loop can take. */
static void map_affine(const TnKernelContext *ctx, const TnTensor *const *operands) {
    enum { OUT, INPUT, COEFFICIENTS, OPERANDS = 5, LONG_ROW = 16 };
    const TnNormLoops *loops = TN_PICK(norm_loops, ctx->isa, operands[OUT]->dtype);
    TnDtype dtype = operands[COEFFICIENTS]->dtype;
    TnMap map = {loops->affine, .dtype = dtype, .result = dtype};
    TnWalk walk;
    tn_walk_init(&walk, operands, OPERANDS);
    if ((operands[OUT]->dtype == dtype || loops->moments.takes_halves) &&
        walk.sizes[0] >= LONG_ROW && walk.operands[OUT].strides[0] == 1 &&
        walk.operands[INPUT].strides[0] == 1 && walk.operands[COEFFICIENTS].strides[0] <= 1) {
        tn_walk_run(ctx, &walk, TN_GRAIN_BYTES / sizeof(float), run_affine, &map.loop);
        return;
    }
    const TnTensor *inputs[] = {operands[INPUT], operands[2], operands[3], operands[4]};
    if (walk.operands[INPUT].strides[0] == 0) { /* the loop cannot repeat the input */
        tn_copy(ctx, operands[OUT], operands[INPUT]);
        inputs[0] = operands[OUT];
    }
    tn_map(ctx, &map, operands[OUT], inputs, OPERANDS - 1);
}

/* Finds the rstds from the variances, and writes (input - mean) * rstd * weight + bias. */
static void apply(const Table *table, const TnTensor *weight, const TnTensor *bias, double eps,
                  bool zero_for_flat, const TnTensor *out) {
    read_column(table, WEIGHTS, weight, 1);
    read_column(table, BIASES, bias, 0);
    TnDtype dtype = tn_compute_dtype(out->dtype);
    double *const *columns = table->columns;
    TnCoefficients job = {
        table->count,  columns[MEANS], columns[VARIANCES], columns[WEIGHTS], columns[BIASES], eps,
        zero_for_flat, columns[RSTDS], columns[CENTERS],   columns[SCALES],  columns[SHIFTS]};
    TN_PICK(norm_loops, table->ctx->isa, dtype)->coefficients(&job);
    TnTensor centers = column_view(table, CENTERS, dtype),
             scales = column_view(table, SCALES, dtype), shifts = column_view(table, SHIFTS, dtype);
    map_affine(table->ctx, (const TnTensor *[]){out, table->input, &centers, &scales, &shifts});
}

/* The forms differ in whether running statistics follow the bias, and `training` follows those. */
bool tn_batch_norm_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[NATIVE_BATCH_NORM_LEGIT_NO_TRAINING_INPUT].tensor;
    int end = args[NATIVE_BATCH_NORM_LEGIT_NO_TRAINING_RUNNING_MEAN].tag == TN_TAG_TENSOR ? 5 : 3;
    bool training = args[end].tag == TN_TAG_BOOL && args[end].boolean;
    TN_CHECK(ctx, input->rank >= 2, "expected an input of at least 2 dimensions, found shape %s",
             TN_SIZES_TEXT(input));
    TN_CHECK(ctx, training || end == 5, "training must be true without running statistics");
    TN_CHECK(ctx, !training || tn_numel(input) > 0,
             "expected an input with elements to train on, found shape %s", TN_SIZES_TEXT(input));
    TnDtype dtype = input->dtype;
    TN_TRY(tn_check_norm_parameters(ctx, plan->schema, args, 1, end, input,
                                    TN_INTS(input->sizes[1]), &dtype));
    plan_table(plan, input, BATCH_DIMS);
    if (training)
        tn_plan_reduction(ctx, plan, tn_numel(input), input->sizes[1], TN_MAX_PLANES);
    for (size_t i = 1; i <= 2; i++)
        tn_plan_out(plan, i, dtype, TN_INTS(training ? input->sizes[1] : 0))->accepts =
            TN_FLOAT_DTYPES;
    return true;
}

bool tn_batch_norm_no_training_kernel(TnKernelContext *ctx, const TnTensor *input,
                                      const TnTensor *weight, const TnTensor *bias,
                                      const TnTensor *running_mean, const TnTensor *running_var,
                                      double momentum, double eps, TnTensor *out0, TnTensor *out1,
                                      TnTensor *out2) {
    (void)momentum, (void)out1, (void)out2;
    if (tn_numel(input) == 0)
        return true;
    Table table;
    TN_TRY(make_table(ctx, input, BATCH_DIMS, &table));
    read_column(&table, MEANS, running_mean, 0);
    read_column(&table, VARIANCES, running_var, 0);
    apply(&table, weight, bias, eps, false, out0);
    return true;
}

static void update_running(const Table *table, int column, double factor, double momentum,
                           const TnTensor *running) {
    enum { SPARE = WEIGHTS };
    double *values = table->columns[SPARE];
    read_column(table, SPARE, running, 0);
    for (int64_t i = 0; i < table->count; i++)
        values[i] = momentum * (table->columns[column][i] * factor) + (1 - momentum) * values[i];
    write_column(table, SPARE, 1, running);
}

bool tn_batch_norm_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *weight,
                          const TnTensor *bias, TnTensor *running_mean, TnTensor *running_var,
                          bool training, double momentum, double eps, TnTensor *out,
                          TnTensor *save_mean, TnTensor *save_invstd) {
    if (!training)
        return tn_batch_norm_no_training_kernel(ctx, input, weight, bias, running_mean, running_var,
                                                momentum, eps, out, save_mean, save_invstd);
    Table table;
    TN_TRY(make_table(ctx, input, BATCH_DIMS, &table) && measure(ctx, &table));
    apply(&table, weight, bias, eps, true, out);
    write_column(&table, MEANS, 1, save_mean);
    write_column(&table, RSTDS, 1, save_invstd);
    if (running_mean) {
        double count = (double)tn_size_of_dims(input, BATCH_DIMS);
        update_running(&table, MEANS, 1, momentum, running_mean);
        update_running(&table, VARIANCES, count / (count - 1), momentum, running_var);
    }
    return true;
}

bool tn_batch_norm_no_stats_kernel(TnKernelContext *ctx, const TnTensor *input,
                                   const TnTensor *weight, const TnTensor *bias, bool training,
                                   double momentum, double eps, TnTensor *out, TnTensor *save_mean,
                                   TnTensor *save_invstd) {
    return tn_batch_norm_kernel(ctx, input, weight, bias, NULL, NULL, training, momentum, eps, out,
                                save_mean, save_invstd);
}

bool tn_check_groups(TnKernelContext *ctx, const TnTensor *input, const TnValue *counts) {
    TnIntList sizes = TN_INTS(counts[0].integer, counts[1].integer, counts[2].integer);
    int64_t groups = counts[3].integer;
    TN_CHECK(ctx,
             input->rank >= 2 && input->sizes[0] == sizes.items[0] &&
                 input->sizes[1] == sizes.items[1] &&
                 tn_size_of_dims(input, SAMPLE_DIMS) == sizes.items[2],
             "expected N, C and HxW to describe the input's shape %s, found %s",
             TN_SIZES_TEXT(input), tn_ints_text(sizes).chars);
    TN_CHECK(ctx, groups > 0 && input->sizes[1] % groups == 0,
             "expected a positive group that divides the %" PRId64 " channels, found %" PRId64,
             input->sizes[1], groups);
    return true;
}

bool tn_group_norm_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[NATIVE_GROUP_NORM_INPUT].tensor;
    TnDtype dtype = input->dtype;
    TN_TRY(tn_check_groups(ctx, input, &args[NATIVE_GROUP_NORM_N]));
    TN_TRY(tn_check_norm_parameters(ctx, plan->schema, args, 1, 3, input, TN_INTS(input->sizes[1]),
                                    &dtype));
    plan_table(plan, input, SAMPLE_DIMS);
    int64_t cols = input->sizes[1] / args[NATIVE_GROUP_NORM_GROUP].integer *
                   args[NATIVE_GROUP_NORM_HXW].integer;
    tn_plan_normalization(ctx, plan,
                          &(TnNormalization){input, .cols = cols,
                                             tn_optional_tensor(&args[NATIVE_GROUP_NORM_WEIGHT]),
                                             tn_optional_tensor(&args[NATIVE_GROUP_NORM_BIAS])});
    tn_plan_reduction(ctx, plan, tn_numel(input), tn_size_of_dims(input, ~SAMPLE_DIMS),
                      TN_MAX_PLANES);
    for (size_t i = 1; i <= 2; i++)
        tn_plan_out(plan, i, dtype, TN_INTS(input->sizes[0], args[NATIVE_GROUP_NORM_GROUP].integer))
            ->accepts = TN_FLOAT_DTYPES;
    return true;
}

/* Gives `count` channels the mean and variance of them all. */
static void pool_channels(double *means, double *variances, int64_t count) {
    double offset = 0, variance = 0;
    for (int64_t i = 0; i < count; i++)
        offset += means[i] - means[0];
    double mean = means[0] + offset / (double)count;
    for (int64_t i = 0; i < count; i++)
        variance += variances[i] + (means[i] - mean) * (means[i] - mean);
    for (int64_t i = 0; i < count; i++) {
        means[i] = mean;
        variances[i] = variance / (double)count;
    }
}

/* Groups that lie in one run are rows. In other layouts the channels are measured and pooled. */
bool tn_group_norm_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *weight,
                          const TnTensor *bias, int64_t N, int64_t C, int64_t HxW, int64_t group,
                          double eps, TnTensor *out0, TnTensor *out1, TnTensor *out2) {
    if (N * C * HxW == 0)
        return tn_fill_empty_statistics(ctx, out1, out2);
    int64_t members = C / group;
    if (tn_is_contiguous(input) && tn_is_contiguous(out0) && tn_is_contiguous(out1) &&
        tn_is_contiguous(out2))
        return tn_normalize(ctx, &(TnNormalization){input, out0, out1, out2, members * HxW, weight,
                                                    bias, eps, HxW, group});
    Table table;
    TN_TRY(make_table(ctx, input, SAMPLE_DIMS, &table) && measure(ctx, &table));
    for (int64_t first = 0; first < table.count; first += members)
        pool_channels(table.columns[MEANS] + first, table.columns[VARIANCES] + first, members);
    apply(&table, weight, bias, eps, false, out0);
    write_column(&table, MEANS, members, out1);
    write_column(&table, RSTDS, members, out2);
    return true;
}
