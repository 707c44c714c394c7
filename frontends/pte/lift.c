/* Builds a graph of a method: its inputs and states, its steps, and its results. */
#include "frontends/pte/lifter.h"
#include "frontends/pte/optimise.h"

static bool lift_inputs_and_states(TnLifter *lifter) {
    const TnCode *code = lifter->code;
    for (uint32_t slot = 0; slot < code->slot_count; slot++) {
        const TnTensorSpec *spec = tn_slot_tensor(code, slot);
        if (spec && spec->storage == TN_STORAGE_ARENA && spec->data)
            TN_TRY(tn_lift_read(lifter, slot));
    }
    TnVarList inputs = {tn_graph_take(lifter->graph, code->inputs.count, sizeof(TnVar *)),
                        code->inputs.count};
    TN_TRY(inputs.items);
    for (uint32_t i = 0; i < inputs.count; i++) {
        const uint32_t slot = code->inputs.items[i];
        inputs.items[i] = tn_slot_tensor(code, slot) || code->slots[slot].varies
                              ? tn_lift_new(lifter, slot)
                              : tn_constant_var(lifter->graph, code->slots[slot].value);
        TN_TRY(tn_lift_write(lifter, slot, inputs.items[i]));
    }
    return tn_graph_set_inputs(lifter->graph, inputs);
}

static bool lift_results(TnLifter *lifter) {
    TnGraph *graph = lifter->graph;
    const TnSlotList slots = lifter->code->outputs;
    TnVarList outputs = {tn_graph_take(graph, slots.count, sizeof(TnVar *)), slots.count};
    TnVar **layouts = tn_graph_take(graph, slots.count, sizeof(TnVar *));
    TN_TRY(outputs.items && layouts);
    for (uint32_t i = 0; i < slots.count; i++) {
        TN_TRY(outputs.items[i] = tn_lift_read(lifter, slots.items[i]));
        layouts[i] = tn_is_tensor(outputs.items[i]) ? tn_lift_new(lifter, slots.items[i]) : NULL;
    }
    for (TnState *state = graph->states; state; state = state->next)
        TN_TRY(state->final = tn_lift_bytes(lifter, state->offset, state->initial));
    return tn_graph_set_outputs(graph, outputs, layouts);
}

bool tn_lift_method(TnGraph *graph, const TnCode *code) {
    TnLifter lifter = {graph, code, tn_graph_take(graph, code->slot_count, sizeof(TnSource))};
    graph->shared_size = code->shared_size;
    return tn_ok(graph->ctx) && lift_inputs_and_states(&lifter) && tn_lift_steps(&lifter) &&
           lift_results(&lifter);
}
