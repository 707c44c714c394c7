/* The built-in operators that the passes know by name. */
#ifndef TENON_INTERPRETER_PASSES_OPERATORS_H
#define TENON_INTERPRETER_PASSES_OPERATORS_H

#include "tenon/registry.h"

enum TnOpTraits {
    TN_IS_VIEW = 1,      /* its result can be a view of its first argument */
    TN_IS_COPY = 2,      /* it changes nothing, unless its out has another dtype */
    TN_KEEPS_LAYOUT = 4, /* it is fastest when its out is laid out as its input is */
    TN_MAY_REUSE = 8,    /* it is as fast with an input for its out */
    TN_IS_UPDATE = 16,   /* with its first argument for its out, it writes only what changes */
    TN_IS_POINTWISE = TN_KEEPS_LAYOUT | TN_MAY_REUSE
};

#define TN_KNOWN_OPS(X)                                                                            \
    X(RESHAPE, "aten::view_copy.out", TN_IS_VIEW)                                                  \
    X(PERMUTE, "aten::permute_copy.out", TN_IS_VIEW)                                               \
    X(TRANSPOSE, "aten::transpose_copy.int_out", TN_IS_VIEW)                                       \
    X(EXPAND, "aten::expand_copy.out", TN_IS_VIEW)                                                 \
    X(SLICE, "aten::slice_copy.Tensor_out", TN_IS_VIEW)                                            \
    X(SELECT, "aten::select_copy.int_out", TN_IS_VIEW)                                             \
    X(SQUEEZE, "aten::squeeze_copy.dims_out", TN_IS_VIEW)                                          \
    X(UNSQUEEZE, "aten::unsqueeze_copy.out", TN_IS_VIEW)                                           \
    X(SPLIT, "aten::split_with_sizes_copy.out", 0)                                                 \
    X(AS_STRIDED, "aten::as_strided_copy.out", 0)                                                  \
    X(CLONE, "aten::clone.out", TN_IS_COPY)                                                        \
    X(ALIAS, "aten::alias_copy.out", TN_IS_COPY)                                                   \
    X(DETACH, "aten::detach_copy.out", TN_IS_COPY)                                                 \
    X(LIFT, "aten::lift_fresh_copy.out", TN_IS_COPY)                                               \
    X(CAST, "aten::_to_copy.out", TN_IS_COPY)                                                      \
    X(CLONE_ORDERED, "dim_order_ops::_clone_dim_order.out", TN_IS_COPY)                            \
    X(CAST_ORDERED, "dim_order_ops::_to_dim_order_copy.out", TN_IS_COPY)                           \
    X(COPY, "aten::copy.out", 0)                                                                   \
    X(COPY_IN_PLACE, "aten::copy_", 0)                                                             \
    X(SIZE, "aten::sym_size.int", 0)                                                               \
    X(NUMEL, "aten::sym_numel", 0)                                                                 \
    X(FULL_LIKE, "aten::full_like.out", 0)                                                         \
    X(PAD, "aten::constant_pad_nd.out", TN_KEEPS_LAYOUT)                                           \
    X(CAT, "aten::cat.out", TN_KEEPS_LAYOUT)                                                       \
    X(ADD, "aten::add.out", TN_IS_POINTWISE)                                                       \
    X(ADD_SCALAR, "aten::add.Scalar_out", TN_IS_POINTWISE)                                         \
    X(SUB, "aten::sub.out", TN_IS_POINTWISE)                                                       \
    X(SUB_SCALAR, "aten::sub.Scalar_out", TN_IS_POINTWISE)                                         \
    X(MUL, "aten::mul.out", TN_IS_POINTWISE)                                                       \
    X(MUL_SCALAR, "aten::mul.Scalar_out", TN_IS_POINTWISE)                                         \
    X(DIV, "aten::div.out", TN_IS_POINTWISE)                                                       \
    X(DIV_SCALAR, "aten::div.Scalar_out", TN_IS_POINTWISE)                                         \
    X(POW_SCALAR, "aten::pow.Tensor_Scalar_out", TN_IS_POINTWISE)                                  \
    X(RSQRT, "aten::rsqrt.out", TN_IS_POINTWISE)                                                   \
    X(RELU, "aten::relu.out", TN_IS_POINTWISE)                                                     \
    X(HARDTANH, "aten::hardtanh.out", TN_IS_POINTWISE)                                             \
    X(CLAMP, "aten::clamp.out", TN_IS_POINTWISE)                                                   \
    X(GELU, "aten::gelu.out", TN_IS_POINTWISE)                                                     \
    X(SILU, "aten::silu.out", TN_IS_POINTWISE)                                                     \
    X(SIGMOID, "aten::sigmoid.out", TN_IS_POINTWISE)                                               \
    X(TANH, "aten::tanh.out", TN_IS_POINTWISE)                                                     \
    X(WHERE, "aten::where.self_out", TN_IS_POINTWISE)                                              \
    X(EQUALS_SCALAR, "aten::eq.Scalar_out", TN_IS_POINTWISE)                                       \
    X(NOT, "aten::logical_not.out", TN_IS_POINTWISE)                                               \
    X(ANY, "aten::any.out", 0)                                                                     \
    X(MEAN, "aten::mean.out", 0)                                                                   \
    X(SOFTMAX, "aten::_softmax.out", TN_MAY_REUSE)                                                 \
    X(BATCH_NORM, "aten::_native_batch_norm_legit_no_training.out", TN_IS_POINTWISE)               \
    X(MAX_POOL_WITH_INDICES, "aten::max_pool2d_with_indices.out", TN_KEEPS_LAYOUT)                 \
    X(MM, "aten::mm.out", 0)                                                                       \
    X(BMM, "aten::bmm.out", 0)                                                                     \
    X(ADDMM, "aten::addmm.out", 0)                                                                 \
    X(LINEAR, "aten::linear.out", 0)                                                               \
    X(CONVOLUTION, "aten::convolution.out", 0)                                                     \
    X(PACK, "tenon::pack_weight.out", 0)                                                           \
    X(PACKED_LINEAR, "tenon::linear.out", 0)                                                       \
    X(PACKED_CONVOLUTION, "tenon::convolution.out", 0)                                             \
    X(ATTENTION, "tenon::attention.out", 0)                                                        \
    X(HIDING_ATTENTION, "tenon::attention.hidden_out", 0)                                          \
    X(CHAIN, "tenon::chain.out", TN_IS_POINTWISE)                                                  \
    X(RMS_NORM, "tenon::rms_norm.out", 0)                                                          \
    X(MAX_POOL, "tenon::max_pool2d.out", TN_KEEPS_LAYOUT)

#define TN_OP_CONSTANT(op, name, traits) OP_##op,

typedef enum TnOp {
    OP_USERS, /* a custom operator or an override: it always runs, and is never looked into */
    OP_OTHER, /* any other built-in */
    TN_KNOWN_OPS(TN_OP_CONSTANT) OP_COUNT
} TnOp;

/* Which built-in operator `name` is, and its TnOpTraits. */
TnOp tn_op_named(const char *name, unsigned *traits);

/* For a known operator. */
const char *tn_op_name(TnOp op);

#endif
