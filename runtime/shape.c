/* The stock shape functions. */
#include "tenon/shape.h"

#include "runtime/arithmetic.h"
#include "tenon/broadcast.h"
#include "tenon/schema.h"

void tn_plan_scratch(TnPlan *plan, int64_t count, size_t size) {
    size_t bytes = tn_saturating_align(tn_saturating_bytes(count, size), TN_ALIGNMENT);
    plan->scratch = tn_saturating_add(plan->scratch, bytes);
}

/* Users' YAML can name these for any schema, so they check that it suits them. */
static bool check_one_to_one(TnKernelContext *ctx, const TnValue *args, const TnPlan *plan) {
    TN_CHECK(ctx, plan->count == 1 && args[0].tag == TN_TAG_TENSOR,
             "its shape function expects a tensor first, and one out");
    return true;
}

bool tn_same_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(check_one_to_one(ctx, args, plan));
    tn_plan_out(plan, 0, args[0].tensor->dtype, tn_sizes(args[0].tensor));
    return true;
}

bool tn_unary_float_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    TN_TRY(check_one_to_one(ctx, args, plan));
    const TnTensor *self = args[0].tensor;
    TnDtype dtype = tn_is_float(self->dtype) ? self->dtype : TN_FLOAT32;
    tn_plan_out(plan, 0, dtype, tn_sizes(self))->accepts = TN_FLOAT_DTYPES;
    return true;
}

bool tn_broadcast_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *inputs[TN_MAX_ARGS];
    size_t count = 0;
    for (int i = 0; i < plan->schema->arg_count - plan->schema->out_count; i++)
        if (args[i].tag == TN_TAG_TENSOR)
            inputs[count++] = args[i].tensor;
    TN_CHECK(ctx, plan->count == 1 && count > 0, "its shape function expects tensors, and one out");

    TnOutSpec *out = tn_plan_out(plan, 0, tn_result_dtype(inputs, count), tn_sizes(inputs[0]));
    out->accepts = tn_castable_dtypes(out->dtype);
    out->broadcasts = true;
    for (size_t i = 1; i < count; i++)
        TN_TRY(
            tn_broadcast_sizes(ctx, tn_shape_sizes(&out->shape), tn_sizes(inputs[i]), &out->shape));
    return true;
}
