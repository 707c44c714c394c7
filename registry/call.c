/* The boxed call: check, shape, resize, stage, kernel. */
#include "tenon/call.h"

#include "registry/arguments.h"
#include "registry/outs.h"
#include "registry/staging.h"

static inline bool can_call(TnKernelContext *ctx, const TnKernel *kernel) {
    TN_TRY(tn_ok(ctx));
    TN_CHECK(ctx, kernel, "there is no kernel to call");
    return true;
}

/* Takes every step before the kernel. Afterwards a call that is not plain must be staged. */
static inline bool prepare(TnKernelContext *ctx, TnCall *call, size_t count) {
    const TnSchema *schema = call->kernel->schema;
    bool primitive = schema->flags & TN_OP_PRIMITIVE;
    call->planning = primitive;
    TN_TRY(tn_check_call(ctx, call, count));
    if (primitive)
        call->plain = true;
    else if (schema->shape)
        TN_TRY(tn_fit_outs(ctx, call));
    if (!call->plain) {
        TN_TRY(tn_check_written(ctx, call));
        call->plain = !tn_plan_staging(call, &(TnPlan){0});
    }
    return true;
}

/* Ends a call whose scratch began at `mark`. */
static inline bool finish(TnKernelContext *ctx, const TnKernel *kernel, size_t mark,
                          bool succeeded) {
    if (TN_UNLIKELY(ctx->scratch.used != mark))
        tn_scratch_rewind(ctx, mark);
    ctx->last_kernel = kernel;
    return (succeeded && tn_ok(ctx)) || tn_fail_within(ctx, "%s", kernel->schema->name);
}

bool tn_call_prepared(TnKernelContext *ctx, const TnKernel *prepared, const TnValue *args,
                      TnValue *result) {
    const size_t mark = ctx->scratch.used;
    TnValue unwanted;
    return tn_ok(ctx) &&
           finish(ctx, prepared, mark, prepared->run(ctx, args, result ? result : &unwanted));
}

bool tn_call(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args, size_t count,
             TnValue *result) {
    TN_TRY(can_call(ctx, kernel));
    size_t mark = ctx->scratch.used;
    TnCall call = {kernel, args};
    TnValue unwanted;
    result = result ? result : &unwanted;
    bool succeeded = prepare(ctx, &call, count) && (call.plain ? call.kernel->run(ctx, args, result)
                                                               : tn_run_staged(ctx, &call, result));
    return finish(ctx, call.kernel, mark, succeeded);
}

bool tn_prepare(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args, size_t count,
                const TnKernel **prepared) {
    *prepared = NULL;
    TN_TRY(can_call(ctx, kernel));
    const TnSchema *schema = kernel->schema;
    bool resizes_each_call = schema->flags & TN_OP_DATA_DEPENDENT ||
                             (!schema->shape && !(schema->flags & TN_OP_PRIMITIVE));
    if (resizes_each_call)
        return tn_select_kernel(ctx, kernel, args, count) != NULL;
    size_t mark = ctx->scratch.used;
    TnCall call = {kernel, args};
    if (!prepare(ctx, &call, count))
        return finish(ctx, kernel, mark, false);
    *prepared = call.plain ? call.kernel : NULL;
    return true;
}

const TnKernel *tn_select_kernel(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args,
                                 size_t count) {
    if (!can_call(ctx, kernel))
        return NULL;
    TnCall call = {kernel, args, .planning = true};
    if (tn_check_call(ctx, &call, count))
        return call.kernel;
    tn_fail_within(ctx, "%s", kernel->schema->name);
    return NULL;
}

static bool check_inputs_have_data(TnKernelContext *ctx, const TnCall *call) {
    const TnSchema *schema = call->kernel->schema;
    for (int i = 0; i < schema->arg_count - schema->out_count; i++) {
        TnTensorList inputs = tn_tensors_in(&call->args[i]);
        for (size_t item = 0; item < inputs.count; item++) {
            const TnTensor *input = inputs.items[item];
            TN_CHECK(ctx, !input || input->data || tn_numel(input) == 0,
                     "the shape depends on data, but '%s' has none", schema->args[i].name);
        }
    }
    return true;
}

static bool infer(TnKernelContext *ctx, TnCall *call, size_t count, TnPlan *plan) {
    if (!plan->schema->shape)
        return tn_fail(ctx, TN_UNSUPPORTED, "the operator has no shape function");
    TN_TRY(tn_check_call(ctx, call, count));
    TN_TRY(!(plan->schema->flags & TN_OP_DATA_DEPENDENT) || check_inputs_have_data(ctx, call));
    if (plan->count > plan->capacity)
        return true;
    TN_TRY(tn_plan_outs(ctx, call, plan));
    tn_plan_staging(call, plan);
    if (tn_fitting_scratch(plan->count) > plan->scratch)
        plan->scratch = tn_fitting_scratch(plan->count);
    return true;
}

bool tn_infer(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args, size_t count,
              TnPlan *plan) {
    TN_TRY(can_call(ctx, kernel));
    plan->schema = kernel->schema;
    plan->count = kernel->schema->out_count;
    plan->scratch = 0;
    TnCall call = {kernel, args, .planning = true};
    return infer(ctx, &call, count, plan) || tn_fail_within(ctx, "%s", kernel->schema->name);
}
