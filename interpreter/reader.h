/* Turns one execution plan of a .pte file into a method, checking all that the file says. */
#ifndef TENON_INTERPRETER_READER_H
#define TENON_INTERPRETER_READER_H

#include "interpreter/container.h"
#include "interpreter/method.h"

typedef struct TnReader {
    TnKernelContext *ctx;
    TnProgram *program;
    TnContainer *model;
    TnContainer *data; /* the .ptd files */
    size_t data_count;
    TnFlatTable plan;
    TnMethod *method;
    TnCode *code;
    TnFlatVector arena_sizes;
    size_t *arena_starts; /* where each of the file's arenas starts in ours */
    bool may_share;       /* the program has several methods */
} TnReader;

/* The offset of a tensor that the file leaves to the runtime to place. */
#define TN_UNPLANNED SIZE_MAX

/* In the order in which they are called. */
bool tn_read_values(TnReader *reader);
bool tn_read_steps(TnReader *reader);
bool tn_settle_values(TnReader *reader);

/* The tensor that `table` describes. */
bool tn_read_tensor(TnReader *reader, TnFlatTable table, TnTensorSpec **spec);

/* Copies a vector of value indices, checking each. With `optional`, -1 gives TN_NO_SLOT. */
bool tn_read_slots(TnReader *reader, TnFlatVector vector, bool optional, TnSlotList *slots);

/* Makes room for `size` more bytes in the method's arena, at `*offset`. */
bool tn_extend_arena(TnReader *reader, uint64_t size, size_t *offset);

/* With `inspect_only`, turns the context's failure into the method's problem. Otherwise fails. */
bool tn_excuse_failure(TnReader *reader);

#endif
