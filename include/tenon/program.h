/*
 * Running ExecuTorch programs (.pte files): load a program, pick a method, create an instance of
 * it, and run that.
 *
 * A program and its methods are immutable, and any number of threads may share them. An instance
 * holds all that a run changes, and belongs to one thread at a time.
 */
#ifndef TENON_PROGRAM_H
#define TENON_PROGRAM_H

#include "tenon/precision.h"
#include "tenon/registry.h"

TN_BEGIN_DECLS

typedef struct TnProgram TnProgram;
typedef struct TnMethod TnMethod;
typedef struct TnInstance TnInstance;
typedef struct TnSavedState TnSavedState;

/* The contents of a file, aligned to 16 bytes. They are only read, so they may be in ROM. */
typedef struct TnBytes {
    const void *data;
    size_t size;
} TnBytes;

#define TN_DEFAULT_MEMORY_LIMIT ((uint64_t)16 << 30)
#define TN_DEFAULT_STEP_LIMIT ((uint64_t)100000000)

/* All zeros, or a NULL pointer in place of the struct, gives the defaults. */
typedef struct TnLoadOptions {
    uint64_t memory_limit; /* bytes that a file may ask for, beyond its weights */
    uint64_t step_limit;   /* instructions that loops may repeat in one run */
    TnPrecision precision;
    bool no_passes;    /* run the file's own instructions, in the file's own memory plan */
    bool inspect_only; /* load even if no method can run */
    bool stay_mapped;  /* tn_program_open() leaves large weights that it does not pack in their
                          files,  which must then not change while the program lives */
} TnLoadOptions;

/*
 * Loads and optimises the program in `model`, plain, delegated to XNNPACK or bundled, for the
 * context's instruction set. `data` are the .ptd files that hold its external weights, if it has
 * any. The program borrows the bytes and the registry, and keeps using the context's allocator.
 *
 * Returns NULL on failure. A method that lacks an operator, a delegate or a weight fails the load
 * only if no other can run; otherwise tn_instance_create() refuses it. The message lists all the
 * operators that are missing.
 */
TN_API TnProgram *tn_program_load(TnKernelContext *ctx, const TnRegistry *registry, TnBytes model,
                                  const TnBytes *data, size_t data_count,
                                  const TnLoadOptions *options);

/* The same for a plain file, with no passes run or linked: the choice for a microcontroller. */
TN_API TnProgram *tn_program_load_plain(TnKernelContext *ctx, const TnRegistry *registry,
                                        TnBytes model, const TnBytes *data, size_t data_count,
                                        const TnLoadOptions *options);

/* tn_program_load() from files. Once it returns they may change, unless they are to stay mapped. */
TN_API TnProgram *tn_program_open(TnKernelContext *ctx, const TnRegistry *registry,
                                  const char *path, const char *const *data_paths,
                                  size_t data_count, const TnLoadOptions *options);

/* Its instances must have been destroyed. NULL is ignored. */
TN_API void tn_program_destroy(TnProgram *program);

/* How many calls, with their answers, a bundled program (.bpte) carries. 0 for any other. */
TN_API size_t tn_program_test_case_count(const TnProgram *program);

/*
 * Makes those calls, each method's in turn on a new instance, and fails at the first wrong answer
 * or if there are none. A float may be off by `tolerance` times the largest in its output. 0 stands
 * for 1e-4, or 1e-2 for float16 and 5e-2 for bfloat16.
 */
TN_API bool tn_program_check(TnKernelContext *ctx, const TnProgram *program, double tolerance);

/* Methods belong to their program. An index must be below the count, here and in what follows. */
TN_API size_t tn_program_method_count(const TnProgram *program);
TN_API const TnMethod *tn_program_method_at(const TnProgram *program, size_t index);

/* The method called `name`, usually "forward"; or NULL, with a message that lists the others. */
TN_API const TnMethod *tn_program_method(TnKernelContext *ctx, const TnProgram *program,
                                         const char *name);

TN_API const char *tn_method_name(const TnMethod *method);
TN_API size_t tn_method_input_count(const TnMethod *method);
TN_API size_t tn_method_output_count(const TnMethod *method);

/*
 * Describes an input or an output. A tensor is described in `*tensor`, without data, and at its
 * largest if it is dynamic. Any other value is the one that the method was exported with.
 */
TN_API TnValue tn_method_input(const TnMethod *method, size_t index, TnTensor *tensor);
TN_API TnValue tn_method_output(const TnMethod *method, size_t index, TnTensor *tensor);

/* The bytes of the one block that an instance takes from its allocator. */
TN_API size_t tn_method_instance_size(const TnMethod *method);

/*
 * An instance, or NULL on failure. It keeps using the context's allocator. This also reserves in
 * the context the scratch that a run needs with the context's present instruction set and threads.
 */
TN_API TnInstance *tn_instance_create(TnKernelContext *ctx, const TnMethod *method);

/*
 * The bytes of the mutable buffers that methods exported with `share_mutable_buffers` have in
 * common, such as the cache of a prefill and a decode method; or 0. A custom memory plan can look
 * the same in the file, so only the caller knows whether to share them.
 */
TN_API size_t tn_method_shared_size(const TnMethod *method);

/*
 * tn_instance_create(), but the shared buffers are those of `owner`, as they stand. `owner` must
 * outlive the new instance, and the two belong to one thread at a time. Fails unless both methods
 * are of one program and have the same shared size.
 */
TN_API TnInstance *tn_instance_create_sharing(TnKernelContext *ctx, const TnMethod *method,
                                              TnInstance *owner);

/* NULL is ignored. */
TN_API void tn_instance_destroy(TnInstance *instance);

/* The bytes of scratch that tn_instance_create() reserved. */
TN_API size_t tn_instance_scratch_size(const TnInstance *instance);

/*
 * Runs the method. Input tensors may have any strides, and are copied, never written. They must
 * have the exported dtype and shape, or a smaller shape if they are dynamic.
 *
 * A run allocates only to grow an unbounded tensor, or to set aside an input that is one of this
 * instance's outputs. After a failure, clear the context and run again; mutable buffers may then
 * hold part of the failed run's updates, which tn_instance_reset() discards.
 */
TN_API bool tn_run(TnKernelContext *ctx, TnInstance *instance, const TnValue *inputs, size_t count);

/*
 * tn_run() in turns, for a host that has other things to attend to. The first takes the inputs. The
 * second runs steps until `seconds` have passed, and sets `*finished` if none are left. A run that
 * is left unfinished is like one that failed.
 */
TN_API bool tn_run_begin(TnKernelContext *ctx, TnInstance *instance, const TnValue *inputs,
                         size_t count);
TN_API bool tn_run_continue(TnKernelContext *ctx, TnInstance *instance, double seconds,
                            bool *finished);

/*
 * Makes the run in progress, if there is one, fail with TN_CANCELLED before its next step. Any
 * thread may call this, as may a signal handler.
 */
TN_API void tn_instance_cancel(TnInstance *instance);

/* An output of the latest run. It is the instance's, and lasts until the next run or reset. */
TN_API const TnValue *tn_instance_output(const TnInstance *instance, size_t index);

/*
 * The instance's own place for an input. Filling its tensor and passing it to tn_run() saves the
 * copy. Filling it may overwrite the outputs, and a run may overwrite it.
 */
TN_API const TnValue *tn_instance_input(const TnInstance *instance, size_t index);

/* Returns mutable buffers, shared ones included, to what they held before the first run. */
TN_API void tn_instance_reset(TnInstance *instance);

/*
 * A copy of the instance's mutable buffers, shared ones included, or NULL if memory runs out. The
 * caller owns it. It keeps using the context's allocator, and may outlive the instance but not the
 * program. It never changes, so any number of threads may restore it at once.
 */
TN_API TnSavedState *tn_instance_save_state(TnKernelContext *ctx, const TnInstance *instance);

/*
 * Returns mutable buffers to what `state` holds, and allocates nothing. Like a reset, it ends an
 * unfinished run and the life of the outputs. Fails, with nothing changed, unless `state` was saved
 * from an instance of the same method of the same loaded program.
 */
TN_API bool tn_instance_restore_state(TnKernelContext *ctx, TnInstance *instance,
                                      const TnSavedState *state);

/* NULL is ignored. */
TN_API void tn_saved_state_destroy(TnSavedState *state);

/* Called around each operator of a run, for profiling and debugging. */
typedef struct TnObserver {
    void (*before)(void *state, size_t step);
    /* After a success. `kernel` is the one that ran, and `args` last until this returns. */
    void (*after)(void *state, size_t step, const TnKernel *kernel, const TnValue *args);
    void *state;
} TnObserver;

/* The observer is borrowed, and needs both functions. NULL removes it. */
TN_API void tn_instance_observe(TnInstance *instance, const TnObserver *observer);

TN_END_DECLS
#endif
