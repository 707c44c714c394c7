/* Keeps track of which variable each slot, and each byte of the file's arena, holds. */
#include "frontends/pte/lifter.h"
#include "graph/views.h"

static TnVar *give_up(TnLifter *lifter) {
    tn_refuse(lifter->graph, "its use of memory is not that of a graph");
    return NULL;
}

static bool has_bytes(const TnTensorSpec *spec) {
    return spec && spec->storage == TN_STORAGE_ARENA && spec->size;
}

static const TnExtent *extent_of(const TnLifter *lifter, const TnTensorSpec *spec) {
    return tn_find_extent(&lifter->extents, spec->offset, spec->offset + spec->size);
}

TnVar *tn_lift_new(TnLifter *lifter, uint32_t slot) {
    const TnTensorSpec *spec = tn_slot_tensor(lifter->code, slot);
    if (!spec)
        return slot != TN_NO_SLOT && tn_is_number_tag(lifter->code->slots[slot].value.tag)
                   ? tn_number_var(lifter->graph, lifter->code->slots[slot].value)
                   : give_up(lifter);
    TnTensor tensor;
    tn_spec_describe(spec, &tensor);
    TnVar *var = tn_tensor_var(lifter->graph, &tensor, tensor.dynamism != TN_STATIC);
    if (var)
        var->unbounded = spec->storage == TN_STORAGE_GROWING;
    return var;
}

bool tn_lift_write(TnLifter *lifter, uint32_t slot, TnVar *var) {
    TN_TRY(var);
    const TnTensorSpec *spec = tn_slot_tensor(lifter->code, slot);
    if (spec && spec->storage != TN_STORAGE_ARENA && spec->storage != TN_STORAGE_GROWING)
        return give_up(lifter);
    if (!has_bytes(spec)) {
        lifter->sources[slot].var = var;
        return true;
    }
    TnExtent *room = tn_graph_take(lifter->graph, 2, sizeof *room);
    TN_TRY(room);
    tn_write_extent(&lifter->extents,
                    (TnExtent){spec->offset, spec->offset + spec->size, var, slot}, room);
    return true;
}

bool tn_lift_holds(const TnLifter *lifter, uint32_t slot) {
    const TnTensorSpec *spec = tn_slot_tensor(lifter->code, slot);
    if (!has_bytes(spec))
        return lifter->sources[slot].var;
    const TnExtent *extent = extent_of(lifter, spec);
    return extent && extent->var && extent->slot == slot;
}

void tn_lift_view(TnLifter *lifter, uint32_t slot, uint32_t base, TnVar *view) {
    const TnTensorSpec *spec = tn_slot_tensor(lifter->code, base);
    TnSource *source = &lifter->sources[slot];
    source->basis = lifter->sources[base].basis;
    if (has_bytes(spec))
        source->basis = *extent_of(lifter, spec);
    else if (spec->storage == TN_STORAGE_GROWING)
        source->basis = (TnExtent){.var = lifter->sources[base].var, .slot = base};
    source->var = view;
}

/* A write to the middle of an extent leaves a first piece that holds no variable. */
bool tn_lift_is_intact(const TnLifter *lifter, const TnExtent *extent) {
    if (extent->begin == extent->end)
        return !extent->var || lifter->sources[extent->slot].var == extent->var;
    return tn_find_extent(&lifter->extents, extent->begin, extent->end)->var == extent->var;
}

static TnVar *watched(TnLifter *lifter, const TnExtent *extent, TnVar *var) {
    if (!lifter->open_loops || !extent->var)
        return var;
    TnWatch *watch = tn_graph_take(lifter->graph, 1, sizeof *watch);
    if (!watch)
        return NULL;
    *watch = (TnWatch){*extent, lifter->watches};
    lifter->watches = watch;
    return var;
}

TnVar *tn_lift_bytes(TnLifter *lifter, size_t offset, const TnVar *wanted) {
    const TnTensor *to = tn_tensor_of(wanted);
    size_t end = offset + tn_nbytes(to);
    const TnExtent *extent = tn_find_extent(&lifter->extents, offset, end);
    if (!extent || !extent->var || extent->begin != offset || extent->end != end)
        return give_up(lifter);
    const TnTensor *from = tn_tensor_of(extent->var);
    if (from->dtype != to->dtype || extent->var->dynamic || wanted->dynamic)
        return give_up(lifter);
    if (tn_same_layout(from, to))
        return extent->var;
    if (!tn_is_contiguous(from) || !tn_is_contiguous(to))
        return give_up(lifter);
    return TN_EMIT(lifter->graph, OP_VIEW_COPY, extent->var,
                   tn_ints_var(lifter->graph, tn_sizes(to)));
}

static bool add_state(TnLifter *lifter, uint32_t slot, const TnTensorSpec *spec) {
    TnState *state =
        tn_add_state(lifter->graph, spec->dynamic ? give_up(lifter) : tn_lift_new(lifter, slot));
    TN_TRY(state);
    state->data = spec->data;
    state->offset = spec->offset;
    return tn_lift_write(lifter, slot, state->initial);
}

static TnVar *read_arena(TnLifter *lifter, uint32_t slot, const TnTensorSpec *spec) {
    if (!extent_of(lifter, spec) && !add_state(lifter, slot, spec))
        return NULL;
    const TnExtent *extent = extent_of(lifter, spec);
    if (tn_lift_holds(lifter, slot))
        return watched(lifter, extent, extent->var);
    TnVar *wanted = tn_lift_new(lifter, slot);
    return wanted ? watched(lifter, extent, tn_lift_bytes(lifter, spec->offset, wanted)) : NULL;
}

TnVar *tn_lift_read(TnLifter *lifter, uint32_t slot) {
    TnGraph *graph = lifter->graph;
    if (slot == TN_NO_SLOT)
        return tn_none_var(graph);
    const TnTensorSpec *spec = tn_slot_tensor(lifter->code, slot);
    TnSource *source = &lifter->sources[slot];
    if (has_bytes(spec))
        return read_arena(lifter, slot, spec);
    if (source->var)
        return tn_lift_is_intact(lifter, &source->basis)
                   ? watched(lifter, &source->basis, source->var)
                   : give_up(lifter);
    if (spec ? spec->storage == TN_STORAGE_VIEW || spec->storage == TN_STORAGE_GROWING
             : lifter->code->slots[slot].varies)
        return give_up(lifter);
    if (!spec)
        return source->var = tn_constant_var(graph, lifter->code->slots[slot].value);
    TnTensor tensor;
    tn_spec_describe(spec, &tensor);
    tensor.data = (void *)spec->data;
    return source->var = tn_constant_tensor_var(graph, &tensor);
}
