/* Normalising the rows of a contiguous tensor. */
#include "kernels/norm/normalize.h"

#include "kernels/common/lines.h"
#include "kernels/common/working.h"
#include "kernels/norm/norm_loops.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"

TN_FLOAT_LOOPS(const TnNormLoops, norm);

/* Rows whose statistics wait on the stack. */
enum { BATCH = TN_BLOCK / 4 };

/* Sets only what the lines driver reads, as a whole tensor is slow to clear. */
static void view_as_matrix(TnTensor *matrix, const TnTensor *tensor, int64_t cols) {
    matrix->data = tensor->data;
    matrix->dtype = tensor->dtype;
    matrix->rank = 2;
    matrix->sizes[0] = tn_numel(tensor) / cols;
    matrix->strides[0] = matrix->sizes[1] = cols;
    matrix->strides[1] = 1;
}

static TnLines find_lines(TnIsa isa, const TnTensor *input, const TnTensor *out) {
    bool as_it_is = TN_PICK(norm_loops, isa, input->dtype)->moments.takes_halves;
    return (TnLines){
        {input, out}, .count = 2,
        .dim = 1,     .dense = 2,
        .cost = 1,    .dtype = as_it_is ? input->dtype : tn_compute_dtype(input->dtype)};
}

void tn_plan_normalization(const TnKernelContext *ctx, TnPlan *plan, const TnNormalization *norm) {
    if (tn_numel(norm->input) == 0)
        return;
    TnTensor input;
    view_as_matrix(&input, norm->input, norm->cols);
    TnLines lines = find_lines(ctx->isa, &input, NULL);
    tn_plan_lines(ctx, plan, &lines);
    tn_plan_dense_data(plan, norm->weight, tn_compute_dtype(input.dtype));
    tn_plan_dense_data(plan, norm->bias, tn_compute_dtype(input.dtype));
}

typedef struct Job {
    const TnNormalization *norm;
    const void *weight, *bias;
} Job;

static void write_statistic(TnIsa isa, const TnTensor *to, int64_t first, const void *from,
                            const TnNormRows *rows) {
    if (to)
        tn_cast(isa, (char *)to->data + (size_t)first * tn_dtype_size(to->dtype), to->dtype, from,
                tn_compute_dtype(rows->dtype), rows->rows);
}

static void run_bundle(const void *argument, const TnBundle *bundle) {
    const Job *job = argument;
    const TnNormalization *norm = job->norm;
    const TnTile input = bundle->tiles[0], out = bundle->tiles[1];
    double means[BATCH], rstds[BATCH];
    for (int64_t done = 0; done < bundle->count; done += BATCH) {
        int64_t first = bundle->offset / bundle->length + done;
        TnNormRows rows = {tn_tile_at(input, done, 0).data,
                           tn_tile_at(out, done, 0).data,
                           input.dtype,
                           input.row_stride,
                           out.row_stride,
                           tn_min(BATCH, bundle->count - done),
                           bundle->length,
                           job->weight,
                           job->bias,
                           means,
                           rstds,
                           norm->eps,
                           .centers = norm->means != NULL,
                           norm->area,
                           norm->groups,
                           .group = norm->area ? first % norm->groups : 0};
        TN_PICK(norm_loops, bundle->isa, input.dtype)->normalize(&rows);
        write_statistic(bundle->isa, norm->means, first, means, &rows);
        write_statistic(bundle->isa, norm->rstds, first, rstds, &rows);
    }
}

bool tn_normalize(TnKernelContext *ctx, const TnNormalization *norm) {
    TnTensor input, out;
    view_as_matrix(&input, norm->input, norm->cols);
    view_as_matrix(&out, norm->out, norm->cols);
    TnLines lines = find_lines(ctx->isa, &input, &out);
    Job job = {norm};
    job.weight = tn_dense_data(ctx, norm->weight, tn_compute_dtype(input.dtype));
    job.bias = tn_dense_data(ctx, norm->bias, tn_compute_dtype(input.dtype));
    return tn_ok(ctx) && tn_for_lines(ctx, &lines, run_bundle, &job);
}
