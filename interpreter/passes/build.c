/*
 * Recovers dataflow from a method's steps. A file has no instruction for a static view, only a
 * second tensor at the same address, so a read finds its source by who last wrote those bytes.
 * Bytes that are read before anything writes them are a mutable buffer.
 */
#include "interpreter/passes/passes.h"

#include "interpreter/passes/patterns.h"
#include "interpreter/passes/regions.h"

/* What is known of one of the method's slots. */
typedef struct Source {
    TnVar *var;     /* unless its bytes tell */
    TnRegion basis; /* of a view: what its bytes held when it was made */
} Source;

typedef struct Builder {
    TnGraph *graph;
    const TnCode *code;
    Source *sources;
    TnRegions regions;
} Builder;

static TnVar *give_up(Builder *builder) {
    tn_leave_method(builder->graph, "its use of memory is not that of a graph");
    return NULL;
}

static TnVar *new_tensor(Builder *builder, uint32_t slot) {
    const TnTensorSpec *spec = tn_slot_tensor(builder->code, slot);
    if (!spec || spec->storage == TN_STORAGE_GROWING)
        return give_up(builder);
    TnTensor tensor;
    tn_spec_describe(spec, &tensor);
    return tn_tensor_var(builder->graph, &tensor, spec->dynamic);
}

static bool write_tensor(Builder *builder, uint32_t slot, TnVar *var) {
    TN_TRY(var);
    const TnTensorSpec *spec = tn_slot_tensor(builder->code, slot);
    if (spec->storage != TN_STORAGE_ARENA)
        return give_up(builder);
    if (spec->size)
        tn_write_region(&builder->regions,
                        (TnRegion){spec->offset, spec->offset + spec->size, var, slot});
    else
        builder->sources[slot].var = var;
    return true;
}

static TnVar *add_state(Builder *builder, uint32_t slot) {
    TnGraph *graph = builder->graph;
    const TnTensorSpec *spec = tn_slot_tensor(builder->code, slot);
    TnState *state = tn_slab_take(graph->ctx, &graph->slab, 1, sizeof *state);
    TnVar *var = spec->dynamic ? give_up(builder) : new_tensor(builder, slot);
    if (!write_tensor(builder, slot, var))
        return NULL;
    *state = (TnState){var, spec->data, spec->offset, graph->states};
    graph->states = state;
    graph->result_count++;
    return var;
}

/* What the bytes at `offset` hold, seen as `wanted`. */
static TnVar *reinterpret(Builder *builder, size_t offset, const TnVar *wanted) {
    const TnTensor *to = tn_tensor_of(wanted);
    size_t end = offset + tn_nbytes(to);
    const TnRegion *region = tn_find_region(&builder->regions, offset, end);
    if (!region->var || region->begin != offset || region->end != end)
        return give_up(builder);
    const TnTensor *from = tn_tensor_of(region->var);
    if (from->dtype != to->dtype || region->var->dynamic || wanted->dynamic)
        return give_up(builder);
    if (tn_same_layout(from, to))
        return region->var;
    if (!tn_is_contiguous(from) || !tn_is_contiguous(to))
        return give_up(builder);
    return tn_emit_reshape(builder->graph, region->var, tn_sizes(to));
}

static TnVar *read_arena(Builder *builder, uint32_t slot, const TnTensorSpec *spec) {
    const TnRegion *region =
        tn_find_region(&builder->regions, spec->offset, spec->offset + spec->size);
    if (!region)
        return add_state(builder, slot);
    if (region->var && region->slot == slot)
        return region->var;
    TnVar *wanted = new_tensor(builder, slot);
    return wanted ? reinterpret(builder, spec->offset, wanted) : NULL;
}

static TnVar *read_view(Builder *builder, const Source *source) {
    TnRegion basis = source->basis;
    bool unchanged =
        !basis.var || tn_find_region(&builder->regions, basis.begin, basis.end)->var == basis.var;
    /* A write to the middle leaves a first piece that holds no variable. */
    return source->var && unchanged ? source->var : give_up(builder);
}

static TnVar *read_item(Builder *builder, uint32_t slot) {
    TnGraph *graph = builder->graph;
    if (slot == TN_NO_SLOT)
        return tn_constant_var(graph, tn_box_none());
    const TnTensorSpec *spec = tn_slot_tensor(builder->code, slot);
    Source *source = &builder->sources[slot];
    if (spec && spec->storage == TN_STORAGE_VIEW)
        return read_view(builder, source);
    if (spec && spec->storage == TN_STORAGE_ARENA && spec->size)
        return read_arena(builder, slot, spec);
    if (source->var)
        return source->var;
    if (!spec)
        return builder->code->slots[slot].varies
                   ? give_up(builder)
                   : (source->var = tn_constant_var(graph, builder->code->slots[slot].value));
    TnVar *var = source->var = new_tensor(builder, slot);
    if (var) {
        tn_tensor_of(var)->data = (void *)spec->data;
        var->constant = true;
        var->dynamic = false;
    }
    return var;
}

/* Applies `make` to a slot, or to each item if it is a list of other slots. */
static TnVar *make_var(Builder *builder, uint32_t index, TnVar *(*make)(Builder *, uint32_t)) {
    TnGraph *graph = builder->graph;
    const TnSlot *slot = &builder->code->slots[index];
    TnTag tag = slot->value.tag;
    if (tag != TN_TAG_TENSOR_LIST && (tag != TN_TAG_INT_LIST || !slot->varies))
        return make(builder, index);
    size_t count = tag == TN_TAG_INT_LIST ? slot->value.ints.count : slot->value.tensors.count;
    TnVar **items = tn_slab_take(graph->ctx, &graph->slab, count, sizeof(TnVar *));
    for (size_t i = 0; items && i < count; i++)
        items[i] = make(builder, slot->items[i]);
    return items ? tn_list_var(graph, tag, items, count) : NULL;
}

static TnVar *read_argument(Builder *builder, const TnSchema *schema, size_t index, uint32_t slot) {
    TnVar *var = make_var(builder, slot, read_item);
    if (!var || !var->constant)
        return var;
    TnValue value = var->value;
    tn_tighten(&value, &schema->args[index], &var->value.integer);
    return value.tag == var->value.tag ? var : tn_constant_var(builder->graph, value);
}

/* These see a tensor's strides for what they are, so it must have those of the file. */
static bool pin_layouts(Builder *builder, const TnStep *step, TnNode *node) {
    bool is_primitive = node->kernel->schema->flags & TN_OP_PRIMITIVE;
    if (node->op != OP_AS_STRIDED && (node->op != OP_USERS || !is_primitive))
        return true;
    TnGraph *graph = builder->graph;
    graph->cursor = node;
    for (size_t i = 0; i < node->kernel->schema->arg_count; i++) {
        if (!tn_is_tensor(node->args[i]) || tn_is_written(&node->kernel->schema->args[i]))
            continue;
        TnVar *copy = tn_emit_copy(graph, node->args[i], new_tensor(builder, step->args[i]));
        TN_TRY(copy);
        tn_set_arg(graph, node, i, copy);
    }
    graph->cursor = &graph->nodes;
    return true;
}

static bool record_update(Builder *builder, const TnStep *step, TnNode *node, size_t index) {
    TnVar *updated = new_tensor(builder, step->args[index]);
    TN_TRY(write_tensor(builder, step->args[index], updated));
    updated->updates = &node->args[index];
    tn_add_result(node, updated);
    return true;
}

static bool record_writes(Builder *builder, const TnStep *step, TnNode *node) {
    const TnSchema *schema = node->kernel->schema;
    for (size_t i = 0, out = 0; i < schema->arg_count; i++) {
        size_t count;
        const uint32_t *slots = tn_slot_tensors(builder->code, &step->args[i], &count);
        if (schema->args[i].flags & TN_ARG_IN_PLACE)
            TN_TRY(record_update(builder, step, node, i));
        for (size_t item = 0; schema->args[i].flags & TN_ARG_OUT && item < count; item++)
            TN_TRY(write_tensor(builder, slots[item], node->outs[out++]));
    }
    if (schema->result == TN_TYPE_NONE)
        return true;
    node->result = tn_constant_var(builder->graph, builder->code->slots[step->to].value);
    TN_TRY(node->result);
    node->result->constant = false;
    tn_add_result(node, builder->sources[step->to].var = node->result);
    return true;
}

static bool add_call(Builder *builder, const TnStep *step) {
    const TnSchema *schema = step->kernel->schema;
    TnVar *args[TN_MAX_ARGS];
    for (size_t i = 0; i < schema->arg_count; i++)
        args[i] = schema->args[i].flags & TN_ARG_OUT
                      ? make_var(builder, step->args[i], new_tensor)
                      : read_argument(builder, schema, i, step->args[i]);
    TnNode *node = tn_add_node(builder->graph, step->kernel, args);
    /* Such a primitive could resize its arguments, or point them elsewhere. */
    bool reshapes_freely = node && node->op != OP_USERS && schema->flags & TN_OP_PRIMITIVE &&
                           schema->result == TN_TYPE_NONE;
    return node && !reshapes_freely && pin_layouts(builder, step, node) &&
           record_writes(builder, step, node);
}

static bool add_view(Builder *builder, const TnStep *step) {
    TnGraph *graph = builder->graph;
    TN_TRY(step->kernel->source == graph->builtin_source);
    Source view = {TN_EMIT(graph, OP_RESHAPE, read_item(builder, step->from),
                           read_argument(builder, step->kernel->schema, 1, step->args[1]),
                           new_tensor(builder, step->to)),
                   builder->sources[step->from].basis};
    TN_TRY(view.var);
    const TnTensorSpec *base = tn_slot_tensor(builder->code, step->from);
    if (base->storage == TN_STORAGE_ARENA && base->size)
        view.basis = *tn_find_region(&builder->regions, base->offset, base->offset + base->size);
    builder->sources[step->to] = view;
    return true;
}

static bool add_inputs_and_states(Builder *builder) {
    TnGraph *graph = builder->graph;
    const TnCode *code = builder->code;
    for (uint32_t slot = 0; slot < code->slot_count; slot++) {
        const TnTensorSpec *spec = tn_slot_tensor(code, slot);
        if (spec && spec->storage == TN_STORAGE_ARENA && spec->data)
            TN_TRY(read_arena(builder, slot, spec));
    }
    graph->inputs = tn_slab_take(graph->ctx, &graph->slab, code->inputs.count, sizeof(TnVar *));
    TN_TRY(graph->inputs);
    for (uint32_t i = 0; i < code->inputs.count; i++) {
        uint32_t slot = code->inputs.items[i];
        if (tn_slot_tensor(code, slot)) {
            TN_TRY(write_tensor(builder, slot, graph->inputs[i] = new_tensor(builder, slot)));
        } else {
            graph->inputs[i] = tn_constant_var(graph, code->slots[slot].value);
            TN_TRY(builder->sources[slot].var = graph->inputs[i]);
            graph->inputs[i]->constant = !code->slots[slot].varies;
        }
    }
    return true;
}

static bool add_results(Builder *builder) {
    TnGraph *graph = builder->graph;
    TnSlotList outputs = builder->code->outputs;
    /* Reading an output can still bring a state to light. */
    size_t room = graph->result_count + 2 * (size_t)outputs.count;
    graph->results = tn_slab_take(graph->ctx, &graph->slab, room, sizeof(TnVar *));
    TN_TRY(graph->results);
    size_t count = 0;
    for (uint32_t i = 0; i < outputs.count; i++)
        TN_TRY(graph->results[count++] = read_item(builder, outputs.items[i]));
    for (const TnState *state = graph->states; state; state = state->next)
        TN_TRY(graph->results[count++] = reinterpret(builder, state->offset, state->initial));
    graph->result_count = count;
    for (size_t i = 0; i < count; i++)
        graph->results[i]->uses++;
    return true;
}

/* An upper bound on the regions that inputs, states and outs can leave. */
static size_t count_regions(const TnCode *code) {
    size_t writes = (size_t)code->slot_count + code->inputs.count;
    for (const TnStep *step = code->steps; step < code->steps + code->step_count; step++) {
        for (size_t i = 0; step->kernel && i < step->kernel->schema->arg_count; i++) {
            size_t count;
            tn_slot_tensors(code, &step->args[i], &count);
            writes += tn_is_written(&step->kernel->schema->args[i]) ? count : 0;
        }
    }
    return 2 * writes;
}

/* The built-ins are the kernels that come from the same file as this one, which any graph needs. */
static bool find_builtins(TnGraph *graph) {
    const TnKernel *kernel = tn_registry_find(graph->program->registry, tn_op_name(OP_RESHAPE));
    while (kernel && kernel->flags & TN_KERNEL_OVERRIDE)
        kernel = kernel->next;
    if (!kernel)
        return tn_leave_method(graph, "aten::view_copy.out is not registered");
    graph->builtin_source = kernel->source;
    graph->needed[OP_RESHAPE] = TN_ONLY(TN_FLOAT32);
    return true;
}

bool tn_build_graph(TnGraph *graph) {
    const TnCode *code = &graph->method->code;
    if (graph->method->problem)
        return tn_leave_method(graph, "it cannot run");
    if (code->has_jumps)
        return tn_leave_method(graph, "it has control flow");
    TN_TRY(find_builtins(graph));
    graph->method->unoptimised = "it has a call that the passes cannot follow";

    Builder builder = {graph, code};
    builder.sources = tn_slab_take(graph->ctx, &graph->slab, code->slot_count, sizeof(Source));
    builder.regions.items =
        tn_slab_take(graph->ctx, &graph->slab, count_regions(code), sizeof(TnRegion));
    TN_TRY(tn_ok(graph->ctx) && add_inputs_and_states(&builder));
    for (const TnStep *step = code->steps; step < code->steps + code->step_count; step++) {
        if (step->kind == TN_STEP_CALL)
            TN_TRY(add_call(&builder, step));
        else if (step->kind == TN_STEP_VIEW)
            TN_TRY(add_view(&builder, step));
        else
            TN_TRY(step->kind == TN_STEP_NOTHING);
    }
    return add_results(&builder);
}
