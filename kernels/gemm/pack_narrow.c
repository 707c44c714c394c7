/* Packing weights of 16, 8 or 4 bits, which keep those bits. */
#include <string.h>

#include "kernels/gemm/packers.h"
#include "runtime/walk.h"
#include "tenon/threads.h"
#include "tenon/view.h"

typedef struct Job {
    const TnPacking *packing;
    const TnTensor *weight, *scales;
    char *packed, *scratch;
} Job;

static int64_t lanes_per_column(const TnPacking *packing) {
    return tn_panel_rows(packing->kernel, tn_packed_depth(packing));
}

/* A panel's columns end to end. Afterwards it has room for a row of ones, plain and staged. */
static size_t worker_size(const TnPacking *packing) {
    const int64_t lanes =
        (lanes_per_column(packing) + TN_ALIGNMENT) * tn_max(packing->kernel->nr, 8);
    return tn_saturating_align(tn_saturating_bytes(lanes, sizeof(uint32_t)), TN_ALIGNMENT);
}

/* Copies some filters to contiguous rows, `stride` elements apart, that go by tap first. */
static void copy_filters(const Job *job, void *to, int64_t stride, int64_t first, int64_t count) {
    TnTensor from = tn_view(job->weight);
    tn_view_narrow(&from, 0, first, count);
    TnTensor rows = from;
    rows.data = to;
    rows.strides[0] = stride;
    rows.strides[1] = 1;
    for (int64_t dim = rows.rank - 1, step = rows.sizes[1]; dim > 1; step *= rows.sizes[dim--])
        rows.strides[dim] = step;
    tn_copy(&(TnKernelContext){.isa = job->packing->kernel->isa}, &rows, &from);
}

/* Exchanges the bits that `mask` selects with those `distance` above them. */
static uint64_t swap_bits(uint64_t bits, uint64_t mask, int distance) {
    const uint64_t differing = (bits ^ bits >> distance) & mask;
    return bits ^ differing ^ differing << distance;
}

/* From nibbles in the order of k to that of TN_NIBBLES, two lanes at a time. */
static void interleave_nibbles(uint64_t *lanes, int64_t count) {
    for (int64_t i = 0; i < tn_ceil_div(count, 2); i++)
        lanes[i] = swap_bits(swap_bits(lanes[i], 0x0000ff000000ff00, 8), 0x00f000f000f000f0, 4);
}

/* With a row for each group and a column for each output channel. */
static TnTile given_scales(const Job *job) {
    static const float one = 1;
    const TnTensor *scales = job->scales;
    return scales ? (TnTile){scales->data, scales->dtype, scales->strides[0],
                             scales->rank == 2 ? scales->strides[1] : 0}
                  : (TnTile){(char *)&one, TN_FLOAT32};
}

static void pack_scales(const Job *job, const TnPanels *panels, int64_t col, int64_t first,
                        int64_t cols) {
    const int64_t width = tn_padded_cols(panels->kernel, cols), groups = tn_scale_groups(panels);
    const TnTile to = tn_dense_tile(tn_scales_at(panels, 0, col).data, panels->scales.dtype, width);
    memset(to.data, 0, (size_t)(groups * width) * tn_dtype_size(to.dtype));
    tn_copy_tile(panels->kernel->isa, to, tn_tile_at(given_scales(job), 0, first), groups, cols);
}

/* The kernel itself multiplies a row of ones, so that the totals round as its sums will. */
static void find_totals(const TnPanels *panels, int64_t col, int64_t cols, char *room) {
    const TnMatrixKernel *kernel = panels->kernel;
    const TnTile panel = tn_panel_at(panels, 0, col);
    const int64_t rows = tn_panel_rows(kernel, panels->depth), depth = rows * kernel->kr;
    char *staged = room + tn_round_up(depth, TN_ALIGNMENT);
    memset(room, 1, (size_t)depth);
    kernel->integer.stage(staged, room, depth, 0);
    TnStrip strip = {1,
                     cols,
                     rows,
                     tn_dense_tile(staged, TN_INT8, 0),
                     panel.data,
                     panel.row_stride,
                     .out = tn_totals_at(panels, col)};
    if (tn_scale_groups(panels) > 1)
        strip.scales = tn_scales_at(panels, 0, col);
    kernel->multiply(&strip);
}

static void pack_panel(const Job *job, int64_t group, int64_t col, char *room) {
    const TnPacking *packing = job->packing;
    const TnMatrixKernel *kernel = packing->kernel;
    const int64_t size = (int64_t)tn_dtype_size(kernel->panel_dtype);
    const TnPanels panels = {kernel, job->packed + group * packing->group_size * size,
                             tn_packed_depth(packing), packing->cols, packing->scales};
    const int64_t lanes = lanes_per_column(packing), cols = tn_min(kernel->nr, packing->cols - col);
    const int64_t first = group * packing->cols + col;
    const bool has_nibbles = kernel->panel_dtype == TN_NIBBLES;
    for (int64_t i = 1; i <= cols; i++)
        ((uint32_t *)room)[i * lanes - 1] = has_nibbles ? 0x88888888 : 0;
    copy_filters(job, room, lanes * kernel->lane_size / size, first, cols);
    if (has_nibbles)
        interleave_nibbles((uint64_t *)room, cols * lanes);
    /* Lanes move as if they were float32. */
    tn_pack_panel(tn_plain_matrix_kernel(kernel->isa, TN_FLOAT32),
                  tn_panel_at(&panels, 0, col).data, (TnTile){room, TN_FLOAT32, lanes, 1}, lanes,
                  cols);
    pack_scales(job, &panels, col, first, cols);
    if (tn_is_integer_kernel(kernel))
        find_totals(&panels, col, cols, room);
    else
        memset(tn_totals_at(&panels, col), 0,
               (size_t)(tn_padded_cols(kernel, cols) * kernel->lane_size));
}

static void pack_panels(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    const int64_t nr = job->packing->kernel->nr, count = tn_ceil_div(job->packing->cols, nr);
    for (int64_t number = begin; number < end; number++)
        pack_panel(job, number / count, number % count * nr,
                   job->scratch + (size_t)worker * worker_size(job->packing));
}

static void pack_depthwise(const Job *job) {
    const TnPacking *packing = job->packing;
    const int64_t stride = packing->depthwise_stride;
    float *scales = (float *)job->packed;
    TnTensor taps = tn_view(job->weight);
    taps.data = scales + stride;
    taps.strides[0] = 1;
    for (int64_t dim = taps.rank - 1, step = stride; dim > 0; step *= taps.sizes[dim--])
        taps.strides[dim] = step;
    memset(scales, 0, ((size_t)packing->taps + sizeof *scales) * (size_t)stride);
    tn_copy(&(TnKernelContext){.isa = packing->kernel->isa}, &taps, job->weight);
    tn_copy_tile(packing->kernel->isa, tn_dense_tile(scales, TN_FLOAT32, 0), given_scales(job), 1,
                 packing->groups);
}

bool tn_pack_narrow(TnKernelContext *ctx, const TnPacking *packing, const TnTensor *weight,
                    const TnTensor *scales, void *packed) {
    Job job = {packing, weight, scales, packed};
    if (packing->depthwise) {
        pack_depthwise(&job);
        return true;
    }
    TN_TRY(job.scratch =
               tn_scratch(ctx, tn_saturating_bytes(tn_thread_count(ctx), worker_size(packing))));
    tn_parallel_for(ctx, packing->groups * tn_ceil_div(packing->cols, packing->kernel->nr),
                    1 + 512 / lanes_per_column(packing), pack_panels, &job);
    return true;
}

void tn_plan_packing_narrow(const TnKernelContext *ctx, TnPlan *plan, const TnPacking *packing) {
    tn_plan_scratch(plan, tn_thread_count(ctx), worker_size(packing));
}
