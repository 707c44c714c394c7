/* The default thread pool: pthreadpool behind the parallel-for hook. */
#include "tenon/threads.h"

#include "runtime/backoff.h"

#if TN_HAS_PTHREADPOOL
#include <pthread.h>
#include <pthreadpool.h>
#include <time.h>
#include <unistd.h>
#endif

typedef struct Pool {
    TnThreads threads;
    const TnAllocator *allocator;
    long process; /* the one in which the workers exist */
    TnBackoff backoff;
} Pool;

static void run_in_turn(const TnThreads *threads, void (*task)(void *, size_t), void *argument,
                        size_t count) {
    (void)threads;
    for (size_t index = 0; index < count; index++)
        task(argument, index);
}

#if TN_HAS_PTHREADPOOL
/* `nanoseconds` also restates the order that pthreadpool keeps, for ThreadSanitizer to see. */
typedef struct TimedTasks {
    void (*task)(void *, size_t);
    void *argument;
    _Atomic int64_t nanoseconds;
} TimedTasks;

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static void run_timed(void *argument, size_t index) {
    TimedTasks *tasks = argument;
    (void)atomic_load_explicit(&tasks->nanoseconds, memory_order_acquire);
    int64_t start = now();
    tasks->task(tasks->argument, index);
    tasks->nanoseconds += now() - start;
}

/* A fork copies no workers. */
static bool has_workers(const Pool *pool) {
    return pool->process == getpid();
}

static void run_on_workers(const TnThreads *threads, void (*task)(void *, size_t), void *argument,
                           size_t count) {
    Pool *pool = (Pool *)threads;
    int64_t start = now();
    if (tn_backs_off(&pool->backoff, start) || !has_workers(pool)) {
        run_in_turn(threads, task, argument, count);
        return;
    }
    TimedTasks tasks = {task, argument};
    atomic_store_explicit(&tasks.nanoseconds, 0, memory_order_release);
    pthreadpool_parallelize_1d(threads->state, run_timed, &tasks, count, 0);
    tn_note_call(&pool->backoff, start, now(), tasks.nanoseconds);
}

static void *pass_gate(void *gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* pthreadpool_create() waits for ever for a thread that the system has refused. */
static bool can_start_threads(int count) {
    pthread_t threads[TN_MAX_THREADS];
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    int started = 0;
    pthread_mutex_lock(&gate);
    while (started < count && pthread_create(&threads[started], NULL, pass_gate, &gate) == 0)
        started++;
    pthread_mutex_unlock(&gate);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    return started == count;
}

static bool start_workers(Pool *pool, int count) {
    TN_TRY(can_start_threads(count - 1));
    pool->threads = (TnThreads){run_on_workers, pthreadpool_create((size_t)count), count};
    pool->process = getpid();
    return pool->threads.state != NULL;
}

static void stop_workers(Pool *pool) {
    if (has_workers(pool))
        pthreadpool_destroy(pool->threads.state);
}
#else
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
    count = count ? count : tn_default_thread_count();
    if (start_workers(pool, count))
        return &pool->threads;
    tn_release(pool->allocator, pool);
    tn_fail(ctx, TN_OUT_OF_MEMORY,
            "cannot start %d threads: out of memory, or past the limit on processes", count);
    return NULL;
}

void tn_threads_destroy(const TnThreads *threads) {
    Pool *pool = (Pool *)threads;
    if (pool) {
        stop_workers(pool);
        tn_release(pool->allocator, pool);
    }
}
