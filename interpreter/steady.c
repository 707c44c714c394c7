/* Compares the time when a step last ran with the times when its slots last changed. */
#include "interpreter/steady.h"

#include <string.h>

#include "runtime/match.h"

void tn_note_change_of_all(TnInstance *instance) {
    if (!TN_SMALL)
        memset(instance->settled_at, 0, instance->code->step_count * sizeof *instance->settled_at);
}

static bool are_described_alike(const TnTensor *a, const TnTensor *b) {
    TN_ONLY_IF(a->data == b->data && a->dtype == b->dtype && a->rank == b->rank);
    for (int dim = 0; dim < a->rank; dim++)
        TN_ONLY_IF(a->sizes[dim] == b->sizes[dim] && a->strides[dim] == b->strides[dim]);
    return true;
}

void tn_note_writes(TnInstance *instance, const TnStep *step, const TnTensor *last) {
    const TnSchema *schema = step->kernel->schema;
    for (int arg = 0; arg < schema->arg_count; arg++) {
        const uint32_t slot = step->args[arg];
        const TnValue *value = &instance->values[slot];
        if (!tn_is_written(&schema->args[arg]))
            continue;
        if (value->tag == TN_TAG_TENSOR) {
            if (arg + 1 < schema->arg_count || !are_described_alike(value->tensor, last))
                tn_note_change(instance, slot);
            continue;
        }
        size_t count;
        const uint32_t *items = tn_slot_tensors(instance->code, &step->args[arg], &count);
        for (size_t i = 0; i < count; i++)
            if (items[i] != TN_NO_SLOT)
                tn_note_change(instance, items[i]);
    }
}

static bool has_steady_items(const TnInstance *instance, const TnSlot *list, uint64_t settled_at) {
    const size_t count =
        list->value.tag == TN_TAG_INT_LIST ? list->value.ints.count : list->value.tensors.count;
    for (size_t i = 0; tn_has_items(list) && i < count; i++)
        TN_ONLY_IF(list->items[i] == TN_NO_SLOT ||
                   instance->changed_at[list->items[i]] < settled_at);
    return true;
}

bool tn_is_steady(const TnInstance *instance, uint32_t index) {
    const TnStep *step = &instance->code->steps[index];
    const TnSchema *schema = step->kernel->schema;
    const uint64_t settled_at = instance->settled_at[index];
    TN_ONLY_IF(settled_at > 0);
    for (int arg = 0; arg < schema->arg_count; arg++) {
        const uint32_t slot = step->args[arg];
        const TnTag tag = instance->values[slot].tag;
        TN_ONLY_IF(instance->changed_at[slot] < settled_at);
        if (tag == TN_TAG_INT_LIST || tag == TN_TAG_TENSOR_LIST)
            TN_ONLY_IF(has_steady_items(instance, &instance->code->slots[slot], settled_at));
    }
    return true;
}
