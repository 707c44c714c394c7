/*
 * Recognising an elementwise call on floats of one dtype and shape. Its schema promises that such
 * a call is valid and that the out fits, so it can go straight to the kernel. Part of call.c.
 */
#ifndef TENON_REGISTRY_UNIFORM_H
#define TENON_REGISTRY_UNIFORM_H

#include "runtime/layout.h"
#include "tenon/schema.h"

static inline bool has_layout_of(const TnTensor *tensor, const TnTensor *model) {
    TN_TRY(tensor->dtype == model->dtype && tensor->rank == model->rank);
    for (ptrdiff_t dim = model->rank; dim-- > 0;)
        TN_TRY(tensor->sizes[dim] == model->sizes[dim] &&
               tensor->strides[dim] == model->strides[dim]);
    return true;
}

static inline bool is_default(const TnArgument *argument, const TnValue *value) {
    const TnValue *usual = argument->default_value;
    return usual && value->tag == usual->tag && value->tag <= TN_TAG_FLOAT &&
           value->integer == usual->integer;
}

static inline bool is_uniform_call(const TnKernel *kernel, const TnValue *args, size_t count) {
    const TnSchema *schema = kernel->schema;
    TN_TRY(schema->flags & TN_OP_ELEMENTWISE && count == schema->arg_count);
    const TnValue *last = &args[count - 1];
    TN_TRY(last->tag == TN_TAG_TENSOR && last->tensor);
    const TnTensor *out = last->tensor;
    TN_TRY(tn_dtype_in(out->dtype, kernel->dtypes & TN_FLOAT_DTYPES));
    size_t size = tn_dtype_size(out->dtype), bytes = tn_contiguous_bytes(out);
    uintptr_t address = (uintptr_t)out->data, all_addresses = 0;
    TN_TRY(bytes);

    for (const TnArgument *argument = schema->args; args < last; args++, argument++) {
        if (argument->type != TN_TYPE_TENSOR) {
            TN_TRY(is_default(argument, args));
            continue;
        }
        TN_TRY(args->tag == TN_TAG_TENSOR && args->tensor && has_layout_of(args->tensor, out));
        uintptr_t input = (uintptr_t)args->tensor->data;
        bool overlaps = input - address + bytes - 1 < 2 * bytes - 1;
        TN_TRY(input && (!overlaps || (input == address && kernel->flags & TN_KERNEL_ALIASED)));
        all_addresses |= input;
    }
    return (all_addresses & (size - 1)) == 0;
}

#endif
