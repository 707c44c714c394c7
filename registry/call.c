/* The boxed call: check, shape, resize, stage, kernel. */
#include "tenon/call.h"

#include "registry/arguments.h"
#include "registry/outs.h"
#include "registry/shortcuts.h"
#include "registry/staging.h"

#if defined(__OPTIMIZE_SIZE__) || defined(TN_FLOAT32_ONLY)
enum { TAKES_SHORTCUTS = false };
#else
enum { TAKES_SHORTCUTS = true };
#endif

/* Takes every step before the kernel. Gives the kernel to run, or NULL on failure. */
static const TnKernel *prepare(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args,
                               size_t count, bool *stages) {
    const TnSchema *schema = kernel->schema;
    kernel = tn_check_call(ctx, kernel, args, count, schema->flags & TN_OP_PRIMITIVE);
    if (!kernel || schema->flags & TN_OP_PRIMITIVE)
        return kernel;
    if ((schema->shape && !tn_fit_outs(ctx, schema, args)) || !tn_check_written(ctx, schema, args))
        return NULL;
    *stages = tn_plan_staging(kernel, args, &(TnPlan){0});
    return kernel;
}

/* Ends a call whose scratch began at `mark`. */
static inline bool finish(TnKernelContext *ctx, const TnKernel *kernel, size_t mark,
                          bool succeeded) {
    if (TN_UNLIKELY(ctx->scratch.used != mark))
        tn_scratch_rewind(ctx, mark);
    ctx->last_kernel = kernel;
    return (succeeded && tn_ok(ctx)) || tn_fail_within(ctx, "%s", kernel->schema->name);
}

static inline bool run(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args,
                       TnValue *result) {
    size_t mark = ctx->scratch.used;
    return finish(ctx, kernel, mark, kernel->run(ctx, args, result));
}

bool tn_call_prepared(TnKernelContext *ctx, const TnKernel *prepared, const TnValue *args,
                      TnValue *result) {
    TnValue unwanted;
    return tn_ok(ctx) && run(ctx, prepared, args, result ? result : &unwanted);
}

__attribute__((noinline)) static bool call_in_steps(TnKernelContext *ctx, const TnKernel *kernel,
                                                    const TnValue *args, size_t count,
                                                    TnValue *result) {
    if (TAKES_SHORTCUTS && is_plain_call(ctx, kernel, args, count))
        return run(ctx, kernel, args, result);
    size_t mark = ctx->scratch.used;
    bool stages = false;
    const TnKernel *chosen = tn_ok(ctx) ? prepare(ctx, kernel, args, count, &stages) : NULL;
    if (!chosen)
        return finish(ctx, kernel, mark, false);
    if (stages)
        return finish(ctx, chosen, mark, tn_run_staged(ctx, chosen, args, result));
    return tn_call_prepared(ctx, chosen, args, result);
}

bool tn_call(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args, size_t count,
             TnValue *result) {
    TN_TRY(tn_ok(ctx));
    TN_CHECK(ctx, kernel, "there is no kernel to call");
    if (TAKES_SHORTCUTS && is_uniform_call(kernel, args, count))
        return run(ctx, kernel, args, result);
    return call_in_steps(ctx, kernel, args, count, result);
}

bool tn_prepare(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args, size_t count,
                const TnKernel **prepared) {
    *prepared = NULL;
    TN_TRY(tn_ok(ctx));
    const TnSchema *schema = kernel->schema;
    bool resizes_each_call = schema->flags & TN_OP_DATA_DEPENDENT ||
                             (!schema->shape && !(schema->flags & TN_OP_PRIMITIVE));
    if (resizes_each_call)
        return tn_select_kernel(ctx, kernel, args, count) != NULL;
    size_t mark = ctx->scratch.used;
    bool stages = false;
    const TnKernel *chosen = prepare(ctx, kernel, args, count, &stages);
    if (!chosen)
        return finish(ctx, kernel, mark, false);
    *prepared = stages ? NULL : chosen;
    return true;
}

const TnKernel *tn_select_kernel(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args,
                                 size_t count) {
    if (!tn_ok(ctx))
        return NULL;
    const TnKernel *chosen = tn_check_call(ctx, kernel, args, count, true);
    if (!chosen)
        tn_fail_within(ctx, "%s", kernel->schema->name);
    return chosen;
}

static bool infer(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args, size_t count,
                  TnPlan *plan) {
    const TnSchema *schema = kernel->schema;
    if (!schema->shape)
        return tn_fail(ctx, TN_UNSUPPORTED, "the operator has no shape function");
    TN_TRY(kernel = tn_check_call(ctx, kernel, args, count, true));
    for (size_t i = 0; schema->flags & TN_OP_DATA_DEPENDENT && i < count - schema->out_count; i++) {
        TnTensorList inputs = tn_tensors_in(&args[i]);
        for (size_t item = 0; item < inputs.count; item++)
            TN_CHECK(ctx,
                     !inputs.items[item] || inputs.items[item]->data ||
                         !tn_numel(inputs.items[item]),
                     "the shape depends on data, but '%s' has none", schema->args[i].name);
    }
    if (plan->count > plan->capacity)
        return true;
    TN_TRY(tn_plan_outs(ctx, schema, args, plan));
    tn_plan_staging(kernel, args, plan);
    if (tn_fitting_scratch(plan->count) > plan->scratch)
        plan->scratch = tn_fitting_scratch(plan->count);
    return true;
}

bool tn_infer(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args, size_t count,
              TnPlan *plan) {
    TN_TRY(tn_ok(ctx));
    plan->schema = kernel->schema;
    plan->count = kernel->schema->out_count;
    plan->scratch = 0;
    return infer(ctx, kernel, args, count, plan) || tn_fail_within(ctx, "%s", kernel->schema->name);
}
