/* Choosing the axis that a reduction's vectors run along, and cutting it into strips and pieces. */
#include "kernels/reduce/reduce_job.h"
#include "runtime/arithmetic.h"
#include "runtime/strides.h"

static void add_axis(Axes *axes, const Axis *axis) {
    if (axes->count > 0) {
        Axis *last = &axes->items[axes->count - 1];
        bool runs_on = tn_runs_on(last->size, last->stride, axis->stride);
        for (int i = 0; i < TN_MAX_PLANES; i++)
            runs_on &= tn_runs_on(last->size, last->out_strides[i], axis->out_strides[i]);
        if (runs_on) {
            last->size *= axis->size;
            return;
        }
    }
    axes->items[axes->count++] = *axis;
}

/* Sorts the dimensions into kept and reduced axes, innermost first. */
static void find_axes(Job *job) {
    const TnReduction *reduction = job->reduction;
    const TnTensor *input = reduction->input;
    uint8_t order[TN_MAX_RANK];
    tn_tensor_dim_order(input, order);
    job->kept.count = job->reduced.count = 0;
    for (int i = 0; i < 2; i++)
        job->kept.items[i] = job->reduced.items[i] = (Axis){.size = 1};
    for (int position = input->rank - 1; position >= 0; position--) {
        int dim = order[position];
        if (input->sizes[dim] == 1)
            continue;
        bool is_reduced = reduction->dims >> dim & 1;
        int dropped = __builtin_popcount(reduction->dims & (((TnDimSet)1 << dim) - 1));
        Axis axis = {input->sizes[dim], input->strides[dim]};
        for (int i = 0; i < job->planes && !is_reduced; i++) {
            const TnTensor *out = reduction->outs[i];
            if (out)
                axis.out_strides[i] = out->strides[out->rank == input->rank ? dim : dim - dropped];
        }
        add_axis(is_reduced ? &job->reduced : &job->kept, &axis);
    }
}

static void put_longest_first(Axes *axes) {
    for (int i = 1; i < axes->count; i++) {
        if (axes->items[i].size > axes->items[0].size) {
            Axis first = axes->items[0];
            axes->items[0] = axes->items[i];
            axes->items[i] = first;
        }
    }
}

/* Vectors run along the contiguous axis, unless that is so short that a gather pays. */
static bool runs_along(const Axis *kept, const Axis *reduced, int planes, TnDtype compute) {
    if (reduced->stride == 1)
        return reduced->size > (compute == TN_UINT8 ? 16 : 4) || kept->size < WIDEST_VECTOR;
    if (kept->stride == 1)
        return planes > 1 && kept->size <= 4 && reduced->size >= WIDEST_VECTOR;
    return reduced->size >= kept->size ||
           (reduced->size >= WIDEST_VECTOR && tn_abs(reduced->stride) < tn_abs(kept->stride));
}

static bool can_interleave(const Job *job) {
    int64_t cols = job->kept.items[0].size;
    return !job->along && !job->staged && job->reduction->dtype == job->compute &&
           job->reduced.items[0].stride == cols && cols > 1 && (cols & (cols - 1)) == 0 &&
           cols <= job->reduction->reducer->most_interleaved;
}

static void choose_direction(Job *job) {
    const Axis *kept = job->kept.items, *reduced = job->reduced.items;
    if (kept->size * reduced->size < SMALL_PIECE)
        put_longest_first(&job->reduced);
    bool gathers = kept->stride != 1 && reduced->stride != 1;
    if (kept->size * reduced->size < (gathers ? SMALL_PIECE : SMALL_PIECE / 4))
        put_longest_first(&job->kept);
    job->along = runs_along(kept, reduced, job->planes, job->compute);
    const TnReduction *reduction = job->reduction;
    TnDtype dtype = reduction->input->dtype;
    const Axis *inner = job->along ? reduced : kept;
    job->staged = (inner->stride != 1 && inner->size > 1) || dtype != reduction->dtype ||
                  (dtype != job->compute && dtype != TN_BOOL && !reduction->reducer->takes_halves);
    job->interleaves = !TN_SMALL && can_interleave(job);
    job->doubles_up = !job->along && !job->interleaves && job->planes == 1 && kept->size < NARROW &&
                      reduced->size >= 4 * NARROW && (job->staged || reduced->stride == kept->size);
}

static void cut(Axes *axes, int64_t chunk, int64_t layers) {
    axes->chunk = tn_min(chunk, axes->items[0].size);
    axes->layers = tn_min(layers, axes->items[1].size);
    axes->chunks = tn_ceil_div(axes->items[0].size, axes->chunk);
    axes->bands = tn_ceil_div(axes->items[1].size, axes->layers);
    axes->total = axes->chunks * axes->bands;
    for (int i = 2; i < axes->count; i++)
        axes->total *= axes->items[i].size;
}

/*
 * The pieces decide how a sum rounds, so they must not depend on the thread count. The strips
 * may, if they are cut between vectors.
 */
static void cut_axes(Job *job) {
    int64_t threads = job->threads, area = job->staged ? STAGED_PIECE : DIRECT_PIECE;
    int64_t length = job->along ? area : TN_MAX_PIECE_ROWS * (job->doubles_up ? NARROW : 1);
    if (!TN_SMALL && job->interleaves)
        length = area / job->kept.items[0].size;
    if (job->staged && !job->along)
        length = tn_min(length, area / tn_min(job->kept.items[0].size, STRIP / 4));
    cut(&job->reduced, length, 1);
    int64_t width = job->along || job->staged ? tn_min(area / job->reduced.chunk, STRIP) : STRIP;
    int64_t outputs = tn_min(width, DIRECT_PIECE / job->reduced.chunk);
    cut(&job->kept, width, tn_max(outputs / job->kept.items[0].size, 1));
    if (threads > 1 && !job->staged && !job->interleaves && job->kept.layers == 1 &&
        job->kept.total * job->reduced.total < threads * TASKS_PER_THREAD) {
        int64_t share =
            tn_ceil_div(job->kept.items[0].size, tn_round_up(job->kept.chunks, threads));
        cut(&job->kept, tn_min(width, job->along ? share : tn_round_up(share, 16)), 1);
    }
}

static void choose_subtrees(Job *job) {
    int64_t threads = job->threads, strips = job->kept.total, pieces = job->reduced.total;
    job->span = pieces;
    if (strips % threads != 0 && strips < threads * TASKS_PER_THREAD) {
        int64_t wanted = tn_ceil_div(threads * TASKS_PER_THREAD, strips);
        for (job->span = 1; 2 * job->span * wanted <= pieces;)
            job->span *= 2;
    }
    job->subtrees = tn_ceil_div(pieces, job->span);
}

void tn_route_reduction(Job *job) {
    find_axes(job);
    choose_direction(job);
    cut_axes(job);
    choose_subtrees(job);
}
