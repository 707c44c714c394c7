/* Normalising over the last dimensions: layer norm and RMS norm. */
#include "kernels/operators/norm.h"

#include <math.h>

#include "kernels/drivers/lanes.h"
#include "kernels/drivers/working.h"
#include "kernels/loops/norm.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "tenon/ops.h"

TN_FLOAT_LOOPS(const TnNormLoops, norm);

enum { INPUT, OUT, MEANS, RSTDS };

/* Rows whose statistics wait on the stack. */
enum { BATCH = TN_BLOCK / 4 };

bool tn_check_norm_parameters(TnKernelContext *ctx, const TnSchema *schema, const TnValue *args,
                              int begin, int end, const TnTensor *input, TnIntList sizes,
                              TnDtype *dtype) {
    TnDtypeSet allowed = TN_ONLY(input->dtype) | TN_ONLY(tn_compute_dtype(input->dtype));
    for (int i = begin; i < end; i++) {
        const TnTensor *tensor = tn_optional_tensor(&args[i]);
        if (!tensor)
            continue;
        TN_CHECK(ctx, tn_has_sizes(tensor, sizes), "expected %s of shape %s, found %s",
                 schema->args[i].name, tn_ints_text(sizes).chars, TN_SIZES_TEXT(tensor));
        TN_CHECK(ctx, tn_dtype_in(tensor->dtype, allowed), "expected %s of dtype %s, found %s",
                 schema->args[i].name, tn_dtypes_text(allowed).chars, tn_dtype_name(tensor->dtype));
        *dtype = tensor->dtype;
        allowed = TN_ONLY(*dtype);
    }
    return true;
}

bool tn_check_normalized_shape(TnKernelContext *ctx, const TnTensor *input, TnIntList shape) {
    TN_CHECK(ctx, shape.count > 0, "expected at least one size in normalized_shape, found none");
    bool matches = shape.count <= (size_t)input->rank;
    for (size_t i = 0; matches && i < shape.count; i++)
        matches = shape.items[i] == input->sizes[(size_t)input->rank - shape.count + i];
    TN_CHECK(ctx, matches, "expected normalized_shape to end the input's shape %s, found %s",
             TN_SIZES_TEXT(input), tn_ints_text(shape).chars);
    return true;
}

/* A contiguous tensor as a matrix whose rows span the dimensions from `first`. */
static void as_rows(const TnTensor *tensor, int first, TnTensor *rows) {
    rows->data = tensor->data;
    rows->dtype = tensor->dtype;
    rows->rank = 2;
    rows->sizes[0] = tn_size_between(tensor, 0, first);
    rows->strides[0] = rows->sizes[1] = tn_size_between(tensor, first, tensor->rank);
    rows->strides[1] = 1;
}

/* `tensors` are the input and then its outs, and `rows` is room for as many views. */
static TnLanes find_lanes(TnIsa isa, const TnTensor *const *tensors, int count, int first,
                          TnTensor *rows) {
    TnLanes lanes = {.count = count, .dim = 1, .dense = 2, .cost = 1};
    lanes.dtype = tensors[INPUT]->dtype;
    if (!TN_PICK(norm_loops, isa, lanes.dtype)->moments.takes_halves)
        lanes.dtype = tn_compute_dtype(lanes.dtype);
    for (int i = 0; i < count; i++) {
        as_rows(tensors[i], first, &rows[i]);
        lanes.tensors[i] = &rows[i];
    }
    return lanes;
}

static void plan_rows(const TnKernelContext *ctx, TnPlan *plan, const TnTensor *input, int first) {
    TnTensor rows;
    TnLanes lanes = find_lanes(ctx->isa, &input, 1, first, &rows);
    tn_plan_out(plan, 0, input->dtype, tn_sizes(input));
    tn_plan_lanes(ctx, plan, &lanes);
}

bool tn_layer_norm_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[0].tensor;
    TnIntList normalized = args[1].ints;
    TnDtype dtype = input->dtype;
    TN_TRY(tn_check_normalized_shape(ctx, input, normalized));
    TN_TRY(tn_check_norm_parameters(ctx, plan->schema, args, 2, 4, input, normalized, &dtype));
    int first = tn_first_normalized_dim(input, normalized);
    plan_rows(ctx, plan, input, first);
    for (size_t i = 1; i <= 2; i++) {
        TnOutSpec *statistic = tn_plan_out(plan, i, dtype, tn_sizes(input));
        statistic->accepts = TN_FLOAT_DTYPES;
        for (int dim = first; dim < input->rank; dim++)
            statistic->shape.sizes[dim] = 1;
        tn_plan_dense_data(plan, tn_optional_tensor(&args[1 + i]), tn_compute_dtype(input->dtype));
    }
    return true;
}

bool tn_rms_norm_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *input = args[0].tensor, *weight = tn_optional_tensor(&args[1]);
    TN_CHECK(ctx, input->rank > 0, "expected an input with dimensions, found none");
    TnIntList last = {&input->sizes[input->rank - 1], 1};
    TN_CHECK(ctx, !weight || tn_has_sizes(weight, last), "expected weight of shape %s, found %s",
             tn_ints_text(last).chars, TN_SIZES_TEXT(weight));
    plan_rows(ctx, plan, input, input->rank - 1);
    tn_plan_dense_data(plan, weight, tn_compute_dtype(input->dtype));
    return true;
}

static void run_bundle(const void *settings, const TnBundle *bundle) {
    const TnTile *tiles = bundle->tiles;
    TnDtype dtype = tn_compute_dtype(tiles[INPUT].dtype);
    double means[BATCH], rstds[BATCH];
    TnNormRows rows = *(const TnNormRows *)settings;
    rows.input_stride = tiles[INPUT].row_stride;
    rows.out_stride = tiles[OUT].row_stride;
    rows.cols = bundle->length;
    rows.means = means;
    rows.rstds = rstds;
    for (int64_t first = 0; first < bundle->count; first += BATCH) {
        rows.rows = tn_min(BATCH, bundle->count - first);
        rows.input = tn_tile_at(tiles[INPUT], first, 0).data;
        rows.out = tn_tile_at(tiles[OUT], first, 0).data;
        TN_PICK(norm_loops, bundle->isa, dtype)->normalize(&rows);
        for (int i = MEANS; rows.centers && i <= RSTDS; i++)
            tn_cast(bundle->isa, tn_tile_at(tiles[i], first, 0).data, tiles[i].dtype,
                    i == MEANS ? means : rstds, dtype, rows.rows);
    }
}

/* With two tensors, there is no mean to take out. */
static bool normalize(TnKernelContext *ctx, const TnTensor *const *tensors, int count, int first,
                      const TnTensor *weight, const TnTensor *bias, double eps) {
    TnTensor rows[TN_LANE_OPERANDS];
    TnLanes lanes = find_lanes(ctx->isa, tensors, count, first, rows);
    TnNormRows settings = {.dtype = lanes.dtype, .eps = eps, .centers = count > MEANS};
    settings.weight = tn_dense_data(ctx, weight, tn_compute_dtype(lanes.dtype));
    settings.bias = tn_dense_data(ctx, bias, tn_compute_dtype(lanes.dtype));
    return tn_ok(ctx) && tn_for_lanes(ctx, &lanes, run_bundle, &settings);
}

bool tn_layer_norm_kernel(TnKernelContext *ctx, const TnTensor *input, TnIntList normalized_shape,
                          const TnTensor *weight, const TnTensor *bias, double eps, TnTensor *out0,
                          TnTensor *out1, TnTensor *out2) {
    if (tn_numel(input) == 0)
        return tn_tensor_fill(ctx, out1, tn_float(0)) && tn_tensor_fill(ctx, out2, tn_float(NAN));
    return normalize(ctx, (const TnTensor *[]){input, out0, out1, out2}, 4,
                     tn_first_normalized_dim(input, normalized_shape), weight, bias, eps);
}

bool tn_rms_norm_kernel(TnKernelContext *ctx, const TnTensor *input, const TnTensor *weight,
                        double eps, TnTensor *out) {
    return normalize(ctx, (const TnTensor *[]){input, out}, 2, input->rank - 1, weight, NULL, eps);
}
