/*
 * Lays the file's arenas end to end as one, and places the tensors that the file does not. A plan
 * need not align its tensors, so those that are not are moved up, with all that lies after them.
 */
#include <inttypes.h>
#include <string.h>

#include "frontends/pte/format.h"
#include "frontends/pte/reader.h"
#include "runtime/arithmetic.h"

/* Where the exporter puts the mutable buffers that it shares between methods. */
enum { SHARED_ARENA = 2 };

static bool extend_arena(TnReader *reader, uint64_t size, size_t *offset) {
    TnBudget budget = {reader->program->options.memory_limit, 0};
    TN_TRY(tn_budget_allows(reader->ctx, &budget, size));
    *offset = reader->code->arena_size;
    reader->code->arena_size += tn_saturating_align((size_t)size, TN_ALIGNMENT);
    return tn_budget_allows(reader->ctx, &budget, reader->code->arena_size);
}

/* Nothing else marks sharing, and a custom plan may use that arena for buffers of one method. */
static bool may_share(const TnReader *reader, TnFlatVector sizes) {
    TN_TRY(sizes.count == SHARED_ARENA + 1 &&
           tn_flat_vector(reader->model->root, PROGRAM_PLANS, TN_FLAT_REFERENCE).count > 1);
    for (uint32_t i = 0; i < reader->by_place.count; i++) {
        const TnHome *home = &reader->homes[reader->by_place.items[i]];
        TN_TRY(home->arena != SHARED_ARENA || !home->is_defined);
    }
    return true;
}

static size_t stretch_to_align(TnFlatTable value, size_t stretch) {
    if (tn_flat_number(value, UNION_TYPE, 1) != VALUE_TENSOR)
        return stretch;
    TnFlatTable tensor = tn_flat_table(value, UNION_TABLE);
    TnFlatTable allocation = tn_flat_table(tensor, TENSOR_ALLOCATION);
    size_t size = tn_dtype_size((TnDtype)tn_flat_number(tensor, TENSOR_DTYPE, 1));
    if (size && tn_flat_number(allocation, ALLOCATION_ARENA, 4) == SHARED_ARENA)
        while (tn_flat_number(allocation, ALLOCATION_OFFSET_LOW, 4) * stretch % size)
            stretch *= 2;
    return stretch;
}

/*
 * Each method knows only the shared buffers that it uses, yet all must move them alike. So their
 * offsets are multiplied, by what aligns those of every method.
 */
static size_t shared_stretch(TnReader *reader) {
    if (reader->shared_stretch)
        return reader->shared_stretch;
    size_t stretch = 1;
    TnFlatVector plans = tn_flat_vector(reader->model->root, PROGRAM_PLANS, TN_FLAT_REFERENCE);
    for (uint32_t plan = 0; plan < plans.count; plan++) {
        TnFlatVector values =
            tn_flat_vector(tn_flat_table_at(plans, plan), PLAN_VALUES, TN_FLAT_REFERENCE);
        for (uint32_t i = 0; i < values.count; i++)
            stretch = stretch_to_align(tn_flat_table_at(values, i), stretch);
    }
    return reader->shared_stretch = stretch;
}

/* The tensors of one arena, by offset. */
static TnSlotList tensors_in(const TnReader *reader, uint32_t arena, uint32_t *next) {
    TnSlotList list = {reader->by_place.items + *next, 0};
    for (; *next < reader->by_place.count; ++*next) {
        uint32_t own = reader->homes[reader->by_place.items[*next]].arena;
        if (own > arena)
            break;
        list.items += own < arena;
        list.count += own == arena;
    }
    return list;
}

static bool place_arena(TnReader *reader, TnSlotList tensors, uint64_t size, size_t stretch) {
    const TnSlot *slots = reader->code->slots;
    const size_t start = reader->code->arena_size;
    uint64_t shift = 0;
    for (uint32_t first = 0, end; first < tensors.count; first = end) {
        const uint64_t offset = reader->homes[tensors.items[first]].offset;
        size_t alignment = 1;
        for (end = first; end < tensors.count && reader->homes[tensors.items[end]].offset == offset;
             end++) {
            const TnTensorSpec *spec = slots[tensors.items[end]].tensor;
            TN_CHECK_FILE(reader->ctx, offset <= size && spec->size <= size - offset,
                          "value %" PRIu32 " lies outside its arena", tensors.items[end]);
            alignment = (size_t)tn_max((int64_t)alignment, (int64_t)tn_dtype_size(spec->dtype));
        }
        shift += -(offset * stretch + shift) % alignment;
        for (uint32_t i = first; i < end; i++)
            slots[tensors.items[i]].tensor->offset = start + (size_t)(offset * stretch + shift);
    }
    TnBudget budget = {reader->program->options.memory_limit, 0};
    return tn_budget_allows(reader->ctx, &budget, size) &&
           extend_arena(
               reader,
               tn_saturating_add(tn_saturating_bytes((int64_t)size, stretch), (size_t)shift),
               &(size_t){0});
}

/* The shared one comes first. */
static bool place_arenas(TnReader *reader) {
    TnFlatVector sizes = tn_flat_vector(reader->plan, PLAN_ARENA_SIZES, 8);
    const bool shares = may_share(reader, sizes);
    uint32_t next = 0;
    if (shares) {
        TN_TRY(place_arena(reader, tensors_in(reader, SHARED_ARENA, &(uint32_t){0}),
                           tn_flat_number_at(sizes, SHARED_ARENA), shared_stretch(reader)));
        reader->code->shared_size = reader->code->arena_size;
    }
    for (uint32_t arena = 1; arena < sizes.count - shares && sizes.count; arena++)
        TN_TRY(place_arena(reader, tensors_in(reader, arena, &next),
                           tn_flat_number_at(sizes, arena), 1));
    return true;
}

static bool align_constant(TnReader *reader, TnTensorSpec *spec) {
    size_t alignment = tn_dtype_size(spec->dtype);
    if ((uintptr_t)spec->data % alignment == 0)
        return true;
    char *room = tn_slab_take(reader->ctx, &reader->program->slab, spec->size + alignment, 1);
    TN_TRY(room);
    spec->data = memcpy(room + -(uintptr_t)room % alignment, spec->data, spec->size);
    return true;
}

bool tn_place_tensors(TnReader *reader) {
    TnCode *code = reader->code;
    TN_TRY(place_arenas(reader));
    for (uint32_t slot = 0; slot < code->slot_count; slot++) {
        TnTensorSpec *spec = tn_slot_tensor(code, slot);
        if (spec && spec->storage == TN_STORAGE_CONSTANT)
            TN_TRY(align_constant(reader, spec));
        if (!spec || spec->storage != TN_STORAGE_ARENA || reader->homes[slot].arena)
            continue;
        const TnHome *home = &reader->homes[slot];
        if (home->name && home->base != TN_NO_SLOT)
            spec->offset = code->slots[home->base].tensor->offset;
        else
            TN_TRY(extend_arena(reader, spec->size, &spec->offset));
    }
    code->state_size = code->arena_size;
    return true;
}
