/* Running an operator's shape function, and fitting the outs to its answer. */
#include "registry/outs.h"

#include "registry/arguments.h"
#include "runtime/arithmetic.h"
#include "runtime/layout.h"

bool tn_plan_outs(TnKernelContext *ctx, const TnSchema *schema, const TnValue *args, TnPlan *plan) {
    TN_TRY(schema->shape(ctx, args, plan) && tn_ok(ctx));
    for (size_t i = 0; i < plan->count && plan->count <= plan->capacity; i++)
        if (!tn_check_shape(ctx, plan->outs[i].dtype, tn_shape_sizes(&plan->outs[i].shape)))
            return tn_fail_within(ctx, "the result");
    return true;
}

size_t tn_fitting_scratch(size_t out_count) {
    size_t bytes = tn_saturating_bytes((int64_t)out_count, sizeof(TnOutSpec));
    return out_count > TN_MAX_OUTS ? tn_saturating_align(bytes, TN_ALIGNMENT) : 0;
}

/* Resizing would pull the shape, or the memory, from under an input. */
static bool is_held_by_input(const TnSchema *schema, const TnValue *args, const TnTensor *out) {
    TnSpan owned = {(uintptr_t)out->data, (uintptr_t)out->data + out->capacity};
    bool may_move = out->dynamism == TN_DYNAMIC_UNBOUND && out->allocator;
    for (int i = 0; i < schema->arg_count - schema->out_count; i++) {
        TnTensorList inputs = tn_tensors_in(&args[i]);
        for (size_t item = 0; item < inputs.count; item++) {
            const TnTensor *input = inputs.items[item];
            if (input == out || (input && may_move && tn_spans_overlap(owned, tn_span(input))))
                return true;
        }
    }
    return false;
}

static bool fit_out(TnKernelContext *ctx, const TnSchema *schema, const TnValue *args,
                    TnTensor *out, const TnOutSpec *spec) {
    TnIntList sizes = tn_shape_sizes(&spec->shape);
    TN_CHECK(ctx, tn_dtype_in(out->dtype, spec->accepts), "a %s result needs dtype %s, found %s",
             tn_dtype_name(spec->dtype), tn_dtypes_text(spec->accepts).chars,
             tn_dtype_name(out->dtype));
    TN_CHECK(ctx, tn_has_sizes(out, sizes) || !is_held_by_input(schema, args, out),
             "expected shape %s, found %s, which cannot change as it is also an input",
             tn_ints_text(sizes).chars, TN_SIZES_TEXT(out));
    return tn_tensor_resize(ctx, out, sizes);
}

static bool fit_to_plan(TnKernelContext *ctx, const TnSchema *schema, const TnValue *args,
                        const TnOutSpec *spec) {
    for (int i = schema->arg_count - schema->out_count; i < schema->arg_count; i++) {
        TnTensorList outs = tn_tensors_in(&args[i]);
        for (size_t item = 0; item < outs.count; item++)
            if (!fit_out(ctx, schema, args, outs.items[item], spec++))
                return tn_fail_in_argument(ctx, &schema->args[i]);
    }
    return true;
}

bool tn_fit_outs(TnKernelContext *ctx, const TnSchema *schema, const TnValue *args) {
    size_t given = 0, mark = ctx->scratch.used;
    for (int i = schema->arg_count - schema->out_count; i < schema->arg_count; i++)
        given += tn_tensors_in(&args[i]).count;
    TnOutSpec few[TN_MAX_OUTS];
    TnPlan plan = {schema, few, TN_MAX_OUTS, .count = schema->out_count};
    TN_TRY(tn_plan_outs(ctx, schema, args, &plan));
    TN_CHECK(ctx, plan.count == given, "expected %zu outs, found %zu", plan.count, given);
    if (given > TN_MAX_OUTS) {
        plan.outs = tn_scratch(ctx, tn_fitting_scratch(given));
        plan.capacity = given;
        TN_TRY(plan.outs && tn_plan_outs(ctx, schema, args, &plan));
    }
    TN_TRY(fit_to_plan(ctx, schema, args, plan.outs));
    tn_scratch_rewind(ctx, mark);
    return true;
}
