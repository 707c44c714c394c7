/* Packing a weight as float32, or rounded to pairs of bfloat16. */
#include <string.h>

#include "kernels/conv/convolution_loops.h"
#include "kernels/gemm/packers.h"
#include "runtime/layout.h"

TN_SINGLE_LOOPS(const TnWinogradLoops, winograd);

typedef struct Job {
    const TnPacking *packing;
    const TnMatrixKernel *floats;
    TnTile weight; /* a column for each output channel */
    bool reorders; /* its rows go by channel and then by tap */
    const float *scale;
    char *packed;
    float *scratch;
} Job;

static void scale_columns(float *restrict rows, int64_t stride, int64_t count,
                          const float *restrict scale, int64_t cols) {
    for (int64_t row = 0; row < count; row++, rows += stride) {
        int64_t col = 0;
        /* Compilers make one vector operation of four. */
        for (; col + 4 <= cols; col += 4)
            for (int i = 0; i < 4; i++)
                rows[col + i] *= scale[col + i];
        for (; col < cols; col++)
            rows[col] *= scale[col];
    }
}

/* Channels of a panel that pass through the scratch together. */
static int64_t block_channels(const TnPacking *packing) {
    enum { BLOCK_ROWS = 256 };
    return tn_min(packing->channels, tn_round_up(BLOCK_ROWS / packing->taps + 1, 16));
}

static bool is_rounded(const TnPacking *packing) {
    return packing->kernel->factor_dtype != TN_FLOAT32;
}

/* One block, and a whole float32 panel if that must be rounded to bfloat16 afterwards. */
static int64_t floats_per_worker(const TnPacking *packing) {
    int64_t channels = block_channels(packing) + (is_rounded(packing) ? packing->channels : 0);
    return channels * packing->taps * packing->kernel->nr;
}

/* Spreads a block, whose rows go by channel and then by tap, over the taps or points of a panel. */
static void spread_block(const Job *job, float *panel, const float *block, int64_t channels,
                         int64_t width) {
    const TnPacking *packing = job->packing;
    const int64_t stride = packing->channels * width;
    for (int64_t channel = 0; channel < channels; channel++, panel += width) {
        const float *taps = block + channel * packing->taps * width;
        if (!TN_SMALL && packing->tile_side)
            TN_PICK(winograd_loops, job->floats->isa, TN_FLOAT32)
                ->transform_weights(&(TnWinogradTile){packing->tile_side, width, panel, stride},
                                    taps, width);
        else
            for (int64_t tap = 0; tap < packing->taps; tap++)
                memcpy(panel + tap * stride, taps + tap * width, (size_t)width * sizeof(float));
    }
}

/* Packs `cols` output channels from `first` as float32. */
static void pack_floats(const Job *job, float *panel, float *block, int64_t first, int64_t cols) {
    const TnPacking *packing = job->packing;
    const int64_t width = tn_padded_cols(job->floats, cols), step = block_channels(packing);
    for (int64_t channel = 0; channel < packing->channels; channel += step) {
        int64_t channels = tn_min(step, packing->channels - channel);
        int64_t k = channel * packing->taps, depth = channels * packing->taps;
        float *rows = job->reorders ? block : panel + k * width;
        tn_pack_panel(job->floats, rows, tn_tile_at(job->weight, k, first), depth, cols);
        if (job->scale)
            scale_columns(rows, width, depth, job->scale + first, cols);
        if (job->reorders)
            spread_block(job, panel + channel * width, block, channels, width);
    }
}

static void pack_panels(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    const TnPacking *packing = job->packing;
    const TnMatrixKernel *kernel = packing->kernel;
    const int64_t depth = tn_packed_depth(packing), count = tn_ceil_div(packing->cols, kernel->nr);
    float *block = job->scratch + worker * floats_per_worker(packing);
    float *unrounded = block + block_channels(packing) * packing->taps * kernel->nr;
    for (int64_t number = begin; number < end; number++) {
        int64_t group = number / count, col = number % count * kernel->nr;
        int64_t cols = tn_min(kernel->nr, packing->cols - col);
        int64_t offset = group * packing->group_size * (int64_t)tn_dtype_size(kernel->panel_dtype);
        char *panel =
            tn_panel_at(&(TnPanels){kernel, job->packed + offset, depth, packing->cols}, 0, col)
                .data;
        pack_floats(job, is_rounded(packing) ? unrounded : (float *)panel, block,
                    group * packing->cols + col, cols);
        if (is_rounded(packing))
            tn_pack_panel(kernel, panel,
                          tn_dense_tile(unrounded, TN_FLOAT32, tn_padded_cols(kernel, cols)), depth,
                          cols);
    }
}

/* The weight as a matrix, if one stride steps through each filter in row-major order. */
static bool as_matrix(const TnTensor *weight, TnTile *matrix) {
    TnTensor view = tn_view(weight);
    TnIntList sizes = TN_INTS(weight->sizes[0], tn_size_between(weight, 1, weight->rank));
    if (!tn_view_try_reshape(&view, sizes))
        return false;
    *matrix = (TnTile){view.data, view.dtype, view.strides[0], view.strides[1]};
    return true;
}

bool tn_pack_floats(TnKernelContext *ctx, const TnPacking *packing, const TnTensor *weight,
                    const TnTensor *scales, void *packed) {
    const float *scale = tn_dense_data(ctx, scales, TN_FLOAT32);
    TN_TRY(tn_ok(ctx));
    Job job = {.packing = packing, .reorders = packing->taps > 1, .scale = scale, .packed = packed};
    job.floats = tn_plain_matrix_kernel(ctx->isa, TN_FLOAT32);
    TnTensor dense = *weight;
    if (!as_matrix(weight, &job.weight))
        TN_TRY(tn_stage(ctx, &dense, weight->dtype, NULL) && as_matrix(&dense, &job.weight));
    TN_TRY(job.scratch =
               tn_scratch(ctx, tn_saturating_bytes(floats_per_worker(packing),
                                                   tn_thread_count(ctx) * sizeof(float))));
    if (packing->depthwise) {
        tn_pack_panel(job.floats, packed, job.weight, packing->taps, packing->groups);
        if (scale)
            scale_columns(packed, packing->depthwise_stride, packing->taps, scale, packing->groups);
        return true;
    }
    int64_t panels = packing->groups * tn_ceil_div(packing->cols, packing->kernel->nr);
    tn_parallel_for(ctx, panels, 1 + 512 / tn_packed_depth(packing), pack_panels, &job);
    return true;
}

void tn_plan_packing_floats(const TnKernelContext *ctx, TnPlan *plan, const TnPacking *packing,
                            const TnTensor *weight) {
    if (!as_matrix(weight, &(TnTile){0}))
        tn_plan_scratch(plan, tn_numel(weight), tn_dtype_size(weight->dtype));
    tn_plan_scratch(plan, floats_per_worker(packing), tn_thread_count(ctx) * sizeof(float));
}
