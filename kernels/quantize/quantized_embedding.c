/* Looking up rows of a table of 8-, 4- or 2-bit codes, with a scale for each group in a row. */
#include "kernels/common/share.h"
#include "kernels/quantize/quantize_loops.h"
#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_FLOAT_LOOPS(const TnQuantizeLoops, quantize);

/* Rows lie anywhere, so the hardware cannot guess the next one. */
enum { ROWS_AHEAD = 4 };

typedef struct Lookup {
    int bits;
    const TnTensor *weight, *scales, *zero_points, *indices, *out;
    TnIsa isa;
    char *buffers;
} Lookup;

static int64_t groups_of(const TnTensor *scales) {
    return scales->rank == 2 ? scales->sizes[1] : 1;
}

/* Room for a row's values, scales and zero points as float32, and for its unpacked codes. */
static size_t buffer_size(int64_t length) {
    return tn_saturating_align(tn_saturating_bytes(length, 3 * sizeof(float) + 1), TN_ALIGNMENT);
}

static bool check_tables(TnKernelContext *ctx, const TnValue *args, int bits, int64_t *length) {
    const TnTensor *weight = args[QUANTIZED_EMBEDDING_BYTE_WEIGHT].tensor,
                   *scales = args[QUANTIZED_EMBEDDING_BYTE_WEIGHT_SCALES].tensor;
    const TnTensor *zero_points =
        tn_optional_tensor(&args[QUANTIZED_EMBEDDING_BYTE_WEIGHT_ZERO_POINTS]);
    TN_CHECK(ctx, weight->rank == 2 && !__builtin_mul_overflow(weight->sizes[1], 8 / bits, length),
             "expected 'weight' to be a matrix, found shape %s", TN_SIZES_TEXT(weight));
    TN_CHECK(ctx,
             (scales->rank == 1 || scales->rank == 2) && scales->sizes[0] == weight->sizes[0] &&
                 groups_of(scales) > 0 && *length % groups_of(scales) == 0,
             "expected 'weight_scales' to split each of %" PRId64 " rows of %" PRId64
             " evenly, found shape %s",
             weight->sizes[0], *length, TN_SIZES_TEXT(scales));
    TN_CHECK(ctx,
             !zero_points || (zero_points->rank > 0 && zero_points->sizes[0] == scales->sizes[0] &&
                              tn_numel(zero_points) == tn_numel(scales)),
             "expected 'weight_zero_points' to have shape %s, found %s", TN_SIZES_TEXT(scales),
             TN_SIZES_TEXT(zero_points));
    TN_CHECK(ctx,
             args[QUANTIZED_EMBEDDING_BYTE_WEIGHT_QUANT_MIN].integer <=
                 args[QUANTIZED_EMBEDDING_BYTE_WEIGHT_QUANT_MAX].integer,
             "expected 'weight_quant_min' not to exceed 'weight_quant_max', found %" PRId64
             " and %" PRId64,
             args[QUANTIZED_EMBEDDING_BYTE_WEIGHT_QUANT_MIN].integer,
             args[QUANTIZED_EMBEDDING_BYTE_WEIGHT_QUANT_MAX].integer);
    return true;
}

static bool plan_lookup(TnKernelContext *ctx, const TnValue *args, TnPlan *plan, int bits) {
    enum { INDICES = 5, DTYPE = 6 };
    const TnTensor *indices = args[INDICES].tensor;
    int64_t sizes[TN_MAX_RANK + 1];
    TN_TRY(check_tables(ctx, args, bits, &sizes[indices->rank]));
    for (int dim = 0; dim < indices->rank; dim++)
        sizes[dim] = indices->sizes[dim];
    bool names_dtype =
        plan->schema->args[DTYPE].type == TN_TYPE_DTYPE && args[DTYPE].tag != TN_TAG_NONE;
    TnDtype dtype = names_dtype ? (TnDtype)args[DTYPE].integer
                                : args[QUANTIZED_EMBEDDING_BYTE_WEIGHT_SCALES].tensor->dtype;
    TN_CHECK(ctx, tn_is_float(dtype), "expected a float 'dtype', found %s", tn_dtype_name(dtype));
    TnOutSpec *out = tn_plan_out(plan, 0, dtype, (TnIntList){sizes, (size_t)indices->rank + 1});
    if (!names_dtype)
        out->accepts = TN_FLOAT_DTYPES;
    tn_plan_scratch(plan, tn_thread_count(ctx), buffer_size(sizes[indices->rank]));
    return true;
}

bool tn_embedding_byte_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_lookup(ctx, args, plan, 8);
}

bool tn_embedding_4bit_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_lookup(ctx, args, plan, 4);
}

bool tn_embedding_2bit_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    return plan_lookup(ctx, args, plan, 2);
}

static int64_t index_at(const TnTensor *indices, int64_t i) {
    return indices->dtype == TN_INT64 ? ((const int64_t *)indices->data)[i]
                                      : ((const int32_t *)indices->data)[i];
}

static char *row_of(const TnTensor *table, int64_t row, int64_t length) {
    return (char *)table->data + row * length * (int64_t)tn_dtype_size(table->dtype);
}

/* A row of scales or zero points as float32, which is made in `room` if need be. */
static const void *parameters_of(const Lookup *lookup, const TnTensor *table, int64_t row,
                                 float *room) {
    int64_t groups = groups_of(lookup->scales);
    if (!table || table->dtype == TN_FLOAT32)
        return table ? row_of(table, row, groups) : NULL;
    tn_cast(lookup->isa, room, TN_FLOAT32, row_of(table, row, groups), table->dtype, groups);
    return room;
}

static void prefetch_row(const TnTensor *table, int64_t row, int64_t length) {
    for (size_t at = 0; table && at < (size_t)length * tn_dtype_size(table->dtype);
         at += TN_ALIGNMENT)
        __builtin_prefetch(row_of(table, row, length) + at);
}

static void look_up_rows(void *argument, int64_t begin, int64_t end, int worker) {
    const Lookup *lookup = argument;
    const TnQuantizeLoops *loops = TN_PICK(quantize_loops, lookup->isa, TN_FLOAT32);
    const TnTensor *weight = lookup->weight, *out = lookup->out;
    int64_t length = out->sizes[out->rank - 1], groups = groups_of(lookup->scales);
    float *room = (float *)(lookup->buffers + (size_t)worker * buffer_size(length));
    for (int64_t i = begin; i < end; i++) {
        if (!TN_SMALL && i + ROWS_AHEAD < end) {
            int64_t later = index_at(lookup->indices, i + ROWS_AHEAD);
            prefetch_row(weight, later, weight->sizes[1]);
            prefetch_row(lookup->scales, later, groups);
            prefetch_row(lookup->zero_points, later, groups);
        }
        int64_t row = index_at(lookup->indices, i);
        void *codes = row_of(weight, row, weight->sizes[1]), *result = row_of(out, i, length);
        void *values = out->dtype == TN_FLOAT32 ? result : room;
        if (lookup->bits < 8) {
            loops->unpack(room + 3 * length, codes, (size_t)weight->sizes[1], lookup->bits);
            codes = room + 3 * length;
        }
        tn_cast(lookup->isa, values, TN_FLOAT32, codes, lookup->bits < 8 ? TN_INT8 : weight->dtype,
                length);
        loops->dequantize_groups(values, parameters_of(lookup, lookup->scales, row, room + length),
                                 parameters_of(lookup, lookup->zero_points, row, room + 2 * length),
                                 (size_t)groups, (size_t)(length / groups));
        if (values != result)
            tn_cast(lookup->isa, result, out->dtype, values, TN_FLOAT32, length);
    }
}

/* The shapes tell how many bits a code has, so one kernel serves them all. */
bool tn_quantized_embedding_kernel(TnKernelContext *ctx, const TnTensor *weight,
                                   const TnTensor *weight_scales,
                                   const TnTensor *weight_zero_points, int64_t weight_quant_min,
                                   int64_t weight_quant_max, const TnTensor *indices,
                                   TnTensor *out) {
    (void)weight_quant_min, (void)weight_quant_max;
    int64_t count = tn_numel(indices), length = out->sizes[out->rank - 1];
    for (int64_t i = 0; i < count; i++)
        TN_CHECK(ctx, index_at(indices, i) >= 0 && index_at(indices, i) < weight->sizes[0],
                 "index %" PRId64 " is out of range for %" PRId64 " rows", index_at(indices, i),
                 weight->sizes[0]);
    if (length == 0)
        return true;
    Lookup lookup = {
        8 / (int)(length / weight->sizes[1]),
        weight,
        weight_scales,
        weight_zero_points,
        indices,
        out,
        ctx->isa,
        tn_scratch(ctx, tn_saturating_bytes(tn_thread_count(ctx), buffer_size(length)))};
    TN_TRY(lookup.buffers);
    tn_share_items(ctx, count, length * (int64_t)sizeof(float), look_up_rows, &lookup);
    return true;
}

bool tn_quantized_embedding_dtype_kernel(TnKernelContext *ctx, const TnTensor *weight,
                                         const TnTensor *weight_scales,
                                         const TnTensor *weight_zero_points,
                                         int64_t weight_quant_min, int64_t weight_quant_max,
                                         const TnTensor *indices, TnDtype dtype, TnTensor *out) {
    (void)dtype;
    return tn_quantized_embedding_kernel(ctx, weight, weight_scales, weight_zero_points,
                                         weight_quant_min, weight_quant_max, indices, out);
}
