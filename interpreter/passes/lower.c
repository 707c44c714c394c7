/* Writes a laid-out graph as slots and steps, in place of the method's own. */
#include "interpreter/passes/passes.h"

#include <string.h>

#include "interpreter/passes/views.h"

typedef struct Lowering {
    TnGraph *graph;
    TnCode code;
} Lowering;

static void *take(Lowering *lowering, size_t count, size_t size) {
    return tn_slab_take(lowering->graph->ctx, &lowering->code.slab, count, size);
}

static TnTensorSpec *lower_tensor(Lowering *lowering, const TnVar *var) {
    TnTensorSpec *spec =
        tn_spec_create(lowering->graph->ctx, &lowering->code.slab, tn_tensor_of(var));
    if (!spec)
        return NULL;
    spec->dynamic = var->dynamic;
    if (var->constant) {
        spec->storage = TN_STORAGE_CONSTANT;
        spec->data = tn_tensor_of(var)->data;
    } else if (var->moves) {
        spec->storage = TN_STORAGE_VIEW;
    } else {
        spec->offset = tn_buffer_offset(var->buffer) + var->offset;
    }
    return spec;
}

static bool keep_list(Lowering *lowering, TnValue *value) {
    TnKernelContext *ctx = lowering->graph->ctx;
    TnSlab *slab = &lowering->code.slab;
    if (value->tag == TN_TAG_INT_LIST)
        value->ints.items =
            tn_slab_copy(ctx, slab, value->ints.items, value->ints.count, sizeof(int64_t));
    else if (value->tag == TN_TAG_FLOAT_LIST)
        value->floats.items =
            tn_slab_copy(ctx, slab, value->floats.items, value->floats.count, sizeof(double));
    else if (value->tag == TN_TAG_BOOL_LIST)
        value->bools.items =
            tn_slab_copy(ctx, slab, value->bools.items, value->bools.count, sizeof(bool));
    return tn_ok(ctx);
}

/* Gives a slot to anything but a list of variables, unless it has one. */
static bool lower_item(Lowering *lowering, TnVar *var) {
    if (var->slot != TN_NO_SLOT)
        return true;
    var->slot = lowering->code.slot_count++;
    TnSlot *slot = &lowering->code.slots[var->slot];
    *slot = (TnSlot){.value = var->value};
    if (!tn_is_tensor(var)) {
        slot->varies = !var->constant;
        return keep_list(lowering, &slot->value);
    }
    slot->value.tensor = NULL;
    return (slot->tensor = lower_tensor(lowering, var));
}

static bool lower_var(Lowering *lowering, TnVar *var) {
    if (!var->items || var->slot != TN_NO_SLOT)
        return lower_item(lowering, var);
    uint32_t *items = take(lowering, tn_item_count(var), sizeof *items);
    TN_TRY(items);
    for (size_t i = 0; i < tn_item_count(var); i++) {
        TN_TRY(lower_item(lowering, var->items[i]));
        items[i] = var->items[i]->slot;
    }
    var->slot = lowering->code.slot_count++;
    lowering->code.slots[var->slot] =
        (TnSlot){.value = var->value, .items = items, .varies = var->value.tag == TN_TAG_INT_LIST};
    return true;
}

static bool lower_vars(Lowering *lowering, TnVar *const *vars, size_t count, TnSlotList *slots) {
    *slots = (TnSlotList){take(lowering, count, sizeof(uint32_t)), (uint32_t)count};
    TN_TRY(slots->items);
    for (size_t i = 0; i < count; i++) {
        TN_TRY(lower_var(lowering, vars[i]));
        slots->items[i] = vars[i]->slot;
    }
    return true;
}

/* The tensor that a reshape copies into when it cannot make a view. */
static bool lower_spare(Lowering *lowering, const TnVar *out, TnStep *step) {
    TnTensor tensor = *tn_tensor_of(out);
    tn_tensor_set_dim_order(&tensor, NULL);
    TnVar spare = {
        .value = tn_box_tensor(&tensor), .dynamic = true, .buffer = out->spare, .slot = TN_NO_SLOT};
    TN_TRY(lower_item(lowering, &spare));
    step->spare = spare.slot;
    return true;
}

static bool lower_node(Lowering *lowering, const TnNode *node) {
    if (node->is_view && !node->outs[0]->moves)
        return true;
    TnSlotList args;
    TN_TRY(lower_vars(lowering, node->args, node->kernel->schema->arg_count, &args));
    TnStep *step = &lowering->code.steps[lowering->code.step_count++];
    *step = (TnStep){.kind = TN_STEP_CALL, .kernel = node->kernel, .args = args.items};
    step->from = step->to = step->spare = TN_NO_SLOT;
    for (uint32_t i = 0; i < node->out_count; i++)
        if (node->outs[i]->updates)
            node->outs[i]->slot = (*node->outs[i]->updates)->slot;
    if (node->result) {
        TN_TRY(lower_item(lowering, node->result));
        step->to = node->result->slot;
    }
    if (!node->is_view)
        return true;
    step->kind = TN_STEP_VIEW;
    step->view = tn_view_function(node->op);
    step->from = args.items[0];
    step->to = node->outs[0]->slot;
    return !node->outs[0]->spare || lower_spare(lowering, node->outs[0], step);
}

static bool make_room(Lowering *lowering) {
    TnGraph *graph = lowering->graph;
    size_t steps = 0;
    size_t slots = graph->method->code.inputs.count + 2 * graph->result_count;
    TN_FOR_EACH_NODE(node, graph) {
        steps++;
        slots += node->kernel->schema->arg_count + node->out_count + 1;
        TN_FOR_EACH_INPUT(input, node) {
            slots++;
        }
    }
    lowering->code.steps = take(lowering, steps, sizeof(TnStep));
    lowering->code.slots = tn_slab_take(graph->ctx, &graph->slab, slots, sizeof(TnSlot));
    return tn_ok(graph->ctx);
}

static bool lower_code(Lowering *lowering) {
    TnGraph *graph = lowering->graph;
    TnCode *code = &lowering->code;
    const TnCode *old = &graph->method->code;
    TN_TRY(make_room(lowering) &&
           lower_vars(lowering, graph->inputs, old->inputs.count, &code->inputs));
    for (const TnState *state = graph->states; state; state = state->next) {
        TN_TRY(lower_item(lowering, state->initial));
        code->slots[state->initial->slot].tensor->data = state->data;
    }
    TN_FOR_EACH_NODE(node, graph) {
        TN_TRY(lower_node(lowering, node));
    }
    TN_TRY(lower_vars(lowering, graph->results, old->outputs.count, &code->outputs));
    code->slots =
        tn_slab_copy(graph->ctx, &code->slab, code->slots, code->slot_count, sizeof(TnSlot));
    code->arena_size = graph->arena_size;
    code->state_size = graph->state_size;
    code->shared_size = old->shared_size;
    return code->slots;
}

/* Adds the operators that the passes called on to those that the method needs. */
static bool list_operators(TnGraph *graph) {
    TnMethod *method = graph->method;
    TnOperatorUse *uses = tn_slab_take(graph->ctx, &graph->program->slab,
                                       method->operator_count + OP_COUNT, sizeof *uses);
    TN_TRY(uses);
    method->operators = memcpy(uses, method->operators, method->operator_count * sizeof *uses);
    for (TnOp op = OP_OTHER + 1; op < OP_COUNT; op++) {
        if (!graph->needed[op])
            continue;
        const TnKernel *kernel = tn_registry_find(graph->program->registry, tn_op_name(op));
        size_t i = 0;
        while (i < method->operator_count && uses[i].kernel != kernel)
            i++;
        if (i == method->operator_count)
            uses[method->operator_count++] = (TnOperatorUse){kernel->schema->name, kernel};
        uses[i].dtypes |= graph->needed[op];
    }
    return true;
}

static bool adopt_constants(Lowering *lowering) {
    size_t count = 0;
    for (const TnHeld *held = lowering->graph->held; held; held = held->next)
        count += held->memory != NULL;
    TnCode *code = &lowering->code;
    TN_TRY(code->constants = take(lowering, count, sizeof(void *)));
    for (TnHeld *held = lowering->graph->held; held; held = held->next) {
        if (held->memory)
            code->constants[code->constant_count++] = held->memory;
        held->memory = NULL;
    }
    return true;
}

bool tn_lower_graph(TnGraph *graph) {
    Lowering lowering = {graph, {.slab.budget = &graph->program->budget}};
    TnMethod *method = graph->method;
    if (!lower_code(&lowering) || !list_operators(graph) || !adopt_constants(&lowering)) {
        tn_code_release(&lowering.code, graph->ctx->allocator);
        return false;
    }
    tn_code_finish(&lowering.code);
    tn_code_release(&method->code, graph->ctx->allocator);
    method->code = lowering.code;
    method->unoptimised = NULL;
    return true;
}
