/* Visiting several tensors in step, as few and as large two-dimensional tiles as strides allow. */
#ifndef TENON_RUNTIME_WALK_H
#define TENON_RUNTIME_WALK_H

#include "runtime/tile.h"
#include "tenon/tensor.h"

#define TN_WALK_OPERANDS 8

/* Bytes that a thread must get to move before waking it pays. */
#define TN_GRAIN_BYTES (64 * 1024)

/* Dimension 0 is the innermost: a tile's columns. Dimension 1 is its rows. */
typedef struct TnWalk {
    int rank; /* at least 2 */
    int count;
    int64_t numel;
    int64_t sizes[TN_MAX_RANK];
    struct {
        char *data;
        TnDtype dtype;
        int64_t strides[TN_MAX_RANK];
    } operands[TN_WALK_OPERANDS];
} TnWalk;

/*
 * The first tensor gives the shape and the order; the others must broadcast to it. Dimensions
 * that run on in every operand are merged.
 */
void tn_walk_init(TnWalk *walk, const TnTensor *const *tensors, int count);

/* The same, but visits the dimensions strictly in `order`, which lists the outermost first. */
void tn_walk_init_ordered(TnWalk *walk, const TnTensor *const *tensors, int count,
                          const uint8_t *order);

/* Gets one tile for each operand. `worker` is as in tn_parallel_for(). */
typedef void TnTileTask(void *argument, const TnTile *tiles, int64_t rows, int64_t cols,
                        int worker);

/*
 * Covers the walk with tiles, giving each thread at least `grain` elements. Threads never share
 * out a dimension along which the first operand stands still.
 */
void tn_walk_run(const TnKernelContext *ctx, const TnWalk *walk, int64_t grain, TnTileTask *task,
                 void *argument);

/*
 * tn_tensor_copy() for tensors that are known to be sound and to broadcast. They may also be the
 * very same elements, which costs nothing if the dtypes agree.
 */
void tn_copy(const TnKernelContext *ctx, const TnTensor *to, const TnTensor *from);

/* tn_tensor_fill() for a tensor that is known to be sound. */
void tn_fill(const TnKernelContext *ctx, const TnTensor *tensor, TnScalar value);

/* One element of any dtype. */
typedef struct TnElement {
    double parts[2];
} TnElement;

/* Stores `value` in `element` as `dtype`, and makes `tensor` a 0-d view of it. Returns `tensor`. */
const TnTensor *tn_element_tensor(TnTensor *tensor, TnElement *element, TnScalar value,
                                  TnDtype dtype);

#endif
