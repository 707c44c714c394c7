/* Checking boxed arguments against a schema, and choosing the kernel for them. */
#ifndef TENON_REGISTRY_ARGUMENTS_H
#define TENON_REGISTRY_ARGUMENTS_H

#include "runtime/values.h"
#include "tenon/call.h"

/* A call on its way to the kernel, and what the steps so far have found. */
typedef struct TnCall {
    const TnKernel *kernel;
    const TnValue *args;
    bool planning;    /* outs may be None, and tensors need no data */
    bool plain;       /* every tensor is contiguous and the outs lie apart: nothing needs staging */
    TnIntList common; /* the sizes to stretch the inputs to, if `items` is not NULL */
} TnCall;

/* Checks every argument, and moves `kernel` on to the first that takes their dtypes. */
bool tn_check_call(TnKernelContext *ctx, TnCall *call, size_t count);

/* Says which argument the current failure is about. Returns false. */
bool tn_fail_in_argument(TnKernelContext *ctx, const TnArgument *argument) __attribute__((cold));

#endif
