/* Points an instance's tensors at their data, and gives out its inputs and outputs. */
#include "interpreter/instance.h"

#include "interpreter/steady.h"

static void place_tensor(TnInstance *instance, const TnTensorSpec *spec, TnTensor *tensor) {
    if (spec->storage == TN_STORAGE_GROWING && tensor->data)
        return;
    tn_spec_describe(spec, tensor);
    if (spec->storage == TN_STORAGE_ARENA) {
        tensor->data = tn_arena_address(instance, spec->offset);
        tensor->capacity = spec->size;
    } else if (spec->storage == TN_STORAGE_CONSTANT) {
        tensor->data = (void *)spec->data;
    } else {
        /* Until it has data it is empty, in case a jump skips the step that sets it. */
        tensor->rank += tensor->rank == 0;
        tensor->sizes[0] = 0;
        if (spec->storage == TN_STORAGE_GROWING)
            tensor->allocator = &instance->growth.allocator;
    }
}

void tn_instance_rewind(TnInstance *instance) {
    const TnCode *code = instance->code;
    tn_note_change_of_all(instance);
    for (uint32_t i = 0; i < code->slot_count; i++) {
        const TnSlot *slot = &code->slots[i];
        if (slot->value.tag == TN_TAG_TENSOR)
            place_tensor(instance, slot->tensor, instance->values[i].tensor);
        else if (tn_is_number_tag(slot->value.tag))
            instance->values[i] = slot->value;
    }
}

void tn_instance_forget_views(TnInstance *instance) {
    tn_note_change_of_all(instance);
    for (uint32_t i = 0; i < instance->code->slot_count; i++) {
        const TnTensorSpec *spec = tn_slot_tensor(instance->code, i);
        if (spec && spec->storage == TN_STORAGE_VIEW)
            place_tensor(instance, spec, instance->values[i].tensor);
    }
}

const TnValue *tn_instance_input(const TnInstance *instance, size_t index) {
    return &instance->values[instance->code->inputs.items[index]];
}

const TnValue *tn_instance_output(const TnInstance *instance, size_t index) {
    return &instance->values[instance->code->outputs.items[index]];
}
