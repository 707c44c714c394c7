/* Running an operator's shape function, and fitting the outs to its answer. */
#include "registry/outs.h"

#include "runtime/arithmetic.h"
#include "runtime/layout.h"

static bool describe_outs(TnKernelContext *ctx, const TnCall *call, TnPlan *plan) {
    return plan->schema->shape(ctx, call->args, plan) && tn_ok(ctx);
}

static bool check_result(TnKernelContext *ctx, const TnOutSpec *spec) {
    return tn_check_shape(ctx, spec->dtype, tn_shape_sizes(&spec->shape)) ||
           tn_fail_within(ctx, "the result");
}

static void note_broadcast(TnCall *call, const TnOutSpec *spec, TnIntList sizes) {
    if (spec->broadcasts && !(call->kernel->flags & TN_KERNEL_STRIDED)) {
        call->common = sizes;
        call->plain = false;
    }
}

bool tn_plan_outs(TnKernelContext *ctx, TnCall *call, TnPlan *plan) {
    TN_TRY(describe_outs(ctx, call, plan));
    if (plan->count == 0 || plan->count > plan->capacity)
        return true;
    for (size_t i = 0; i < plan->count; i++)
        TN_TRY(check_result(ctx, &plan->outs[i]));
    note_broadcast(call, plan->outs, tn_shape_sizes(&plan->outs->shape));
    return true;
}

size_t tn_fitting_scratch(size_t out_count) {
    size_t bytes = tn_saturating_bytes((int64_t)out_count, sizeof(TnOutSpec));
    return out_count > TN_MAX_OUTS ? tn_saturating_align(bytes, TN_ALIGNMENT) : 0;
}

/* Resizing would pull the shape, or the memory, from under an input. */
static bool is_held_by_input(const TnCall *call, const TnTensor *out) {
    const TnSchema *schema = call->kernel->schema;
    TnSpan owned = {(uintptr_t)out->data, (uintptr_t)out->data + out->capacity};
    bool may_move = out->dynamism == TN_DYNAMIC_UNBOUND && out->allocator;
    for (int i = 0; i < schema->arg_count - schema->out_count; i++) {
        TnTensorList inputs = tn_tensors_in(&call->args[i]);
        for (size_t item = 0; item < inputs.count; item++) {
            const TnTensor *input = inputs.items[item];
            if (input == out || (input && may_move && tn_spans_overlap(owned, tn_span(input))))
                return true;
        }
    }
    return false;
}

static bool resize_out(TnKernelContext *ctx, TnCall *call, TnTensor *out, TnIntList sizes) {
    call->plain = false;
    TN_CHECK(ctx, tn_has_sizes(out, sizes) || !is_held_by_input(call, out),
             "expected shape %s, found %s, which cannot change as it is also an input",
             tn_ints_text(sizes).chars, TN_SIZES_TEXT(out));
    return tn_tensor_resize(ctx, out, sizes);
}

__attribute__((noinline)) static bool refit_out(TnKernelContext *ctx, TnCall *call, TnTensor *out,
                                                const TnOutSpec *spec) {
    TN_CHECK(ctx, tn_dtype_in(out->dtype, spec->accepts), "a %s result needs dtype %s, found %s",
             tn_dtype_name(spec->dtype), tn_dtypes_text(spec->accepts).chars,
             tn_dtype_name(out->dtype));
    return resize_out(ctx, call, out, tn_shape_sizes(&spec->shape));
}

static inline bool fit_out(TnKernelContext *ctx, TnCall *call, int arg, TnTensor *out,
                           const TnOutSpec *spec) {
    if (out->data && spec->accepts >> out->dtype & 1 &&
        tn_has_sizes(out, tn_shape_sizes(&spec->shape)))
        return true;
    return check_result(ctx, spec) && (refit_out(ctx, call, out, spec) ||
                                       tn_fail_in_argument(ctx, &call->kernel->schema->args[arg]));
}

/* For any mix of tensors and lists, which may be more than `plan` has room for. */
__attribute__((noinline)) static bool fit_several(TnKernelContext *ctx, TnCall *call,
                                                  TnPlan *plan) {
    const TnSchema *schema = plan->schema;
    const int first = schema->arg_count - schema->out_count;
    size_t given = 0, mark = ctx->scratch.used;
    for (int i = first; i < schema->arg_count; i++)
        given += tn_tensors_in(&call->args[i]).count;
    TN_CHECK(ctx, plan->count == given, "expected %zu outs, found %zu", plan->count, given);
    if (given > plan->capacity) {
        plan->outs = tn_scratch(ctx, tn_fitting_scratch(given));
        plan->capacity = given;
        TN_TRY(plan->outs && describe_outs(ctx, call, plan));
    }
    const TnOutSpec *spec = plan->outs;
    for (int i = first; i < schema->arg_count; i++) {
        TnTensorList outs = tn_tensors_in(&call->args[i]);
        for (size_t item = 0; item < outs.count; item++, spec++) {
            TN_TRY(fit_out(ctx, call, i, outs.items[item], spec));
            if (spec == plan->outs)
                note_broadcast(call, spec, tn_sizes(outs.items[item]));
        }
    }
    tn_scratch_rewind(ctx, mark);
    return true;
}

bool tn_fit_outs(TnKernelContext *ctx, TnCall *call) {
    const TnSchema *schema = call->kernel->schema;
    TnOutSpec specs[TN_MAX_OUTS];
    TnPlan plan = {schema, specs, TN_MAX_OUTS, .count = schema->out_count};
    TN_TRY(describe_outs(ctx, call, &plan));
    const int last = schema->arg_count - 1;
    if (schema->out_count != 1 || call->args[last].tag != TN_TAG_TENSOR)
        return fit_several(ctx, call, &plan);
    TN_TRY(fit_out(ctx, call, last, call->args[last].tensor, specs));
    note_broadcast(call, specs, tn_sizes(call->args[last].tensor));
    return true;
}
