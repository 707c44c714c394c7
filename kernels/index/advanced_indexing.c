/* Indexing by a list of integer tensors, masks and gaps, as in x[:, rows, cols]. */
#include "kernels/common/working.h"
#include "kernels/index/masks.h"
#include "kernels/index/picks.h"
#include "runtime/arithmetic.h"
#include "runtime/layout.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

/* What a list of indices does to a tensor's shape. */
typedef struct Indexing {
    unsigned chosen;   /* the dimensions that indices stand for, one bit each */
    int position;      /* where the indices' dimensions go among the others */
    int count;         /* of tensors in the list */
    bool has_masks;    /* whose lengths depend on their data */
    TnShape broadcast; /* of the indices */
    TnShape result;
} Indexing;

static bool is_mask(const TnTensor *index) {
    return index->dtype == TN_BOOL || index->dtype == TN_UINT8;
}

static int dims_taken(const TnTensor *index) {
    return index && is_mask(index) ? index->rank : 1;
}

static bool check_mask(TnKernelContext *ctx, const TnTensor *self, int dim, const TnTensor *mask) {
    TN_CHECK(ctx, mask->rank > 0, "a mask among the indices must have a dimension");
    TN_CHECK(ctx, tn_has_sizes(mask, (TnIntList){self->sizes + dim, (size_t)mask->rank}),
             "a mask of shape %s does not match shape %s from dim %d on", TN_SIZES_TEXT(mask),
             TN_SIZES_TEXT(self), dim);
    return true;
}

/* Reads no data, and leaves the shapes to resolve(). */
static bool match_dims(TnKernelContext *ctx, const TnTensor *self, TnTensorList indices,
                       Indexing *indexing) {
    indexing->chosen = 0, indexing->count = 0, indexing->has_masks = false;
    int dim = 0;
    for (size_t i = 0; i < indices.count; dim += dims_taken(indices.items[i++])) {
        const TnTensor *index = indices.items[i];
        TN_CHECK(ctx, dim + dims_taken(index) <= self->rank, "too many indices for shape %s",
                 TN_SIZES_TEXT(self));
        if (!index)
            continue;
        TN_TRY(!is_mask(index) || check_mask(ctx, self, dim, index));
        indexing->has_masks |= is_mask(index);
        indexing->chosen |= ((1U << dims_taken(index)) - 1) << dim;
        indexing->count++;
    }
    TN_CHECK(ctx, indexing->count > 0, "expected at least one tensor among the indices");
    /* Indices that stand apart go to the front. */
    int first = __builtin_ctz(indexing->chosen);
    unsigned run = indexing->chosen >> first;
    indexing->position = run & (run + 1) ? 0 : first;
    return true;
}

/* Merges one value for each dimension that is kept with those for the indices' dimensions. */
static void arrange(const Indexing *indexing, const int64_t *of_self, int rank,
                    const int64_t *of_indices, int64_t *arranged) {
    for (int dim = 0; dim < rank; dim++) {
        for (int i = 0; dim == indexing->position && i < indexing->broadcast.rank; i++)
            *arranged++ = of_indices[i];
        if (!(indexing->chosen >> dim & 1))
            *arranged++ = of_self[dim];
    }
}

static bool resolve(TnKernelContext *ctx, const TnTensor *self, TnTensorList indices,
                    Indexing *indexing) {
    TnShape *broadcast = &indexing->broadcast;
    broadcast->rank = 0;
    for (size_t i = 0; i < indices.count; i++) {
        const TnTensor *index = indices.items[i];
        int64_t found = index && is_mask(index) ? tn_count_true(ctx, index) : 0;
        if (index &&
            !tn_broadcast_sizes(ctx, tn_shape_sizes(broadcast),
                                is_mask(index) ? TN_INTS(found) : tn_sizes(index), broadcast))
            return tn_fail_within(ctx, "argument 'indices'");
    }
    indexing->result.rank = self->rank - __builtin_popcount(indexing->chosen) + broadcast->rank;
    TN_CHECK(ctx, indexing->result.rank <= TN_MAX_RANK, "a tensor has at most %d dimensions",
             TN_MAX_RANK);
    arrange(indexing, self->sizes, self->rank, broadcast->sizes, indexing->result.sizes);
    return tn_check_shape(ctx, self->dtype, tn_shape_sizes(&indexing->result));
}

/*
 * A mask picks as many elements as it has true ones. This bounds that count without reading
 * it.
 */
static void plan_picks(TnPlan *plan, TnTensorList indices, const Indexing *indexing,
                       const TnTensor *out) {
    int64_t sizes[TN_MAX_RANK] = {0}; /* from the last dimension */
    for (size_t i = 0; i < indices.count; i++) {
        const TnTensor *index = indices.items[i];
        if (index && is_mask(index)) {
            tn_plan_dense_input(plan, index, index->dtype, tn_numel(index));
            tn_plan_scratch(plan, tn_numel(index), sizeof(int64_t));
            sizes[0] = tn_max(sizes[0], tn_numel(index));
        } else if (index) {
            tn_plan_usable_input(plan, index, TN_INT64, out);
            for (int back = 0; back < index->rank; back++)
                sizes[back] = tn_max(sizes[back], index->sizes[index->rank - 1 - back]);
        }
    }
    size_t bytes = indexing->count > 1 ? sizeof(int64_t) : 0;
    for (int back = 0; back < TN_MAX_RANK && bytes; back++)
        bytes = tn_saturating_bytes(tn_max(sizes[back], 1), bytes);
    tn_plan_scratch(plan, 1, bytes);
}

typedef struct MaskOffsets {
    TnWalk masked; /* the dimensions of the tensor that the mask covers, merged */
    int64_t *offsets;
} MaskOffsets;

static void write_offsets(void *argument, const int64_t *positions, int64_t count,
                          int64_t earlier) {
    const MaskOffsets *job = argument;
    const int64_t *sizes = job->masked.sizes, *strides = job->masked.operands[0].strides;
    int64_t *offsets = job->offsets + earlier, inner = 1;
    for (int64_t i = 0; i < count; i++)
        offsets[i] = positions[i] * strides[0];
    /*
     * When one dimension wraps round, the offset also moves by the gap that the next outer stride
     * leaves.
     */
    for (int dim = 1; dim < job->masked.rank && sizes[dim] > 1; dim++) {
        int64_t jump = strides[dim] - sizes[dim - 1] * strides[dim - 1];
        inner *= sizes[dim - 1];
        double reciprocal = 1.0 / (double)inner;
        for (int64_t i = 0; i < count; i++)
            offsets[i] += tn_position_quotient(positions[i], reciprocal) * jump;
    }
}

/* The offsets in `self` of a mask's true elements. */
static bool mask_offsets(TnKernelContext *ctx, const TnTensor *self, int dim, const TnTensor *mask,
                         TnTensor *offsets) {
    TnTensor dense, masked = *mask;
    TN_TRY(tn_dense_input(ctx, mask, mask->dtype, tn_sizes(mask), &dense) &&
           tn_scratch_tensor(ctx, offsets, TN_INT64, TN_INTS(tn_count_true(ctx, &dense))));
    uint8_t order[TN_MAX_RANK];
    for (int i = 0; i < mask->rank; i++) {
        order[i] = (uint8_t)i;
        masked.strides[i] = self->strides[dim + i];
    }
    MaskOffsets job = {.offsets = offsets->data};
    tn_walk_init_ordered(&job.masked, (const TnTensor *[]){&masked}, 1, order);
    tn_for_each_true(ctx, &dense, write_offsets, &job);
    return true;
}

/* Sets all of `picks` but its base, for one item of the list. */
static bool pick_by(TnKernelContext *ctx, const TnTensor *self, int dim, const TnTensor *index,
                    const TnTensor *out, TnPicks *picks) {
    picks->stride = is_mask(index) ? 1 : self->strides[dim];
    picks->wrap = 0;
    if (is_mask(index))
        return mask_offsets(ctx, self, dim, index, &picks->index);
    return tn_usable_input(ctx, index, TN_INT64, out, &picks->index) &&
           tn_check_indices(ctx, &picks->index, self->sizes[dim], &picks->wrap);
}

static void add_offsets(void *argument, const TnTile *tiles, int64_t rows, int64_t cols,
                        int worker) {
    (void)worker;
    const TnPicks *picks = argument;
    const TnPickTiles scale = {.stride = picks->stride, .wrap = picks->wrap};
    const int64_t step = tiles[1].col_stride;
    for (int64_t row = 0; row < rows; row++) {
        int64_t *offsets = (int64_t *)tiles[0].data + row * tiles[0].row_stride;
        const int64_t *index = (const int64_t *)tiles[1].data + row * tiles[1].row_stride;
        for (int64_t col = 0; col < cols; col++)
            offsets[col] += tn_picked_offset(&scale, index[col * step]);
    }
}

/* One index serves as it is. Several are summed into offsets. */
static bool combine(TnKernelContext *ctx, const TnTensor *self, TnTensorList indices,
                    const Indexing *indexing, const TnTensor *out, TnPicks *picks) {
    TnTensor offsets;
    if (indexing->count > 1) {
        TN_TRY(tn_scratch_tensor(ctx, &offsets, TN_INT64, tn_shape_sizes(&indexing->broadcast)));
        tn_fill(ctx, &offsets, tn_int(0));
    }
    int dim = 0;
    for (size_t i = 0; i < indices.count; dim += dims_taken(indices.items[i++])) {
        if (!indices.items[i])
            continue;
        TN_TRY(pick_by(ctx, self, dim, indices.items[i], out, picks));
        if (indexing->count == 1)
            return true;
        TnWalk walk;
        tn_walk_init(&walk, (const TnTensor *[]){&offsets, &picks->index}, 2);
        tn_walk_run(ctx, &walk, TN_GRAIN_BYTES / 16, add_offsets, picks);
    }
    picks->index = offsets, picks->stride = 1, picks->wrap = 0;
    return true;
}

/* Checks the indices, and finds what they pick from `self`. They are kept safe from `out`. */
static bool locate(TnKernelContext *ctx, const TnTensor *self, TnTensorList indices,
                   const TnTensor *out, TnPicks *picks) {
    static const int64_t still[TN_MAX_RANK];
    Indexing indexing;
    TN_TRY(match_dims(ctx, self, indices, &indexing) && resolve(ctx, self, indices, &indexing));
    TnTensor *base = &picks->base, *index = &picks->index;
    TN_TRY(tn_tensor_wrap(ctx, base, self->dtype, tn_shape_sizes(&indexing.result), self->data));
    arrange(&indexing, self->strides, self->rank, still, base->strides);
    /* As in PyTorch, indices that pick nothing are not read. */
    if (tn_numel(base) == 0)
        return tn_tensor_wrap(ctx, index, TN_INT64, TN_NO_INTS, NULL);
    TN_TRY(combine(ctx, self, indices, &indexing, out, picks));
    /* Broadcasting supplies the dimensions in front. */
    for (; index->rank < base->rank - indexing.position; index->rank++)
        index->sizes[index->rank] = index->strides[index->rank] = 1;
    return true;
}

bool tn_index_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[INDEX_TENSOR_SELF].tensor;
    Indexing indexing;
    TN_TRY(match_dims(ctx, self, args[INDEX_TENSOR_INDICES].tensors, &indexing) &&
           resolve(ctx, self, args[INDEX_TENSOR_INDICES].tensors, &indexing));
    plan_picks(plan, args[INDEX_TENSOR_INDICES].tensors, &indexing, NULL);
    tn_plan_out(plan, 0, self->dtype, tn_shape_sizes(&indexing.result));
    return true;
}

bool tn_index_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensorList indices,
                     TnTensor *out) {
    TnPicks picks;
    TN_TRY(locate(ctx, self, indices, NULL, &picks));
    tn_gather(ctx, out, &picks);
    return true;
}

static bool check_values(TnKernelContext *ctx, const TnTensor *values, TnIntList picked) {
    TN_CHECK(ctx, tn_broadcastable_to(tn_sizes(values), picked),
             "values of shape %s cannot be broadcast to the indexed shape %s",
             TN_SIZES_TEXT(values), tn_ints_text(picked).chars);
    return true;
}

/* PyTorch treats this as masked_fill, which takes one value of any dtype and rank. */
static bool fills_mask(TnTensorList indices, const TnTensor *values, bool accumulate) {
    int masks = 0, others = 0;
    for (size_t i = 0; i < indices.count; i++)
        if (indices.items[i])
            ++*(is_mask(indices.items[i]) ? &masks : &others);
    return masks == 1 && others == 0 && !accumulate && tn_numel(values) == 1;
}

static TnMerge merge_for(bool accumulate) {
    return accumulate ? TN_MERGE_SUM : TN_MERGE_REPLACE;
}

/* The in-place form has no out to describe. Only the kernel can check values against masks. */
bool tn_index_put_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[INDEX_PUT_SELF].tensor, *values = args[INDEX_PUT_VALUES].tensor;
    const TnTensor *out = plan->count > 0 ? tn_optional_tensor(&args[INDEX_PUT_OUT]) : self;
    TnMerge merge = merge_for(args[INDEX_PUT_ACCUMULATE].boolean);
    Indexing indexing;
    TN_TRY(match_dims(ctx, self, args[INDEX_PUT_INDICES].tensors, &indexing));
    TN_CHECK(ctx,
             values->dtype == self->dtype || fills_mask(args[INDEX_PUT_INDICES].tensors, values,
                                                        args[INDEX_PUT_ACCUMULATE].boolean),
             "argument 'values': expected dtype %s like 'self', found %s",
             tn_dtype_name(self->dtype), tn_dtype_name(values->dtype));
    TN_TRY(indexing.has_masks || (resolve(ctx, self, args[INDEX_PUT_INDICES].tensors, &indexing) &&
                                  check_values(ctx, values, tn_shape_sizes(&indexing.result))));
    plan_picks(plan, args[INDEX_PUT_INDICES].tensors, &indexing, out);
    tn_plan_merge_target(plan, self->dtype, tn_numel(self), merge);
    tn_plan_usable_input(plan, values, tn_merge_dtype(self->dtype, merge), out);
    return plan->count == 0 || tn_same_shape(ctx, args, plan);
}

bool tn_index_put_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensorList indices,
                         const TnTensor *values, bool accumulate, TnTensor *out) {
    TnTensor work, usable;
    TnPicks picks;
    TN_TRY(tn_merge_target(ctx, out, merge_for(accumulate), &work) &&
           locate(ctx, &work, indices, out, &picks) &&
           tn_usable_input(ctx, values, work.dtype, out, &usable));
    if (fills_mask(indices, values, accumulate))
        usable.rank = 0;
    TN_TRY(check_values(ctx, &usable, tn_sizes(&picks.base)));
    tn_copy(ctx, &work, self);
    tn_scatter(ctx, &picks, &usable, merge_for(accumulate));
    tn_copy(ctx, out, &work);
    return true;
}

bool tn_index_put_in_place_kernel(TnKernelContext *ctx, TnTensor *self, TnTensorList indices,
                                  const TnTensor *values, bool accumulate) {
    return tn_index_put_kernel(ctx, self, indices, values, accumulate, self);
}
