/*
 * Copies small constants out of a mapped file. They lie between the weights that packing replaced,
 * and the system maps a file in pieces of up to 2 MB, so reading them would bring those back.
 */
#include <string.h>

#include "interpreter/passes/passes.h"
#include "runtime/layout.h"

enum { LARGEST_BYTES = 256 * 1024 };

/* `room` keeps many views of one constant from making many copies. */
static bool detach(TnGraph *graph, TnVar *var, size_t *room) {
    if (!var->constant || !tn_is_tensor(var) || var->held)
        return true;
    TnTensor *tensor = tn_tensor_of(var);
    TnSpan span = tn_span(tensor);
    size_t size = span.end - span.begin;
    if (size == 0 || size > LARGEST_BYTES || size > *room)
        return true;
    TN_TRY(var->held = tn_hold(graph, size));
    tensor->data = memcpy(var->held->memory, tensor->data, size);
    *room -= size;
    return true;
}

bool tn_detach_constants(TnGraph *graph) {
    size_t room = graph->release_pages ? graph->program->file_size / 8 : 0;
    TN_FOR_EACH_NODE(node, graph) {
        TN_FOR_EACH_INPUT(input, node) {
            TN_TRY(node->op == OP_PACK || detach(graph, *input, &room));
        }
    }
    return true;
}
