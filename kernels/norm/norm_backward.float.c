/*
 * The gradients of layer norm and group norm. With g the weighted gradient of the out and d the
 * input's deviation, that of the input is rstd * (g - mean(g) - d * rstd^2 * mean(g * d)).
 */
#include "kernels/norm/norm_backward_loops.h"

#include "kernels/common/fold.h"

/* Elements that share a mean, and either share a weight or have one each. */
typedef struct Run {
    Elements grad, input, input_grad;
    const Elem *weights;
    Elem *weight_parts, *bias_parts;
    Elem mean, rstd;
    Elem grad_factor, deviation_factor, constant; /* of the input's gradient */
} Run;

TN_INLINE Vec deviation(const Run *run, int64_t col, size_t count) {
    return vec_pad(load_at(run->input, col, count) - run->mean, count, (Vec){0});
}

TN_INLINE Vec weighted_grad(const Run *run, int64_t col, size_t count) {
    Vec grad = load_at(run->grad, col, count);
    return run->weights ? grad * vec_load_upto(run->weights + col, count) : grad;
}

TN_INLINE Totals take_in(Totals totals, const void *run, int64_t col, size_t count) {
    Vec grad = weighted_grad(run, col, count);
    return (Totals){totals.first + grad, vec_fma(grad, deviation(run, col, count), totals.second)};
}

typedef struct Sums {
    Elem grads, products;
} Sums;

TN_INLINE Sums sum_run(Run run, int64_t length) {
    Totals totals = fold_row(&run, length, take_in, vec_add, 0);
    return (Sums){vec_fold(totals.first, vec_add), vec_fold(totals.second, vec_add)};
}

TN_INLINE void input_grad_step(const void *state, int64_t col, size_t count) {
    const Run *run = state;
    Vec rest = vec_fma(deviation(run, col, count), vec_splat(run->deviation_factor),
                       vec_splat(run->constant));
    store_at(run->input_grad, col,
             vec_fma(weighted_grad(run, col, count), vec_splat(run->grad_factor), rest), count);
}

/* `means` are those of the whole row. */
TN_INLINE void write_input_grad(Run run, int64_t length, Elem weight, Sums means) {
    run.grad_factor = run.rstd * weight;
    run.deviation_factor = -(means.products * run.rstd) * run.rstd * run.rstd;
    run.constant = -means.grads * run.rstd;
    sweep(&run, length, input_grad_step);
}

TN_INLINE void parts_step(const void *state, int64_t col, size_t count) {
    const Run *run = state;
    prefetch_at(run->grad, col, STREAM_AHEAD);
    prefetch_at(run->input, col, STREAM_AHEAD);
    Elem *weights = run->weight_parts + col, *biases = run->bias_parts + col;
    Vec grad = load_at(run->grad, col, count);
    Vec normalized = deviation(run, col, count) * run->rstd;
    vec_store_upto(weights, vec_fma(grad, normalized, vec_load_upto(weights, count)), count);
    vec_store_upto(biases, vec_load_upto(biases, count) + grad, count);
}

TN_INLINE Run run_at(const TnNormGradients *job, Storage storage, int64_t row, int64_t channel) {
    int64_t offset = (row * job->channels + channel) * job->area;
    return (Run){elements_at(job->grad, storage, offset), elements_at(job->input, storage, offset),
                 elements_at(job->input_grad ? job->input_grad : job->input, storage, offset),
                 .mean = ((const Elem *)job->means)[row], .rstd = ((const Elem *)job->rstds)[row]};
}

static Sums means_of(const TnNormGradients *job, Sums sums) {
    Elem count = (Elem)(job->channels * job->area);
    return (Sums){sums.grads / count, sums.products / count};
}

typedef struct Row {
    const TnNormGradients *job;
    int64_t index;
} Row;

TN_INLINE void layer_row(const void *state, Storage storage) {
    const TnNormGradients *job = ((const Row *)state)->job;
    const int64_t row = ((const Row *)state)->index, cols = job->channels;
    Run run = run_at(job, storage, row, 0);
    run.weights = job->weight;
    run.weight_parts = (Elem *)job->weight_parts + row / TN_ROWS_PER_PART * cols;
    run.bias_parts = (Elem *)job->bias_parts + row / TN_ROWS_PER_PART * cols;
    sweep(&run, cols, parts_step);
    if (job->input_grad)
        write_input_grad(run, cols, 1, means_of(job, sum_run(run, cols)));
}

static void layer(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const TnNormGradients *job = argument;
    size_t bytes = (size_t)((end - begin) * job->channels) * sizeof(Elem);
    memset((Elem *)job->weight_parts + begin * job->channels, 0, bytes);
    memset((Elem *)job->bias_parts + begin * job->channels, 0, bytes);
    int64_t last = tn_min(end * TN_ROWS_PER_PART, job->rows);
    for (int64_t row = begin * TN_ROWS_PER_PART; row < last; row++)
        with_storage(job->dtype, &(Row){job, row}, layer_row);
}

TN_INLINE void group_row(const void *state, Storage storage) {
    const TnNormGradients *job = ((const Row *)state)->job;
    const int64_t row = ((const Row *)state)->index;
    const Elem *weights =
        job->weight ? (const Elem *)job->weight + row % job->groups * job->channels : NULL;
    Sums total = {0};
    for (int64_t channel = 0; channel < job->channels; channel++) {
        Run run = run_at(job, storage, row, channel);
        Sums sums = sum_run(run, job->area);
        ((Elem *)job->weight_parts)[row * job->channels + channel] = sums.products * run.rstd;
        ((Elem *)job->bias_parts)[row * job->channels + channel] = sums.grads;
        total.grads += sums.grads * (weights ? weights[channel] : 1);
        total.products += sums.products * (weights ? weights[channel] : 1);
    }
    for (int64_t channel = 0; job->input_grad && channel < job->channels; channel++)
        write_input_grad(run_at(job, storage, row, channel), job->area,
                         weights ? weights[channel] : 1, means_of(job, total));
}

static void group(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const TnNormGradients *job = argument;
    for (int64_t row = begin; row < end; row++)
        with_storage(job->dtype, &(Row){job, row}, group_row);
}

const TnNormBackwardLoops TN_LOOP(norm_backward) = {layer, group, TAKES_HALVES};
