/* The indexing driver: reading and writing the elements of a tensor that indices pick. */
#ifndef TENON_KERNELS_INDEX_PICKS_H
#define TENON_KERNELS_INDEX_PICKS_H

#include "kernels/index/picks_loops.h"
#include "tenon/kernel.h"

/* A view of picked elements: each lies index * stride past its place in `base`. */
typedef struct TnPicks {
    TnTensor base;  /* has the shape of what is picked, and stands still where indices choose */
    TnTensor index; /* int64, in range, and broadcast to that shape */
    int64_t stride;
    int64_t wrap; /* added to a negative index */
} TnPicks;

/*
 * Fails unless every one of the int64 `indices` lies in [0, size). If `wrap` is given they may also
 * count from the end, and it is set for TnPicks.
 */
bool tn_check_indices(TnKernelContext *ctx, const TnTensor *indices, int64_t size, int64_t *wrap);

/* Picks along `dim`, as torch.gather does, with checked int64 indices of the tensor's rank. */
void tn_pick_elements(TnPicks *picks, const TnTensor *tensor, int dim, const TnTensor *index);

/*
 * Picks whole slices: the dimensions of `index` take the place of `dim`, and the result has at
 * most TN_MAX_RANK. The indices are int64 and checked.
 */
void tn_pick_slices(TnPicks *picks, const TnTensor *tensor, int dim, const TnTensor *index);

/* `out` has the shape and dtype of the picks. */
void tn_gather(const TnKernelContext *ctx, const TnTensor *out, const TnPicks *picks);

/*
 * `values` have the dtype of the picks, and broadcast to their shape. Values for one place arrive
 * in row-major order, whatever the strides and threads. Arithmetic needs tn_merge_dtype().
 */
void tn_scatter(const TnKernelContext *ctx, const TnPicks *picks, const TnTensor *values,
                TnMerge merge);

/* Gathers or scatters a tile, on this thread. */
void tn_move_picked(TnIsa isa, const TnPickTiles *tiles, int64_t rows, int64_t cols, bool gathers);

/* The dtype in which to merge, so that halves round once. Complex numbers can only be summed. */
TnDtype tn_merge_dtype(TnDtype dtype, TnMerge merge);

/* Makes `work` the tensor to merge in: `out` itself, or uninitialised scratch of a wider dtype. */
bool tn_merge_target(TnKernelContext *ctx, const TnTensor *out, TnMerge merge, TnTensor *work);
void tn_plan_merge_target(TnPlan *plan, TnDtype dtype, int64_t numel, TnMerge merge);

/* Divides by `counts`, which broadcast and have the same dtype, except where those are 0. */
void tn_average(const TnKernelContext *ctx, const TnTensor *sums, const TnTensor *counts);

#endif
