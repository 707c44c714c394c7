/* Operators and kernels as constant data. tenon-gen writes these; any thread may read them. */
#ifndef TENON_SCHEMA_H
#define TENON_SCHEMA_H

#include "tenon/shape.h"

TN_BEGIN_DECLS

#define TN_MAX_ARGS 32

/* Outs that a schema may name one by one. A list of outs may be of any length. */
#define TN_MAX_OUTS 8

/* The types of PyTorch's schema language. SymInt is int. */
typedef enum TnType {
    TN_TYPE_NONE, /* only as a result: the operator returns its outs, or nothing */
    TN_TYPE_BOOL,
    TN_TYPE_INT,
    TN_TYPE_FLOAT,
    TN_TYPE_STRING,
    TN_TYPE_TENSOR,
    TN_TYPE_BOOL_LIST,
    TN_TYPE_INT_LIST,
    TN_TYPE_FLOAT_LIST,
    TN_TYPE_TENSOR_LIST,
    TN_TYPE_OPTIONAL_TENSOR_LIST,
    TN_TYPE_SCALAR,
    TN_TYPE_DTYPE,
    TN_TYPE_MEMORY_FORMAT,
    TN_TYPE_GENERATOR /* always None */
} TnType;

enum TnArgumentFlags {
    TN_ARG_OPTIONAL = 1, /* may be None */
    TN_ARG_KEYWORD = 2,  /* stands after the `*` */
    TN_ARG_OUT = 4,      /* only written, and resized to fit: a keyword `Tensor(a!)` */
    TN_ARG_IN_PLACE = 8  /* read and written: any other `Tensor(a!)` */
};

typedef struct TnArgument {
    const char *name;
    const TnValue *default_value; /* NULL if it has none */
    TnDtypeSet dtypes;            /* fixed for masks, indices and the like; 0 follows the key */
    uint8_t type;                 /* a TnType */
    uint8_t flags;                /* TnArgumentFlags */
    uint8_t list_size;            /* the 2 of `int[2]`, or 0 */
} TnArgument;

/* An operator's `traits`. From TN_OP_ELEMENTWISE on, they are promises to the optimiser. */
enum TnSchemaFlags {
    TN_OP_PRIMITIVE = 1,      /* its kernel gets the arguments as they are, never staged */
    TN_OP_DATA_DEPENDENT = 2, /* the shape of its out, or the number it returns, depends on data */
    TN_OP_RANDOM = 4,         /* it draws from the context's random state */
    /* Its out has the inputs' broadcast shape. Implies TN_OP_KEEPS_LAYOUT and TN_OP_IN_PLACE. */
    TN_OP_ELEMENTWISE = 8,
    TN_OP_PURE = 16, /* its results depend only on its arguments, and it does nothing else */
    TN_OP_KEEPS_LAYOUT = 32, /* it is fastest when its out's dimensions lie in its input's order */
    TN_OP_IN_PLACE = 64,     /* it is no slower with an input for its first out */
    TN_OP_UPDATE = 128,      /* with its first argument for its out, it writes only what changes */
    TN_OP_COPY = 256,        /* its out equals its first argument, if they have one dtype */
    TN_OP_RESHAPE = 512,     /* its out has its first argument's elements, in row-major order */
    /* Only built-ins have the rest. */
    TN_OP_VIEW = 1024,    /* its out can be its first argument with other strides */
    TN_OP_SELECTS = 2048, /* its out has elements of its first argument, picked by place or order */
    TN_OP_CONTINUOUS = 4096 /* a small change to its float inputs changes its outs little */
};

#define TN_NO_KEY (-1)

struct TnSchema {
    const char *name; /* "aten::add.out" */
    const char *text; /* the whole schema, as PyTorch prints it */
    const TnArgument *args;
    TnShapeFunction *shape; /* NULL if the kernel resizes its own outs */
    uint8_t arg_count;
    uint8_t out_count; /* the last this many arguments are outs; a list counts as one */
    int8_t key;        /* the argument whose dtype selects the kernel, or TN_NO_KEY */
    uint8_t result;    /* the TnType of a returned value */
    uint16_t flags;    /* TnSchemaFlags */
    uint16_t op;       /* a built-in's number, which may change with any release; 0 for others */
};

/* What a kernel can cope with. Calls are adapted for kernels that do not declare these. */
enum TnKernelFlags {
    TN_KERNEL_STRIDED = 1,  /* tensors of any strides, and inputs that are yet to be broadcast */
    TN_KERNEL_MIXED = 2,    /* value tensors and outs whose dtype is not the key's */
    TN_KERNEL_ALIASED = 4,  /* an out that is exactly one of the inputs */
    TN_KERNEL_OVERRIDE = 8, /* not an ability: it takes the place of an earlier kernel */
    TN_KERNEL_BUILT_IN = 16 /* nor this: it is the library's own */
};

/* The dtypes of a fallback kernel, which serves those that no other kernel claims. */
#define TN_ANY_DTYPE UINT32_MAX

typedef bool TnBoxedKernel(TnKernelContext *ctx, const TnValue *args, TnValue *result);

struct TnKernel {
    const TnSchema *schema;
    const char *name;   /* of the C function */
    const char *source; /* the YAML file that declared it */
    TnBoxedKernel *run;
    const TnKernel *next; /* of the same operator: it gets the calls that this one cannot take */
    TnDtypeSet dtypes;    /* of the key */
    unsigned flags;       /* TnKernelFlags */
};

TN_END_DECLS
#endif
