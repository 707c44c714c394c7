/* Checking boxed arguments against a schema, and choosing the kernel for them. */
#ifndef TENON_REGISTRY_ARGUMENTS_H
#define TENON_REGISTRY_ARGUMENTS_H

#include "tenon/call.h"

/* The tensors in a value: its list, itself, or none. Items may be NULL. */
static inline TnTensorList tn_tensors_in(const TnValue *value) {
    if (value->tag == TN_TAG_TENSOR_LIST)
        return value->tensors;
    return (TnTensorList){&value->tensor, value->tag == TN_TAG_TENSOR};
}

static inline bool tn_is_written(const TnArgument *argument) {
    return argument->flags & (TN_ARG_OUT | TN_ARG_IN_PLACE);
}

/* The tags that an argument accepts, one bit each. */
static inline unsigned tn_accepted_tags(const TnArgument *argument) {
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
    };
    return tags[argument->type] | (argument->flags & TN_ARG_OPTIONAL ? 1U << TN_TAG_NONE : 0);
}

/*
 * Checks every argument, then gives the first kernel from `kernel` on that takes their dtypes, or
 * NULL on failure. When `planning`, outs may be None and tensors need no data.
 */
const TnKernel *tn_check_call(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args,
                              size_t count, bool planning);

/* Says which argument the current failure is about. Returns false. */
bool tn_fail_in_argument(TnKernelContext *ctx, const TnArgument *argument) __attribute__((cold));

#endif
