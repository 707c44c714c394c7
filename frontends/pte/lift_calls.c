/* Turns the steps that call a kernel into nodes. */
#include "frontends/pte/delegates.h"
#include "frontends/pte/lifter.h"
#include "graph/views.h"

/* Applies `make` to a slot, or to each item if it is a list of other slots. */
static TnVar *make_var(TnLifter *lifter, uint32_t index, TnVar *(*make)(TnLifter *, uint32_t)) {
    const TnSlot *slot = &lifter->code->slots[index];
    if (!tn_has_items(slot))
        return make(lifter, index);
    size_t count =
        slot->value.tag == TN_TAG_INT_LIST ? slot->value.ints.count : slot->value.tensors.count;
    TnVar **items = tn_graph_take(lifter->graph, count, sizeof(TnVar *));
    for (size_t i = 0; items && i < count; i++)
        items[i] = make(lifter, slot->items[i]);
    return items ? tn_list_var(lifter->graph, slot->value.tag, (TnVarList){items, count}) : NULL;
}

static TnVar *read_argument(TnLifter *lifter, const TnStep *step, size_t index) {
    TnVar *var = make_var(lifter, step->args[index], tn_lift_read);
    if (!var || !var->constant)
        return var;
    TnValue value = var->value;
    tn_tighten(&value, &step->kernel->schema->args[index], &var->value.integer);
    return value.tag == var->value.tag ? var : tn_constant_var(lifter->graph, value);
}

static bool calls(const TnStep *step, TnOp op) {
    return step->kernel->schema->op == op && step->kernel->flags & TN_KERNEL_BUILT_IN;
}

/* These see a tensor's strides for what they are, so it must have those of the file. */
static bool sees_strides(const TnKernel *kernel) {
    return kernel->schema->op == OP_AS_STRIDED_COPY ||
           (kernel->schema->flags & TN_OP_PRIMITIVE && !(kernel->flags & TN_KERNEL_BUILT_IN));
}

/*
 * A `scan` starts its carry with a copy_ into bytes that hold something else, or nothing yet. The
 * source then stands in for what is overwritten. Other methods may read a shared buffer, though.
 */
static TnVar *read_overwritten(TnLifter *lifter, const TnStep *step) {
    const uint32_t slot = step->args[COPY_IN_PLACE_SELF];
    const TnTensorSpec *spec = tn_slot_tensor(lifter->code, slot);
    if (spec && spec->offset >= lifter->code->shared_size) {
        TnVar *source = read_argument(lifter, step, COPY_IN_PLACE_SRC);
        TnVar *self = tn_lift_new(lifter, slot);
        if (self && !self->dynamic && tn_can_stand_for(source, self))
            return source;
    }
    return read_argument(lifter, step, COPY_IN_PLACE_SELF);
}

static TnVar *argument_var(TnLifter *lifter, const TnStep *step, size_t index) {
    const TnArgument *argument = &step->kernel->schema->args[index];
    if (argument->flags & TN_ARG_OUT)
        return make_var(lifter, step->args[index], tn_lift_new);
    if (calls(step, OP_COPY_IN_PLACE) && index == COPY_IN_PLACE_SELF)
        return read_overwritten(lifter, step);
    TnVar *var = read_argument(lifter, step, index);
    if (!var || !tn_is_tensor(var) || tn_is_written(argument) || !sees_strides(step->kernel))
        return var;
    TnVar *copy = tn_lift_new(lifter, step->args[index]);
    if (copy && var->unbounded)
        copy->dynamic = copy->unbounded = true;
    return tn_emit_copy(lifter->graph, var, copy);
}

/* The node's outs come in the order: outs, updated arguments, returned number. */
static bool record_writes(TnLifter *lifter, const TnStep *step, const TnNode *node) {
    const TnSchema *schema = node->kernel->schema;
    TnVar *const *out = node->outs;
    for (size_t i = schema->arg_count - schema->out_count; i < schema->arg_count; i++) {
        size_t count;
        const uint32_t *slots = tn_slot_tensors(lifter->code, &step->args[i], &count);
        for (size_t item = 0; item < count; item++)
            TN_TRY(tn_lift_write(lifter, slots[item], *out++));
    }
    for (; out < node->outs + node->out_count && (*out)->updates; out++) {
        const uint32_t slot = step->args[(*out)->updates - node->args];
        const TnVar *described = tn_lift_new(lifter, slot);
        TN_TRY(described);
        *tn_tensor_of(*out) = *tn_tensor_of(described);
        TN_TRY(tn_lift_write(lifter, slot, *out));
    }
    if (node->result)
        node->result->value = lifter->code->slots[step->to].value;
    return !node->result || tn_lift_write(lifter, step->to, node->result);
}

static bool lift_call(TnLifter *lifter, const TnStep *step) {
    const TnSchema *schema = step->kernel->schema;
    TnVar *args[TN_MAX_ARGS];
    for (size_t i = 0; i < schema->arg_count; i++)
        args[i] = argument_var(lifter, step, i);
    const TnNode *node = tn_add_node(lifter->graph, step->kernel, args);
    return node && record_writes(lifter, step, node);
}

static bool lift_view(TnLifter *lifter, const TnStep *step) {
    TN_ONLY_IF(calls(step, OP_EXECUTORCH_ET_VIEW_DEFAULT));
    TnVar *base = tn_lift_read(lifter, step->from), *view = tn_lift_new(lifter, step->to);
    TN_TRY(base && view);
    view->unbounded = base->unbounded && view->dynamic;
    TN_TRY(TN_EMIT_INTO(lifter->graph, view, OP_VIEW_COPY, base,
                        read_argument(lifter, step, EXECUTORCH_ET_VIEW_DEFAULT_SIZE)));
    tn_lift_view(lifter, step->to, step->from, view);
    return true;
}

bool tn_lift_step(TnLifter *lifter, const TnStep *step) {
    if (step->kind == TN_STEP_NOTHING)
        return true;
    if (step->kind == TN_STEP_DELEGATE)
        return tn_lift_delegate(lifter, step);
    return step->kind == TN_STEP_VIEW ? lift_view(lifter, step) : lift_call(lifter, step);
}
