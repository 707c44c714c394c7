/* The p-norm distances between all pairs of points. */
#include "kernels/distance/distance_loops.h"

#include <math.h>
#include <string.h>

#include "kernels/common/share.h"
#include "kernels/common/working.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_FLOAT_LOOPS(const TnDistanceLoops, distance);

enum {
    BLOCK_ROWS = 2 * TN_BLOCK / TN_PANEL_POINTS, /* points that meet a panel in one task */
    DIFFERENCES_A_BYTE = 4                       /* that take as long as copying it */
};

/* The costs are in cycles, roughly. */
enum { QUEUED_PAIRS = 256, PAIR_COST = 6, PANEL_COST = 300 };

static size_t panel_bytes(const TnTensor *points) {
    return tn_saturating_bytes(points->sizes[points->rank - 1],
                               TN_PANEL_POINTS * tn_dtype_size(tn_compute_dtype(points->dtype)));
}

static void plan_scratch(const TnKernelContext *ctx, TnPlan *plan, const TnTensor *points) {
    tn_plan_dense_data(plan, points, tn_compute_dtype(points->dtype));
    tn_plan_scratch(plan, tn_thread_count(ctx), panel_bytes(points));
}

static TnIntList batch_sizes(const TnTensor *points) {
    return (TnIntList){points->sizes, (size_t)points->rank - 2};
}

bool tn_cdist_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *x1 = args[CDIST_FORWARD_X1].tensor, *x2 = args[CDIST_FORWARD_X2].tensor;
    const int64_t *mode = tn_optional_int(&args[CDIST_FORWARD_COMPUTE_MODE]);
    TN_CHECK(ctx,
             x1->rank >= 2 && x2->rank >= 2 && x1->sizes[x1->rank - 1] == x2->sizes[x2->rank - 1],
             "expected x1 and x2 to be matrices with as many columns, found shapes %s and %s",
             TN_SIZES_TEXT(x1), TN_SIZES_TEXT(x2));
    TN_CHECK(ctx, args[CDIST_FORWARD_P].real >= 0, "expected p to be at least 0, found %g",
             args[CDIST_FORWARD_P].real);
    TN_CHECK(ctx, !mode || (*mode >= 0 && *mode <= 2),
             "expected compute_mode 0, 1 or 2, found %" PRId64, *mode);
    TnShape *shape = &tn_plan_out(plan, 0, x1->dtype, TN_NO_INTS)->shape;
    TN_TRY(tn_broadcast_sizes(ctx, batch_sizes(x1), batch_sizes(x2), shape));
    shape->sizes[shape->rank++] = x1->sizes[x1->rank - 2];
    shape->sizes[shape->rank++] = x2->sizes[x2->rank - 2];
    plan_scratch(ctx, plan, x1);
    return true;
}

bool tn_pdist_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[PDIST_FORWARD_SELF].tensor;
    TN_CHECK(ctx, self->rank == 2, "expected self to be a matrix, found shape %s",
             TN_SIZES_TEXT(self));
    TN_CHECK(ctx, args[PDIST_FORWARD_P].real >= 0, "expected p to be at least 0, found %g",
             args[PDIST_FORWARD_P].real);
    int64_t twice;
    TN_CHECK(ctx, !__builtin_mul_overflow(self->sizes[0], self->sizes[0] - 1, &twice),
             "self has too many rows: %" PRId64, self->sizes[0]);
    tn_plan_out(plan, 0, self->dtype, TN_INTS(twice / 2));
    plan_scratch(ctx, plan, self);
    return true;
}

/* A task is one block of x1's points against one panel of x2's, in one matrix of the batch. */
typedef struct Job {
    TnIsa isa;
    TnTensor x1; /* in the compute type */
    const TnTensor *x2, *out;
    double p;
    bool is_triangle; /* only the pairs of a point with a later one are kept, end to end */
    int64_t rows, cols, coordinates, blocks, panels;
    char *scratch;
} Job;

static inline TnTile matrix_at(const Job *job, const TnTensor *points, int64_t batch) {
    int64_t offset = 0;
    for (int dim = points->rank - 3, out_dim = job->out->rank - 3; dim >= 0 && batch > 0;
         dim--, out_dim--) {
        int64_t size = job->out->sizes[out_dim], rest = batch < size ? 0 : batch / size;
        offset += points->sizes[dim] == 1 ? 0 : (batch - rest * size) * points->strides[dim];
        batch = rest;
    }
    return tn_tile_at(tn_dense_tile(points->data, points->dtype, job->coordinates), 0, offset);
}

/* A triangle's short and long panels take turns, to even out the threads' shares. */
static int64_t first_col(const Job *job, int64_t panel) {
    if (job->is_triangle)
        panel = panel % 2 ? job->panels - 1 - panel / 2 : panel / 2;
    return panel * TN_PANEL_POINTS;
}

static void pack(const Job *job, char *panel, TnTile points, int64_t count) {
    if (count < TN_PANEL_POINTS)
        memset(panel, 0, panel_bytes(job->x2));
    tn_copy_tile(job->isa, tn_dense_tile(panel, job->x1.dtype, TN_PANEL_POINTS),
                 (TnTile){points.data, points.dtype, points.row_stride, 1}, job->coordinates,
                 count);
}

static void write_block(const Job *job, const TnDistances *block, int64_t batch, int64_t row,
                        int64_t col) {
    TnTile out = tn_dense_tile(job->out->data, job->out->dtype, job->cols);
    TnTile results = tn_dense_tile(block->results, job->x1.dtype, TN_PANEL_POINTS);
    if (!job->is_triangle) {
        tn_copy_tile(job->isa, tn_tile_at(out, batch * job->rows + row, col), results, block->rows,
                     block->cols);
        return;
    }
    for (int64_t i = row; i < row + block->rows; i++) {
        int64_t first = tn_max(col, i + 1), above = i * (job->cols - 1) - i * (i - 1) / 2;
        tn_cast(job->isa, tn_tile_at(out, 0, above + first - i - 1).data, out.dtype,
                tn_tile_at(results, i - row, first - col).data, results.dtype,
                col + block->cols - first);
    }
}

static void run_tasks(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    _Alignas(TN_ALIGNMENT) double results[BLOCK_ROWS * TN_PANEL_POINTS];
    char *panel = job->scratch + (size_t)worker * panel_bytes(job->x2);
    for (int64_t task = begin; task < end; task++) {
        int64_t row = task % job->blocks * BLOCK_ROWS, batch = task / job->blocks / job->panels;
        int64_t col = first_col(job, task / job->blocks % job->panels);
        int64_t cols = tn_min(TN_PANEL_POINTS, job->cols - col);
        int64_t rows = tn_min(BLOCK_ROWS, (job->is_triangle ? col + cols - 1 : job->rows) - row);
        if (rows <= 0)
            continue;
        if (task == begin || row == 0)
            pack(job, panel, tn_tile_at(matrix_at(job, job->x2, batch), col, 0), cols);
        TnDistances block = {tn_tile_at(matrix_at(job, &job->x1, batch), row, 0).data,
                             panel,
                             results,
                             rows,
                             cols,
                             job->coordinates,
                             job->p,
                             .max_keeps_nan = job->is_triangle};
        TN_PICK(distance_loops, job->isa, job->x1.dtype)->panel(&block);
        write_block(job, &block, batch, row, col);
    }
}

/* Pairs that wait to be measured. They come in the order of the out. */
typedef struct Queue {
    TnPointPair pairs[QUEUED_PAIRS];
    TnTile out; /* where the first goes */
} Queue;

static void measure_queue(const Job *job, Queue *queue, int64_t count) {
    _Alignas(TN_ALIGNMENT) double results[QUEUED_PAIRS];
    TnDistances all = {.results = results, count, .coordinates = job->coordinates, job->p};
    TN_PICK(distance_loops, job->isa, job->x1.dtype)->pairs(&all, queue->pairs);
    tn_cast(job->isa, queue->out.data, queue->out.dtype, results, job->x1.dtype, count);
    queue->out = tn_tile_at(queue->out, 0, count);
}

/* Takes rows of x1, numbered on through the batch. */
static void run_pairs(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Job *job = argument;
    const int64_t point_bytes = job->coordinates * (int64_t)tn_dtype_size(job->x1.dtype),
                  cols = job->cols;
    Queue queue;
    queue.out = tn_tile_at(tn_dense_tile(job->out->data, job->out->dtype, cols), begin, 0);
    int64_t queued = 0, row = begin % job->rows;
    for (int64_t batch = begin / job->rows; begin < end; batch++, row = 0) {
        const char *firsts = matrix_at(job, &job->x1, batch).data,
                   *seconds = matrix_at(job, job->x2, batch).data;
        for (; row < job->rows && begin < end; row++, begin++) {
            for (int64_t col = 0; col < cols; col++) {
                queue.pairs[queued++] =
                    (TnPointPair){firsts + row * point_bytes, seconds + col * point_bytes};
                if (queued == QUEUED_PAIRS) {
                    measure_queue(job, &queue, queued);
                    queued = 0;
                }
            }
        }
    }
    measure_queue(job, &queue, queued);
}

/* A panel takes a while to pack, and costs as much however few its points. */
static bool goes_by_pairs(const Job *job) {
    if (TN_SMALL || job->is_triangle || job->p == INFINITY || job->x2->dtype != job->x1.dtype)
        return false;
    int64_t by_pairs = job->cols * (PAIR_COST + job->coordinates / 8);
    int64_t by_panels =
        job->panels * (job->coordinates / 2 + 8 + (PANEL_COST + 4 * job->coordinates) / job->rows);
    return by_pairs < by_panels;
}

static bool measure(TnKernelContext *ctx, const TnTensor *x1, const TnTensor *x2, double p,
                    TnTensor *out) {
    if (tn_numel(out) == 0 || tn_numel(x1) == 0)
        return tn_tensor_fill(ctx, out, tn_int(0));
    Job job = {ctx->isa,
               .x2 = x2,
               out,
               p,
               .is_triangle = out->rank == 1,
               .rows = x1->sizes[x1->rank - 2],
               .cols = x2->sizes[x2->rank - 2],
               .coordinates = x1->sizes[x1->rank - 1]};
    job.blocks = tn_ceil_div(job.rows, BLOCK_ROWS);
    job.panels = tn_ceil_div(job.cols, TN_PANEL_POINTS);
    TN_TRY(tn_dense_input(ctx, x1, tn_compute_dtype(x1->dtype), tn_sizes(x1), &job.x1));
    if (goes_by_pairs(&job)) {
        tn_share_items(ctx, tn_numel(out) / job.cols,
                       job.cols * (job.coordinates + 64) / DIFFERENCES_A_BYTE, run_pairs, &job);
        return true;
    }
    TN_TRY(job.scratch =
               tn_scratch(ctx, tn_saturating_bytes(tn_thread_count(ctx), panel_bytes(x2))));
    int64_t tasks = tn_size_between(out, 0, out->rank - 2) * job.panels * job.blocks;
    int64_t pairs = tn_min(job.rows, BLOCK_ROWS) * TN_PANEL_POINTS;
    tn_share_items(ctx, tasks, pairs * (job.coordinates + 8) / DIFFERENCES_A_BYTE, run_tasks, &job);
    return true;
}

bool tn_cdist_kernel(TnKernelContext *ctx, const TnTensor *x1, const TnTensor *x2, double p,
                     const int64_t *compute_mode, TnTensor *out) {
    (void)compute_mode;
    return measure(ctx, x1, x2, p, out);
}

bool tn_pdist_kernel(TnKernelContext *ctx, const TnTensor *self, double p, TnTensor *out) {
    return measure(ctx, self, self, p, out);
}
