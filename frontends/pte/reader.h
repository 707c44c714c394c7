/* Turns one execution plan of a .pte file into a method, checking all that the file says. */
#ifndef TENON_FRONTENDS_PTE_READER_H
#define TENON_FRONTENDS_PTE_READER_H

#include "frontends/pte/container.h"
#include "interpreter/method.h"

/* What the file says of where a tensor lies, and what its instructions add to that. */
typedef struct TnHome {
    const char *name; /* of a mutable buffer that the file does not place, or NULL */
    uint64_t offset;
    uint32_t arena;  /* counting from 1; 0 if it is in none */
    uint32_t base;   /* the tensor that it is a static view of, or TN_NO_SLOT */
    bool is_defined; /* it is an input or an instruction's out, and so no static view */
} TnHome;

typedef struct TnReader TnReader;

/* Makes `step` of a call of a delegate. If Tenon does not run that one, it calls
 * tn_refuse_delegate(). */
typedef bool TnDelegateReader(TnReader *reader, TnFlatTable delegate, TnSlotList args,
                              TnStep *step);

struct TnReader {
    TnKernelContext *ctx;
    TnProgram *program;
    TnContainer *model;
    TnContainer *data; /* the .ptd files */
    size_t data_count;
    size_t shared_stretch;           /* 0 until it is needed */
    TnDelegateReader *read_delegate; /* NULL where no graph is linked */
    TnFlatTable plan;
    TnMethod *method;
    TnCode *code;
    TnSlab temporary;    /* for what follows, while one method is read */
    TnHome *homes;       /* one a slot */
    TnSlotList by_place; /* the tensors, sorted so that those at one place stand together */
};

/* In the order in which they are called. */
bool tn_read_values(TnReader *reader);
bool tn_read_steps(TnReader *reader);
bool tn_find_views(TnReader *reader);
bool tn_copy_reordered_views(TnReader *reader);
bool tn_place_tensors(TnReader *reader);
bool tn_settle_values(TnReader *reader);

/* The tensor that `table` describes. */
bool tn_read_tensor(TnReader *reader, TnFlatTable table, TnTensorSpec **spec, TnHome *home);

/* Copies a vector of value indices, checking each. With `optional`, -1 gives TN_NO_SLOT. */
bool tn_read_slots(TnReader *reader, TnFlatVector vector, bool optional, TnSlotList *slots);

/* Makes `step` a call of aten::view_copy.out, or does nothing if that is missing. */
bool tn_call_view_copy(TnReader *reader, TnStep *step, const uint32_t *args);

/* Reads the dtype, the sizes and the dim order in these fields into a tensor without data. */
bool tn_read_layout(TnKernelContext *ctx, TnFlatTable table, int dtype_field, int sizes_field,
                    int order_field, TnTensor *tensor);

/* Turns the context's failure into why a method cannot run, unless it has such a reason already. */
bool tn_excuse_failure(TnKernelContext *ctx, TnProgram *program, TnMethod *method);

/* Gives the method being read the problem that it calls this delegate. */
bool tn_refuse_delegate(TnReader *reader, const char *name);

/*
 * Reads a program as its file has it, or returns NULL on failure. Its methods may have problems,
 * and steps for delegates.
 */
TnProgram *tn_read_program(TnKernelContext *ctx, const TnRegistry *registry, TnBytes model,
                           const TnBytes *data, size_t data_count, const TnLoadOptions *options,
                           TnDelegateReader *read_delegate);

/* Returns the program, unless nothing in it can run: then it fails, destroys it and returns NULL.
 */
TnProgram *tn_require_runnable(TnKernelContext *ctx, TnProgram *program);

#endif
