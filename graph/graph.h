/*
 * A model as a graph of calls. Every variable is assigned once, and nothing is mutated: a mutable
 * buffer enters as one variable and leaves as another. A rewrite therefore only has to compute the
 * same value, and whatever else uses the old nodes keeps them alive.
 *
 * All nodes stand in one list, in the order in which they run. A branch or the body of a loop is a
 * region: a stretch of that list from an opening node to a yield. A region reads only constants and
 * its own variables. What it needs from outside, its opening node captures and hands on as a
 * parameter, so no pattern can match across the border.
 *
 * A function that makes a variable or a node returns NULL if it fails, if an operator that it needs
 * is not registered, or if an argument is NULL. A rewrite then stops, with the graph still sound.
 * One thread at a time may use a graph.
 */
#ifndef TENON_GRAPH_GRAPH_H
#define TENON_GRAPH_GRAPH_H

#include "runtime/match.h"
#include "runtime/slab.h"
#include "runtime/values.h"
#include "tenon/call.h"
#include "tenon/ops_names.h"
#include "tenon/precision.h"
#include "tenon/registry.h"

typedef struct TnBuffer TnBuffer;
typedef struct TnNode TnNode;
typedef struct TnPackedSet TnPackedSet;
typedef struct TnRegion TnRegion;
typedef struct TnVar TnVar;

/* The position of the tensor that an operator's traits speak of. */
enum { TN_SELF };

/* The memory of a computed constant, which its views share. */
typedef struct TnHeld {
    void *memory; /* NULL once it is freed */
    size_t size;
    size_t users;
    struct TnHeld *next;
} TnHeld;

/* A size or an int that may differ between runs. See symbols.h. */
typedef struct TnSymbol {
    struct TnSymbol *parent;
    bool is_known;
    int64_t value;
} TnSymbol;

struct TnVar {
    TnValue value;      /* a tensor is at its largest, and has data only if it is constant */
    TnVar **items;      /* of a tensor list, or of an int list that is not constant at first */
    TnNode *producer;   /* NULL for inputs, states and constants */
    TnRegion *region;   /* where it can be read; NULL for the top level */
    TnVar *parameter;   /* what stands for it in the latest region to capture it */
    TnVar *replacement; /* which later nodes will use instead */
    TnVar **updates;    /* the in-place argument of its producer that it is the new value of */
    TnSymbol *symbols;  /* one for each dimension of a tensor; otherwise one */
    TnHeld *held;
    uint32_t uses;
    bool constant;
    bool dynamic; /* a tensor whose sizes are only bounds */
    bool
        unbounded; /* a dynamic tensor whose sizes are not even that. No pass looks at its calls. */

    /* Decided in graph/memory/. */
    TnBuffer *buffer;    /* what a tensor lies in, unless it is a constant */
    TnBuffer *spare;     /* where a reshape puts a copy in a run that allows it no view */
    size_t offset;       /* within `buffer` */
    const TnNode *whole; /* a `cat` whose result it is a part of, from index `start` */
    int64_t start;
    uint32_t last_use;
    uint8_t view_depth; /* how many views lie between it and its buffer */
    bool moves;         /* a view whose address and strides each run works out */
    bool contiguous;    /* whatever its shape turns out to be */

    uint32_t number; /* 0, until whoever lowers the graph numbers its variables */
};

typedef struct TnVarList {
    TnVar **items;
    size_t count;
} TnVarList;

#define TN_VARS(...) ((TnVarList){(TnVar *[]){__VA_ARGS__}, TN_COUNT(((TnVar *[]){__VA_ARGS__}))})

typedef enum TnNodeKind {
    TN_NODE_CALL,
    TN_NODE_THEN, /* opens a region that runs if its operand is true */
    TN_NODE_ELSE, /* opens the region that runs otherwise, straight after that one */
    TN_NODE_LOOP, /* opens a region that repeats. Its operands start the carried values. */
    TN_NODE_YIELD /* ends a region. Its operands are the results and, in a loop, whether to stop. */
} TnNodeKind;

/* The arguments of a node that is not a call. Each is a list, of tensors and numbers alike. */
enum { BORDER_OPERANDS, BORDER_CAPTURES, BORDER_OUTS };

struct TnNode {
    TnNodeKind kind;
    const TnKernel *kernel;
    TnOp op;         /* OP_NONE unless it calls a built-in kernel, and passes may look into that */
    unsigned traits; /* the TnSchemaFlags that passes may rely on */
    TnVar **args;    /* one for each argument of the schema */
    TnVar **outs;    /* the tensors of its outs, its updated arguments, then its returned number */
    TnVar *result;   /* that number */
    TnRegion *region;
    TnRegion *body; /* the region that it opens */
    uint32_t out_count;
    uint32_t order;
    bool is_view; /* it has been laid out as a view, and computes nothing */
    TnNode *previous;
    TnNode *next;
    TnNode *next_dead;
};

/*
 * The outs of the opening node are the carried values, if it is a loop, and then a parameter for
 * each capture. The outs of the yield are what a loop, or both branches, give to the parent.
 */
struct TnRegion {
    TnRegion *parent;
    TnNode *opening;
    TnNode *yield;              /* NULL while the region is being built */
    TnVarList targets;          /* where the yield stores the results */
    TnRegion *then;             /* of an else */
    struct TnCapture *captures; /* so far, the latest first */
    int depth;                  /* 1 at the top level */
    uint32_t step;              /* for whoever lowers the graph */
};

/* A tensor that keeps its value from one run to the next. */
typedef struct TnState {
    TnVar *initial;
    TnVar *final;
    const void *data; /* what it holds before the first run; NULL for zeros */
    size_t offset;    /* where it must lie, if that is within the graph's `shared_size` */
    struct TnState *next;
} TnState;

/* What a graph borrows. All of it must outlive the graph. */
typedef struct TnGraphOptions {
    const TnRegistry *registry;
    TnBudget *budget;     /* for the graph itself, and the constants that it computes */
    uint64_t arena_limit; /* in bytes */
    TnPrecision precision;
    TnPackedSet *packed; /* the weights that other graphs have packed, or NULL */
    /* If set, this is told of borrowed weights that a packed copy has replaced. */
    void (*on_packed)(const void *state, const void *weight, size_t size);
    const void *state;
} TnGraphOptions;

typedef struct TnGraph {
    TnKernelContext *ctx;
    TnGraphOptions options;
    TnSlab slab;
    TnNode nodes;   /* the head of a circular list */
    TnNode *cursor; /* new nodes go before this one, and into its region */
    TnVarList inputs;
    TnVarList outputs;
    TnVar **output_layouts; /* for each output, a tensor with the strides that it must have */
    TnState *states;
    TnHeld *held;
    const char *refusal; /* why the graph cannot be built or optimised, if nothing has failed */
    struct {
        TnStatus status;
        char message[TN_MESSAGE_SIZE / 4];
    } rejection;        /* why the builder last left a call out */
    size_t shared_size; /* the start of the arena, which other graphs use too */
    size_t state_size;  /* the start of the arena, with all states */
    size_t arena_size;
    bool is_laid_out; /* regions now read their captures directly, and uses are not counted */
    const TnKernel *kernels[OP_COUNT]; /* each built-in's first, if it is registered */
    TnDtypeSet emitted[OP_COUNT];      /* the key dtypes that tn_emit() has called each with */
} TnGraph;

/* Makes an empty graph, which must then stay where it is. Failures go to `ctx`. */
void tn_graph_init(TnGraph *graph, TnKernelContext *ctx, const TnGraphOptions *options);
void tn_graph_release(TnGraph *graph);

/* Gives up on the graph without a failure, and keeps the first reason. Returns false. */
static inline bool tn_refuse(TnGraph *graph, const char *reason) {
    graph->refusal = graph->refusal ? graph->refusal : reason;
    return false;
}

/* `count` zeroed objects that last as long as the graph. */
static inline void *tn_graph_take(TnGraph *graph, size_t count, size_t size) {
    return tn_slab_take(graph->ctx, &graph->slab, count, size);
}

/* Frees the memory of a computed constant. */
void tn_free_held(TnGraph *graph, TnHeld *held);

static inline TnTensor *tn_tensor_of(const TnVar *var) {
    return var->value.tensor;
}
static inline bool tn_is_tensor(const TnVar *var) {
    return var->value.tag == TN_TAG_TENSOR;
}
static inline bool tn_is_none(const TnVar *var) {
    return var->value.tag == TN_TAG_NONE;
}

static inline size_t tn_item_count(const TnVar *list) {
    return list->value.tag == TN_TAG_INT_LIST ? list->value.ints.count : list->value.tensors.count;
}

static inline TnVarList tn_items(const TnVar *list) {
    return (TnVarList){list->items, tn_item_count(list)};
}

/* The parameter for capture number `index` of an opening node. */
static inline TnVar *tn_parameter(const TnNode *opening, size_t index) {
    return opening
        ->outs[opening->out_count - tn_item_count(opening->args[BORDER_CAPTURES]) + index];
}

/* Whether a node may be folded, merged with its twin, or dropped. */
static inline bool tn_is_pure(const TnNode *node) {
    return node->traits & TN_OP_PURE;
}

/* Puts a node that is in no list before another, and into that one's region. */
void tn_link_before(TnNode *node, TnNode *next);

/* Boxes variables as arguments. Lists point into the graph's slab. */
bool tn_box_args(TnGraph *graph, TnVar *const *vars, size_t count, TnValue *args);

/* Goes through what a node reads, taking lists item by item. Returns NULL at the end. */
typedef struct TnInputCursor {
    size_t arg;
    size_t item;
} TnInputCursor;

TnVar **tn_next_input(const TnNode *node, TnInputCursor *cursor);

#define TN_FOR_EACH_INPUT(input, node)                                                             \
    for (TnInputCursor at = {0, 0}; at.arg != SIZE_MAX; at.arg = SIZE_MAX)                         \
        for (TnVar * *input; (input = tn_next_input(node, &at));)

/* Includes the nodes of regions. */
#define TN_FOR_EACH_NODE(node, graph)                                                              \
    for (TnNode *node = (graph)->nodes.next; node != &(graph)->nodes; node = node->next)

/* Goes through what the graph gives back: its outputs, then the final value of each state. */
typedef struct TnResultCursor {
    size_t output;
    TnState *state;
} TnResultCursor;

TnVar **tn_next_result(const TnGraph *graph, TnResultCursor *cursor);

#define TN_FOR_EACH_RESULT(result, graph)                                                          \
    for (TnResultCursor at = {0, (graph)->states}; at.output != SIZE_MAX; at.output = SIZE_MAX)    \
        for (TnVar * *result; (result = tn_next_result(graph, &at));)

/* Sets each node's `order`, counting from 1, and returns how many there are. */
uint32_t tn_number_nodes(TnGraph *graph);

/* The order of the last node that needs the inputs of `node`: a region keeps its captures. */
static inline uint32_t tn_last_reader(const TnNode *node) {
    return (node->body ? node->body->yield : node)->order;
}

#endif
