/* Sums, means, products, extremes and variances over some or all dimensions. */
#include "kernels/reduce/reduce.h"

#include <math.h>

#include "kernels/common/working.h"
#include "kernels/norm/norm_loops.h"
#include "runtime/loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_NUMBER_LOOPS(const TnReduceLoops, reduce);
TN_FLOAT_LOOPS(const TnNormLoops, norm);

/* Shapes. The overloads differ in which of `dim`, `keepdim` and `dtype` they have, and where. */

typedef struct Request {
    const TnTensor *self;
    TnDimSet dims;
    bool keepdim;
    TnDtype dtype;
} Request;

static bool read_request(TnKernelContext *ctx, const TnValue *args, const TnSchema *schema,
                         Request *request) {
    *request = (Request){args[ANY_SELF].tensor, .dtype = TN_NO_DTYPE};
    TnIntList dims = TN_NO_INTS;
    for (int i = 1; i < schema->arg_count - schema->out_count; i++) {
        if (schema->args[i].type == TN_TYPE_DTYPE)
            request->dtype = tn_optional_dtype(&args[i]);
        else if (schema->args[i].type == TN_TYPE_BOOL) /* the last, as `unbiased` comes before */
            request->keepdim = args[i].boolean;
        else if (i == 1 && args[i].tag != TN_TAG_NONE)
            dims = args[i].tag == TN_TAG_INT ? (TnIntList){&args[i].integer, 1} : args[i].ints;
    }
    return tn_dim_set(ctx, request->self, dims, &request->dims);
}

static TnOutSpec *plan_out(TnPlan *plan, size_t index, TnDtype dtype, const Request *request) {
    return tn_plan_reduced_out(plan, index, dtype, request->self, request->dims, request->keepdim);
}

static bool plan_scratch(const TnKernelContext *ctx, TnPlan *plan, const Request *request,
                         int planes) {
    int64_t parts = tn_is_complex(request->self->dtype) ? 2 : 1;
    tn_plan_reduction(ctx, plan, parts * tn_numel(request->self),
                      parts * tn_size_of_dims(request->self, ~request->dims), planes);
    return true;
}

static bool plan_total(TnKernelContext *ctx, const TnValue *args, TnPlan *plan, TnDtypeSet dtypes) {
    Request request;
    TN_TRY(read_request(ctx, args, plan->schema, &request));
    TnDtype own = request.self->dtype, dtype = request.dtype;
    TN_CHECK(ctx, tn_dtype_in(dtype == TN_NO_DTYPE ? own : dtype, dtypes),
             "expected %s to be %s, found %s", dtype == TN_NO_DTYPE ? "self" : "dtype",
             tn_dtypes_text(dtypes).chars, tn_dtype_name(dtype == TN_NO_DTYPE ? own : dtype));
    TnOutSpec *out = plan_out(plan, 0, own, &request);
    tn_choose_total_dtype(out, dtype, dtypes);
    if (plan->schema->args[1].type == TN_TYPE_DTYPE) /* the overloads without `dim` are stricter */
        out->accepts &= tn_castable_dtypes(out->dtype);
    return plan_scratch(ctx, plan, &request, 1);
}

bool tn_sum_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_total(ctx, args, plan, TN_EVERY_DTYPE);
}

bool tn_mean_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_total(ctx, args, plan, TN_FLOAT_DTYPES | TN_COMPLEX_DTYPES);
}

bool tn_prod_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_total(ctx, args, plan, TN_REAL_DTYPES);
}

bool tn_any_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    Request request;
    TN_TRY(read_request(ctx, args, plan->schema, &request));
    if (args[ANY_DIM].tag == TN_TAG_INT_LIST && args[ANY_DIMS_DIM].ints.count == 0)
        request.dims = 0;
    TnDtype dtype = request.self->dtype == TN_UINT8 ? TN_UINT8 : TN_BOOL;
    plan_out(plan, 0, dtype, &request)->accepts = TN_ONLY(TN_BOOL) | TN_ONLY(TN_UINT8);
    return plan_scratch(ctx, plan, &request, 1);
}

static bool read_extreme_request(TnKernelContext *ctx, const TnValue *args, const TnSchema *schema,
                                 Request *request) {
    TN_TRY(read_request(ctx, args, schema, request));
    TN_CHECK(ctx, tn_size_of_dims(request->self, request->dims) > 0,
             "expected elements to choose from, but self has shape %s",
             TN_SIZES_TEXT(request->self));
    return true;
}

/* The values, and their indices if there is a second out. */
bool tn_extreme_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    Request request;
    TN_TRY(read_extreme_request(ctx, args, plan->schema, &request));
    plan_out(plan, 0, request.self->dtype, &request);
    if (plan->count == 2)
        plan_out(plan, 1, TN_INT64, &request);
    return plan_scratch(ctx, plan, &request, (int)plan->count);
}

bool tn_extreme_index_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    Request request;
    TN_TRY(read_extreme_request(ctx, args, plan->schema, &request));
    plan_out(plan, 0, TN_INT64, &request);
    if (args[ARGMAX_DIM].tag == TN_TAG_NONE)
        tn_plan_dense_data(plan, request.self, request.self->dtype);
    return plan_scratch(ctx, plan, &request, 2);
}

/* The variance, and the mean if there is a second out. */
bool tn_var_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    Request request;
    TN_TRY(read_request(ctx, args, plan->schema, &request));
    for (size_t i = 0; i < plan->count; i++)
        plan_out(plan, i, request.self->dtype, &request)->accepts = TN_FLOAT_DTYPES;
    return plan_scratch(ctx, plan, &request, TN_MAX_PLANES);
}

bool tn_extreme_all_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(tn_extreme_shape(ctx, args, plan));
    plan->outs->accepts = tn_castable_dtypes(plan->outs->dtype);
    return true;
}

/* Kernels. */

static const TnReduceLoops *loops_for(const TnKernelContext *ctx, TnDtype dtype) {
    return TN_PICK(reduce_loops, ctx->isa, dtype);
}

static TnIntList listed(const TnIntList *dims) {
    return dims ? *dims : TN_NO_INTS;
}

static bool reduce_over(TnKernelContext *ctx, TnIntList dims, TnReduction reduction) {
    return tn_dim_set(ctx, reduction.input, dims, &reduction.dims) && tn_reduce(ctx, &reduction);
}

typedef struct Total {
    enum { SUM, MEAN, PRODUCT } kind;
    bool rounds_first; /* to the out's dtype, if that is a half */
} Total;

/* Integers wrap alike in any width, so they are all combined as int64. */
static bool real_total(TnKernelContext *ctx, Total total, const TnTensor *self, TnDimSet dims,
                       const TnTensor *out) {
    TnDtype dtype = tn_is_integer(out->dtype) ? TN_INT64 : out->dtype;
    if (tn_is_half(dtype) && self->dtype != dtype && !total.rounds_first)
        dtype = TN_FLOAT32;
    const TnReduceLoops *loops = loops_for(ctx, dtype);
    TnReduction reduction = {
        dtype == TN_BOOL ? &loops->max : &loops->sum, self, dtype, dims, {out}};
    if (total.kind == PRODUCT) {
        reduction.reducer = dtype == TN_BOOL ? &loops->min : &loops->product;
        reduction.if_empty = 1;
    } else if (total.kind == MEAN) {
        reduction.reducer = &loops->mean;
        reduction.divisor = (double)tn_size_of_dims(self, dims);
        reduction.if_empty = NAN;
    }
    return tn_reduce(ctx, &reduction);
}

/* The real (0) or imaginary (1) parts. Those that a real tensor lacks are zeros. */
static TnTensor part_of(const TnTensor *tensor, int part) {
    static const double zero;
    TnTensor view = tn_view(tensor);
    view.dtype = tn_real_dtype(tensor->dtype);
    int64_t spacing = tn_is_complex(tensor->dtype) ? 2 : part == 0;
    for (int dim = 0; dim < view.rank; dim++)
        view.strides[dim] *= spacing;
    if (part == 1 && view.data)
        view.data = spacing ? (char *)view.data + tn_dtype_size(view.dtype) : (char *)&zero;
    return view;
}

/* A complex tensor as a real one with a last dimension of 2. */
static TnTensor both_parts(const TnTensor *tensor) {
    TnTensor view = part_of(tensor, 0);
    view.sizes[view.rank] = 2;
    view.strides[view.rank++] = 1;
    return view;
}

static bool total_over(TnKernelContext *ctx, Total total, const TnTensor *self, TnIntList list,
                       const TnTensor *out) {
    TnDimSet dims;
    TN_TRY(tn_dim_set(ctx, self, list, &dims));
    if (!tn_is_complex(out->dtype))
        return real_total(ctx, total, self, dims, out);
    if (tn_is_complex(self->dtype) && self->rank < TN_MAX_RANK) {
        TnTensor from = both_parts(self), to = both_parts(out);
        return real_total(ctx, total, &from, dims & tn_every_dim(self), &to);
    }
    for (int part = 0; part < 2; part++) {
        TnTensor from = part_of(self, part), to = part_of(out, part);
        TN_TRY(real_total(ctx, total, &from, dims, &to));
    }
    return true;
}

/* The outs' shapes and dtypes already tell what `keepdim` and `dtype` say. */
#define UNUSED __attribute__((unused))

bool tn_sum_kernel(TnKernelContext *ctx, const TnTensor *self, const TnIntList *dim,
                   UNUSED bool keepdim, TnDtype dtype, TnTensor *out) {
    return total_over(ctx, (Total){SUM, dtype != TN_NO_DTYPE}, self, listed(dim), out);
}

bool tn_mean_kernel(TnKernelContext *ctx, const TnTensor *self, const TnIntList *dim,
                    UNUSED bool keepdim, UNUSED TnDtype dtype, TnTensor *out) {
    return total_over(ctx, (Total){MEAN, false}, self, listed(dim), out);
}

bool tn_mean_all_kernel(TnKernelContext *ctx, const TnTensor *self, UNUSED TnDtype dtype,
                        TnTensor *out) {
    return total_over(ctx, (Total){MEAN, false}, self, TN_NO_INTS, out);
}

bool tn_prod_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, UNUSED bool keepdim,
                    UNUSED TnDtype dtype, TnTensor *out) {
    return total_over(ctx, (Total){PRODUCT, true}, self, TN_INTS(dim), out);
}

bool tn_prod_all_kernel(TnKernelContext *ctx, const TnTensor *self, UNUSED TnDtype dtype,
                        TnTensor *out) {
    return total_over(ctx, (Total){PRODUCT, true}, self, TN_NO_INTS, out);
}

bool tn_any_dims_kernel(TnKernelContext *ctx, const TnTensor *self, const TnIntList *dim,
                        UNUSED bool keepdim, TnTensor *out) {
    TnReduction any = {&loops_for(ctx, TN_BOOL)->max, self, TN_BOOL, .outs = {out}};
    return dim && dim->count == 0 ? tn_reduce(ctx, &any) : reduce_over(ctx, listed(dim), any);
}

bool tn_any_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, bool keepdim,
                   TnTensor *out) {
    return tn_any_dims_kernel(ctx, self, &TN_INTS(dim), keepdim, out);
}

bool tn_any_all_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return tn_any_dims_kernel(ctx, self, NULL, false, out);
}

bool tn_amax_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList dim, UNUSED bool keepdim,
                    TnTensor *out) {
    const TnReducer *max = &loops_for(ctx, self->dtype)->max;
    return reduce_over(ctx, dim, (TnReduction){max, self, self->dtype, .outs = {out}});
}

bool tn_amin_kernel(TnKernelContext *ctx, const TnTensor *self, TnIntList dim, UNUSED bool keepdim,
                    TnTensor *out) {
    const TnReducer *min = &loops_for(ctx, self->dtype)->min;
    return reduce_over(ctx, dim, (TnReduction){min, self, self->dtype, .outs = {out}});
}

bool tn_max_all_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return tn_amax_kernel(ctx, self, TN_NO_INTS, false, out);
}

bool tn_min_all_kernel(TnKernelContext *ctx, const TnTensor *self, TnTensor *out) {
    return tn_amin_kernel(ctx, self, TN_NO_INTS, false, out);
}

/* Without a dimension, indices count in row-major order, so the elements must lie that way. */
static bool locate(TnKernelContext *ctx, const TnReducer *reducer, const TnTensor *self,
                   const int64_t *dim, const TnTensor *values, const TnTensor *indices) {
    TnTensor dense;
    if (!dim) {
        TN_TRY(tn_dense_input(ctx, self, self->dtype, tn_sizes(self), &dense));
        self = &dense;
    }
    return reduce_over(ctx, (TnIntList){dim, dim != NULL},
                       (TnReduction){reducer, self, self->dtype, .outs = {values, indices}});
}

bool tn_max_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, UNUSED bool keepdim,
                   TnTensor *max, TnTensor *max_values) {
    return locate(ctx, &loops_for(ctx, self->dtype)->argmax, self, &dim, max, max_values);
}

bool tn_min_kernel(TnKernelContext *ctx, const TnTensor *self, int64_t dim, UNUSED bool keepdim,
                   TnTensor *min, TnTensor *min_indices) {
    return locate(ctx, &loops_for(ctx, self->dtype)->argmin, self, &dim, min, min_indices);
}

bool tn_argmax_kernel(TnKernelContext *ctx, const TnTensor *self, const int64_t *dim,
                      UNUSED bool keepdim, TnTensor *out) {
    return locate(ctx, &loops_for(ctx, self->dtype)->argmax, self, dim, NULL, out);
}

bool tn_argmin_kernel(TnKernelContext *ctx, const TnTensor *self, const int64_t *dim,
                      UNUSED bool keepdim, TnTensor *out) {
    return locate(ctx, &loops_for(ctx, self->dtype)->argmin, self, dim, NULL, out);
}

bool tn_var_mean_kernel(TnKernelContext *ctx, const TnTensor *self, const TnIntList *dim,
                        TnScalar correction, UNUSED bool keepdim, TnTensor *out0, TnTensor *out1) {
    TnDtype dtype = out0->dtype == TN_FLOAT64 ? TN_FLOAT64 : self->dtype;
    TnReduction moments = {&TN_PICK(norm_loops, ctx->isa, dtype)->moments, self, dtype,
                           .outs = {[TN_VARIANCES] = out0, [TN_MEANS] = out1}, .if_empty = NAN};
    TN_TRY(tn_dim_set(ctx, self, listed(dim), &moments.dims));
    double freedom = (double)tn_size_of_dims(self, moments.dims) -
                     (correction.tag == TN_TAG_NONE ? 1 : tn_scalar_real(correction));
    moments.divisor = freedom > 0 ? freedom : 0;
    return tn_reduce(ctx, &moments);
}

bool tn_var_correction_kernel(TnKernelContext *ctx, const TnTensor *self, const TnIntList *dim,
                              TnScalar correction, bool keepdim, TnTensor *out) {
    return tn_var_mean_kernel(ctx, self, dim, correction, keepdim, out, NULL);
}

bool tn_var_kernel(TnKernelContext *ctx, const TnTensor *self, const TnIntList *dim, bool unbiased,
                   bool keepdim, TnTensor *out) {
    return tn_var_mean_kernel(ctx, self, dim, tn_int(unbiased), keepdim, out, NULL);
}
