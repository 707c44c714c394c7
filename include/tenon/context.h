/*
 * The KernelContext: what a call may use, and how it went.
 *
 * Every function that can fail takes a context and returns false or NULL when it does. The first
 * failure wins: later calls do nothing and fail too until tn_context_clear(), so a chain of calls
 * needs one check. A context belongs to one thread at a time.
 */
#ifndef TENON_CONTEXT_H
#define TENON_CONTEXT_H

#include "tenon/allocator.h"

TN_BEGIN_DECLS

typedef enum TnStatus {
    TN_OK,
    TN_INVALID_ARGUMENT,
    TN_NOT_FOUND,       /* an operator, a kernel for a dtype, a method or a weight */
    TN_ALREADY_EXISTS,  /* a second kernel for the same name and dtype */
    TN_OUT_OF_MEMORY,   /* the allocator, the scratch buffer or a bounded tensor */
    TN_INVALID_PROGRAM, /* a damaged file, or one of another kind */
    TN_UNSUPPORTED,
    TN_LIMIT_EXCEEDED,
    TN_IO_ERROR,
    TN_CANCELLED
} TnStatus;

typedef enum TnIsa {
    TN_ISA_BASELINE,
    TN_ISA_AVX2,   /* with FMA and F16C */
    TN_ISA_AVX512, /* F, BW, DQ and VL */
    TN_ISA_NEON,
    TN_ISA_COUNT
} TnIsa;

typedef struct TnKernel TnKernel;
typedef struct TnThreads TnThreads;

/* Memory that lives for one call. Read `peak`; leave the rest to the functions below. */
typedef struct TnScratch {
    char *memory;
    size_t size;
    size_t used;
    size_t peak;            /* the most that a call has taken; the caller may zero it */
    struct TnSpill *spills; /* blocks allocated when `memory` ran out */
    bool borrowed;          /* `memory` is the caller's, and never grows */
} TnScratch;

#define TN_MESSAGE_SIZE 1024

/* Enough stack for any call, load or run with built-in kernels, in an optimised build. */
#define TN_STACK_SIZE (128 * 1024)

typedef struct TnKernelContext {
    TnStatus status;
    TnIsa isa;                    /* set through tn_context_set_isa() */
    const TnAllocator *allocator; /* borrowed; NULL if nothing may be allocated */
    const TnThreads *threads;     /* borrowed; NULL for one thread */
    const TnKernel *last_kernel;  /* the kernel that served the latest call */
    TnScratch scratch;
    uint64_t random_seed;
    uint64_t random_counter; /* how much of the seed's stream has been drawn */
    char message[TN_MESSAGE_SIZE];
} TnKernelContext;

/* One thread, the best instruction set, seed 0, and scratch that grows through `allocator`. */
TN_API void tn_context_init(TnKernelContext *ctx, const TnAllocator *allocator);

/* Frees the scratch that the context grew. It can still be used afterwards. */
TN_API void tn_context_release(TnKernelContext *ctx);

/* Forgets a failure. */
TN_API void tn_context_clear(TnKernelContext *ctx);

/* Restarts the stream that random operators draw from. */
TN_API void tn_context_seed(TnKernelContext *ctx, uint64_t seed);

static inline bool tn_ok(const TnKernelContext *ctx) {
    return ctx->status == TN_OK;
}

/* Records a failure unless there is one already. Always returns false. */
TN_API bool tn_fail(TnKernelContext *ctx, TnStatus status, const char *format, ...) TN_PRINTF(3)
    __attribute__((cold));

/* Puts "<formatted text>: " before the current message, to say where it arose. Returns false. */
TN_API bool tn_fail_within(TnKernelContext *ctx, const char *format, ...) TN_PRINTF(2)
    __attribute__((cold));

/* Returns false from the enclosing function, with a message, unless `condition` holds. */
#define TN_CHECK(ctx, condition, ...)                                                              \
    do {                                                                                           \
        if (TN_UNLIKELY(!(condition))) {                                                           \
            tn_fail(ctx, TN_INVALID_ARGUMENT, __VA_ARGS__);                                        \
            return false;                                                                          \
        }                                                                                          \
    } while (0)

/* Returns false from the enclosing function if `call` failed. */
#define TN_TRY(call)                                                                               \
    do {                                                                                           \
        if (TN_UNLIKELY(!(call)))                                                                  \
            return false;                                                                          \
    } while (0)

/* "baseline", "avx2", "avx512" or "neon". Static storage. */
TN_API const char *tn_isa_name(TnIsa isa);

/* The instruction set that tn_isa_name() calls `name`, or TN_ISA_COUNT. */
TN_API TnIsa tn_isa_named(const char *name);

/* Whether both this build and this CPU have `isa`. Thread-safe. */
TN_API bool tn_isa_available(TnIsa isa);

/* Fails with TN_UNSUPPORTED unless `isa` is available. */
TN_API bool tn_context_set_isa(TnKernelContext *ctx, TnIsa isa);

/*
 * Gives the context a fixed scratch buffer, which stays the caller's. Bytes before the first
 * multiple of TN_ALIGNMENT go unused. A call that needs more fails with TN_OUT_OF_MEMORY. NULL
 * returns to scratch that grows.
 */
TN_API void tn_context_set_scratch(TnKernelContext *ctx, void *memory, size_t size);

/* Makes sure, between calls, that calls taking up to `size` bytes of scratch will not allocate. */
TN_API bool tn_context_reserve_scratch(TnKernelContext *ctx, size_t size);

/* For kernels: `size` aligned bytes that last until the kernel returns, or NULL on failure. */
TN_API void *tn_scratch(TnKernelContext *ctx, size_t size);

/* Gives back the scratch taken since `ctx->scratch.used` was `mark`. */
TN_API void tn_scratch_rewind(TnKernelContext *ctx, size_t mark);

/* `count` zeroed objects from the context's allocator, or NULL on failure. */
TN_API void *tn_allocate(TnKernelContext *ctx, size_t count, size_t size);

/* Returns memory to the allocator that it came from. NULL is ignored. */
TN_API void tn_release(const TnAllocator *allocator, void *memory);

TN_END_DECLS
#endif
