/*
 * Walks a method once with every tensor at its largest, computing sizes but no data. That gives
 * the scratch that runs need, and the steps whose arguments need never be checked again.
 *
 * A step that cannot be followed is passed over: the real run will report what is wrong with it.
 */
#include "interpreter/instance.h"

/* Arithmetic on sizes, as opposed to a primitive that reads data or may have side effects. */
static bool computes_sizes(const TnSchema *schema) {
    return (schema->flags & (TN_OP_PURE | TN_OP_DATA_DEPENDENT)) == TN_OP_PURE;
}

static void measure_scratch(TnKernelContext *ctx, TnInstance *instance, const TnKernel *kernel,
                            const TnValue *args) {
    TnOutSpec outs[TN_MAX_OUTS];
    TnPlan plan = {.outs = outs, .capacity = TN_COUNT(outs)};
    size_t count = kernel->schema->arg_count;
    if (tn_infer(ctx, kernel, args, count, &plan) && plan.count > plan.capacity) {
        plan = (TnPlan){.outs = tn_allocate(ctx, plan.count, sizeof *outs), .capacity = plan.count};
        tn_infer(ctx, kernel, args, count, &plan);
        tn_release(ctx->allocator, plan.outs);
    }
    if (tn_ok(ctx) && plan.scratch > instance->scratch_size)
        instance->scratch_size = plan.scratch;
}

/* A view that cannot be worked out is given its largest shape over the arena, if that fits. */
static void assume_view(TnInstance *instance, uint32_t slot) {
    const TnTensorSpec *spec = instance->code->slots[slot].tensor;
    TnTensor *view = instance->values[slot].tensor;
    TnTensor largest;
    tn_spec_describe(spec, &largest);
    uint64_t extent = 1;
    for (int dim = 0; dim < largest.rank; dim++)
        extent += (uint64_t)(largest.sizes[dim] - 1) * (uint64_t)largest.strides[dim];
    if (extent <= instance->code->arena_size / tn_dtype_size(spec->dtype)) {
        *view = largest;
        view->data = instance->arena;
    }
}

/* Where shapes depend on data, ones select the most. */
static void fill_inputs(TnKernelContext *ctx, TnInstance *instance, const TnStep *step) {
    const TnSchema *schema = step->kernel->schema;
    for (int arg = 0; arg < schema->arg_count - schema->out_count; arg++) {
        size_t count;
        const uint32_t *slots = tn_slot_tensors(instance->code, &step->args[arg], &count);
        for (size_t i = 0; i < count; i++) {
            TnTensor *tensor =
                tn_slot_tensor(instance->code, slots[i]) ? instance->values[slots[i]].tensor : NULL;
            if (tensor && tn_is_in_arena(instance, tensor))
                tn_tensor_fill(ctx, tensor, tn_int(1));
        }
    }
}

static void rehearse_step(TnKernelContext *ctx, TnInstance *instance, uint32_t index,
                          bool *sizes_known) {
    const TnStep *step = &instance->code->steps[index];
    const TnSchema *schema = step->kernel->schema;
    TnValue args[TN_MAX_ARGS];
    if (!tn_gather_args(ctx, instance, step, args))
        return;
    if (step->kind == TN_STEP_VIEW) {
        if (!*sizes_known ||
            !(step->view ? tn_make_view(ctx, instance, step, args)
                         : tn_call(ctx, step->kernel, args, schema->arg_count, NULL)))
            assume_view(instance, step->to);
        tn_context_clear(ctx);
    } else if (schema->result != TN_TYPE_NONE) {
        TnValue result;
        if (computes_sizes(schema) && tn_call(ctx, step->kernel, args, schema->arg_count, &result))
            instance->values[step->to] = result;
        else
            *sizes_known = false;
    } else if (schema->shape) {
        if (schema->flags & TN_OP_DATA_DEPENDENT)
            fill_inputs(ctx, instance, step);
        measure_scratch(ctx, instance, step->kernel, args);
        if (step->plain_args)
            tn_prepare(ctx, step->kernel, args, schema->arg_count, &instance->prepared[index]);
    }
}

bool tn_rehearse(TnKernelContext *ctx, TnInstance *instance) {
    bool sizes_known = true;
    tn_instance_rewind(instance);
    for (uint32_t i = 0; i < instance->code->step_count; i++) {
        if (instance->code->steps[i].kernel)
            rehearse_step(ctx, instance, i, &sizes_known);
        TN_TRY(ctx->status != TN_OUT_OF_MEMORY);
        tn_context_clear(ctx);
    }
    instance->prepared_isa = ctx->isa;
    TnBudget budget = {instance->growth.budget.limit, 0};
    return tn_budget_allows(ctx, &budget, instance->scratch_size);
}
