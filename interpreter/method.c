/* What the reader and the passes both need to build a method's code. */
#include "interpreter/method.h"

#include <string.h>

const uint32_t *tn_slot_tensors(const TnCode *code, const uint32_t *slot, size_t *count) {
    const TnSlot *found = &code->slots[*slot];
    if (found->value.tag == TN_TAG_TENSOR_LIST) {
        *count = found->value.tensors.count;
        return found->items;
    }
    *count = found->value.tag == TN_TAG_TENSOR;
    return slot;
}

TnTensorSpec *tn_spec_create(TnKernelContext *ctx, TnSlab *slab, const TnTensor *tensor) {
    size_t list_size = (size_t)tensor->rank * sizeof(int64_t);
    TnTensorSpec *spec = tn_slab_take(ctx, slab, 1, sizeof *spec + 2 * list_size);
    if (!spec)
        return NULL;
    spec->size = tn_nbytes(tensor);
    spec->dtype = tensor->dtype;
    spec->rank = (uint8_t)tensor->rank;
    spec->is_number = tensor->is_number;
    memcpy(spec->layout, tensor->sizes, list_size);
    memcpy(spec->layout + spec->rank, tensor->strides, list_size);
    return spec;
}

void tn_spec_describe(const TnTensorSpec *spec, TnTensor *tensor) {
    *tensor = (TnTensor){.dtype = spec->dtype, .rank = spec->rank, .is_number = spec->is_number};
    if (spec->storage == TN_STORAGE_GROWING)
        tensor->dynamism = TN_DYNAMIC_UNBOUND;
    else if (spec->dynamic)
        tensor->dynamism = TN_DYNAMIC_BOUND;
    memcpy(tensor->sizes, spec->layout, spec->rank * sizeof(int64_t));
    memcpy(tensor->strides, spec->layout + spec->rank, spec->rank * sizeof(int64_t));
}

bool tn_spec_is_contiguous(const TnTensorSpec *spec) {
    TnTensor tensor;
    tn_spec_describe(spec, &tensor);
    return tn_is_contiguous(&tensor);
}

void tn_tighten(TnValue *value, const TnArgument *argument, const int64_t *lasting_integer) {
    TnTag tag = value->tag;
    bool is_whole = tag == TN_TAG_INT || tag == TN_TAG_BOOL;
    bool is_empty_list = tag == TN_TAG_INT_LIST && value->ints.count == 0;
    if (argument->type == TN_TYPE_FLOAT && is_whole)
        *value = tn_box_float(tn_scalar_real(tn_unbox_scalar(value)));
    else if (argument->type == TN_TYPE_INT && tag == TN_TAG_BOOL)
        *value = tn_box_int(value->boolean);
    else if (argument->type == TN_TYPE_BOOL && tag == TN_TAG_INT)
        *value = tn_box_bool(value->integer != 0);
    else if (argument->type == TN_TYPE_INT_LIST && tag == TN_TAG_INT)
        *value = tn_box_ints((TnIntList){lasting_integer, 1});
    else if (argument->type == TN_TYPE_FLOAT_LIST && is_empty_list)
        *value = tn_box_floats((TnFloatList){NULL, 0});
    else if (argument->type == TN_TYPE_BOOL_LIST && is_empty_list)
        *value = tn_box_bools((TnBoolList){NULL, 0});
}

static bool has_plain_args(const TnCode *code, const TnStep *step) {
    const TnSchema *schema = step->kernel->schema;
    for (size_t i = 0; i < schema->arg_count; i++) {
        const TnSlot *slot = &code->slots[step->args[i]];
        TnValue value = slot->value;
        tn_tighten(&value, &schema->args[i], NULL);
        if (slot->varies || value.tag != slot->value.tag)
            return false;
    }
    return true;
}

static bool tensor_varies(const TnTensorSpec *spec) {
    return spec && (spec->dynamic || spec->storage == TN_STORAGE_VIEW ||
                    spec->storage == TN_STORAGE_GROWING);
}

void tn_code_finish(TnCode *code) {
    for (uint32_t slot = 0; slot < code->slot_count; slot++) {
        size_t count;
        const uint32_t *tensors = tn_slot_tensors(code, &slot, &count);
        for (size_t i = 0; i < count; i++)
            code->slots[slot].varies |= tensor_varies(tn_slot_tensor(code, tensors[i]));
    }
    for (TnStep *step = code->steps; step < code->steps + code->step_count; step++) {
        step->plain_args = step->kernel && has_plain_args(code, step);
        code->has_jumps |= step->kind == TN_STEP_JUMP_FALSE;
    }
}

void tn_code_release(TnCode *code, const TnAllocator *allocator) {
    for (size_t i = 0; i < code->constant_count; i++)
        tn_release(allocator, code->constants[i]);
    if (code->slab.budget)
        tn_slab_release(&code->slab, allocator);
}
