/*
 * A method as a graph of pure calls. Every variable is assigned once, and nothing is mutated: a
 * mutable buffer enters as one variable and leaves as another. A rewrite therefore only has to
 * compute the same value, and whatever else uses the old nodes keeps them alive.
 *
 * The functions that make a variable return NULL if they fail, if an operator that they need is
 * not registered, or if an argument is NULL. A rewrite then stops, with the graph still sound.
 */
#ifndef TENON_INTERPRETER_PASSES_GRAPH_H
#define TENON_INTERPRETER_PASSES_GRAPH_H

#include "interpreter/passes/operators.h"
#include "interpreter/passes/optimise.h"

typedef struct TnLane TnLane;
typedef struct TnNode TnNode;
typedef struct TnPacked TnPacked;
typedef struct TnVar TnVar;

/* The memory of a computed constant, which its views share. */
typedef struct TnHeld {
    void *memory; /* NULL once it is freed */
    size_t size;
    size_t users;
    struct TnHeld *next;
} TnHeld;

/* A piece of the arena. */
typedef struct TnBuffer {
    size_t size;
    const TnLane *lane;
    uint32_t last; /* the last node to need it */
    bool dynamic;
    bool is_input;
    bool is_state;
} TnBuffer;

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
    TnVar *replacement; /* which later nodes will use instead */
    TnVar **updates;    /* the in-place argument of its producer that it is the new value of */
    TnSymbol *symbols;  /* one for each dimension of a tensor; otherwise one */
    TnHeld *held;
    uint32_t uses;
    bool constant;
    bool dynamic; /* a tensor whose shape may be smaller than it says */

    /* Decided by the last passes. */
    TnBuffer *buffer;    /* what a tensor lies in, unless that is a constant */
    TnBuffer *spare;     /* or may lie in: where a reshape puts a copy when it cannot make a view */
    size_t offset;       /* within `buffer` */
    const TnNode *whole; /* a `cat` whose result it is a part of, from index `start` */
    int64_t start;
    uint32_t last_use;
    uint32_t slot;
    uint8_t view_depth; /* how many views lie between it and its buffer */
    bool moves;         /* a view whose address and strides each run works out */
    bool contiguous;    /* whatever its shape turns out to be */
};

struct TnNode {
    const TnKernel *kernel;
    TnOp op;
    unsigned traits;
    TnVar **args; /* one for each argument of the schema */
    TnVar **outs; /* the tensors of its outs, then its updated arguments or returned number */
    TnVar *result;
    uint32_t out_count;
    uint32_t order;
    bool is_view; /* it has been laid out as a view, and computes nothing */
    TnNode *previous;
    TnNode *next;
    TnNode *next_dead;
};

typedef struct TnState {
    TnVar *initial;
    const void *data; /* what it holds before the first run; NULL for zeros */
    size_t offset;    /* in the file's arena */
    struct TnState *next;
} TnState;

/* Lists of packed weights, chosen by the address of the plain ones. */
typedef struct TnPackedSet {
    const TnPacked *lists[509];
} TnPackedSet;

typedef struct TnGraph {
    TnKernelContext *ctx;
    TnProgram *program;
    TnMethod *method;
    TnReleasePages *release_pages;
    TnSlab slab;
    TnNode nodes;   /* the head of a circular list */
    TnNode *cursor; /* new nodes go before this one */
    TnVar **inputs;
    TnVar **results; /* the outputs, then each state's final value */
    size_t result_count;
    TnState *states;
    TnHeld *held;
    TnPackedSet packed; /* by this method and those before it */
    size_t arena_size;
    size_t state_size;
    const char *builtin_source;
    TnDtypeSet needed[OP_COUNT]; /* the operators that the passes have called on, by key dtype */
} TnGraph;

/* Variables. */

TnVar *tn_constant_var(TnGraph *graph, TnValue value);
TnVar *tn_ints_var(TnGraph *graph, TnIntList ints);

/* A list of int or tensor variables, which is copied. A None is a constant variable. */
TnVar *tn_list_var(TnGraph *graph, TnTag tag, TnVar *const *items, size_t count);

/* A tensor that a node has yet to produce, with the dtype, sizes and strides of `like`. */
TnVar *tn_tensor_var(TnGraph *graph, const TnTensor *like, bool dynamic);

/* The same with the shape of another variable, or with a new shape, and contiguous. */
TnVar *tn_var_like(TnGraph *graph, const TnVar *like);
TnVar *tn_shaped_var(TnGraph *graph, TnDtype dtype, TnIntList sizes, bool dynamic);

/* Memory that the method will keep, unless its one user lets go of it. */
TnHeld *tn_hold(TnGraph *graph, size_t size);

/* Takes a variable whose value has been computed away from its producer. */
void tn_make_constant(TnVar *var);

/* Makes a tensor constant, with uninitialised data of its own. */
bool tn_hold_data(TnGraph *graph, TnVar *var);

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

/* Nodes. */

/* Adds a call of `kernel` at the cursor. The outs among `args` become the node's own. */
TnNode *tn_add_node(TnGraph *graph, const TnKernel *kernel, TnVar *const *args);

/* Adds a call of a built-in, and returns its last argument: its out. */
TnVar *tn_emit(TnGraph *graph, TnOp op, TnVar *const *args, size_t count);
#define TN_EMIT(graph, op, ...)                                                                    \
    tn_emit(graph, op, (TnVar *[]){__VA_ARGS__}, TN_COUNT(((TnVar *[]){__VA_ARGS__})))

/* The kernel of a built-in for a key dtype, or NULL if there is none. */
const TnKernel *tn_find_kernel(const TnGraph *graph, TnOp op, TnDtype dtype);

/* Gives a node the variable for its returned number, or for an updated argument. */
void tn_add_result(TnNode *node, TnVar *var);

void tn_set_arg(TnGraph *graph, TnNode *node, size_t index, TnVar *var);

/* Makes the later nodes use `with`, if it is not NULL, in place of an out of the cursor's node. */
void tn_replace(TnVar *var, TnVar *with);

/* Moves a node to just before the cursor. */
void tn_move_to_cursor(TnGraph *graph, TnNode *node);

/* Boxes a node's arguments. Lists point into the graph's slab. */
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

#define TN_FOR_EACH_NODE(node, graph)                                                              \
    for (TnNode *node = (graph)->nodes.next; node != &(graph)->nodes; node = node->next)

/* Sets each node's `order`, counting from 1, and returns how many there are. */
uint32_t tn_number_nodes(TnGraph *graph);

/* Whether a node may be folded, merged with its twin, or dropped. */
bool tn_is_pure(const TnNode *node);

/*
 * Calls `rule` on each node in order, with the cursor on it, and drops what is left unused. A rule
 * must make its new nodes before it takes anything away, since dropping is immediate.
 */
typedef void TnRule(TnGraph *graph, TnNode *node, void *state);
bool tn_rewrite(TnGraph *graph, TnRule *rule, void *state);

void tn_graph_release(TnGraph *graph);

#endif
