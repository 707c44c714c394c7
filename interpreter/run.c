/* The loop that runs a method's steps. */
#include <inttypes.h>
#include <stdatomic.h>

#include "interpreter/instance.h"
#include "interpreter/overrun.h"
#include "interpreter/steady.h"
#include "runtime/match.h"
#include "tenon/view.h"

static bool refresh_ints(TnKernelContext *ctx, TnInstance *instance, uint32_t slot) {
    TnIntList list = instance->values[slot].ints;
    for (size_t i = 0; i < list.count; i++) {
        const TnValue *item = &instance->values[instance->code->slots[slot].items[i]];
        TN_CHECK(ctx, item->tag == TN_TAG_INT, "a list of ints holds a %s", tn_tag_name(item->tag));
        ((int64_t *)list.items)[i] = item->integer;
    }
    return true;
}

/* Constants are refused at load, but only a run can tell whether a view shows one. */
static bool check_writable(TnKernelContext *ctx, const TnInstance *instance, const uint32_t *slot) {
    size_t count;
    const uint32_t *tensors = tn_slot_tensors(instance->code, slot, &count);
    for (size_t i = 0; i < count; i++) {
        const TnTensorSpec *spec = tn_slot_tensor(instance->code, tensors[i]);
        if (!spec || spec->storage != TN_STORAGE_VIEW)
            continue;
        const TnTensor *view = instance->values[tensors[i]].tensor;
        if (!tn_is_in_arena(instance, view) && tn_numel(view) != 0)
            return tn_fail(ctx, TN_INVALID_PROGRAM,
                           "it writes to a view of memory that is not its own");
    }
    return true;
}

bool tn_gather_args(TnKernelContext *ctx, TnInstance *instance, const TnStep *step, TnValue *args) {
    const TnSchema *schema = step->kernel->schema;
    for (size_t i = 0; i < schema->arg_count; i++)
        args[i] = instance->values[step->args[i]];
    if (step->plain_args)
        return true;
    for (size_t i = 0; i < schema->arg_count; i++) {
        uint32_t slot = step->args[i];
        if (args[i].tag == TN_TAG_INT_LIST && instance->code->slots[slot].varies)
            TN_TRY(refresh_ints(ctx, instance, slot));
        else if (tn_is_written(&schema->args[i]) && step->kind != TN_STEP_VIEW)
            TN_TRY(check_writable(ctx, instance, &step->args[i]));
        else if (args[i].tag != TN_TAG_TENSOR)
            tn_tighten(&args[i], &schema->args[i], &instance->values[slot].integer);
    }
    return true;
}

bool tn_make_view(TnKernelContext *ctx, TnInstance *instance, const TnStep *step, TnValue *args) {
    TnTensor *view = instance->values[step->to].tensor;
    TnTensor made = tn_view(instance->values[step->from].tensor);
    if (step->view(ctx, args, &made)) {
        *view = made;
        return true;
    }
    const TnSchema *schema = step->kernel->schema;
    if (!tn_ok(ctx) || step->spare == TN_NO_SLOT)
        return tn_fail_within(ctx, "%s", schema->name);
    args[schema->arg_count - 1] = instance->values[step->spare];
    TN_TRY(tn_call(ctx, step->kernel, args, schema->arg_count, NULL));
    *view = tn_view(instance->values[step->spare].tensor);
    return true;
}

static void store_result(TnInstance *instance, uint32_t slot, TnValue result) {
    TnValue *old = &instance->values[slot];
    if (old->tag != TN_TAG_INT || result.tag != TN_TAG_INT || old->integer != result.integer)
        tn_note_change(instance, slot);
    *old = result;
}

/* Checks the arguments unless `prepared` is set. */
static bool call_kernel(TnKernelContext *ctx, TnInstance *instance, uint32_t index,
                        const TnKernel *prepared, const TnValue *args) {
    const TnStep *step = &instance->code->steps[index];
    const TnSchema *schema = step->kernel->schema;
    const TnObserver *observer = instance->observer;
    TnValue result;
    if (TN_UNLIKELY(observer))
        observer->before(observer->state, index);
    TN_TRY(prepared ? tn_call_prepared(ctx, prepared, args, &result)
                    : tn_call(ctx, step->kernel, args, schema->arg_count, &result));
    if (TN_UNLIKELY(observer))
        observer->after(observer->state, index, ctx->last_kernel, args);
    if (schema->result != TN_TYPE_NONE)
        store_result(instance, step->to, result);
    return true;
}

/* Whether a step's checks, made once more, would hold for as long as it is steady. */
static bool can_prepare(const TnInstance *instance, const TnStep *step, const TnValue *args) {
    const TnSchema *schema = step->kernel->schema;
    TN_ONLY_IF(schema->shape && !(schema->flags & (TN_OP_PRIMITIVE | TN_OP_DATA_DEPENDENT)));
    for (size_t i = 0; i < schema->arg_count; i++)
        TN_ONLY_IF(args[i].tag == instance->values[step->args[i]].tag);
    return true;
}

/* For a step whose arguments may differ from run to run. */
static bool call_varying(TnKernelContext *ctx, TnInstance *instance, uint32_t index,
                         TnValue *args) {
    const TnStep *step = &instance->code->steps[index];
    const size_t count = step->kernel->schema->arg_count;
    const TnKernel **prepared = &instance->prepared[index];
    const bool is_steady = ctx->isa == instance->prepared_isa && tn_is_steady(instance, index);
    if (is_steady && step->view)
        return true;
    if (is_steady && *prepared) {
        for (size_t i = 0; i < count; i++)
            args[i] = instance->values[step->args[i]];
        return call_kernel(ctx, instance, index, *prepared, args);
    }
    *prepared = NULL;
    tn_unsettle(instance, index);
    TN_TRY(tn_gather_args(ctx, instance, step, args));
    if (is_steady && can_prepare(instance, step, args))
        TN_TRY(tn_prepare(ctx, step->kernel, args, count, prepared));
    TnTensor last;
    if (args[count - 1].tag == TN_TAG_TENSOR)
        last = *args[count - 1].tensor;
    TN_TRY(step->view ? tn_make_view(ctx, instance, step, args)
                      : call_kernel(ctx, instance, index, *prepared, args));
    tn_note_writes(instance, step, &last);
    /* A view that had to copy must do so in every run. */
    if (!step->view || step->spare == TN_NO_SLOT ||
        instance->values[step->to].tensor->data != instance->values[step->spare].tensor->data)
        tn_settle(instance, index);
    return true;
}

static bool call(TnKernelContext *ctx, TnInstance *instance, uint32_t index) {
    const TnStep *step = &instance->code->steps[index];
    TnValue args[TN_MAX_ARGS];
    if (!TN_SMALL && !step->plain_args)
        return call_varying(ctx, instance, index, args);
    TN_TRY(tn_gather_args(ctx, instance, step, args));
    if (step->view)
        return tn_make_view(ctx, instance, step, args);
    return call_kernel(ctx, instance, index,
                       ctx->isa == instance->prepared_isa ? instance->prepared[index] : NULL, args);
}

static bool move(TnKernelContext *ctx, TnInstance *instance, const TnStep *step) {
    const TnValue *from = &instance->values[step->from];
    TnValue *to = &instance->values[step->to];
    tn_note_change(instance, step->to);
    if (from->tag == TN_TAG_TENSOR)
        return check_writable(ctx, instance, &step->to) &&
               tn_assign_tensor(ctx, to->tensor, from->tensor);
    *to = *from;
    return true;
}

static bool test_condition(TnKernelContext *ctx, const TnValue *condition, bool *holds) {
    if (condition->tag == TN_TAG_BOOL) {
        *holds = condition->boolean;
        return true;
    }
    TN_CHECK(ctx, condition->tag == TN_TAG_TENSOR && condition->tensor->dtype == TN_BOOL,
             "a condition must be a bool or a tensor of bools");
    /* A file's tensors are dense, so their order in memory does not matter. */
    const uint8_t *flags = condition->tensor->data;
    *holds = true;
    for (int64_t i = tn_numel(condition->tensor); i-- > 0;)
        *holds &= flags[i] != 0;
    return true;
}

/* Jumping back counts against the limit by the steps that will be repeated. */
static bool jump(TnKernelContext *ctx, TnInstance *instance, const TnStep *step) {
    bool holds;
    TN_TRY(test_condition(ctx, &instance->values[step->from], &holds));
    if (holds)
        return true;
    instance->repeated += step->to < instance->next_step ? instance->next_step - step->to : 0;
    instance->next_step = step->to;
    uint64_t limit = instance->method->program->options.step_limit;
    return instance->repeated <= limit ||
           tn_fail(ctx, TN_LIMIT_EXCEEDED,
                   "loops have repeated over %" PRIu64 " instructions, "
                   "which is the step limit",
                   limit);
}

static bool run_step(TnKernelContext *ctx, TnInstance *instance, uint32_t index) {
    const TnStep *step = &instance->code->steps[index];
    if (TN_UNLIKELY(atomic_load_explicit(&instance->cancelled, memory_order_relaxed)))
        return tn_fail(ctx, TN_CANCELLED, "the run was cancelled");
    if (step->kernel)
        return call(ctx, instance, index);
    if (step->kind == TN_STEP_MOVE)
        return move(ctx, instance, step);
    return step->kind != TN_STEP_JUMP_FALSE || jump(ctx, instance, step);
}

/* Loops expect their counters to start afresh, even if the last run failed half way. */
static void rewind_numbers(TnInstance *instance) {
    const TnCode *code = instance->code;
    tn_note_change_of_all(instance);
    for (uint32_t i = 0; i < code->slot_count; i++)
        if (tn_is_number_tag(code->slots[i].value.tag))
            instance->values[i] = code->slots[i].value;
}

/* An allocator can only return NULL, which a kernel takes for a lack of memory. */
static bool blame_limit(TnKernelContext *ctx, TnGrowth *growth) {
    TN_TRY(growth->reached_limit);
    growth->reached_limit = false;
    ctx->status = TN_LIMIT_EXCEEDED;
    return tn_fail_within(ctx, "a tensor outgrew the memory limit of %" PRIu64,
                          growth->budget.limit);
}

bool tn_run_steps(TnKernelContext *ctx, TnInstance *instance, uint64_t count) {
    for (; count > 0 && instance->next_step < instance->code->step_count; count--) {
        uint32_t index = instance->next_step++;
        if (TN_UNLIKELY(!run_step(ctx, instance, index))) {
            instance->next_step = TN_NOT_RUNNING;
            tn_note_change_of_all(instance);
            tn_fail_within(ctx, "step %" PRIu32, index);
            if (!TN_SMALL)
                tn_explain_overrun(ctx, instance, index);
            return blame_limit(ctx, &instance->growth);
        }
    }
    return true;
}

bool tn_run_begin(TnKernelContext *ctx, TnInstance *instance, const TnValue *inputs, size_t count) {
    TN_TRY(tn_ok(ctx));
    atomic_store_explicit(&instance->cancelled, false, memory_order_relaxed);
    instance->next_step = TN_NOT_RUNNING;
    if (ctx->scratch.size < instance->scratch_size)
        TN_TRY(tn_context_reserve_scratch(ctx, instance->scratch_size));
    if (instance->code->has_jumps)
        rewind_numbers(instance);
    TN_TRY(tn_set_inputs(ctx, instance, inputs, count) || blame_limit(ctx, &instance->growth));
    if (instance->growth.blocks) {
        tn_instance_forget_views(instance);
        tn_growth_collect(&instance->growth, false);
    }
    instance->next_step = 0;
    instance->repeated = 0;
    return true;
}

bool tn_run(TnKernelContext *ctx, TnInstance *instance, const TnValue *inputs, size_t count) {
    return tn_run_begin(ctx, instance, inputs, count) && tn_run_steps(ctx, instance, UINT64_MAX);
}

void tn_instance_cancel(TnInstance *instance) {
    atomic_store_explicit(&instance->cancelled, true, memory_order_relaxed);
}
