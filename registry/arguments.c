/* Checking boxed arguments against a schema, and choosing the kernel for them. */
#include "registry/arguments.h"

#include <inttypes.h>

#include "runtime/layout.h"
#include "tenon/registry.h"

bool tn_fail_in_argument(TnKernelContext *ctx, const TnArgument *argument) {
    return tn_fail_within(ctx, "argument '%s'", argument->name);
}

static const char *type_name(TnType type) {
    switch (type) {
    case TN_TYPE_OPTIONAL_TENSOR_LIST: return "Tensor?[]";
    case TN_TYPE_SCALAR: return "Scalar";
    case TN_TYPE_DTYPE: return "ScalarType";
    case TN_TYPE_MEMORY_FORMAT: return "MemoryFormat";
    default: return tn_tag_name((TnTag)type); /* the plain types are numbered as their tags */
    }
}

static bool accepts_tag(const TnArgument *argument, TnTag tag) {
    static const uint16_t tags[] = {
        [TN_TYPE_BOOL] = 1 << TN_TAG_BOOL,
        [TN_TYPE_INT] = 1 << TN_TAG_INT,
        [TN_TYPE_FLOAT] = 1 << TN_TAG_FLOAT,
        [TN_TYPE_STRING] = 1 << TN_TAG_STRING,
        [TN_TYPE_TENSOR] = 1 << TN_TAG_TENSOR,
        [TN_TYPE_BOOL_LIST] = 1 << TN_TAG_BOOL_LIST,
        [TN_TYPE_INT_LIST] = 1 << TN_TAG_INT_LIST,
        [TN_TYPE_FLOAT_LIST] = 1 << TN_TAG_FLOAT_LIST,
        [TN_TYPE_TENSOR_LIST] = 1 << TN_TAG_TENSOR_LIST,
        [TN_TYPE_OPTIONAL_TENSOR_LIST] = 1 << TN_TAG_TENSOR_LIST,
        [TN_TYPE_SCALAR] = 1 << TN_TAG_BOOL | 1 << TN_TAG_INT | 1 << TN_TAG_FLOAT,
        [TN_TYPE_DTYPE] = 1 << TN_TAG_INT,
        [TN_TYPE_MEMORY_FORMAT] = 1 << TN_TAG_INT,
        [TN_TYPE_GENERATOR] = 0,
    };
    if (tag == TN_TAG_NONE)
        return argument->flags & TN_ARG_OPTIONAL;
    return (unsigned)tag < TN_TAG_COUNT && tags[argument->type] >> tag & 1;
}

/* What is noted of a call's tensors while they are checked. */
typedef struct Survey {
    TnDtypeSet value_dtypes; /* of the tensors that follow the key */
    TnSpan *spans, *next;    /* of the contiguous ones so far, with room for TN_MAX_ARGS */
} Survey;

/* For a tensor that is not simply contiguous. */
__attribute__((noinline)) static bool check_memory(TnKernelContext *ctx, TnCall *call,
                                                   const TnArgument *argument,
                                                   const TnTensor *tensor) {
    call->plain = false;
    TN_CHECK(ctx, tensor, "expected Tensor, found None");
    TN_TRY(tn_check_layout(ctx, tensor));
    bool gets_data = argument->flags & TN_ARG_OUT && tensor->dynamism == TN_DYNAMIC_UNBOUND;
    TN_CHECK(ctx, tensor->data || call->planning || gets_data || tn_numel(tensor) == 0,
             "the tensor has elements but no data");
    return true;
}

/* Outs come last, so each need only be compared with the tensors before it. */
static inline void note_span(TnCall *call, Survey *survey, const TnArgument *argument,
                             TnSpan span) {
    if (tn_is_written(argument)) {
        call->plain &= !(argument->flags & TN_ARG_IN_PLACE);
        for (const TnSpan *earlier = survey->spans; earlier < survey->next; earlier++)
            if (TN_UNLIKELY(tn_spans_overlap(*earlier, span)))
                call->plain = false;
    }
    *survey->next++ = span;
}

__attribute__((always_inline)) static inline bool check_tensor(TnKernelContext *ctx, TnCall *call,
                                                               Survey *survey,
                                                               const TnArgument *argument,
                                                               const TnTensor *tensor) {
    const size_t bytes = tensor ? tn_contiguous_bytes(tensor) : 0;
    if (TN_UNLIKELY(bytes == 0))
        TN_TRY(check_memory(ctx, call, argument, tensor) && tensor);
    else
        note_span(call, survey, argument,
                  (TnSpan){(uintptr_t)tensor->data, (uintptr_t)tensor->data + bytes});
#ifdef TN_FLOAT32_ONLY
    if (tensor->dtype != TN_FLOAT32)
        return tn_fail(ctx, TN_UNSUPPORTED, "this build has only float32, found %s",
                       tn_dtype_name(tensor->dtype));
#endif
    if (!argument->dtypes)
        survey->value_dtypes |= TN_ONLY(tensor->dtype);
    else
        TN_CHECK(ctx, tn_dtype_in(tensor->dtype, argument->dtypes), "expected %s, found %s",
                 tn_dtypes_text(argument->dtypes).chars, tn_dtype_name(tensor->dtype));
    return true;
}

/* A list can be of any length, so its spans are not kept. Adds to the set `*value_dtypes`. */
__attribute__((noinline)) static bool check_tensor_list(TnKernelContext *ctx, TnCall *call,
                                                        const TnArgument *argument,
                                                        TnTensorList list,
                                                        TnDtypeSet *value_dtypes) {
    call->plain = false;
    for (size_t i = 0; i < list.count; i++) {
        TnSpan span;
        Survey survey = {0, &span, &span};
        if (list.items[i] || argument->type != TN_TYPE_OPTIONAL_TENSOR_LIST)
            TN_TRY(check_tensor(ctx, call, &survey, argument, list.items[i]));
        *value_dtypes |= survey.value_dtypes;
    }
    return true;
}

static inline bool check_constant(TnKernelContext *ctx, const TnCall *call,
                                  const TnArgument *argument, const TnValue *value) {
    if (TN_UNLIKELY(!accepts_tag(argument, value->tag))) {
        TN_CHECK(ctx, argument->type != TN_TYPE_GENERATOR,
                 "expected None, since operators draw from the context's stream");
        TN_CHECK(ctx, value->tag == TN_TAG_NONE && argument->flags & TN_ARG_OUT && call->planning,
                 "expected %s%s, found %s", type_name(argument->type),
                 argument->flags & TN_ARG_OPTIONAL ? " or None" : "", tn_tag_name(value->tag));
    }
    if (argument->type == TN_TYPE_DTYPE && value->tag == TN_TAG_INT)
        TN_CHECK(ctx,
                 (uint64_t)value->integer < TN_DTYPE_LIMIT && TN_EVERY_DTYPE >> value->integer & 1,
                 "ScalarType %" PRId64 " is not a supported dtype", value->integer);
    if (argument->type == TN_TYPE_MEMORY_FORMAT && value->tag == TN_TAG_INT)
        TN_CHECK(ctx, (uint64_t)value->integer <= TN_CHANNELS_LAST_3D,
                 "%" PRId64 " is not a MemoryFormat", value->integer);
    return true;
}

static inline bool check_value(TnKernelContext *ctx, TnCall *call, Survey *survey,
                               const TnArgument *argument, const TnValue *value) {
    if (value->tag == TN_TAG_TENSOR && argument->type == TN_TYPE_TENSOR)
        return check_tensor(ctx, call, survey, argument, value->tensor);
    TN_TRY(check_constant(ctx, call, argument, value));
    if (value->tag != TN_TAG_TENSOR_LIST)
        return true;
    TnDtypeSet dtypes = 0;
    TN_TRY(check_tensor_list(ctx, call, argument, value->tensors, &dtypes));
    survey->value_dtypes |= dtypes;
    return true;
}

static inline bool check_arguments(TnKernelContext *ctx, TnCall *call, Survey *survey,
                                   size_t count) {
    const TnSchema *schema = call->kernel->schema;
    if (TN_UNLIKELY(count != schema->arg_count)) {
        TN_CHECK(ctx, count > schema->arg_count,
                 "expected %d arguments, found %zu: '%s' is missing", schema->arg_count, count,
                 schema->args[count].name);
        return tn_fail(ctx, TN_INVALID_ARGUMENT,
                       "expected %d arguments, found %zu: the schema is %s", schema->arg_count,
                       count, schema->text);
    }
    const TnArgument *argument = schema->args;
    for (const TnValue *value = call->args; count-- > 0; value++, argument++)
        if (!check_value(ctx, call, survey, argument, value))
            return tn_fail_in_argument(ctx, argument);
    return true;
}

static inline TnDtype key_dtype(const TnSchema *schema, const TnValue *args) {
    if (schema->key == TN_NO_KEY)
        return TN_NO_DTYPE;
    TnTensorList tensors = tn_tensors_in(&args[schema->key]);
    for (size_t i = 0; i < tensors.count; i++)
        if (tensors.items[i])
            return tensors.items[i]->dtype;
    return TN_NO_DTYPE;
}

TnDtype tn_key_dtype(const TnSchema *schema, const TnValue *args) {
    return key_dtype(schema, args);
}

/* Blames the key if no kernel has its dtype, and otherwise the first value tensor of another. */
__attribute__((cold)) static bool fail_without_kernel(TnKernelContext *ctx, const TnCall *call,
                                                      TnDtype key) {
    const TnSchema *schema = call->kernel->schema;
    const TnArgument *key_argument = &schema->args[schema->key];
    TnDtypeSet served = tn_kernel_dtypes(call->kernel);
    for (int i = 0; i < schema->arg_count && tn_dtype_in(key, served); i++) {
        TnTensorList tensors = tn_tensors_in(&call->args[i]);
        for (size_t item = 0; item < tensors.count && !schema->args[i].dtypes; item++) {
            const TnTensor *tensor = tensors.items[item];
            if (!tensor || tensor->dtype == key)
                continue;
            tn_fail(ctx, TN_INVALID_ARGUMENT, "expected dtype %s like '%s', found %s",
                    tn_dtype_name(key), key_argument->name, tn_dtype_name(tensor->dtype));
            return tn_fail_in_argument(ctx, &schema->args[i]);
        }
    }
    tn_fail(ctx, TN_NOT_FOUND, "expected dtype %s, found %s", tn_dtypes_text(served).chars,
            tn_dtype_name(key));
    return tn_fail_in_argument(ctx, key_argument);
}

bool tn_check_call(TnKernelContext *ctx, TnCall *call, size_t count) {
    TnSpan spans[TN_MAX_ARGS];
    Survey survey = {0, spans, spans};
    call->plain = true;
    TN_TRY(check_arguments(ctx, call, &survey, count));
    TnDtype key = key_dtype(call->kernel->schema, call->args);
    if (key == TN_NO_DTYPE)
        return true;
    bool mixed = survey.value_dtypes & ~TN_ONLY(key);
    /* A kernel that mixes dtypes need not know uint16, unless it names that too. */
    TnDtypeSet needed = TN_ONLY(key) | (survey.value_dtypes & TN_ONLY(TN_UINT16));
    const TnKernel *kernel = call->kernel;
    while (kernel &&
           !((kernel->dtypes & needed) == needed && (!mixed || kernel->flags & TN_KERNEL_MIXED)))
        kernel = kernel->next;
    if (!kernel)
        return fail_without_kernel(ctx, call, key);
    call->kernel = kernel;
    return true;
}

TnDtypeSet tn_kernel_dtypes(const TnKernel *kernel) {
    TnDtypeSet dtypes = 0;
    for (; kernel; kernel = kernel->next)
        dtypes |= kernel->dtypes;
    return dtypes;
}
