/* The default thread pool: pthreadpool behind the parallel-for hook. */
#include "tenon/threads.h"

#if TN_HAS_PTHREADPOOL
#include <pthreadpool.h>
#include <unistd.h>
#endif

typedef struct Pool {
    TnThreads threads;
    const TnAllocator *allocator;
    long process; /* the one in which the workers exist */
} Pool;

#if TN_HAS_PTHREADPOOL
/* A fork copies no workers, and pthreadpool takes NULL to mean the calling thread. */
static pthreadpool_t live_workers(const TnThreads *threads) {
    return ((const Pool *)threads)->process == getpid() ? threads->state : NULL;
}

static void run_on_workers(const TnThreads *threads, void (*task)(void *, size_t), void *argument,
                           size_t count) {
    pthreadpool_parallelize_1d(live_workers(threads), task, argument, count, 0);
}

static bool start_workers(Pool *pool, int count) {
    pool->threads = (TnThreads){run_on_workers, pthreadpool_create((size_t)count), count};
    pool->process = getpid();
    return pool->threads.state != NULL;
}

static void stop_workers(Pool *pool) {
    pthreadpool_destroy(live_workers(&pool->threads));
}
#else
static void run_in_turn(const TnThreads *threads, void (*task)(void *, size_t), void *argument,
                        size_t count) {
    (void)threads;
    for (size_t index = 0; index < count; index++)
        task(argument, index);
}

static bool start_workers(Pool *pool, int count) {
    (void)count;
    pool->threads = (TnThreads){run_in_turn, NULL, 1};
    return true;
}

static void stop_workers(Pool *pool) {
    (void)pool;
}
#endif

TnThreads *tn_threads_create(TnKernelContext *ctx, int count) {
    if (count < 0 || count > TN_MAX_THREADS)
        tn_fail(ctx, TN_INVALID_ARGUMENT, "expected a thread count from 0 to %d, found %d",
                TN_MAX_THREADS, count);
    Pool *pool = tn_allocate(ctx, 1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->allocator = ctx->allocator;
    if (start_workers(pool, count ? count : tn_default_thread_count()))
        return &pool->threads;
    tn_release(pool->allocator, pool);
    tn_fail(ctx, TN_OUT_OF_MEMORY, "out of memory: cannot start %d threads", count);
    return NULL;
}

void tn_threads_destroy(TnThreads *threads) {
    Pool *pool = (Pool *)threads;
    if (pool) {
        stop_workers(pool);
        tn_release(pool->allocator, pool);
    }
}
