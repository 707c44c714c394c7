/* Rounded quotients and remainders. */
#include <string.h>

#include "kernels/elementwise/map.h"
#include "kernels/elementwise/promote.h"
#include "runtime/arithmetic.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_NUMBER_LOOPS(TnMapLoop, map_trunc_divide);
TN_NUMBER_LOOPS(TnMapLoop, map_floor_divide);
TN_NUMBER_LOOPS(TnMapLoop, map_fmod);
TN_NUMBER_LOOPS(TnMapLoop, map_remainder);

typedef struct ZeroSearch {
    TnIsa isa;
    bool found;
} ZeroSearch;

static void find_zero(void *argument, const TnTile *tiles, int64_t rows, int64_t cols, int worker) {
    (void)worker;
    ZeroSearch *search = argument;
    TnBlock truths;
    int64_t block_rows, block_cols;
    tn_block_shape(rows, cols, false, sizeof truths, &block_rows, &block_cols);
    for (int64_t row = 0; row < rows; row += block_rows) {
        for (int64_t col = 0; col < cols; col += block_cols) {
            int64_t height = tn_min(block_rows, rows - row), width = tn_min(block_cols, cols - col);
            tn_copy_tile(search->isa, tn_dense_tile(&truths, TN_BOOL, width),
                         tn_tile_at(tiles[0], row, col), height, width);
            search->found |= memchr(&truths, false, (size_t)(height * width)) != NULL;
        }
    }
}

/* Only a 0-d divisor can be cast to a narrower dtype, and so become 0. */
static bool has_zero(const TnKernelContext *ctx, const TnTensor *divisor, TnDtype dtype) {
    if (divisor->rank == 0)
        return tn_scalar_as(tn_scalar_load(divisor->dtype, divisor->data), dtype).integer == 0;
    ZeroSearch search = {ctx->isa, false};
    TnWalk walk;
    tn_walk_init(&walk, &divisor, 1);
    tn_walk_run(ctx, &walk, INT64_MAX, find_zero, &search);
    return search.found;
}

static bool divide(TnKernelContext *ctx, TnMapLoops loops, TnDtype dtype, const TnTensor *self,
                   const TnTensor *other, TnTensor *out) {
    TN_CHECK(ctx, tn_is_float(dtype) || tn_numel(out) == 0 || !has_zero(ctx, other, dtype),
             "argument 'other': integer division by zero");
    TnMap map = TN_MAP(loops, ctx, dtype);
    map.is_costly = true;
    return tn_map(ctx, &map, out, TN_INPUTS(self, other));
}

/* A half is divided by a single number without first rounding that to a half. */
static TnDtype quotient_dtype(const TnTensor *self, const TnTensor *other) {
    TnDtype dtype = tn_common_dtype(self, other);
    return tn_is_half(dtype) && other->rank == 0 && other->dtype != dtype ? TN_FLOAT32 : dtype;
}

bool tn_numeric_binary_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return tn_plan_promoted(ctx, args, 2, TN_INTEGER_DTYPES | TN_FLOAT_DTYPES, plan);
}

bool tn_floor_divide_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                            TnTensor *out) {
    return divide(ctx, map_floor_divide_loops, quotient_dtype(self, other), self, other, out);
}

bool tn_fmod_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                    TnTensor *out) {
    return divide(ctx, map_fmod_loops, tn_common_dtype(self, other), self, other, out);
}

bool tn_fmod_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                           TnTensor *out) {
    return tn_fmod_kernel(ctx, self, TN_NUMBER(other), out);
}

bool tn_remainder_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                         TnTensor *out) {
    return divide(ctx, map_remainder_loops, tn_common_dtype(self, other), self, other, out);
}

bool tn_remainder_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                                TnTensor *out) {
    return tn_remainder_kernel(ctx, self, TN_NUMBER(other), out);
}

bool tn_div_mode_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const char *mode = tn_optional_string(&args[DIV_OUT_MODE_ROUNDING_MODE]);
    if (!mode)
        return tn_div_shape(ctx, args, plan);
    TN_CHECK(ctx, strcmp(mode, "trunc") == 0 || strcmp(mode, "floor") == 0,
             "argument 'rounding_mode': expected None, 'trunc' or 'floor', found '%s'", mode);
    return tn_numeric_binary_shape(ctx, args, plan);
}

bool tn_div_mode_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *other,
                        const char *rounding_mode, TnTensor *out) {
    if (!rounding_mode)
        return tn_div_kernel(ctx, self, other, out);
    if (strcmp(rounding_mode, "floor") == 0)
        return tn_floor_divide_kernel(ctx, self, other, out);
    return divide(ctx, map_trunc_divide_loops, quotient_dtype(self, other), self, other, out);
}

bool tn_div_scalar_mode_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar other,
                               const char *rounding_mode, TnTensor *out) {
    return tn_div_mode_kernel(ctx, self, TN_NUMBER(other), rounding_mode, out);
}
