/*
 * Finds a method's static views. The file has no instruction for one: it is a contiguous tensor
 * that nothing defines, at the place of an earlier one. Values are listed as the exporter met them,
 * and only one tensor lives at a place at a time, so its base is the latest there that is no view.
 */
#include <string.h>

#include "frontends/pte/reader.h"
#include "runtime/sort.h"
#include "tenon/ops_names.h"

static void mark_defined(TnReader *reader, const uint32_t *slot) {
    size_t count;
    const uint32_t *tensors = tn_slot_tensors(reader->code, slot, &count);
    for (size_t i = 0; i < count; i++)
        if (tensors[i] != TN_NO_SLOT)
            reader->homes[tensors[i]].is_defined = true;
}

static void find_definitions(TnReader *reader) {
    const TnCode *code = reader->code;
    for (uint32_t i = 0; i < code->inputs.count; i++)
        mark_defined(reader, &code->inputs.items[i]);
    for (const TnStep *step = code->steps; step < code->steps + code->step_count; step++) {
        const TnSchema *schema = step->kernel ? step->kernel->schema : NULL;
        if (step->kind == TN_STEP_MOVE)
            mark_defined(reader, &step->to);
        if (schema && schema->op == OP_EXECUTORCH_ET_COPY_INDEX_TENSOR)
            mark_defined(reader, step->args);
        for (size_t i = 0; schema && i < schema->arg_count; i++)
            if (schema->args[i].flags & TN_ARG_OUT)
                mark_defined(reader, &step->args[i]);
    }
}

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* A place is an offset in an arena, the name of an unplanned buffer, or a constant's bytes. */
static int compare_places(const TnReader *reader, uint32_t a, uint32_t b) {
    const TnHome *first = &reader->homes[a], *second = &reader->homes[b];
    if (first->arena != second->arena)
        return compare_numbers(first->arena, second->arena);
    if (first->arena)
        return compare_numbers(first->offset, second->offset);
    if (first->name || second->name)
        return strcmp(first->name ? first->name : "", second->name ? second->name : "");
    return compare_numbers((uintptr_t)reader->code->slots[a].tensor->data,
                           (uintptr_t)reader->code->slots[b].tensor->data);
}

static bool precedes(const void *reader, uint32_t a, uint32_t b) {
    int order = compare_places(reader, a, b);
    return order ? order < 0 : a < b;
}

static bool sort_by_place(TnReader *reader) {
    const TnCode *code = reader->code;
    TnSlotList *list = &reader->by_place;
    *list = (TnSlotList){
        tn_slab_take(reader->ctx, &reader->temporary, code->slot_count, sizeof(uint32_t))};
    TN_TRY(list->items);
    for (uint32_t slot = 0; slot < code->slot_count; slot++) {
        const TnTensorSpec *spec = tn_slot_tensor(code, slot);
        TnHome *home = &reader->homes[slot];
        home->base = TN_NO_SLOT;
        if (spec && spec->size && (home->arena || home->name || spec->data))
            list->items[list->count++] = slot;
    }
    tn_sort_indices(list->items, list->count, precedes, reader);
    return true;
}

static bool may_be_view_of(const TnTensorSpec *view, const TnTensorSpec *base) {
    return view->dtype == base->dtype && view->size == base->size && !view->dynamic &&
           !base->dynamic && tn_spec_is_contiguous(view);
}

static bool is_uniform(const TnTensorSpec *constant) {
    size_t element = tn_dtype_size(constant->dtype);
    return memcmp(constant->data, (const char *)constant->data + element,
                  constant->size - element) == 0;
}

static bool has_same_order(const TnTensorSpec *a, const TnTensorSpec *b) {
    if (tn_spec_is_contiguous(a) && tn_spec_is_contiguous(b))
        return true;
    return a->rank == b->rank && memcmp(a->layout, b->layout, 2 * a->rank * sizeof(int64_t)) == 0;
}

/* The exporter lists a model's own constants before its inputs, and before any call's out. */
static uint32_t count_leading_slots(const TnReader *reader) {
    const TnCode *code = reader->code;
    uint32_t count = 0;
    while (count < code->slot_count && !reader->homes[count].is_defined &&
           !(code->inputs.count && count == code->inputs.items[0]))
        count++;
    return count;
}

/* What has been seen of the constants with the same bytes as the current one. */
typedef struct Twins {
    uint32_t first;
    bool differ; /* in the order that their elements have */
} Twins;

/* Equal bytes are stored once, so constants that share a place need have nothing else in common. */
static bool find_constants_base(TnReader *reader, uint32_t slot, uint32_t leading, Twins *twins) {
    const TnCode *code = reader->code;
    const TnTensorSpec *spec = code->slots[slot].tensor, *first = code->slots[twins->first].tensor;
    const bool is_own = slot < leading && code->inputs.count > 0;
    if (is_own || !tn_spec_is_contiguous(spec)) {
        twins->differ |= !has_same_order(spec, first);
        return true;
    }
    if ((!twins->differ && tn_spec_is_contiguous(first)) || is_uniform(spec))
        return true;
    if (twins->differ || slot < leading || !may_be_view_of(spec, first))
        return tn_fail(reader->ctx, TN_UNSUPPORTED,
                       "value %lu has the bytes of a constant that is not contiguous, and the file "
                       "does not say whether it is a view of that. Export with "
                       "ExecutorchBackendConfig(remove_view_copy=False)",
                       (unsigned long)slot);
    reader->homes[slot].base = twins->first;
    return true;
}

bool tn_find_views(TnReader *reader) {
    const TnCode *code = reader->code;
    find_definitions(reader);
    TN_TRY(sort_by_place(reader));
    const uint32_t leading = count_leading_slots(reader);
    uint32_t base = TN_NO_SLOT;
    Twins twins = {0};
    for (uint32_t i = 0; i < reader->by_place.count; i++) {
        const uint32_t slot = reader->by_place.items[i];
        const TnTensorSpec *spec = code->slots[slot].tensor;
        if (i == 0 || compare_places(reader, base, slot) != 0)
            twins = (Twins){base = slot};
        else if (spec->storage == TN_STORAGE_CONSTANT)
            TN_TRY(find_constants_base(reader, slot, leading, &twins));
        else if (!reader->homes[slot].is_defined && may_be_view_of(spec, code->slots[base].tensor))
            reader->homes[slot].base = base;
        else
            base = slot;
    }
    return true;
}
