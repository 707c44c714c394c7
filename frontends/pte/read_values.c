/* Reads a method's values, inputs and outputs. */
#include <inttypes.h>
#include <string.h>

#include "frontends/pte/format.h"
#include "frontends/pte/reader.h"

static double real_from_bits(uint64_t bits) {
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static bool read_floats(TnReader *reader, TnFlatVector vector, TnValue *value) {
    double *items = tn_slab_take(reader->ctx, &reader->code->slab, vector.count, sizeof *items);
    TN_TRY(items);
    for (uint32_t i = 0; i < vector.count; i++)
        items[i] = real_from_bits(tn_flat_number_at(vector, i));
    *value = tn_box_floats((TnFloatList){items, vector.count});
    return true;
}

static bool read_bools(TnReader *reader, TnFlatVector vector, TnValue *value) {
    bool *items = tn_slab_take(reader->ctx, &reader->code->slab, vector.count, sizeof *items);
    TN_TRY(items);
    for (uint32_t i = 0; i < vector.count; i++)
        items[i] = tn_flat_number_at(vector, i);
    *value = tn_box_bools((TnBoolList){items, vector.count});
    return true;
}

/* The items of int lists and tensor lists are other values. */
static bool read_list(TnReader *reader, uint64_t type, TnFlatTable table, TnSlot *slot) {
    bool has_ints = type == VALUE_INT_LIST;
    TnSlotList list;
    TN_TRY(tn_read_slots(reader, tn_flat_vector(table, VALUE_CONTENT, has_ints ? 8 : 4),
                         type == VALUE_OPTIONAL_TENSOR_LIST, &list));
    slot->items = list.items;
    slot->value = has_ints ? tn_box_ints((TnIntList){NULL, list.count})
                           : tn_box_tensors((TnTensorList){NULL, list.count});
    return true;
}

static bool read_value(TnReader *reader, TnFlatTable holder, TnSlot *slot, TnHome *home) {
    uint64_t type = tn_flat_number(holder, UNION_TYPE, 1);
    TnFlatTable table = tn_flat_table(holder, UNION_TABLE);
    TnValue *value = &slot->value;
    TN_TRY(tn_container_intact(reader->ctx, reader->model));
    switch (type) {
    case VALUE_NULL: return true;
    case VALUE_INT:
        *value = tn_box_int((int64_t)tn_flat_number(table, VALUE_CONTENT, 8));
        return true;
    case VALUE_BOOL: *value = tn_box_bool(tn_flat_number(table, VALUE_CONTENT, 1)); return true;
    case VALUE_DOUBLE:
        *value = tn_box_float(real_from_bits(tn_flat_number(table, VALUE_CONTENT, 8)));
        return true;
    case VALUE_STRING:
        *value = tn_box_string(tn_slab_string(reader->ctx, &reader->program->slab,
                                              tn_flat_string(table, VALUE_CONTENT)));
        return tn_ok(reader->ctx);
    case VALUE_TENSOR:
        value->tag = TN_TAG_TENSOR;
        return tn_read_tensor(reader, table, &slot->tensor, home);
    case VALUE_DOUBLE_LIST:
        return read_floats(reader, tn_flat_vector(table, VALUE_CONTENT, 8), value);
    case VALUE_BOOL_LIST: return read_bools(reader, tn_flat_vector(table, VALUE_CONTENT, 1), value);
    case VALUE_INT_LIST:
    case VALUE_TENSOR_LIST:
    case VALUE_OPTIONAL_TENSOR_LIST: return read_list(reader, type, table, slot);
    default:
        return tn_fail(reader->ctx, TN_UNSUPPORTED, "its type, %d, is newer than Tenon reads",
                       (int)type);
    }
}

static bool check_items(TnKernelContext *ctx, const TnCode *code, const TnSlot *list) {
    bool has_ints = list->value.tag == TN_TAG_INT_LIST;
    size_t count = has_ints ? list->value.ints.count : list->value.tensors.count;
    for (size_t i = 0; i < count; i++) {
        uint32_t item = list->items[i];
        TnTag tag = item == TN_NO_SLOT ? TN_TAG_NONE : code->slots[item].value.tag;
        TN_CHECK_FILE(ctx,
                      has_ints ? tag == TN_TAG_INT : tag == TN_TAG_TENSOR || tag == TN_TAG_NONE,
                      "a %s holds a %s", tn_tag_name(list->value.tag), tn_tag_name(tag));
    }
    return true;
}

/* Each will add two slots, for the lists of its inputs and its outs. */
static size_t count_delegate_calls(const TnReader *reader) {
    const TnFlatVector chains = tn_flat_vector(reader->plan, PLAN_CHAINS, TN_FLAT_REFERENCE);
    size_t count = 0;
    for (uint32_t chain = 0; reader->read_delegate && chain < chains.count; chain++) {
        TnFlatVector instructions =
            tn_flat_vector(tn_flat_table_at(chains, chain), CHAIN_INSTRUCTIONS, TN_FLAT_REFERENCE);
        for (uint32_t i = 0; i < instructions.count; i++)
            count += tn_flat_number(tn_flat_table_at(instructions, i), UNION_TYPE, 1) ==
                     INSTRUCTION_DELEGATE;
    }
    return count;
}

bool tn_read_values(TnReader *reader) {
    TnKernelContext *ctx = reader->ctx;
    TnCode *code = reader->code;
    TnFlatVector values = tn_flat_vector(reader->plan, PLAN_VALUES, TN_FLAT_REFERENCE);
    const size_t room = values.count + 2 * count_delegate_calls(reader);
    code->slots = tn_slab_take(ctx, &code->slab, room, sizeof(TnSlot));
    reader->homes = tn_slab_take(ctx, &reader->temporary, room, sizeof(TnHome));
    TN_TRY(tn_ok(ctx));
    code->slot_count = values.count;
    for (uint32_t i = 0; i < values.count; i++)
        if (!read_value(reader, tn_flat_table_at(values, i), &code->slots[i], &reader->homes[i]))
            return ctx->status != TN_NOT_FOUND && tn_fail_within(ctx, "value %" PRIu32, i);
    return tn_read_slots(reader, tn_flat_vector(reader->plan, PLAN_INPUTS, 4), false,
                         &code->inputs) &&
           tn_read_slots(reader, tn_flat_vector(reader->plan, PLAN_OUTPUTS, 4), false,
                         &code->outputs);
}

static void mark_used(const TnCode *code, bool *used, const uint32_t *slots, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (slots[i] < code->slot_count)
            used[slots[i]] = true;
}

/*
 * A number that is an input varies if the method reads or returns it. Otherwise the exporter has
 * built its value into the instructions, and a run must be given that same value.
 */
static bool settle_inputs(TnReader *reader) {
    TnCode *code = reader->code;
    bool *used = tn_slab_take(reader->ctx, &code->slab, code->slot_count, sizeof *used);
    TN_TRY(used);
    for (const TnStep *step = code->steps; step < code->steps + code->step_count; step++) {
        mark_used(code, used, step->args, step->kernel ? step->kernel->schema->arg_count : 0);
        mark_used(code, used, &step->from, 1);
    }
    for (const TnSlot *slot = code->slots; slot < code->slots + code->slot_count; slot++)
        if (slot->value.tag == TN_TAG_INT_LIST && slot->items)
            mark_used(code, used, slot->items, slot->value.ints.count);
    mark_used(code, used, code->outputs.items, code->outputs.count);

    for (uint32_t i = 0; i < code->inputs.count; i++) {
        TnSlot *slot = &code->slots[code->inputs.items[i]];
        /* The exporter writes a dynamic int as None. */
        if (slot->value.tag == TN_TAG_NONE && used[code->inputs.items[i]])
            slot->value = tn_box_int(0);
        TnTag tag = slot->value.tag;
        TN_CHECK_FILE(reader->ctx,
                      tag < TN_TAG_TENSOR ||
                          (tag == TN_TAG_TENSOR && slot->tensor->storage != TN_STORAGE_CONSTANT &&
                           slot->tensor->storage != TN_STORAGE_VIEW),
                      "input %" PRIu32 " is a list, a constant or a view", i);
        slot->varies |= tn_is_number_tag(tag) && used[code->inputs.items[i]];
    }
    return true;
}

/* A list of ints that never change is made once, here. */
static bool settle_ints(TnReader *reader, TnSlot *list) {
    const TnSlot *slots = reader->code->slots;
    size_t count = list->value.ints.count;
    for (size_t i = 0; i < count; i++)
        list->varies |= slots[list->items[i]].varies;
    if (list->varies)
        return true;
    int64_t *ints = tn_slab_take(reader->ctx, &reader->code->slab, count, sizeof *ints);
    TN_TRY(ints);
    for (size_t i = 0; i < count; i++)
        ints[i] = slots[list->items[i]].value.integer;
    list->value.ints.items = ints;
    return true;
}

bool tn_settle_values(TnReader *reader) {
    TnCode *code = reader->code;
    TN_TRY(settle_inputs(reader));
    for (uint32_t i = 0; i < code->outputs.count; i++)
        TN_CHECK_FILE(reader->ctx, code->slots[code->outputs.items[i]].value.tag <= TN_TAG_TENSOR,
                      "output %" PRIu32 " is a list", i);
    for (TnSlot *slot = code->slots; slot < code->slots + code->slot_count; slot++) {
        bool has_ints = slot->value.tag == TN_TAG_INT_LIST;
        if ((has_ints && slot->items) || slot->value.tag == TN_TAG_TENSOR_LIST)
            TN_TRY(check_items(reader->ctx, code, slot) &&
                   (!has_ints || settle_ints(reader, slot)));
    }
    tn_code_finish(code);
    return true;
}
