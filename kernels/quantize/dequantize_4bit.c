/* Dequantizing a matrix of 4-bit codes, as tenon::pack_weight takes one. */
#include "kernels/common/share.h"
#include "kernels/common/working.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

typedef struct Job {
    const uint8_t *codes;
    const float *scales;
    float *out;
    int64_t group_bytes;
} Job;

bool tn_dequantize_4bit_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *weight = args[TENON_DEQUANTIZE_4BIT_WEIGHT].tensor,
                   *scales = args[TENON_DEQUANTIZE_4BIT_SCALES].tensor;
    TN_CHECK(ctx,
             weight->rank == 2 && weight->sizes[1] <= INT64_MAX / 2 && scales->rank == 2 &&
                 scales->sizes[0] == weight->sizes[0] && scales->sizes[1] > 0 &&
                 weight->sizes[1] % scales->sizes[1] == 0,
             "expected 'scales' to split each row of the matrix 'weight' into equal groups of "
             "bytes, found shapes %s and %s",
             TN_SIZES_TEXT(scales), TN_SIZES_TEXT(weight));
    tn_plan_out(plan, 0, TN_FLOAT32, TN_INTS(weight->sizes[0], 2 * weight->sizes[1]));
    tn_plan_dense_data(plan, scales, TN_FLOAT32);
    return true;
}

static void dequantize_groups(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Job *job = argument;
    for (int64_t group = begin; group < end; group++) {
        const uint8_t *restrict codes = job->codes + group * job->group_bytes;
        float *restrict out = job->out + 2 * group * job->group_bytes;
        const float scale = job->scales[group];
        for (int64_t i = 0; i < job->group_bytes; i++) {
            out[2 * i] = (float)((codes[i] & 15) - 8) * scale;
            out[2 * i + 1] = (float)((codes[i] >> 4) - 8) * scale;
        }
    }
}

bool tn_dequantize_4bit_kernel(TnKernelContext *ctx, const TnTensor *weight, const TnTensor *scales,
                               TnTensor *out) {
    Job job = {weight->data, tn_dense_data(ctx, scales, TN_FLOAT32), out->data,
               weight->sizes[1] / scales->sizes[1]};
    TN_TRY(tn_ok(ctx));
    if (tn_numel(out) > 0)
        tn_share_items(ctx, tn_numel(scales), 32 * job.group_bytes, dequantize_groups, &job);
    return true;
}
