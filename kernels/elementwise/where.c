/* Choosing between two values by a mask. */
#include <string.h>

#include "kernels/elementwise/map.h"
#include "kernels/elementwise/promote.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_SIZED_LOOPS(TnMapLoop, map_where);

/* Complex128 is wider than any lane. */
static void choose_wide(const TnMapWork *work) {
    const TnTile *tiles = work->tiles;
    for (int64_t row = 0; row < work->rows; row++) {
        for (int64_t col = 0; col < work->cols; col++) {
            TnTile chosen = *tn_tile_at(tiles[1], row, col).data ? tiles[2] : tiles[3];
            memmove(tn_tile_at(tiles[0], row, col).data, tn_tile_at(chosen, row, col).data,
                    2 * sizeof(double));
        }
    }
}

static bool broadcast_with_mask(TnKernelContext *ctx, const TnTensor *mask, TnPlan *plan) {
    TnShape *shape = &plan->outs->shape;
    plan->outs->broadcasts = true;
    return tn_broadcast_sizes(ctx, tn_sizes(mask), tn_shape_sizes(shape), shape);
}

bool tn_where_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(tn_plan_promoted(ctx, &args[WHERE_SELF_SELF], 2, TN_EVERY_DTYPE, plan));
    plan->outs->accepts = TN_ONLY(plan->outs->dtype);
    return broadcast_with_mask(ctx, args[WHERE_SELF_CONDITION].tensor, plan);
}

bool tn_where_kernel(TnKernelContext *ctx, const TnTensor *condition, const TnTensor *self,
                     const TnTensor *other, TnTensor *out) {
    const TnDtype dtypes[] = {TN_BOOL, out->dtype, out->dtype};
    TnMap map = {choose_wide, .dtype = out->dtype, .result = out->dtype, .dtypes = dtypes};
    if (out->dtype != TN_COMPLEX128)
        map.loop = TN_PICK_SIZED(map_where_loops, ctx->isa, tn_dtype_size(out->dtype));
    return tn_map(ctx, &map, out, TN_INPUTS(condition, self, other));
}

bool tn_masked_fill_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return tn_same_shape(ctx, args, plan) &&
           broadcast_with_mask(ctx, args[MASKED_FILL_SCALAR_MASK].tensor, plan) &&
           tn_check_scalar_fits(ctx, args, 2, plan->outs->dtype, plan);
}

bool tn_masked_fill_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *mask,
                           TnScalar value, TnTensor *out) {
    return tn_where_kernel(ctx, mask, TN_NUMBER(value), self, out);
}
