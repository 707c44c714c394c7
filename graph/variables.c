/* Makes the variables of a graph. */
#include "graph/variables.h"

#include "runtime/memory.h"

static TnVar *new_var(TnGraph *graph, TnValue value) {
    size_t count = value.tag == TN_TAG_TENSOR ? (size_t)value.tensor->rank : 1;
    size_t size = sizeof(TnVar) + count * sizeof(TnSymbol);
    TnVar *var = tn_ok(graph->ctx) ? tn_slab_take(graph->ctx, &graph->slab, 1, size) : NULL;
    if (var)
        *var = (TnVar){.value = value, .symbols = (TnSymbol *)(var + 1)};
    return var;
}

TnVar *tn_constant_var(TnGraph *graph, TnValue value) {
    TnVar *var = new_var(graph, value);
    if (var)
        var->constant = true;
    return var;
}

TnVar *tn_ints_var(TnGraph *graph, TnIntList ints) {
    ints.items = tn_slab_copy(graph->ctx, &graph->slab, ints.items, ints.count, sizeof(int64_t));
    return tn_constant_var(graph, tn_box_ints(ints));
}

TnVar *tn_list_var(TnGraph *graph, TnTag tag, TnVarList items) {
    const size_t count = items.count;
    for (size_t i = 0; i < count; i++)
        if (!items.items[i])
            return NULL;
    TnVar **copy = tn_slab_copy(graph->ctx, &graph->slab, items.items, count, sizeof(TnVar *));
    TnVar *var =
        new_var(graph, tag == TN_TAG_INT_LIST ? tn_box_ints((TnIntList){NULL, count})
                                              : tn_box_tensors((TnTensorList){NULL, count}));
    if (var)
        var->items = copy;
    return var;
}

TnVar *tn_number_var(TnGraph *graph, TnValue example) {
    return new_var(graph, example);
}

TnVar *tn_tensor_var(TnGraph *graph, const TnTensor *like, bool dynamic) {
    TnTensor *tensor = tn_slab_copy(graph->ctx, &graph->slab, like, 1, sizeof *like);
    TnVar *var = new_var(graph, tn_box_tensor(tensor));
    if (!var)
        return NULL;
    tensor->data = NULL;
    tensor->capacity = 0;
    tensor->dynamism = TN_STATIC;
    var->dynamic = dynamic;
    return var;
}

TnVar *tn_constant_tensor_var(TnGraph *graph, const TnTensor *tensor) {
    TnVar *var = tn_tensor_var(graph, tensor, false);
    if (var) {
        tn_tensor_of(var)->data = tensor->data;
        var->constant = true;
    }
    return var;
}

TnVar *tn_shaped_var(TnGraph *graph, TnDtype dtype, TnIntList sizes, bool dynamic) {
    TnTensor tensor;
    if (!tn_tensor_wrap(graph->ctx, &tensor, dtype, sizes, NULL))
        return NULL;
    return tn_tensor_var(graph, &tensor, dynamic);
}

TnVar *tn_var_like(TnGraph *graph, const TnVar *like) {
    if (!like)
        return NULL;
    const TnTensor *tensor = tn_tensor_of(like);
    TnVar *var = tn_shaped_var(graph, tensor->dtype, tn_sizes(tensor), like->dynamic);
    if (var)
        var->unbounded = like->unbounded;
    return var;
}

TnVar *tn_twin_var(TnGraph *graph, const TnVar *like) {
    if (!like || !tn_is_tensor(like))
        return like ? tn_number_var(graph, like->value) : NULL;
    TnVar *var = tn_tensor_var(graph, tn_tensor_of(like), like->dynamic);
    if (var)
        var->unbounded = like->unbounded;
    return var;
}

TnHeld *tn_hold(TnGraph *graph, size_t size) {
    TnKernelContext *ctx = graph->ctx;
    TnHeld *held = tn_slab_take(ctx, &graph->slab, 1, sizeof *held);
    if (!held || !tn_budget_allows(ctx, graph->options.budget, size))
        return NULL;
    *held = (TnHeld){tn_allocate_from(ctx, ctx->allocator, size ? size : 1, TN_ALIGNMENT), size, 1,
                     graph->held};
    if (!held->memory)
        return NULL;
    graph->options.budget->spent += size;
    return graph->held = held;
}

bool tn_hold_data(TnGraph *graph, TnVar *var) {
    TnTensor *tensor = tn_tensor_of(var);
    tensor->capacity = tn_nbytes(tensor);
    TN_TRY(var->held = tn_hold(graph, tensor->capacity));
    tensor->data = var->held->memory;
    var->constant = true;
    return true;
}

void tn_make_constant(TnVar *var) {
    var->producer = NULL;
    var->constant = true;
    var->dynamic = false;
    if (tn_is_tensor(var))
        tn_tensor_of(var)->dynamism = TN_STATIC;
}

TnVar *tn_constant_view_var(TnGraph *graph, const TnVar *source, const TnTensor *view) {
    TnVar *var = tn_constant_tensor_var(graph, view);
    if (var && source->held) {
        var->held = source->held;
        var->held->users++;
    }
    return var;
}

TnVar *tn_element_var(TnGraph *graph, TnDtype dtype, TnScalar value) {
    TnVar *var = tn_shaped_var(graph, dtype, TN_NO_INTS, false);
    if (!var || !tn_hold_data(graph, var))
        return NULL;
    tn_scalar_store(value, dtype, tn_tensor_of(var)->data);
    return var;
}

TnVar *tn_floats_var(TnGraph *graph, TnFloatList floats) {
    floats.items =
        tn_slab_copy(graph->ctx, &graph->slab, floats.items, floats.count, sizeof(double));
    return floats.items ? tn_constant_var(graph, tn_box_floats(floats)) : NULL;
}

TnVar *tn_var_of_dtype(TnGraph *graph, const TnVar *like, TnDtype dtype) {
    TnVar *var = tn_var_like(graph, like);
    if (var)
        tn_tensor_of(var)->dtype = dtype;
    return var;
}
