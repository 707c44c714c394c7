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

static bool check_tensor(TnKernelContext *ctx, const TnArgument *argument, const TnTensor *tensor,
                         bool planning) {
    TN_CHECK(ctx, tensor, "expected Tensor, found None");
    TN_TRY(tn_check_layout(ctx, tensor));
#ifdef TN_FLOAT32_ONLY
    if (tensor->dtype != TN_FLOAT32)
        return tn_fail(ctx, TN_UNSUPPORTED, "this build has only float32, found %s",
                       tn_dtype_name(tensor->dtype));
#endif
    TN_CHECK(ctx, !argument->dtypes || tn_dtype_in(tensor->dtype, argument->dtypes),
             "expected %s, found %s", tn_dtypes_text(argument->dtypes).chars,
             tn_dtype_name(tensor->dtype));
    bool gets_data = argument->flags & TN_ARG_OUT && tensor->dynamism == TN_DYNAMIC_UNBOUND;
    TN_CHECK(ctx, tensor->data || planning || gets_data || tn_numel(tensor) == 0,
             "the tensor has elements but no data");
    return true;
}

static bool check_value(TnKernelContext *ctx, const TnArgument *argument, const TnValue *value,
                        bool planning) {
    if (planning && argument->flags & TN_ARG_OUT && value->tag == TN_TAG_NONE)
        return true;
    TN_CHECK(ctx,
             (unsigned)value->tag < TN_TAG_COUNT && tn_accepted_tags(argument) >> value->tag & 1,
             "expected %s%s, found %s", type_name(argument->type),
             argument->flags & TN_ARG_OPTIONAL ? " or None" : "", tn_tag_name(value->tag));
    if (value->tag == TN_TAG_INT && argument->type == TN_TYPE_DTYPE)
        TN_CHECK(ctx,
                 (uint64_t)value->integer < TN_DTYPE_LIMIT && TN_EVERY_DTYPE >> value->integer & 1,
                 "ScalarType %" PRId64 " is not a supported dtype", value->integer);
    if (value->tag == TN_TAG_INT && argument->type == TN_TYPE_MEMORY_FORMAT)
        TN_CHECK(ctx, (uint64_t)value->integer <= TN_CHANNELS_LAST_3D,
                 "%" PRId64 " is not a MemoryFormat", value->integer);

    TnTensorList tensors = tn_tensors_in(value);
    for (size_t i = 0; i < tensors.count; i++)
        if (tensors.items[i] || argument->type != TN_TYPE_OPTIONAL_TENSOR_LIST)
            TN_TRY(check_tensor(ctx, argument, tensors.items[i], planning));
    return true;
}

static bool check_arguments(TnKernelContext *ctx, const TnSchema *schema, const TnValue *args,
                            size_t count, bool planning) {
    TN_CHECK(ctx, count >= schema->arg_count, "expected %d arguments, found %zu: '%s' is missing",
             schema->arg_count, count, schema->args[count].name);
    TN_CHECK(ctx, count == schema->arg_count, "expected %d arguments, found %zu: the schema is %s",
             schema->arg_count, count, schema->text);
    for (size_t i = 0; i < count; i++)
        if (!check_value(ctx, &schema->args[i], &args[i], planning))
            return tn_fail_in_argument(ctx, &schema->args[i]);
    return true;
}

TnDtype tn_key_dtype(const TnSchema *schema, const TnValue *args) {
    if (schema->key == TN_NO_KEY)
        return TN_NO_DTYPE;
    TnTensorList tensors = tn_tensors_in(&args[schema->key]);
    for (size_t i = 0; i < tensors.count; i++)
        if (tensors.items[i])
            return tensors.items[i]->dtype;
    return TN_NO_DTYPE;
}

/* The first value tensor whose dtype is not the key's, and the argument that holds it. */
static const TnTensor *find_mixed(const TnSchema *schema, const TnValue *args, TnDtype key,
                                  const TnArgument **holder) {
    for (int i = 0; i < schema->arg_count; i++) {
        TnTensorList tensors = tn_tensors_in(&args[i]);
        *holder = &schema->args[i];
        for (size_t item = 0; item < tensors.count && !(*holder)->dtypes; item++)
            if (tensors.items[item] && tensors.items[item]->dtype != key)
                return tensors.items[item];
    }
    return NULL;
}

const TnKernel *tn_check_call(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args,
                              size_t count, bool planning) {
    const TnSchema *schema = kernel->schema;
    if (!check_arguments(ctx, schema, args, count, planning))
        return NULL;
    TnDtype key = tn_key_dtype(schema, args);
    if (key == TN_NO_DTYPE)
        return kernel;

    const TnArgument *holder = NULL, *key_argument = &schema->args[schema->key];
    const TnTensor *mixed = find_mixed(schema, args, key, &holder);
    for (const TnKernel *candidate = kernel; candidate; candidate = candidate->next)
        if (tn_dtype_in(key, candidate->dtypes) && (!mixed || candidate->flags & TN_KERNEL_MIXED))
            return candidate;

    if (mixed && tn_dtype_in(key, tn_kernel_dtypes(kernel))) {
        tn_fail(ctx, TN_INVALID_ARGUMENT, "expected dtype %s like '%s', found %s",
                tn_dtype_name(key), key_argument->name, tn_dtype_name(mixed->dtype));
        tn_fail_in_argument(ctx, holder);
    } else {
        tn_fail(ctx, TN_NOT_FOUND, "expected dtype %s, found %s",
                tn_dtypes_text(tn_kernel_dtypes(kernel)).chars, tn_dtype_name(key));
        tn_fail_in_argument(ctx, key_argument);
    }
    return NULL;
}

TnDtypeSet tn_kernel_dtypes(const TnKernel *kernel) {
    TnDtypeSet dtypes = 0;
    for (; kernel; kernel = kernel->next)
        dtypes |= kernel->dtypes;
    return dtypes;
}
