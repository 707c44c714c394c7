/* Running sums and products. */
#include "kernels/common/dims.h"
#include "kernels/common/line_loops.h"
#include "kernels/common/lines.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_ALL_NUMBER_LOOPS(const TnScanLoops, scan);

enum {
    STRIP = TN_BLOCK / 2, /* lines that are carried at once */
    SHORT_LINE = 24
};

bool tn_scan_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[CUMSUM_SELF].tensor;
    TnDtype dtype = tn_optional_dtype(&args[CUMSUM_DTYPE]);
    const TnDtypeSet numbers = TN_INTEGER_DTYPES | TN_FLOAT_DTYPES;
    int dim;
    TN_TRY(tn_wrap_dim(ctx, args[CUMSUM_DIM].integer, self->rank, &dim));
    TN_CHECK(ctx, dtype == TN_NO_DTYPE || tn_dtype_in(dtype, numbers),
             "expected dtype to be an integer or a float, found %s", tn_dtype_name(dtype));
    tn_choose_total_dtype(tn_plan_out(plan, 0, self->dtype, tn_sizes(self)), dtype, numbers);
    return true;
}

typedef struct Scan {
    const TnScanLoops *loops;
    TnDtype dtype; /* of the totals */
    bool multiplies;
} Scan;

static void scan_block(const Scan *scan, const TnBundle *bundle, TnTile input, TnTile out,
                       int64_t rows, int64_t cols, bool starts, void *carries) {
    TnBlock before, after;
    TnScan how = {scan->multiplies, !bundle->across && bundle->length <= SHORT_LINE,
                  !TN_SMALL && !bundle->across && input.dtype == TN_FLOAT32 &&
                      out.dtype == TN_FLOAT32,
                  starts, carries};
    TnDtype stored = how.is_float32 ? TN_FLOAT32 : scan->dtype;
    bool gathers = input.dtype != stored || input.col_stride != 1;
    bool scatters = out.dtype != stored || out.col_stride != 1;
    TnTile from = gathers ? (TnTile){before.bytes, stored, 1, cols} : input;
    TnTile to = scatters ? (TnTile){after.bytes, stored, 1, cols} : out;
    if (gathers)
        tn_copy_tile(bundle->isa, from, input, rows, cols);
    scan->loops->scan(&(TnLineMatrix){from.data, to.data, from.row_stride, to.row_stride, rows,
                                      cols, bundle->across},
                      &how);
    if (scatters)
        tn_copy_tile(bundle->isa, out, to, rows, cols);
}

/* Lines pass through in blocks, so however long they are they need no scratch. */
static void run_bundle(const void *argument, const TnBundle *bundle) {
    const Scan *scan = argument;
    bool in_line = bundle->tiles[0].col_stride == 1 && bundle->tiles[1].col_stride == 1;
    int64_t lines =
        bundle->across ? STRIP : tn_max(TN_BLOCK / bundle->length, in_line ? 1 : TN_BLOCK / 64);
    lines = tn_min(tn_min(lines, STRIP), bundle->count);
    int64_t positions = TN_BLOCK / lines;
    if (!bundle->across && positions < bundle->length) /* or bits would follow the threads */
        positions -= positions % TN_WIDEST_VECTOR;
    for (int64_t line = 0; line < bundle->count; line += lines) {
        _Alignas(TN_ALIGNMENT) double carries[STRIP];
        int64_t count = tn_min(lines, bundle->count - line);
        for (int64_t first = 0; first < bundle->length; first += positions) {
            int64_t length = tn_min(positions, bundle->length - first);
            TnTile input = tn_tile_at(bundle->tiles[0], line, first);
            TnTile out = tn_tile_at(bundle->tiles[1], line, first);
            if (bundle->across)
                scan_block(scan, bundle, tn_transposed_tile(input), tn_transposed_tile(out), length,
                           count, first == 0, carries);
            else
                scan_block(scan, bundle, input, out, count, length, first == 0, carries);
        }
    }
}

static bool scan(TnKernelContext *ctx, const TnTensor *self, int64_t dim, bool multiplies,
                 TnTensor *out) {
    TnDtype wide = tn_is_half(out->dtype)    ? TN_FLOAT32
                   : tn_is_float(out->dtype) ? TN_FLOAT64
                                             : TN_INT64;
    /* Elements are rounded to the out's dtype before they are combined. */
    if (tn_is_float(wide) && out->dtype != wide && self->dtype != out->dtype) {
        tn_copy(ctx, out, self);
        self = out;
    }
    TnLines lines = {{self, out}, .count = 2, .fewest_across = 2, .cost = 2};
    return tn_wrap_dim(ctx, dim, self->rank, &lines.dim) &&
           tn_for_lines(ctx, &lines, run_bundle,
                        &(Scan){TN_PICK(scan_loops, ctx->isa, wide), wide, multiplies});
}

bool tn_cumsum_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, TnDtype dtype,
                      TnTensor *out) {
    (void)dtype;
    return scan(ctx, self, dim, false, out);
}

bool tn_cumprod_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, TnDtype dtype,
                       TnTensor *out) {
    (void)dtype;
    return scan(ctx, self, dim, true, out);
}
