/* What the two halves of the window driver share. */
#ifndef TENON_KERNELS_WINDOW_WINDOW_JOB_H
#define TENON_KERNELS_WINDOW_WINDOW_JOB_H

#include "kernels/window/window.h"
#include "runtime/arithmetic.h"

enum { DEPTH, HEIGHT, WIDTH };

typedef struct Table {
    const TnWindow *windows;
    const char *weights;
    int fraction_bits;
} Table;

typedef struct Job {
    TnWindowKind kind;
    TnDtype dtype, compute;
    TnAxis axes[TN_MAX_AXES];
    int last_axis; /* that has a rule, or -1 */
    int64_t planes, pixel;
    bool transposes_planes, transposes_rows;
    bool prefetches;

    /*
     * The outputs in a block. It has several planes only if it spans the whole depth, and several
     * slices of the depth only if it spans the whole height.
     */
    int64_t block_planes, block_depth, block_height;
    size_t buffer_size;

    TnIsa isa;
    Table tables[TN_MAX_AXES];
    char *input, *out, *indices, *buffers;
} Job;

typedef struct Range {
    int64_t begin, count;
} Range;

static inline int64_t taps_of(const TnAxis *axis) {
    return tn_min(axis->reach, axis->in_size);
}

static inline int64_t plane_size(const Job *job, bool of_out) {
    int64_t size = job->pixel;
    for (const TnAxis *axis = job->axes; axis < job->axes + TN_MAX_AXES; axis++)
        size *= of_out ? axis->out_size : axis->in_size;
    return size;
}

static inline int buffers_per_worker(const Job *job) {
    return job->kind == TN_WINDOW_ARGMAX ? 4 : 2;
}

static inline TnDtype weight_dtype(const Job *job) {
    return job->compute == TN_UINT8 ? TN_INT32 : job->compute;
}

/* Computes one block of the out, in a worker's buffers. */
void tn_window_block(const Job *job, Range planes, Range slabs, Range rows, char *buffers);

#endif
