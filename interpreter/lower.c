/* Writes a laid-out graph as slots and steps, in place of the method's own. */
#include "interpreter/lower.h"

#include <string.h>

#include "graph/memory/memory.h"
#include "graph/variables.h"

static uint32_t slot_of(const TnVar *var) {
    return var->number - 1;
}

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
    } else if (var->unbounded) {
        spec->storage = TN_STORAGE_GROWING;
        spec->size = 0;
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
    if (var->number)
        return true;
    var->number = ++lowering->code.slot_count;
    TnSlot *slot = &lowering->code.slots[slot_of(var)];
    *slot = (TnSlot){.value = var->value};
    if (!tn_is_tensor(var)) {
        slot->varies = !var->constant;
        return keep_list(lowering, &slot->value);
    }
    slot->value.tensor = NULL;
    return (slot->tensor = lower_tensor(lowering, var));
}

static bool lower_var(Lowering *lowering, TnVar *var) {
    if (!var->items || var->number)
        return lower_item(lowering, var);
    uint32_t *items = take(lowering, tn_item_count(var), sizeof *items);
    TN_TRY(items);
    for (size_t i = 0; i < tn_item_count(var); i++) {
        TN_TRY(lower_item(lowering, var->items[i]));
        items[i] = slot_of(var->items[i]);
    }
    var->number = ++lowering->code.slot_count;
    lowering->code.slots[slot_of(var)] =
        (TnSlot){.value = var->value, .items = items, .varies = var->value.tag == TN_TAG_INT_LIST};
    return true;
}

static bool lower_vars(Lowering *lowering, TnVar *const *vars, size_t count, TnSlotList *slots) {
    *slots = (TnSlotList){take(lowering, count, sizeof(uint32_t)), (uint32_t)count};
    TN_TRY(slots->items);
    for (size_t i = 0; i < count; i++) {
        TN_TRY(lower_var(lowering, vars[i]));
        slots->items[i] = slot_of(vars[i]);
    }
    return true;
}

/* The tensor that a reshape copies into when it cannot make a view. */
static bool lower_spare(Lowering *lowering, const TnVar *out, TnStep *step) {
    TnTensor tensor = *tn_tensor_of(out);
    tn_tensor_set_dim_order(&tensor, NULL);
    TnVar spare = {.value = tn_box_tensor(&tensor), .dynamic = true, .buffer = out->spare};
    TN_TRY(lower_item(lowering, &spare));
    step->spare = slot_of(&spare);
    return true;
}

static TnStep *add_step(Lowering *lowering, TnStepKind kind) {
    TnStep *step = &lowering->code.steps[lowering->code.step_count++];
    *step = (TnStep){.kind = kind, .from = TN_NO_SLOT, .to = TN_NO_SLOT, .spare = TN_NO_SLOT};
    return step;
}

static bool lower_call(Lowering *lowering, const TnNode *node) {
    if (node->is_view && !node->outs[0]->moves)
        return true;
    TnSlotList args;
    TN_TRY(lower_vars(lowering, node->args, node->kernel->schema->arg_count, &args));
    TnStep *step = add_step(lowering, TN_STEP_CALL);
    step->kernel = node->kernel;
    step->args = args.items;
    for (uint32_t i = 0; i < node->out_count; i++)
        if (node->outs[i]->updates)
            node->outs[i]->number = (*node->outs[i]->updates)->number;
    if (node->result) {
        TN_TRY(lower_item(lowering, node->result));
        step->to = slot_of(node->result);
    }
    if (!node->is_view)
        return true;
    step->kind = TN_STEP_VIEW;
    step->view = tn_view_function(node->kernel->schema);
    step->from = args.items[TN_SELF];
    step->to = slot_of(node->outs[0]);
    return !node->outs[0]->spare || lower_spare(lowering, node->outs[0], step);
}

/* Control flow. */

static bool lower_move(Lowering *lowering, TnVar *from, TnVar *to) {
    TN_TRY(lower_item(lowering, to) && (tn_is_none(from) || lower_item(lowering, from)));
    if (tn_is_none(from) || from->number == to->number ||
        (tn_is_tensor(to) && !from->dynamic && !to->dynamic && tn_is_in_place(from, to)))
        return true;
    TnStep *step = add_step(lowering, TN_STEP_MOVE);
    step->from = slot_of(from);
    step->to = slot_of(to);
    return true;
}

static bool lower_moves(Lowering *lowering, TnVar *const *values, TnVarList targets) {
    for (size_t i = 0; i < targets.count; i++)
        TN_TRY(lower_move(lowering, values[i], targets.items[i]));
    return true;
}

static bool lower_jump(Lowering *lowering, TnVar *unless, uint32_t destination) {
    TN_TRY(unless && lower_item(lowering, unless));
    TnStep *step = add_step(lowering, TN_STEP_JUMP_FALSE);
    step->from = slot_of(unless);
    step->to = destination;
    return true;
}

/* A branch starts with a jump past itself, which its end completes. The first falls into the
 * second's. */
static bool lower_opening(Lowering *lowering, const TnNode *node) {
    TnRegion *region = node->body;
    TnVar **operands = node->args[BORDER_OPERANDS]->items;
    if (node->kind == TN_NODE_LOOP)
        TN_TRY(lower_moves(lowering, operands, region->targets));
    region->step = lowering->code.step_count;
    if (node->kind == TN_NODE_LOOP)
        return true;
    TN_TRY(lower_jump(lowering, region->then ? tn_bool_var(lowering->graph, false) : *operands, 0));
    if (region->then)
        lowering->code.steps[region->then->step].to = lowering->code.step_count;
    return true;
}

/* A carried number that another is to receive, or that says whether to stop, is set aside first. */
static bool set_numbers_aside(Lowering *lowering, const TnNode *yield) {
    TnVarList results = tn_items(yield->args[BORDER_OPERANDS]);
    for (size_t i = 0; i < results.count; i++) {
        TnVar *number = results.items[i];
        if (tn_is_tensor(number) || number->producer != yield->region->opening)
            continue;
        TN_TRY(results.items[i] = tn_twin_var(lowering->graph, number));
        TN_TRY(lower_move(lowering, number, results.items[i]));
    }
    return true;
}

static bool lower_yield(Lowering *lowering, const TnNode *node) {
    const TnRegion *region = node->region;
    TnVar **results = node->args[BORDER_OPERANDS]->items;
    const bool repeats = region->opening->kind == TN_NODE_LOOP;
    TN_TRY((!repeats || set_numbers_aside(lowering, node)) &&
           lower_moves(lowering, results, region->targets));
    if (!repeats) {
        lowering->code.steps[region->step].to = lowering->code.step_count;
        return true;
    }
    for (uint32_t i = 0; i < node->out_count; i++)
        node->outs[i]->number = region->targets.items[i]->number;
    return lower_jump(lowering, results[node->out_count], region->step);
}

/* The whole graph. */

static bool make_room(Lowering *lowering) {
    TnGraph *graph = lowering->graph;
    size_t steps = 0;
    size_t slots = graph->inputs.count;
    TN_FOR_EACH_RESULT(result, graph) {
        slots += 2;
    }
    TN_FOR_EACH_NODE(node, graph) {
        const size_t moves_each = node->kind == TN_NODE_CALL ? 0 : 2;
        steps++;
        slots += node->kernel->schema->arg_count + node->out_count + 1;
        TN_FOR_EACH_INPUT(input, node) {
            steps += moves_each;
            slots += 1 + moves_each;
        }
    }
    lowering->code.steps = take(lowering, steps, sizeof(TnStep));
    lowering->code.slots = tn_graph_take(graph, slots, sizeof(TnSlot));
    return tn_ok(graph->ctx);
}

static bool lower_code(Lowering *lowering) {
    TnGraph *graph = lowering->graph;
    TnCode *code = &lowering->code;
    TN_TRY(make_room(lowering) &&
           lower_vars(lowering, graph->inputs.items, graph->inputs.count, &code->inputs));
    for (const TnState *state = graph->states; state; state = state->next) {
        TN_TRY(lower_item(lowering, state->initial));
        code->slots[slot_of(state->initial)].tensor->data = state->data;
    }
    TN_FOR_EACH_NODE(node, graph) {
        TN_TRY((node->kind == TN_NODE_CALL ? lower_call
                : node->body               ? lower_opening
                                           : lower_yield)(lowering, node));
    }
    TN_TRY(lower_vars(lowering, graph->outputs.items, graph->outputs.count, &code->outputs));
    code->slots =
        tn_slab_copy(graph->ctx, &code->slab, code->slots, code->slot_count, sizeof(TnSlot));
    code->arena_size = graph->arena_size;
    code->state_size = graph->state_size;
    code->shared_size = graph->shared_size;
    return code->slots;
}

/* Adds the operators that the passes called on to those that the method needs. */
static bool list_operators(TnGraph *graph, TnSlab *slab, TnMethod *method) {
    size_t room = method->operator_count;
    for (TnOp op = OP_NONE; op < OP_COUNT; op++)
        room += graph->emitted[op] != 0;
    TnOperatorUse *uses = tn_slab_take(graph->ctx, slab, room, sizeof *uses);
    TN_TRY(uses);
    method->operators = memcpy(uses, method->operators, method->operator_count * sizeof *uses);
    for (TnOp op = OP_NONE; op < OP_COUNT; op++) {
        if (!graph->emitted[op])
            continue;
        const TnKernel *kernel = graph->kernels[op];
        size_t i = 0;
        while (i < method->operator_count && uses[i].kernel != kernel)
            i++;
        if (i == method->operator_count)
            uses[method->operator_count++] = (TnOperatorUse){kernel->schema->name, kernel};
        uses[i].dtypes |= graph->emitted[op];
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

bool tn_lower_graph(TnGraph *graph, TnProgram *program, TnMethod *method) {
    Lowering lowering = {graph, {.slab.budget = graph->options.budget}};
    if (!lower_code(&lowering) || !list_operators(graph, &program->slab, method) ||
        !adopt_constants(&lowering)) {
        tn_code_release(&lowering.code, graph->ctx->allocator);
        return false;
    }
    tn_code_finish(&lowering.code);
    tn_code_release(&method->code, graph->ctx->allocator);
    method->code = lowering.code;
    method->unoptimised = NULL;
    return true;
}
