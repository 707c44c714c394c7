/* Padding, and rolling, which pads one end with what it crops from the other. */
#include "kernels/common/working.h"
#include "kernels/copy/pad.h"
#include "kernels/elementwise/promote.h"
#include "runtime/arithmetic.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

/* Pads come in pairs, before and after, starting from the last dimension. */
static bool plan_padded(TnKernelContext *ctx, const TnTensor *self, TnIntList pads, TnPlan *plan) {
    TnOutSpec *out = tn_plan_out(plan, 0, self->dtype, tn_sizes(self));
    for (size_t i = 0; i < pads.count; i += 2) {
        int dim = self->rank - 1 - (int)(i / 2);
        int64_t *size = &out->shape.sizes[dim], added;
        TN_CHECK(ctx,
                 !__builtin_add_overflow(pads.items[i], pads.items[i + 1], &added) &&
                     !__builtin_add_overflow(*size, added, size) && *size >= 0,
                 "pads %" PRId64 " and %" PRId64 " give dim %d of shape %s an impossible size",
                 pads.items[i], pads.items[i + 1], dim, TN_SIZES_TEXT(self));
    }
    return true;
}

static bool pad_with(TnKernelContext *ctx, const TnTensor *self, TnIntList pads, TnPadMode mode,
                     TnScalar value, TnTensor *out) {
    int64_t before[TN_MAX_RANK] = {0};
    for (size_t i = 0; i < pads.count; i += 2)
        before[self->rank - 1 - (int)(i / 2)] = pads.items[i];
    tn_pad(ctx, out, self, before, mode, value);
    return true;
}

bool tn_constant_pad_nd_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[CONSTANT_PAD_ND_SELF].tensor;
    TnIntList pads = args[CONSTANT_PAD_ND_PAD].ints;
    TN_CHECK(ctx, pads.count % 2 == 0, "expected pad to have an even length, found %s",
             tn_ints_text(pads).chars);
    TN_CHECK(ctx, pads.count / 2 <= (size_t)self->rank,
             "expected pad to have at most %d entries, two for each dimension, found %zu",
             2 * self->rank, pads.count);
    bool adds = false;
    for (size_t i = 0; i < pads.count; i += 2) {
        int64_t size = self->sizes[self->rank - 1 - (int)(i / 2)];
        int64_t before = pads.items[i], after = pads.items[i + 1];
        TN_CHECK(ctx, before >= -size && after >= -(size + tn_min(before, 0)),
                 "pad %s crops more than shape %s holds", tn_ints_text(pads).chars,
                 TN_SIZES_TEXT(self));
        adds |= before > 0 || after > 0;
    }
    TN_TRY(!adds || tn_check_scalar_fits(ctx, args, 2, self->dtype, plan));
    return plan_padded(ctx, self, pads, plan);
}

bool tn_constant_pad_nd_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList pad,
                               TnScalar value, TnTensor *out) {
    return pad_with(ctx, self, pad, TN_PAD_CONSTANT, value, out);
}

/* The 1-, 2- and 3-d operators differ only in how many pads their schemas ask for. */
bool tn_replication_pad_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[REPLICATION_PAD1D_SELF].tensor;
    TnIntList pads = args[REPLICATION_PAD1D_PADDING].ints;
    int padded = plan->schema->args[1].list_size / 2;
    TN_CHECK(ctx, pads.count == 2 * (size_t)padded, "expected padding to have %d entries, found %s",
             2 * padded, tn_ints_text(pads).chars);
    TN_CHECK(ctx, self->rank == padded + 1 || self->rank == padded + 2,
             "expected self to have %d or %d dimensions, found shape %s", padded + 1, padded + 2,
             TN_SIZES_TEXT(self));
    TN_CHECK(ctx, tn_size_between(self, self->rank - padded - 1, self->rank) > 0,
             "only the batch dimension of self may be empty, found shape %s", TN_SIZES_TEXT(self));
    TN_TRY(plan_padded(ctx, self, pads, plan));
    bool keeps_any = false;
    for (int dim = self->rank - padded; dim < self->rank; dim++)
        keeps_any |= plan->outs[0].shape.sizes[dim] > 0;
    TN_CHECK(ctx, keeps_any, "padding %s leaves nothing of shape %s", tn_ints_text(pads).chars,
             TN_SIZES_TEXT(self));
    return true;
}

bool tn_replication_pad_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList padding,
                               TnTensor *out) {
    return pad_with(ctx, self, padding, TN_PAD_REPLICATE, tn_int(0), out);
}

bool tn_reflection_pad_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[REFLECTION_PAD1D_SELF].tensor;
    TnIntList pads = args[REFLECTION_PAD1D_PADDING].ints;
    TN_TRY(tn_replication_pad_shape(ctx, args, plan));
    for (size_t i = 0; i < pads.count; i++) {
        int dim = self->rank - 1 - (int)(i / 2);
        TN_CHECK(ctx, pads.items[i] < self->sizes[dim],
                 "expected padding below the size %" PRId64 " of dim %d, found %" PRId64,
                 self->sizes[dim], dim, pads.items[i]);
    }
    return true;
}

bool tn_reflection_pad_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList padding,
                              TnTensor *out) {
    return pad_with(ctx, self, padding, TN_PAD_REFLECT, tn_int(0), out);
}

bool tn_roll_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[ROLL_SELF].tensor, *out = tn_optional_tensor(&args[ROLL_OUT]);
    TnIntList shifts = args[ROLL_SHIFTS].ints, dims = args[ROLL_DIMS].ints;
    TN_CHECK(ctx, shifts.count == (dims.count > 0 ? dims.count : 1),
             "expected one shift for each of dims %s, or one if there are none, found %s",
             tn_ints_text(dims).chars, tn_ints_text(shifts).chars);
    TN_CHECK(ctx, self->rank > 0 || dims.count == 0, "a 0-d tensor has no dims to roll");
    int dim;
    for (size_t i = 0; i < dims.count && tn_numel(self) > 0; i++)
        TN_TRY(tn_wrap_dim(ctx, dims.items[i], self->rank, &dim));
    if (dims.count == 0)
        tn_plan_dense_input(plan, self, self->dtype, tn_numel(self));
    if (dims.count == 0 && out && !(tn_has_sizes(out, tn_sizes(self)) && tn_is_contiguous(out)))
        tn_plan_scratch(plan, tn_numel(self), tn_dtype_size(self->dtype));
    return tn_same_shape(ctx, args, plan);
}

static void roll(TnKernelContext *ctx, const TnTensor *self, TnIntList shifts, TnIntList dims,
                 TnTensor *out) {
    int64_t before[TN_MAX_RANK] = {0};
    for (size_t i = 0; i < dims.count; i++) {
        int64_t dim = dims.items[i] < 0 ? dims.items[i] + self->rank : dims.items[i];
        before[dim] = (before[dim] + shifts.items[i] % self->sizes[dim]) % self->sizes[dim];
    }
    tn_pad(ctx, out, self, before, TN_PAD_WRAP, tn_int(0));
}

static bool roll_flattened(TnKernelContext *ctx, const TnTensor *self, TnIntList shifts,
                           TnTensor *out) {
    TnTensor flat, rolled = tn_view(out);
    TnIntList length = TN_INTS(tn_numel(self));
    TN_TRY(tn_dense_input(ctx, self, self->dtype, tn_sizes(self), &flat) &&
           tn_view_try_reshape(&flat, length));
    TN_TRY(tn_view_try_reshape(&rolled, length) ||
           tn_scratch_tensor(ctx, &rolled, out->dtype, length));
    roll(ctx, &flat, shifts, TN_INTS(0), &rolled);
    return tn_view_try_reshape(&rolled, tn_sizes(out)) && tn_tensor_copy(ctx, out, &rolled);
}

bool tn_roll_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList shifts, TnIntList dims,
                    TnTensor *out) {
    if (tn_numel(self) == 0)
        return true;
    if (dims.count == 0)
        return roll_flattened(ctx, self, shifts, out);
    roll(ctx, self, shifts, dims, out);
    return true;
}
