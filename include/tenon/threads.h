/* The hook through which kernels use more than one core, and a pool to put behind it. */
#ifndef TENON_THREADS_H
#define TENON_THREADS_H

#include "tenon/context.h"

TN_BEGIN_DECLS

#define TN_MAX_THREADS 1024

/* A host with its own scheduler fills one of these and points `ctx.threads` at it. */
struct TnThreads {
    /* Calls task(argument, i) for each i below `count`, in any order; returns when all have. */
    void (*parallel_for)(const TnThreads *threads, void (*task)(void *argument, size_t index),
                         void *argument, size_t count);
    void *state;
    int count; /* how many tasks can run at once */
};

/*
 * Starts a pool of `count` threads, the caller's included; 0 means tn_default_thread_count().
 * Returns NULL on failure. Idle workers sleep after half a millisecond. Contexts on different
 * threads may share a pool: a call that finds it busy works alone, as do all in a forked child.
 */
TN_API TnThreads *tn_threads_create(TnKernelContext *ctx, int count);

/* No context may still use the pool. NULL is ignored. */
TN_API void tn_threads_destroy(const TnThreads *threads);

/* The cores that this process may use, given its CPU affinity and its container's quota. */
TN_API int tn_default_thread_count(void);

static inline int tn_thread_count(const TnKernelContext *ctx) {
    return ctx->threads ? ctx->threads->count : 1;
}

/*
 * Handles items [begin, end). `worker` is below tn_thread_count() and differs between calls that
 * run at once, so it can index per-thread scratch. A task has its caller's floating-point mode,
 * and must not use the context.
 */
typedef void TnRangeTask(void *argument, int64_t begin, int64_t end, int worker);

/* Splits [0, count) evenly over as many threads as can each get at least `grain` items. */
TN_API void tn_parallel_for(const TnKernelContext *ctx, int64_t count, int64_t grain,
                            TnRangeTask *task, void *argument);

TN_END_DECLS
#endif
