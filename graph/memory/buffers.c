/* Gives tensors buffers. */
#include "graph/builder.h"
#include "graph/memory/layout.h"
#include "graph/views.h"

TnBuffer *tn_new_buffer(TnGraph *graph, const TnVar *var) {
    TnBuffer *buffer = tn_graph_take(graph, 1, sizeof *buffer);
    if (buffer)
        *buffer = (TnBuffer){.size = var->unbounded ? 0 : tn_nbytes(tn_tensor_of(var)),
                             .dynamic = var->dynamic};
    return buffer;
}

bool tn_own_buffer(TnGraph *graph, TnVar *var) {
    var->contiguous = tn_is_contiguous(tn_tensor_of(var));
    return (var->buffer = tn_new_buffer(graph, var));
}

void tn_take_place_of(TnVar *var, const TnVar *old) {
    *tn_tensor_of(var) = *tn_tensor_of(old);
    var->buffer = old->buffer;
    var->offset = old->offset;
    var->contiguous = old->contiguous;
}

bool tn_is_in_place(const TnVar *result, const TnVar *target) {
    return result->buffer == target->buffer && !result->moves && result->offset == 0 &&
           tn_same_layout(tn_tensor_of(result), tn_tensor_of(target));
}

TnVar *tn_copy_to_buffer(TnGraph *graph, TnVar *var, const TnTensor *layout) {
    TnVar *copy = tn_tensor_var(graph, layout, var->dynamic);
    if (copy)
        copy->unbounded = var->unbounded;
    copy = tn_emit_copy(graph, var, copy);
    if (!copy)
        tn_refuse(graph, "aten::clone.out is not registered");
    return copy && tn_own_buffer(graph, copy) ? copy : NULL;
}
