/* Choosing how to pack a weight, and packing it. */
#include "kernels/gemm/packing.h"

#include <string.h>

#include "kernels/conv/convolution_loops.h"
#include "runtime/layout.h"
#include "runtime/loops.h"
#include "tenon/kernel.h"

TN_SINGLE_LOOPS(const TnWinogradLoops, winograd);

/* With fewer channels, Winograd's transforms and gathering in pairs cost more than they save. */
enum { FEW_CHANNELS = 8 };

/* Keeps every size of a packed weight, and of the buffers that go with it, far from overflow. */
#define MOST_WEIGHTS ((int64_t)1 << 44)

static int point_count(int tile_side) {
    return tile_side ? (tile_side + 2) * (tile_side + 2) : 1;
}

static int64_t packed_depth(const TnPacking *packing) {
    return packing->channels *
           (packing->tile_side ? point_count(packing->tile_side) : packing->taps);
}

static bool describe(TnKernelContext *ctx, TnPacking *packing, TnIntList size, int64_t groups) {
    TN_CHECK(ctx, size.count >= 2 && size.count <= 2 + TN_AXES,
             "expected a weight of 2 to 5 dimensions, found %zu", size.count);
    int64_t count = 1, taps = 1;
    for (size_t dim = 0; dim < size.count; dim++) {
        TN_CHECK(ctx,
                 size.items[dim] >= (dim >= 2) &&
                     !__builtin_mul_overflow(count, tn_max(size.items[dim], 1), &count) &&
                     count <= MOST_WEIGHTS,
                 "no weight has the shape %s", tn_ints_text(size).chars);
        taps *= dim >= 2 ? size.items[dim] : 1;
    }
    int64_t cols = size.items[0];
    TN_CHECK(ctx, groups == 1 || (groups > 1 && groups <= cols && cols % groups == 0),
             "expected 'groups' to divide the %" PRId64 " output channels, found %" PRId64, cols,
             groups);
    packing->groups = groups;
    packing->cols = groups == 1 ? cols : cols / groups;
    packing->channels = size.items[1];
    packing->taps = taps;
    packing->depthwise = groups > 1 && packing->cols == 1 && packing->channels == 1;
    return true;
}

/* Change the version with any change to the layout. */
enum { TAG_VERSION = 0x544e01 };

typedef struct Tag {
    int64_t format; /* the version, and a byte each for NR, KR, the lanes and Winograd's tile */
    int64_t groups, cols, channels, taps;
} Tag;

static Tag tag_of(const TnPacking *packing) {
    const TnMatrixKernel *kernel = packing->kernel;
    const int64_t layout =
        kernel->nr << 24 | kernel->kr << 16 | kernel->lanes << 8 | packing->tile_side;
    return (Tag){(int64_t)TAG_VERSION << 32 | layout, packing->groups, packing->cols,
                 packing->channels, packing->taps};
}

/* Elements of the weights themselves. */
static int64_t weights_size(const TnPacking *packing) {
    return packing->depthwise ? packing->taps * packing->depthwise_stride
                              : packing->groups * packing->group_size;
}

static void lay_out(TnPacking *packing, const TnMatrixKernel *kernel, int tile_side) {
    packing->kernel = kernel;
    packing->tile_side = tile_side;
    packing->depthwise_stride = tn_padded_cols(kernel, packing->groups);
    packing->group_size = tn_packed_size(kernel, packed_depth(packing), packing->cols);
    const int64_t tag_size = (int64_t)(sizeof(Tag) / tn_dtype_size(kernel->factor_dtype));
    packing->sizes[0] = point_count(tile_side);
    packing->sizes[1] =
        tn_ceil_div(weights_size(packing) + tag_size, packing->sizes[0] * kernel->nr);
    packing->sizes[2] = kernel->nr;
}

static bool allows_winograd(TnIntList size, int64_t groups) {
    return !TN_SMALL && size.count == 4 && groups == 1 && size.items[2] == 3 &&
           size.items[3] == 3 && size.items[0] >= FEW_CHANNELS && size.items[1] >= FEW_CHANNELS;
}

/*
 * Time per weight of the kernel's centre, in multiply-adds. A matrix that meets few rows takes as
 * long to fetch from memory as FETCH_ROWS rows take to multiply.
 */
static double convolution_cost(const TnPacking *packing, TnIntList output_size, int tile_side) {
    enum { FETCH_ROWS = 13, TRANSFORM_COST = 6 };
    int side = tile_side ? tile_side : 1;
    double rows = (double)tn_ceil_div(output_size.items[0], side) *
                  (double)tn_ceil_div(output_size.items[1], side);
    double product = (rows > FETCH_ROWS ? rows : FETCH_ROWS) + 3;
    double per_channel = 1 / (double)packing->channels + 1 / (double)packing->cols;
    return tile_side ? point_count(side) * (product + TRANSFORM_COST * rows * per_channel)
                     : (double)packing->taps * product;
}

bool tn_choose_packing(TnKernelContext *ctx, TnPacking *packing, TnIntList weight_size,
                       int64_t groups, TnIntList output_size, bool prefers_bfloat16) {
    TN_TRY(describe(ctx, packing, weight_size, groups));
    bool rounds = prefers_bfloat16 && !packing->depthwise &&
                  (packing->taps == 1 || packing->channels >= FEW_CHANNELS);
    const TnMatrixKernel *kernel =
        tn_best_matrix_kernel(ctx->isa, rounds ? TN_BFLOAT16 : TN_FLOAT32);
    int best_side = 0;
    if (output_size.count == 2 && output_size.items[0] > 0 && output_size.items[1] > 0 &&
        allows_winograd(weight_size, groups)) {
        double best = convolution_cost(packing, output_size, 0) / (double)kernel->kr;
        for (int side = 2; side <= 4; side += 2) {
            double cost = convolution_cost(packing, output_size, side);
            if (cost < best) {
                best = cost;
                best_side = side;
            }
        }
    }
    lay_out(packing, best_side ? tn_plain_matrix_kernel(ctx->isa, TN_FLOAT32) : kernel, best_side);
    return true;
}

static bool has_shape(TnPacking *packing, const TnMatrixKernel *kernel, int tile_side,
                      const TnTensor *packed) {
    lay_out(packing, kernel, tile_side);
    return packed->dtype == kernel->factor_dtype &&
           tn_has_sizes(packed, (TnIntList){packing->sizes, 3});
}

bool tn_match_packing(TnKernelContext *ctx, TnPacking *packing, TnIntList weight_size,
                      int64_t groups, const TnTensor *packed) {
    TN_TRY(describe(ctx, packing, weight_size, groups));
    const TnMatrixKernel *plain = tn_plain_matrix_kernel(ctx->isa, TN_FLOAT32);
    bool is_narrow = packed->dtype == TN_BFLOAT16 && !packing->depthwise;
    bool matches = has_shape(
        packing, is_narrow ? tn_best_matrix_kernel(ctx->isa, packed->dtype) : plain, 0, packed);
    for (int side = 2; !matches && side <= 4 && allows_winograd(weight_size, groups); side += 2)
        matches = has_shape(packing, plain, side, packed);
    TN_CHECK(ctx, matches, "expected 'packed' to be a weight %s as packed for %s, found %s %s",
             tn_ints_text(weight_size).chars, tn_isa_name(ctx->isa), tn_dtype_name(packed->dtype),
             TN_SIZES_TEXT(packed));
    return true;
}

bool tn_check_tag(TnKernelContext *ctx, const TnPacking *packing, const TnTensor *packed,
                  const void *data) {
    const Tag expected = tag_of(packing);
    TN_CHECK(ctx,
             memcmp((const char *)data + tn_nbytes(packed) - sizeof(Tag), &expected, sizeof(Tag)) ==
                 0,
             "'packed' was packed from another shape, for another CPU or by another version of "
             "Tenon; pack the weight again");
    return true;
}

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
    const int64_t depth = packed_depth(packing), count = tn_ceil_div(packing->cols, kernel->nr);
    float *block = job->scratch + worker * floats_per_worker(packing);
    float *unrounded = block + block_channels(packing) * packing->taps * kernel->nr;
    for (int64_t number = begin; number < end; number++) {
        int64_t group = number / count, col = number % count * kernel->nr;
        int64_t cols = tn_min(kernel->nr, packing->cols - col);
        int64_t offset = group * packing->group_size * (int64_t)tn_dtype_size(kernel->factor_dtype);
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

bool tn_pack_weight(TnKernelContext *ctx, const TnPacking *packing, const TnTensor *weight,
                    const float *scale, void *packed) {
    size_t size = tn_dtype_size(packing->kernel->factor_dtype);
    Job job = {.packing = packing, .reorders = packing->taps > 1, .scale = scale, .packed = packed};
    job.floats = tn_plain_matrix_kernel(ctx->isa, TN_FLOAT32);
    TnTensor dense = *weight;
    if (!as_matrix(weight, &job.weight))
        TN_TRY(tn_stage(ctx, &dense, weight->dtype, NULL) && as_matrix(&dense, &job.weight));
    TN_TRY(job.scratch =
               tn_scratch(ctx, tn_saturating_bytes(floats_per_worker(packing),
                                                   tn_thread_count(ctx) * sizeof(float))));
    /* The shape rounds the size up, and what lies beyond the weights must not be left to chance. */
    char *rest = job.packed + (size_t)weights_size(packing) * size;
    char *end =
        job.packed + (size_t)(packing->sizes[0] * packing->sizes[1] * packing->sizes[2]) * size;
    memset(rest, 0, (size_t)(end - rest));
    const Tag tag = tag_of(packing);
    memcpy(end - sizeof tag, &tag, sizeof tag);
    if (weights_size(packing) == 0)
        return true;
    if (packing->depthwise) {
        tn_pack_panel(job.floats, packed, job.weight, packing->taps, packing->groups);
        if (scale)
            scale_columns(packed, packing->depthwise_stride, packing->taps, scale, packing->groups);
        return true;
    }
    int64_t panels = packing->groups * tn_ceil_div(packing->cols, packing->kernel->nr);
    tn_parallel_for(ctx, panels, 1 + 512 / packed_depth(packing), pack_panels, &job);
    return true;
}

void tn_plan_packing(const TnKernelContext *ctx, TnPlan *plan, const TnPacking *packing,
                     const TnTensor *weight) {
    if (!as_matrix(weight, &(TnTile){0}))
        tn_plan_scratch(plan, tn_numel(weight), tn_dtype_size(weight->dtype));
    tn_plan_scratch(plan, floats_per_worker(packing), tn_thread_count(ctx) * sizeof(float));
}
