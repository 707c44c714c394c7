/*
 * A loaded program: for each method, a table of values (slots) and the steps that use them. The
 * reader fills these from a file, the passes may replace them, and instances only read them.
 */
#ifndef TENON_INTERPRETER_METHOD_H
#define TENON_INTERPRETER_METHOD_H

#include "graph/view_functions.h"
#include "runtime/slab.h"
#include "runtime/values.h"
#include "tenon/inspect.h"

/* The index of no slot, such as a None in a list of optional tensors. */
#define TN_NO_SLOT UINT32_MAX

typedef enum TnStorage {
    TN_STORAGE_ARENA,    /* at `offset` in the instance's arena, holding `data` at first if set */
    TN_STORAGE_CONSTANT, /* at `data`, and never written */
    TN_STORAGE_VIEW,     /* wherever a step of each run points it */
    TN_STORAGE_GROWING   /* allocated as a run needs it */
} TnStorage;

/* A tensor in a fraction of a TnTensor's size. A dynamic one is described at its largest. */
typedef struct TnTensorSpec {
    const void *data;
    size_t offset;
    size_t size; /* in bytes */
    TnDtype dtype;
    TnStorage storage;
    uint8_t rank;
    bool dynamic;
    bool is_number;
    int64_t layout[]; /* the sizes, then the strides */
} TnTensorSpec;

typedef struct TnSlot {
    TnValue value; /* at first. Instances fill in what tensors and lists with `items` point to. */
    union {
        TnTensorSpec *tensor;
        const uint32_t *items; /* the slots of a tensor list, or of an int list that varies */
    };
    bool varies; /* a number, shape or address in it may differ between two uses */
} TnSlot;

typedef enum TnStepKind {
    TN_STEP_CALL,       /* `kernel` on `args`, with a returned value going to slot `to` */
    TN_STEP_VIEW,       /* the same, but it only points slot `to` at the data of slot `from` */
    TN_STEP_MOVE,       /* slot `from` is copied to slot `to` */
    TN_STEP_JUMP_FALSE, /* to step `to`, unless slot `from` is true throughout */
    TN_STEP_DELEGATE,   /* a call that only a front end understands, and no instance runs */
    TN_STEP_NOTHING
} TnStepKind;

typedef struct TnStep {
    const TnKernel *kernel;
    TnViewFunction *view; /* if set, it is tried first, and the kernel writes to slot `spare` */
    const uint32_t *args; /* a slot for each argument of the kernel's schema */
    uint32_t from;
    uint32_t to;
    uint32_t spare;
    TnStepKind kind;
    bool plain_args; /* each can be passed as it stands in its slot, and never varies */
} TnStep;

typedef struct TnSlotList {
    uint32_t *items;
    uint32_t count;
} TnSlotList;

/* What the passes replace. Everything here lives in `slab`, or in `constants`. */
typedef struct TnCode {
    TnSlab slab;
    TnSlot *slots;
    TnStep *steps;
    uint32_t slot_count;
    uint32_t step_count;
    TnSlotList inputs;
    TnSlotList outputs;
    size_t arena_size;
    size_t state_size;  /* the start of the arena, with all that is read before it is written */
    size_t shared_size; /* the start of that, with the buffers that methods have in common */
    void **constants;   /* allocations that hold computed constants */
    size_t constant_count;
    bool has_jumps;
} TnCode;

struct TnMethod {
    const TnProgram *program;
    const char *name;
    const char *problem; /* why it cannot run, or NULL */
    TnStatus problem_status;
    size_t delegate_calls;
    bool has_instructions;   /* in the file */
    const char *unoptimised; /* why the passes left it alone, or NULL */
    TnOperatorUse *operators;
    size_t operator_count;
    TnCode code;
};

/* Told of weights in a program's files that it no longer reads. */
typedef void TnReleasePages(const TnProgram *program, TnBytes unused);

/* A call of a method, and the outputs that it should give. */
typedef struct TnTestCase {
    const TnMethod *method;
    const TnValue *inputs, *outputs;
    size_t input_count, output_count;
} TnTestCase;

struct TnProgram {
    const TnAllocator *allocator;
    const TnRegistry *registry;
    TnLoadOptions options; /* with the defaults filled in */
    TnBudget budget;
    TnSlab slab;
    TnMethod *methods;
    size_t method_count;
    const TnTestCase *test_cases; /* of a bundled program */
    size_t test_case_count;
    uint64_t file_size; /* with its .ptd files */
    TnBytes *mappings;  /* the files that tn_program_open() mapped, for `unmap` */
    size_t mapping_count;
    void (*unmap)(const TnAllocator *allocator, TnBytes *mappings, size_t count);
};

static inline bool tn_has_items(const TnSlot *slot) {
    return slot->value.tag == TN_TAG_TENSOR_LIST ||
           (slot->value.tag == TN_TAG_INT_LIST && slot->varies);
}

/* The tensor in a slot, or NULL if it holds something else. */
static inline TnTensorSpec *tn_slot_tensor(const TnCode *code, uint32_t slot) {
    bool is_tensor = slot != TN_NO_SLOT && code->slots[slot].value.tag == TN_TAG_TENSOR;
    return is_tensor ? code->slots[slot].tensor : NULL;
}

/* The slots of the tensors that `*slot` stands for: itself, or the items of a tensor list. */
const uint32_t *tn_slot_tensors(const TnCode *code, const uint32_t *slot, size_t *count);

/* A spec with the dtype, sizes and strides of `tensor`, or NULL on failure. */
TnTensorSpec *tn_spec_create(TnKernelContext *ctx, TnSlab *slab, const TnTensor *tensor);

/* The reverse, without data. */
void tn_spec_describe(const TnTensorSpec *spec, TnTensor *tensor);

bool tn_spec_is_contiguous(const TnTensorSpec *spec);

/* Gives `value` the tag that `argument` needs, where files are looser than calls. */
void tn_tighten(TnValue *value, const TnArgument *argument, const int64_t *lasting_integer);

/* Once slots and steps are complete, works out `varies` for tensors and lists, and `plain_args`. */
void tn_code_finish(TnCode *code);

void tn_code_release(TnCode *code, const TnAllocator *allocator);

#endif
