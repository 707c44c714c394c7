/* Questions about boxed values and the arguments that they stand for. */
#ifndef TENON_RUNTIME_VALUES_H
#define TENON_RUNTIME_VALUES_H

#include "tenon/schema.h"

static inline bool tn_is_number_tag(TnTag tag) {
    return tag == TN_TAG_BOOL || tag == TN_TAG_INT || tag == TN_TAG_FLOAT;
}

/* The tensors in a value: its list, itself, or none. Items may be NULL. */
static inline TnTensorList tn_tensors_in(const TnValue *value) {
    if (value->tag == TN_TAG_TENSOR_LIST)
        return value->tensors;
    return (TnTensorList){&value->tensor, value->tag == TN_TAG_TENSOR};
}

static inline bool tn_is_written(const TnArgument *argument) {
    return argument->flags & (TN_ARG_OUT | TN_ARG_IN_PLACE);
}

#endif
