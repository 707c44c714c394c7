/* What a YAML file declares, once it has been read and checked. */
#ifndef TENON_CODEGEN_MODEL_H
#define TENON_CODEGEN_MODEL_H

#include "codegen/node.h"
#include "tenon/schema.h"

typedef struct Argument {
    const char *name;
    const char *c_name; /* safe as a parameter in C and C++ */
    const TnValue *default_value;
    TnType type;
    TnDtypeSet dtypes;
    unsigned flags; /* TnArgumentFlags */
    int list_size;
} Argument;

typedef struct Schema {
    const char *name; /* "aten::add.out" */
    const char *text; /* spaced as PyTorch prints it */
    Argument *args;
    int arg_count;
    int out_count;
    TnType result;
    bool is_functional; /* it returns a tensor that is none of its arguments */
} Schema;

typedef struct Kernel {
    const char *name;
    Position at;
    TnDtypeSet dtypes;
    unsigned flags; /* TnKernelFlags */
} Kernel;

typedef struct Operator {
    const Node *entry;
    Position at;
    const struct Operator *builtin; /* the built-in operator that this one adds kernels to */
    Schema schema;
    const char *c_name;     /* of its typed entry point */
    const char *shape;      /* NULL if it has none */
    const char *chain_step; /* the operation of tenon::chain that it equals, or NULL */
    bool is_in_library;
    int number; /* its place in ops.yaml, from 1; 0 if it has none */
    int key;
    unsigned traits; /* TnSchemaFlags */
    Kernel *kernels; /* in the order of registration */
    size_t kernel_count;
} Operator;

typedef struct OperatorFile {
    Operator *operators;
    size_t count;
    Table by_name;
    Table symbols;   /* the C names in use */
    bool is_library; /* it declares the built-in operators themselves */
} OperatorFile;

static inline bool tn_is_tensor_type(TnType type) {
    return type == TN_TYPE_TENSOR || type == TN_TYPE_TENSOR_LIST ||
           type == TN_TYPE_OPTIONAL_TENSOR_LIST;
}

static inline bool tn_is_override(const Kernel *kernel) {
    return kernel->flags & TN_KERNEL_OVERRIDE;
}

/* Overrides come last, so the first kernel tells whether the operator has any of its own. */
static inline bool tn_has_entry_point(const Operator *op) {
    return !op->builtin && op->kernel_count > 0 && !tn_is_override(&op->kernels[0]);
}

#endif
