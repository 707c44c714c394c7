/* An instance: the values of one method, in one block of memory. */
#ifndef TENON_INTERPRETER_INSTANCE_H
#define TENON_INTERPRETER_INSTANCE_H

#include "interpreter/growth.h"
#include "interpreter/method.h"
#include "runtime/build.h"

#define TN_NOT_RUNNING UINT32_MAX

struct TnInstance {
    const TnMethod *method;
    const TnCode *code;
    const TnAllocator *allocator;
    const TnObserver *observer;
    TnValue *values; /* one a slot */
    char *arena;
    char *shared; /* the arena, this instance's or another's, whose start holds shared buffers */
    size_t scratch_size;
    /* For each step, the kernel whose checks have passed, or NULL. They hold for the instruction
       set that they were made with: once and for all with plain arguments, and otherwise while the
       step is steady. */
    const TnKernel **prepared;
    TnIsa prepared_isa;
    /* For steady.h: times for each slot and each step, by a clock that counts settled steps. */
    uint64_t *changed_at, *settled_at, clock;
    TnGrowth growth;
    uint32_t next_step; /* of the run in progress, or TN_NOT_RUNNING */
    uint64_t repeated;  /* steps that its loops have repeated */
    _Atomic bool cancelled;
};

static inline bool tn_is_in_arena(const TnInstance *instance, const TnTensor *tensor) {
    uintptr_t address = (uintptr_t)tensor->data;
    return address - (uintptr_t)instance->arena < instance->code->arena_size ||
           address - (uintptr_t)instance->shared < instance->code->shared_size;
}

static inline char *tn_arena_address(const TnInstance *instance, size_t offset) {
    return (offset < instance->code->shared_size ? instance->shared : instance->arena) + offset;
}

/* Puts every value back as it is in the method. Tensor data stays, as do tensors that grew. */
void tn_instance_rewind(TnInstance *instance);

/* Empties the views, which may point at memory that is about to be freed. */
void tn_instance_forget_views(TnInstance *instance);

/* Boxes the arguments of a step as they are now. `args` has room for TN_MAX_ARGS. */
bool tn_gather_args(TnKernelContext *ctx, TnInstance *instance, const TnStep *step, TnValue *args);

/* Makes a step that has a view function point its out at the right data. */
bool tn_make_view(TnKernelContext *ctx, TnInstance *instance, const TnStep *step, TnValue *args);

/* Fills in `scratch_size` and `prepared`. The instance must be reset afterwards. */
bool tn_rehearse(TnKernelContext *ctx, TnInstance *instance);

/* Runs up to `count` more steps of the run that has begun. */
bool tn_run_steps(TnKernelContext *ctx, TnInstance *instance, uint64_t count);

/* Checks the inputs of a run and copies them in. */
bool tn_set_inputs(TnKernelContext *ctx, TnInstance *instance, const TnValue *inputs, size_t count);

/* Resizes `to`, which is dense, and copies `from` into it. They may be the same view, but not
 * otherwise overlap. */
bool tn_assign_tensor(TnKernelContext *ctx, TnTensor *to, const TnTensor *from);

#endif
