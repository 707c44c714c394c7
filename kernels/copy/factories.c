/* Operators that make a tensor from numbers. The out's dtype chooses the result's. */
#include <math.h>
#include <string.h>

#include "kernels/common/formats.h"
#include "kernels/common/sequence_loops.h"
#include "kernels/common/share.h"
#include "kernels/elementwise/promote.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_SINGLE_LOOPS(const TnSequenceLoops, sequence);

static TnDtype chosen_dtype(const TnValue *args, const TnPlan *plan, TnDtype otherwise) {
    const TnTensor *out = tn_optional_tensor(&args[plan->schema->arg_count - 1]);
    return out ? out->dtype : otherwise;
}

static TnOutSpec *plan_made(const TnValue *args, TnPlan *plan, TnDtype natural, TnIntList sizes) {
    TnOutSpec *out = tn_plan_out(plan, 0, chosen_dtype(args, plan, natural), sizes);
    out->accepts = TN_EVERY_DTYPE;
    return out;
}

/* Checks that the scalar in `args[index]` fits the out, which is already described. */
static bool check_filler(TnKernelContext *ctx, const TnValue *args, int index, const TnPlan *plan) {
    const TnOutSpec *out = &plan->outs[0];
    bool single = true;
    for (int dim = 0; dim < out->shape.rank && dim < TN_MAX_RANK; dim++)
        single &= out->shape.sizes[dim] == 1;
    /* PyTorch lets a single half overflow to infinity, and attention masks count on that. */
    return (single && tn_is_half(out->dtype)) ||
           tn_check_scalar_fits(ctx, args, index, out->dtype, plan);
}

bool tn_sized_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    (void)ctx;
    plan_made(args, plan, TN_FLOAT32, args[ZEROS_SIZE].ints);
    return true;
}

bool tn_zeros_kernel(TnKernelContext *ctx, TnIntList size, TnTensor *out) {
    return tn_full_kernel(ctx, size, tn_int(0), out);
}

bool tn_ones_kernel(TnKernelContext *ctx, TnIntList size, TnTensor *out) {
    return tn_full_kernel(ctx, size, tn_int(1), out);
}

bool tn_full_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnDtype natural = tn_scalar_dtype(tn_unbox_scalar(&args[FULL_FILL_VALUE]));
    plan_made(args, plan, natural == TN_FLOAT64 ? TN_FLOAT32 : natural, args[FULL_SIZE].ints);
    return check_filler(ctx, args, 1, plan);
}

bool tn_full_kernel(TnKernelContext *ctx, TnIntList size, TnScalar fill_value, TnTensor *out) {
    (void)size;
    return tn_scalar_tensor_kernel(ctx, fill_value, out);
}

bool tn_full_like_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *self = args[FULL_LIKE_SELF].tensor;
    TnOutSpec *out = plan_made(args, plan, self->dtype, tn_sizes(self));
    return check_filler(ctx, args, 1, plan) &&
           tn_plan_format(ctx, out, tn_optional_format(&args[FULL_LIKE_MEMORY_FORMAT]), self);
}

bool tn_full_like_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar fill_value,
                         TnMemoryFormat memory_format, TnTensor *out) {
    (void)memory_format;
    return tn_fill_scalar_kernel(ctx, self, fill_value, out);
}

bool tn_scalar_tensor_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    plan_made(args, plan, TN_FLOAT32, TN_NO_INTS);
    return check_filler(ctx, args, 0, plan);
}

bool tn_scalar_tensor_kernel(TnKernelContext *ctx, TnScalar s, TnTensor *out) {
    tn_fill(ctx, out, s);
    return true;
}

bool tn_fill_scalar_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return tn_same_shape(ctx, args, plan) && check_filler(ctx, args, 1, plan);
}

bool tn_fill_scalar_kernel(TnKernelContext *ctx, const TnTensor *self, TnScalar value,
                           TnTensor *out) {
    (void)self;
    return tn_scalar_tensor_kernel(ctx, value, out);
}

bool tn_fill_tensor_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_CHECK(ctx, args[FILL_TENSOR_VALUE].tensor->rank == 0, "expected a 0-d value, found shape %s",
             TN_SIZES_TEXT(args[FILL_TENSOR_VALUE].tensor));
    return tn_same_shape(ctx, args, plan);
}

bool tn_fill_tensor_kernel(TnKernelContext *ctx, const TnTensor *self, const TnTensor *value,
                           TnTensor *out) {
    TnTensor filler;
    TnElement element;
    tn_copy(ctx, tn_element_tensor(&filler, &element, tn_int(0), self->dtype), value);
    tn_copy(ctx, out, &filler);
    return true;
}

bool tn_empty_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnOutSpec *out = plan_made(args, plan, TN_FLOAT32, args[EMPTY_SIZE].ints);
    return tn_plan_format(ctx, out, tn_optional_format(&args[EMPTY_MEMORY_FORMAT]), NULL);
}

bool tn_empty_kernel(TnKernelContext *ctx, TnIntList size, TnMemoryFormat memory_format,
                     TnTensor *out) {
    (void)ctx, (void)size, (void)memory_format, (void)out;
    return true;
}

bool tn_empty_dim_order_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnOutSpec *out = plan_made(args, plan, TN_FLOAT32, args[DIM_EMPTY_DIM_ORDER_SIZE].ints);
    return tn_plan_dim_order(ctx, out, tn_optional_ints(&args[DIM_EMPTY_DIM_ORDER_DIM_ORDER]),
                             NULL);
}

bool tn_empty_dim_order_kernel(TnKernelContext *ctx, TnIntList size, const TnIntList *dim_order,
                               TnTensor *out) {
    (void)dim_order;
    return tn_empty_kernel(ctx, size, TN_NO_FORMAT, out);
}

bool tn_empty_strided_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TnOutSpec *out = plan_made(args, plan, TN_FLOAT32, args[EMPTY_STRIDED_SIZE].ints);
    TnTensor view;
    TN_TRY(tn_strided_view(ctx, &view, out->dtype, args[EMPTY_STRIDED_SIZE].ints,
                           args[EMPTY_STRIDED_STRIDE].ints));
    memcpy(out->strides, view.strides, (size_t)view.rank * sizeof *view.strides);
    out->has_strides = true;
    return true;
}

bool tn_empty_strided_kernel(TnKernelContext *ctx, TnIntList size, TnIntList stride,
                             TnTensor *out) {
    (void)stride;
    return tn_empty_kernel(ctx, size, TN_NO_FORMAT, out);
}

/* Exact even where doubles are not. The range does not run against the step. */
static uint64_t count_integers(int64_t start, int64_t end, int64_t step) {
    uint64_t span = step > 0 ? (uint64_t)end - (uint64_t)start : (uint64_t)start - (uint64_t)end;
    uint64_t stride = step > 0 ? (uint64_t)step : -(uint64_t)step;
    return span / stride + (span % stride != 0);
}

static bool plan_range(TnKernelContext *ctx, const TnValue *args, TnScalar start, TnScalar end,
                       TnScalar step, TnPlan *plan) {
    bool whole = start.tag != TN_TAG_FLOAT && end.tag != TN_TAG_FLOAT && step.tag != TN_TAG_FLOAT;
    double first = tn_scalar_real(start), last = tn_scalar_real(end), by = tn_scalar_real(step);
    TN_CHECK(ctx, by > 0 || by < 0, "expected a nonzero step, found %g", by);
    TN_CHECK(ctx, isfinite(first) && isfinite(last), "expected a finite range, found %g to %g",
             first, last);
    int64_t low = tn_scalar_integer(by > 0 ? start : end),
            high = tn_scalar_integer(by > 0 ? end : start);
    TN_CHECK(ctx, whole ? low <= high : (last - first) * copysign(1, by) >= 0,
             "a step of %g does not lead from %g to %g", by, first, last);
    double estimate = ceil((last - first) / by);
    TN_CHECK(ctx, estimate < 0x1p62, "the range has too many elements: %g", estimate);
    int64_t count = whole ? (int64_t)count_integers(tn_scalar_integer(start),
                                                    tn_scalar_integer(end), tn_scalar_integer(step))
                          : (int64_t)estimate;
    TnOutSpec *out = plan_made(args, plan, whole ? TN_INT64 : TN_FLOAT32, TN_INTS(count));
    out->accepts = TN_INTEGER_DTYPES | TN_FLOAT_DTYPES;
    return true;
}

bool tn_arange_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_range(ctx, args, tn_int(0), tn_unbox_scalar(&args[ARANGE_END]), tn_int(1), plan);
}

bool tn_arange_start_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_range(ctx, args, tn_unbox_scalar(&args[ARANGE_START_START]),
                      tn_unbox_scalar(&args[ARANGE_START_END]),
                      tn_unbox_scalar(&args[ARANGE_START_STEP]), plan);
}

typedef struct Range {
    TnIsa isa;
    TnScalar start, step;
    TnTile out;
} Range;

/* Counts in int64 or float64, and rounds once. */
static void write_range(void *argument, int64_t begin, int64_t end, int worker) {
    (void)worker;
    const Range *range = argument;
    const TnSequenceLoops *loops = TN_PICK(sequence_loops, range->isa, TN_FLOAT32);
    TnDtype dtype = tn_is_float(range->out.dtype) ? TN_FLOAT64 : TN_INT64;
    bool direct = range->out.dtype == dtype && range->out.col_stride == 1;
    TnBlock block;
    for (int64_t first = begin; first < end; first += TN_BLOCK) {
        int count = (int)tn_min(TN_BLOCK, end - first);
        TnTile target = tn_tile_at(range->out, 0, first);
        void *numbers = direct ? target.data : block.bytes;
        if (dtype == TN_FLOAT64)
            loops->reals(numbers, tn_scalar_real(range->start), tn_scalar_real(range->step), first,
                         count);
        else
            loops->integers(numbers, tn_scalar_integer(range->start),
                            tn_scalar_integer(range->step), first, count);
        if (!direct)
            tn_copy_tile(range->isa, target, tn_dense_tile(numbers, dtype, count), 1, count);
    }
}

bool tn_arange_start_kernel(TnKernelContext *ctx, TnScalar start, TnScalar end, TnScalar step,
                            TnTensor *out) {
    (void)end;
    Range range = {ctx->isa, start, step, {out->data, out->dtype, out->strides[0], 0}};
    tn_share_items(ctx, out->sizes[0], sizeof(double), write_range, &range);
    return true;
}

bool tn_arange_kernel(TnKernelContext *ctx, TnScalar end, TnTensor *out) {
    return tn_arange_start_kernel(ctx, tn_int(0), end, tn_int(1), out);
}
