/* Sampling images or volumes at the points of a grid. */
#include <string.h>

#include "kernels/common/image.h"
#include "kernels/common/share.h"
#include "kernels/window/sample_loops.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_FLOAT_LOOPS(TnSampleLoop, sample);

enum {
    LONG_PIXEL = 6,
    CACHED_ELEMENTS = 128 * TN_BLOCK,
    BLOCK_ELEMENTS = 4 * TN_BLOCK,
    FEWEST_POINTS = TN_BLOCK / 64,
    SAMPLE_COST = 8
};

typedef struct Job {
    TnDtype compute;
    TnImageLayout layout;  /* in which the input is read */
    int64_t images;        /* that are taken together, so that a copy of them stays in cache */
    int64_t points, block; /* of one image, and of one call of the loop */
    size_t buffer_size;    /* for a block's results */

    TnIsa isa;
    TnSampling sampling;
    TnImageLayout out_layout;
    TnTensor input, grid, out;
    int64_t first_image; /* of the batch, that `input` starts with */
    char *buffers;
} Job;

static const TnImageLayout PLANAR = {.channel_dim = 1};

static void describe(Job *job, const TnTensor *input, const TnTensor *grid) {
    const int rank = input->rank;
    int64_t channels = input->sizes[1], pixels = tn_size_between(input, 2, rank);
    /* Float32 lanes count pixels exactly only so far. */
    bool is_huge = pixels > INT32_MAX;
    for (int dim = 2; dim < rank; dim++)
        is_huge |= input->sizes[dim] > 1 << 24;
    job->compute =
        tn_is_float(input->dtype) && !is_huge ? tn_compute_dtype(input->dtype) : TN_FLOAT64;
    job->points = tn_size_between(grid, 1, rank - 1);
    job->layout = job->out_layout = tn_image_layout(input, rank - 2);
    /*
     * Channels-last pixels are far cheaper to blend, so the image is transposed unless the grid
     * reads only a little of it.
     */
    job->layout.channels_last |= channels >= LONG_PIXEL && job->points >= pixels / 16;
    job->images =
        tn_min(tn_max(CACHED_ELEMENTS / tn_max(channels * pixels, 1), 1), input->sizes[0]);
    job->block = tn_round_up(tn_max(BLOCK_ELEMENTS / tn_max(channels, 1), 1), FEWEST_POINTS);
    size_t results =
        tn_saturating_bytes(channels, (size_t)job->block * tn_dtype_size(job->compute));
    job->buffer_size =
        tn_saturating_align(tn_saturating_add(results, TN_SAMPLE_SLACK), TN_ALIGNMENT);
}

static bool plan_sampling(TnKernelContext *ctx, const TnValue *args, TnPlan *plan, int axes) {
    const TnTensor *input = args[GRID_SAMPLER_2D_INPUT].tensor,
                   *grid = args[GRID_SAMPLER_2D_GRID].tensor;
    const int rank = 2 + axes;
    TN_CHECK(ctx, input->rank == rank && tn_size_between(input, 2, rank) > 0,
             "expected 'input' to have %d dimensions, the last %d not empty, found shape %s", rank,
             axes, TN_SIZES_TEXT(input));
    TN_CHECK(ctx,
             grid->rank == rank && grid->sizes[0] == input->sizes[0] &&
                 grid->sizes[rank - 1] == axes,
             "expected 'grid' to have shape [%" PRId64 ", %sheight, width, %d], found %s",
             input->sizes[0], axes == 3 ? "depth, " : "", axes, TN_SIZES_TEXT(grid));
    for (int i = 2; i <= 3; i++)
        TN_CHECK(ctx, args[i].integer >= 0 && args[i].integer <= 2,
                 "expected '%s' to be 0, 1 or 2, found %" PRId64, plan->schema->args[i].name,
                 args[i].integer);
    Job job;
    describe(&job, input, grid);
    TnTensor some = *input;
    some.sizes[0] = job.images;
    tn_plan_image(plan, &some, job.compute, job.layout);
    tn_plan_image(plan, grid, job.compute, PLANAR);
    tn_plan_scratch(plan, tn_thread_count(ctx) + 1, job.buffer_size);
    TnShape shape = {
        rank, {input->sizes[0], input->sizes[1], grid->sizes[1], grid->sizes[2], grid->sizes[3]}};
    return tn_plan_image_out(ctx, args, plan, 0, input->dtype, tn_shape_sizes(&shape),
                             job.out_layout);
}

bool tn_grid_sampler_2d_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_sampling(ctx, args, plan, 2);
}

bool tn_grid_sampler_3d_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_CHECK(ctx, args[GRID_SAMPLER_3D_INTERPOLATION_MODE].integer != TN_SAMPLE_BICUBIC,
             "bicubic sampling is only for 2 dimensions");
    return plan_sampling(ctx, args, plan, 3);
}

static void sample_block(const Job *job, int64_t image, int64_t first, char *results) {
    int64_t count = tn_min(job->block, job->points - first), channels = job->out.sizes[1];
    size_t size = tn_dtype_size(job->compute);
    TN_PICK(sample_loops, job->isa, job->compute)
    (&job->sampling, results,
     (char *)job->input.data +
         (image - job->first_image) * tn_size_between(&job->input, 1, job->input.rank) * size,
     (char *)job->grid.data + (image * job->points + first) * job->sampling.axes * size, count);

    /* Tiles of channels by points. */
    TnTile from = {results, job->compute, channels, 1};
    if (!job->layout.channels_last)
        from = tn_dense_tile(results, job->compute, count);
    char *out =
        (char *)job->out.data + image * channels * job->points * tn_dtype_size(job->out.dtype);
    if (job->out_layout.channels_last)
        tn_cast(job->isa, out + first * channels * tn_dtype_size(job->out.dtype), job->out.dtype,
                results, job->compute, count * channels);
    else
        tn_copy_tile(job->isa,
                     tn_tile_at(tn_dense_tile(out, job->out.dtype, job->points), 0, first), from,
                     channels, count);
}

static void sample_blocks(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    int64_t blocks = tn_ceil_div(job->points, job->block);
    for (int64_t i = begin; i < end; i++)
        sample_block(job, job->first_image + i / blocks, i % blocks * job->block,
                     job->buffers + (size_t)(1 + worker) * job->buffer_size);
}

static bool sample_images(TnKernelContext *ctx, Job *job, const TnTensor *input) {
    size_t mark = ctx->scratch.used;
    TnTensor some = tn_view(input);
    tn_view_narrow(&some, 0, job->first_image,
                   tn_min(job->images, input->sizes[0] - job->first_image));
    TN_TRY(tn_read_image(ctx, &some, job->compute, job->layout, &job->input));
    tn_share_items(ctx, some.sizes[0] * tn_ceil_div(job->points, job->block),
                   SAMPLE_COST * tn_min(job->block, job->points) * some.sizes[1], sample_blocks,
                   job);
    tn_scratch_rewind(ctx, mark);
    return true;
}

bool tn_grid_sampler_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *grid,
                            int64_t interpolation_mode, int64_t padding_mode, bool align_corners,
                            TnTensor *out) {
    if (tn_numel(out) == 0)
        return true;
    Job job;
    describe(&job, input, grid);
    TN_TRY(tn_read_image(ctx, grid, job.compute, PLANAR, &job.grid) &&
           tn_write_image(ctx, out, out->dtype, job.out_layout, &job.out));
    TN_TRY(job.buffers =
               tn_scratch(ctx, tn_saturating_bytes(tn_thread_count(ctx) + 1, job.buffer_size)));
    int64_t channels = input->sizes[1], pixel = tn_pixel_length(input, job.layout);
    job.isa = ctx->isa;
    job.sampling = (TnSampling){(TnSampleMode)interpolation_mode,
                                (TnSamplePadding)padding_mode,
                                align_corners,
                                input->rank - 2,
                                channels / pixel,
                                input->rank == 5 ? input->sizes[2] : 1,
                                input->sizes[input->rank - 2],
                                input->sizes[input->rank - 1],
                                pixel,
                                memset(job.buffers, 0, (size_t)pixel * tn_dtype_size(job.compute))};
    for (job.first_image = 0; job.first_image < out->sizes[0]; job.first_image += job.images)
        TN_TRY(sample_images(ctx, &job, input));
    tn_copy(ctx, out, &job.out);
    return true;
}
