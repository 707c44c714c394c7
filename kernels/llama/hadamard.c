/*
 * The Hadamard transform of the last dimension, as SpinQuant uses it. A size of 2^n is divided by
 * its square root. One of 28 * 2^n is divided by the same, as in ExecuTorch.
 */
#include "kernels/common/share.h"
#include "kernels/common/working.h"
#include "kernels/llama/hadamard_loops.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_FLOAT_LOOPS(TnHadamardLoop, hadamard);

typedef struct Job {
    TnHadamardLoop *loop;
    char *data;
    int64_t row_bytes, pieces, length;
} Job;

static int64_t row_size(const TnTensor *mat) {
    return mat->rank > 0 ? mat->sizes[mat->rank - 1] : 1;
}

static int64_t count_pieces(int64_t size) {
    return size % TN_WILLIAMSON_ORDER == 0 ? TN_WILLIAMSON_ORDER : 1;
}

bool tn_hadamard_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *mat = args[LLAMA_FAST_HADAMARD_TRANSFORM_MAT].tensor;
    const int64_t length = row_size(mat) / count_pieces(row_size(mat));
    TN_CHECK(ctx, tn_numel(mat) == 0 || (length & (length - 1)) == 0,
             "expected the last size of 'mat' to be a power of two, or 28 times one, found %s",
             TN_SIZES_TEXT(mat));
    tn_plan_out(plan, 0, mat->dtype, tn_sizes(mat));
    if (tn_compute_dtype(mat->dtype) != mat->dtype)
        tn_plan_scratch(plan, tn_numel(mat), sizeof(float));
    return true;
}

static void transform_rows(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    (void)worker;
    job->loop(job->data + begin * job->row_bytes, end - begin, job->pieces, job->length);
}

bool tn_hadamard_kernel(TnKernelContext *ctx, const TnTensor *mat, TnTensor *out) {
    if (tn_numel(mat) == 0)
        return true;
    const TnDtype dtype = tn_compute_dtype(mat->dtype);
    const int64_t size = row_size(mat), pieces = count_pieces(size);
    TnTensor working = *out;
    TN_TRY(dtype == out->dtype || tn_move_to_scratch(ctx, &working, dtype, NULL));
    tn_copy(ctx, &working, mat);
    Job job = {TN_PICK(hadamard_loops, ctx->isa, dtype), working.data,
               size * (int64_t)tn_dtype_size(dtype), pieces, size / pieces};
    tn_share_items(ctx, tn_numel(mat) / size, job.row_bytes, transform_rows, &job);
    tn_copy(ctx, out, &working);
    return true;
}
