/*
 * Recognising, in one pass, the usual calls on contiguous tensors, for which the general steps
 * would cost far more than a small kernel. Whatever these decline takes those steps, which adapt
 * the call or say what is wrong with it. Part of call.c.
 */
#ifndef TENON_REGISTRY_SHORTCUTS_H
#define TENON_REGISTRY_SHORTCUTS_H

#include "registry/arguments.h"
#include "runtime/layout.h"

/* The elements of a contiguous tensor whose bytes can be counted; otherwise 0. */
static inline size_t contiguous_length(const TnTensor *tensor) {
    ptrdiff_t length = 1;
    if ((unsigned)tensor->rank > TN_MAX_RANK)
        return 0;
    for (ptrdiff_t dim = tensor->rank; dim-- > 0;)
        if (tensor->strides[dim] != length ||
            __builtin_mul_overflow(length, tensor->sizes[dim], &length) ||
            (size_t)length > PTRDIFF_MAX / (2 * sizeof(double)))
            return 0;
    return (size_t)length;
}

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

/* An elementwise call on floats of one dtype and shape leaves nothing to plan. */
static inline bool is_uniform_call(const TnKernel *kernel, const TnValue *args, size_t count) {
    const TnSchema *schema = kernel->schema;
    TN_TRY(schema->flags & TN_OP_ELEMENTWISE && count == schema->arg_count);
    const TnValue *last = &args[count - 1];
    TN_TRY(last->tag == TN_TAG_TENSOR && last->tensor);
    const TnTensor *out = last->tensor;
    TN_TRY(tn_dtype_in(out->dtype, kernel->dtypes & TN_FLOAT_DTYPES));
    size_t size = tn_dtype_size(out->dtype), bytes = contiguous_length(out) * size;
    uintptr_t address = (uintptr_t)out->data, all_addresses = address;
    TN_TRY(bytes && address);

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
        TN_TRY((unsigned)tensor->dtype < TN_DTYPE_LIMIT);
        size_t size = tn_dtype_size(tensor->dtype), bytes = contiguous_length(tensor) * size;
        TN_TRY(bytes && tensor->data && ((uintptr_t)tensor->data & (size - 1)) == 0);
        if (TN_UNLIKELY(argument->dtypes))
            TN_TRY(argument->dtypes >> tensor->dtype & 1);
        else
            value_dtypes |= TN_ONLY(tensor->dtype);
        *span = (TnSpan){(uintptr_t)tensor->data, (uintptr_t)tensor->data + bytes};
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

/*
 * Whether the tensors are apart, the kernel takes their dtypes, and the outs fit already. If the
 * shape function refuses the arguments, its failure is left in the context.
 */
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
