/* Reads a method's instructions, and resolves the kernels that they call. */
#include <inttypes.h>
#include <string.h>

#include "frontends/pte/format.h"
#include "frontends/pte/reader.h"
#include "runtime/line.h"
#include "tenon/ops_names.h"

static bool read_operators(TnReader *reader) {
    TnMethod *method = reader->method;
    TnSlab *slab = &reader->program->slab;
    TnFlatVector operators = tn_flat_vector(reader->plan, PLAN_OPERATORS, TN_FLAT_REFERENCE);
    method->operators =
        tn_slab_take(reader->ctx, slab, (size_t)operators.count + 1, sizeof(TnOperatorUse));
    TN_TRY(method->operators);
    for (uint32_t i = 0; i < operators.count; i++) {
        TnFlatTable table = tn_flat_table_at(operators, i);
        const char *base = tn_flat_string(table, OPERATOR_NAME);
        const char *overload = tn_flat_string(table, OPERATOR_OVERLOAD);
        TnLine name = {.size = strlen(base) + strlen(overload) + sizeof "."};
        name.chars = tn_slab_take(reader->ctx, slab, name.size, 1);
        TN_TRY(name.chars);
        tn_line_add(&name, "%s%s%s", base, *overload ? "." : "", overload);
        method->operators[method->operator_count++] = (TnOperatorUse){
            .name = name.chars, .kernel = tn_registry_find(reader->program->registry, name.chars)};
    }
    return true;
}

static TnDtype first_dtype(const TnCode *code, const uint32_t *slot) {
    size_t count;
    const uint32_t *tensors = tn_slot_tensors(code, slot, &count);
    for (size_t i = 0; i < count; i++)
        if (tn_slot_tensor(code, tensors[i]))
            return tn_slot_tensor(code, tensors[i])->dtype;
    return TN_NO_DTYPE;
}

/* Without a schema, the first tensor is the best guess. */
static TnDtype key_dtype(const TnCode *code, const TnKernel *kernel, TnSlotList args) {
    if (kernel)
        return kernel->schema->key == TN_NO_KEY
                   ? TN_NO_DTYPE
                   : first_dtype(code, &args.items[kernel->schema->key]);
    TnDtype dtype = TN_NO_DTYPE;
    for (uint32_t i = 0; i < args.count && dtype == TN_NO_DTYPE; i++)
        dtype = first_dtype(code, &args.items[i]);
    return dtype;
}

static bool check_writable(TnReader *reader, const uint32_t *slot) {
    size_t count;
    const uint32_t *tensors = tn_slot_tensors(reader->code, slot, &count);
    for (size_t i = 0; i < count; i++) {
        const TnTensorSpec *spec = tn_slot_tensor(reader->code, tensors[i]);
        TN_CHECK_FILE(reader->ctx, !spec || spec->storage != TN_STORAGE_CONSTANT,
                      "it writes to a constant");
    }
    return true;
}

static bool write_number(TnReader *reader, uint32_t index) {
    TnSlot *slot = &reader->code->slots[index];
    TN_CHECK_FILE(reader->ctx, tn_is_number_tag(slot->value.tag), "it puts a number in a %s",
                  tn_tag_name(slot->value.tag));
    slot->varies = true;
    return true;
}

/* Counts a call. Its step stays without a kernel if there is none for it. */
static bool resolve(TnReader *reader, TnOperatorUse *use, TnSlotList args, TnStep *step) {
    TnDtype dtype = key_dtype(reader->code, use->kernel, args);
    use->file_calls++;
    use->dtypes |= dtype == TN_NO_DTYPE ? 0 : TN_ONLY(dtype);
    use->missing = use->dtypes & ~(use->kernel ? tn_kernel_dtypes(use->kernel) : 0);
    *step = (TnStep){.kind = TN_STEP_NOTHING, .from = TN_NO_SLOT, .to = TN_NO_SLOT};
    if (!use->kernel || use->missing)
        return true;
    step->kind = TN_STEP_CALL;
    step->args = args.items;
    return (step->kernel =
                tn_registry_resolve(reader->ctx, reader->program->registry, use->name, dtype));
}

/* read_operators() has left room for one more. */
bool tn_call_view_copy(TnReader *reader, TnStep *step, const uint32_t *args) {
    static const char name[] = "aten::view_copy.out";
    TnMethod *method = reader->method;
    TnOperatorUse *use = method->operators, *end = use + method->operator_count;
    while (use < end && strcmp(use->name, name) != 0)
        use++;
    if (use == end)
        method->operators[method->operator_count++] =
            (TnOperatorUse){name, tn_registry_find(reader->program->registry, name)};
    return resolve(reader, use, (TnSlotList){(uint32_t *)args, 3}, step);
}

static bool read_view(TnReader *reader, TnStep *step) {
    step->kind = TN_STEP_VIEW;
    step->from = step->args[EXECUTORCH_ET_VIEW_DEFAULT_SELF];
    step->to = step->args[step->kernel->schema->arg_count - 1];
    TnTensorSpec *view = tn_slot_tensor(reader->code, step->to);
    const TnTensorSpec *base = tn_slot_tensor(reader->code, step->from);
    TN_CHECK_FILE(reader->ctx, view && base, "a view needs two tensors");
    reader->homes[step->to] = (TnHome){0};
    /* The exporter may store a constant's view as a constant, and still compute it. */
    view->storage = TN_STORAGE_VIEW;
    view->data = NULL;
    if (tn_spec_is_contiguous(base))
        return true;
    /* It reshapes the elements in their logical order, which strides may be unable to do. */
    view->storage = base->storage == TN_STORAGE_GROWING ? TN_STORAGE_GROWING : TN_STORAGE_ARENA;
    view->size = view->dynamic && base->size > view->size ? base->size : view->size;
    return tn_call_view_copy(reader, step, step->args);
}

static bool bind_call(TnReader *reader, TnStep *step) {
    const TnSchema *schema = step->kernel->schema;
    if (schema->op == OP_EXECUTORCH_ET_VIEW_DEFAULT)
        return read_view(reader, step);
    for (size_t i = 0; i < schema->arg_count; i++)
        if (tn_is_written(&schema->args[i]))
            TN_TRY(check_writable(reader, &step->args[i]));
    if (schema->result == TN_TYPE_NONE)
        return true;
    step->to = step->args[schema->arg_count];
    return write_number(reader, step->to);
}

/* After the schema's arguments comes what the operator returns: a number, or its outs again. */
static bool check_arg_count(TnKernelContext *ctx, const TnSchema *schema, uint32_t count) {
    uint32_t least = schema->arg_count + (schema->result != TN_TYPE_NONE);
    uint32_t most = schema->arg_count + (schema->out_count > 1 ? schema->out_count : 1U);
    TN_CHECK_FILE(ctx, count >= least && count <= most,
                  "it passes %" PRIu32 " values, which does not fit %s", count, schema->text);
    return true;
}

static bool read_call(TnReader *reader, TnFlatTable table, TnStep *step) {
    TnKernelContext *ctx = reader->ctx;
    uint64_t index = tn_flat_number(table, CALL_OPERATOR, 4);
    TN_CHECK_FILE(ctx, index < reader->method->operator_count, "its operator does not exist");
    TnOperatorUse *use = &reader->method->operators[index];
    TnSlotList args;
    TN_TRY(tn_read_slots(reader, tn_flat_vector(table, CALL_ARGS, 4), false, &args));
    if (use->kernel)
        TN_TRY(check_arg_count(ctx, use->kernel->schema, args.count));
    return resolve(reader, use, args, step) && (!step->kernel || bind_call(reader, step));
}

static bool read_slot(TnReader *reader, TnFlatTable table, int field, uint32_t *slot) {
    *slot = (uint32_t)tn_flat_number(table, field, 4);
    TN_CHECK_FILE(reader->ctx, *slot < reader->code->slot_count, "its value does not exist");
    return true;
}

static bool read_move(TnReader *reader, TnFlatTable table, TnStep *step) {
    TN_TRY(read_slot(reader, table, MOVE_FROM, &step->from) &&
           read_slot(reader, table, MOVE_TO, &step->to));
    TnTag from = reader->code->slots[step->from].value.tag;
    TnTag to = reader->code->slots[step->to].value.tag;
    if (from == TN_TAG_NONE && to == TN_TAG_NONE)
        return true;
    step->kind = TN_STEP_MOVE;
    if (tn_is_number_tag(from))
        return write_number(reader, step->to);
    TN_CHECK_FILE(reader->ctx, from == TN_TAG_TENSOR && to == TN_TAG_TENSOR,
                  "it moves a %s to a %s", tn_tag_name(from), tn_tag_name(to));
    return check_writable(reader, &step->to);
}

/* A destination counts from the start of its chain, and may be the end. */
static bool read_jump(TnReader *reader, TnFlatTable table, uint32_t chain_start,
                      uint32_t chain_length, TnStep *step) {
    uint64_t destination = tn_flat_number(table, JUMP_DESTINATION, 4);
    TN_CHECK_FILE(reader->ctx, destination <= chain_length, "it jumps out of the method");
    step->kind = TN_STEP_JUMP_FALSE;
    step->to = chain_start + (uint32_t)destination;
    return read_slot(reader, table, JUMP_CONDITION, &step->from);
}

static bool read_delegate_call(TnReader *reader, TnFlatTable call, TnStep *step) {
    TnFlatVector delegates = tn_flat_vector(reader->plan, PLAN_DELEGATES, TN_FLAT_REFERENCE);
    TnFlatTable delegate = tn_flat_table_at(delegates, tn_flat_number(call, CALL_OPERATOR, 4));
    TnSlotList args;
    TN_TRY(tn_container_intact(reader->ctx, reader->model) &&
           tn_read_slots(reader, tn_flat_vector(call, CALL_ARGS, 4), false, &args));
    reader->method->delegate_calls++;
    if (!reader->read_delegate)
        return tn_refuse_delegate(reader, tn_flat_string(delegate, DELEGATE_NAME));
    return reader->read_delegate(reader, delegate, args, step) &&
           (!step->kernel ||
            check_writable(reader, &step->args[step->kernel->schema->arg_count - 1]));
}

static bool read_chain(TnReader *reader, TnFlatVector instructions) {
    TnCode *code = reader->code;
    uint32_t start = code->step_count;
    for (uint32_t i = 0; i < instructions.count; i++) {
        TnFlatTable holder = tn_flat_table_at(instructions, i);
        TnFlatTable table = tn_flat_table(holder, UNION_TABLE);
        uint64_t type = tn_flat_number(holder, UNION_TYPE, 1);
        TN_TRY(tn_container_intact(reader->ctx, reader->model));
        TnStep *step = &code->steps[code->step_count++];
        *step = (TnStep){.kind = TN_STEP_NOTHING, .from = TN_NO_SLOT, .to = TN_NO_SLOT};
        switch (type) {
        case INSTRUCTION_KERNEL: read_call(reader, table, step); break;
        case INSTRUCTION_MOVE: read_move(reader, table, step); break;
        case INSTRUCTION_JUMP_FALSE:
            read_jump(reader, table, start, instructions.count, step);
            break;
        case INSTRUCTION_DELEGATE: read_delegate_call(reader, table, step); break;
        case INSTRUCTION_FREE:
            break; /* a tensor that has grown keeps its memory for the next run */
        default: tn_fail(reader->ctx, TN_UNSUPPORTED, "its type is newer than Tenon reads");
        }
        if (!tn_ok(reader->ctx))
            return tn_fail_within(reader->ctx, "instruction %" PRIu32, start + i);
    }
    return true;
}

static TnFlatVector instructions_of(TnFlatVector chains, uint32_t index) {
    return tn_flat_vector(tn_flat_table_at(chains, index), CHAIN_INSTRUCTIONS, TN_FLAT_REFERENCE);
}

bool tn_read_steps(TnReader *reader) {
    TN_TRY(read_operators(reader));
    TnFlatVector chains = tn_flat_vector(reader->plan, PLAN_CHAINS, TN_FLAT_REFERENCE);
    uint64_t count = 0;
    for (uint32_t i = 0; i < chains.count; i++)
        count += instructions_of(chains, i).count;
    TN_CHECK_FILE(reader->ctx, count < TN_NO_SLOT, "the method has too many instructions");
    reader->method->has_instructions = count > 0;
    TnCode *code = reader->code;
    code->steps = tn_slab_take(reader->ctx, &code->slab, (size_t)count, sizeof(TnStep));
    TN_TRY(code->steps);
    for (uint32_t i = 0; i < chains.count; i++)
        TN_TRY(read_chain(reader, instructions_of(chains, i)));
    return true;
}
