/*
 * Recognising, in one pass, the usual call: sound contiguous tensors that do not overlap, dtypes
 * that the kernel takes, and outs that fit already. Whatever this declines takes the general steps
 * in call.c, which adapt it or say what is wrong with it.
 */
#ifndef TENON_REGISTRY_PLAIN_CALL_H
#define TENON_REGISTRY_PLAIN_CALL_H

#include "registry/arguments.h"
#include "runtime/layout.h"

/* The bytes of a sound, contiguous tensor with elements; otherwise 0 or less. */
static inline ptrdiff_t plain_bytes(const TnTensor *tensor) {
    if (TN_UNLIKELY(((unsigned)tensor->rank | (unsigned)tensor->dtype) >= TN_MAX_RANK))
        return 0;
    ptrdiff_t numel = 1, size = (ptrdiff_t)tn_dtype_size(tensor->dtype), bytes;
    for (ptrdiff_t dim = tensor->rank; dim-- > 0;)
        if (TN_UNLIKELY(tensor->strides[dim] != numel ||
                        __builtin_mul_overflow(numel, tensor->sizes[dim], &numel) || numel <= 0))
            return 0;
    if (TN_UNLIKELY(!tensor->data || (uintptr_t)tensor->data & (uintptr_t)(size - 1) ||
                    __builtin_mul_overflow(numel, size, &bytes)))
        return 0;
    return bytes;
}

/* Lists of tensors, dtypes and memory formats have contents to check, so they are not plain. */
static inline bool is_plain_value(const TnArgument *argument, const TnValue *value) {
    if (argument->type == TN_TYPE_SCALAR && value->tag - 1U <= TN_TAG_FLOAT - 1U)
        return true;
    if (value->tag == TN_TAG_NONE)
        return argument->flags & TN_ARG_OPTIONAL;
    return value->tag == (TnTag)argument->type && value->tag < TN_TAG_TENSOR_LIST;
}

static inline bool has_plain_arguments(const TnKernel *kernel, const TnValue *args) {
    const TnSchema *schema = kernel->schema;
    const TnArgument *argument = schema->args;
    TnSpan spans[TN_MAX_ARGS], *span = spans;
    TnDtypeSet value_dtypes = 0;
    for (const TnValue *value = args, *end = args + schema->arg_count; value < end;
         value++, argument++) {
        if (value->tag != TN_TAG_TENSOR) {
            TN_TRY(is_plain_value(argument, value));
            continue;
        }
        const TnTensor *tensor = value->tensor;
        TN_TRY(argument->type == TN_TYPE_TENSOR && tensor);
        ptrdiff_t bytes = plain_bytes(tensor);
        TN_TRY(bytes > 0);
        if (TN_UNLIKELY(argument->dtypes))
            TN_TRY(argument->dtypes >> tensor->dtype & 1);
        else
            value_dtypes |= TN_ONLY(tensor->dtype);
        *span = (TnSpan){(uintptr_t)tensor->data, (uintptr_t)tensor->data + (uintptr_t)bytes};
        if (tn_is_written(argument)) {
            TN_TRY(argument->flags & TN_ARG_OUT);
            for (const TnSpan *earlier = spans; earlier < span; earlier++)
                TN_TRY(!tn_spans_overlap(*earlier, *span));
        }
        span++;
    }
    TN_TRY(schema->key != TN_NO_KEY && args[schema->key].tag == TN_TAG_TENSOR);
    TnDtypeSet key = TN_ONLY(args[schema->key].tensor->dtype);
    return kernel->dtypes & key && (value_dtypes == key || kernel->flags & TN_KERNEL_MIXED);
}

/* If the shape function refuses the arguments, its failure is left in the context. */
static inline bool is_plain_call(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args,
                                 size_t count) {
    const TnSchema *schema = kernel->schema;
    TN_TRY(count == schema->arg_count && schema->shape && has_plain_arguments(kernel, args));
    TnOutSpec specs[TN_MAX_OUTS];
    TnPlan plan = {schema, specs, TN_MAX_OUTS, .count = schema->out_count};
    TN_TRY(schema->shape(ctx, args, &plan));
    const TnOutSpec *spec = specs;
    for (const TnValue *out = args + count - schema->out_count; out < args + count; out++, spec++)
        TN_TRY(out->tag == TN_TAG_TENSOR && spec->accepts >> out->tensor->dtype & 1 &&
               tn_has_sizes(out->tensor, tn_shape_sizes(&spec->shape)));
    return true;
}

#endif
