/*
 * Shape functions: the first step of a call, which validates the arguments and describes the
 * outs. They are pure, and see the arguments as the caller gave them, with any strides. They read
 * no tensor data unless their operator is marked data-dependent, and must allow for outs that are
 * None.
 */
#ifndef TENON_SHAPE_H
#define TENON_SHAPE_H

#include "tenon/tensor.h"

TN_BEGIN_DECLS

typedef struct TnSchema TnSchema;

/* What one out will be. */
typedef struct TnOutSpec {
    TnDtype dtype;      /* the natural one */
    TnDtypeSet accepts; /* those that the out may have */
    TnShape shape;
    bool has_strides; /* the arguments ask for a layout, for whoever allocates the out */
    bool broadcasts;  /* of the first out: a kernel that does not take strides gets the inputs
                         stretched to its shape */
    int64_t strides[TN_MAX_RANK];
} TnOutSpec;

typedef struct TnPlan {
    const TnSchema *schema;
    TnOutSpec *outs; /* the caller's array */
    size_t capacity; /* its length */
    size_t count;    /* outs of this call. For a list, the shape function sets it, and describes
                        them only if it is within `capacity`. */
    size_t scratch;  /* a bound, for the context's instruction set and threads */
} TnPlan;

/* `args` have the types that the schema names. Returns false on failure. */
typedef bool TnShapeFunction(TnKernelContext *ctx, const TnValue *args, TnPlan *plan);

/*
 * Describes out number `index`, which then accepts `dtype` alone; widen `accepts` in the returned
 * spec to allow more. The call refuses sizes that are negative, too many or too large.
 */
static inline TnOutSpec *tn_plan_out(TnPlan *plan, size_t index, TnDtype dtype, TnIntList sizes) {
    TnOutSpec *out = &plan->outs[index];
    out->dtype = dtype;
    out->accepts = TN_ONLY(dtype);
    out->has_strides = out->broadcasts = false;
    out->shape.rank = sizes.count > TN_MAX_RANK ? TN_MAX_RANK + 1 : (int)sizes.count;
    for (size_t dim = 0; dim < sizes.count && dim < TN_MAX_RANK; dim++)
        out->shape.sizes[dim] = sizes.items[dim];
    return out;
}

/* Accounts for one tn_scratch() of `count` times `size` bytes. Saturates on overflow. */
TN_API void tn_plan_scratch(TnPlan *plan, int64_t count, size_t size);

/* Stock shape functions, for operators with one out. */

/* The first argument's shape and dtype. Other tensors are the kernel's to check. */
TN_API TnShapeFunction tn_same_shape;

/* The first argument's shape. Integers and bools give float32, and any float out is accepted. */
TN_API TnShapeFunction tn_unary_float_shape;

/* The tensor inputs' common shape, to which they are stretched, and any dtype that holds theirs. */
TN_API TnShapeFunction tn_broadcast_shape;

TN_END_DECLS
#endif
