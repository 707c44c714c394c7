/*
 * What a loaded method needs and what it does. Everything returned belongs to its program. Nothing
 * here can fail, and any thread may ask.
 */
#ifndef TENON_INSPECT_H
#define TENON_INSPECT_H

#include "tenon/program.h"

TN_BEGIN_DECLS

/* An operator that a method needs, to run or to be optimised. */
typedef struct TnOperatorUse {
    const char *name;
    const TnKernel *kernel; /* its first, or NULL if it is not registered */
    TnDtypeSet dtypes;      /* of its key, over all calls; empty if it has none */
    TnDtypeSet missing;     /* those of `dtypes` that no kernel serves */
    size_t file_calls;      /* how many of the file's instructions call it */
} TnOperatorUse;

/* The file's operators, then those that the passes added. Sets `*count`. */
TN_API const TnOperatorUse *tn_method_operators(const TnMethod *method, size_t *count);

/* How many of the file's instructions call a delegate. Their operators count as added. */
TN_API size_t tn_method_delegate_calls(const TnMethod *method);

/* Why a method cannot run, or NULL if it can. */
TN_API const char *tn_method_problem(const TnMethod *method);

/* Why the passes left the method as the file has it, or NULL if they did not. */
TN_API const char *tn_method_unoptimised(const TnMethod *method);

/* The bytes that a program holds from its allocator, packed weights included. */
TN_API size_t tn_program_size(const TnProgram *program);

/* The part of tn_method_instance_size() that holds tensor data. */
TN_API size_t tn_method_arena_size(const TnMethod *method);

/* Steps are numbered as a TnObserver sees them. */
TN_API size_t tn_method_step_count(const TnMethod *method);

/*
 * Writes a step as one line, such as "%3 float32[2, 8] = aten::relu.out(%2)", cut short if `size`
 * is too small. Strings come from the file, and may hold any byte.
 */
TN_API void tn_method_step_text(const TnMethod *method, size_t step, char *text, size_t size);

TN_END_DECLS
#endif
