/*
 * A static view means a reshape of its base's elements in their logical order. If the base is not
 * contiguous, as a channels-last tensor is not, the same bytes do not give that. Such a view gets
 * memory of its own, which is filled before each step that reads it and copied back after a write.
 */
#include <string.h>

#include "frontends/pte/reader.h"

typedef struct Copier {
    TnReader *reader;
    uint32_t *size_lists; /* for each tensor that is copied to, the slot that lists its sizes */
    TnStep *steps;        /* NULL while they are only counted */
    uint64_t count;
} Copier;

static bool is_reordered(const TnReader *reader, uint32_t slot) {
    uint32_t base = slot == TN_NO_SLOT ? slot : reader->homes[slot].base;
    return base != TN_NO_SLOT && !tn_spec_is_contiguous(reader->code->slots[base].tensor);
}

static bool add_copy(Copier *copier, uint32_t from, uint32_t to) {
    TnReader *reader = copier->reader;
    uint64_t index = copier->count++;
    if (!copier->steps)
        return true;
    const uint32_t *args =
        tn_slab_copy(reader->ctx, &reader->code->slab,
                     (uint32_t[]){from, copier->size_lists[to], to}, 3, sizeof *args);
    return args && tn_call_view_copy(reader, &copier->steps[index], args);
}

/* Fills the reordered views that `*slot` stands for or, with `back`, their bases. */
static bool copy_views_in(Copier *copier, const uint32_t *slot, bool back) {
    const TnReader *reader = copier->reader;
    size_t count;
    const uint32_t *views = tn_slot_tensors(reader->code, slot, &count);
    for (size_t i = 0; i < count; i++) {
        if (!is_reordered(reader, views[i]))
            continue;
        uint32_t base = reader->homes[views[i]].base;
        TN_TRY(back ? add_copy(copier, views[i], base) : add_copy(copier, base, views[i]));
    }
    return true;
}

static bool add_step(Copier *copier, const TnStep *step) {
    const size_t arg_count = step->kernel ? step->kernel->schema->arg_count : 0;
    for (size_t i = 0; i < arg_count; i++)
        TN_TRY(copy_views_in(copier, &step->args[i], false));
    if (!step->kernel && step->from != TN_NO_SLOT)
        TN_TRY(copy_views_in(copier, &step->from, false));
    if (copier->steps)
        copier->steps[copier->count] = *step;
    copier->count++;
    for (size_t i = 0; i < arg_count; i++)
        if (step->kernel->schema->args[i].flags & TN_ARG_IN_PLACE)
            TN_TRY(copy_views_in(copier, &step->args[i], true));
    return true;
}

/* Sets `starts[i]` to the first new step for old step i. */
static bool add_steps(Copier *copier, uint32_t *starts) {
    const TnCode *code = copier->reader->code;
    copier->count = 0;
    for (uint32_t i = 0; i < code->step_count; i++) {
        starts[i] = (uint32_t)copier->count;
        TN_TRY(add_step(copier, &code->steps[i]));
    }
    starts[code->step_count] = (uint32_t)copier->count;
    for (uint32_t i = 0; i < code->outputs.count; i++)
        TN_TRY(copy_views_in(copier, &code->outputs.items[i], false));
    return true;
}

static void list_sizes(Copier *copier, uint32_t slot) {
    TnCode *code = copier->reader->code;
    const TnTensorSpec *spec = code->slots[slot].tensor;
    copier->size_lists[slot] = code->slot_count;
    code->slots[code->slot_count++].value = tn_box_ints((TnIntList){spec->layout, spec->rank});
}

static bool separate_views(Copier *copier, size_t view_count) {
    TnReader *reader = copier->reader;
    TnCode *code = reader->code;
    const uint32_t old_count = code->slot_count;
    TnSlot *slots =
        tn_slab_take(reader->ctx, &code->slab, old_count + 2 * view_count, sizeof *slots);
    copier->size_lists = tn_slab_take(reader->ctx, &reader->temporary, old_count, sizeof(uint32_t));
    TN_TRY(tn_ok(reader->ctx));
    code->slots = memcpy(slots, code->slots, old_count * sizeof *slots);
    for (uint32_t slot = 0; slot < old_count; slot++) {
        if (!is_reordered(reader, slot))
            continue;
        TnHome *home = &reader->homes[slot];
        *home = (TnHome){.base = home->base};
        slots[slot].tensor->storage = TN_STORAGE_ARENA;
        slots[slot].tensor->data = NULL;
        list_sizes(copier, slot);
        list_sizes(copier, home->base);
    }
    TnSlotList *placed = &reader->by_place;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < placed->count; i++)
        if (!is_reordered(reader, placed->items[i]))
            placed->items[kept++] = placed->items[i];
    placed->count = kept;
    return true;
}

bool tn_copy_reordered_views(TnReader *reader) {
    TnKernelContext *ctx = reader->ctx;
    TnCode *code = reader->code;
    size_t view_count = 0;
    for (uint32_t slot = 0; slot < code->slot_count; slot++)
        view_count += is_reordered(reader, slot);
    if (view_count == 0)
        return true;
    Copier copier = {reader};
    uint32_t *starts = tn_slab_take(ctx, &reader->temporary, code->step_count + 1, sizeof *starts);
    TN_TRY(starts && separate_views(&copier, view_count) && add_steps(&copier, starts));
    TN_CHECK_FILE(ctx, copier.count < TN_NO_SLOT, "the method has too many instructions");
    copier.steps = tn_slab_take(ctx, &code->slab, (size_t)copier.count, sizeof(TnStep));
    TN_TRY(copier.steps && add_steps(&copier, starts));
    code->steps = copier.steps;
    code->step_count = (uint32_t)copier.count;
    for (TnStep *step = code->steps; step < code->steps + code->step_count; step++)
        if (step->kind == TN_STEP_JUMP_FALSE)
            step->to = starts[step->to];
    return true;
}
