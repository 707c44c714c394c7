/*
 * The default thread pool.
 *
 * The caller offers each worker its share of the tasks, does its own, and then takes back any that
 * has not been started. So it never waits for a worker that is asleep, that has no core, or that a
 * fork left behind. A share goes to the same worker each time, whose cache then holds its data.
 */
#include <stdatomic.h>

#include "runtime/arithmetic.h"
#include "runtime/cpu/control.h"
#include "runtime/memory.h"
#include "runtime/os/clock.h"
#include "runtime/os/thread.h"
#include "tenon/threads.h"

/* Waking a thread takes tens of microseconds, so a worker stays awake between a model's steps. */
enum { AWAKE_NANOSECONDS = 500 * 1000, SPINS_BETWEEN_YIELDS = 512 };

typedef enum WorkerState { IDLE, ASLEEP, OFFERED, WORKING, DISMISSED } WorkerState;

/* Tasks `first`, `first + step` and so on, below `count`. */
typedef struct Share {
    void (*task)(void *argument, size_t index);
    void *argument;
    size_t first, step, count;
} Share;

/* The state and the share have a line of cache, which is all that passes between two cores. */
typedef struct Worker {
    _Alignas(TN_ALIGNMENT) _Atomic WorkerState state;
    Share share;
    TnThread thread;
} Worker;

typedef struct Pool {
    TnThreads threads;
    const TnAllocator *allocator;
    atomic_flag in_use;
    Worker workers[];
} Pool;

static void run_share(const Share *share) {
    for (size_t index = share->first; index < share->count; index += share->step)
        share->task(share->argument, index);
}

static bool change_state(Worker *worker, WorkerState from, WorkerState to) {
    return atomic_compare_exchange_strong(&worker->state, &from, to);
}

/* Spins for some microseconds at most. Returns whether the worker has left `state`. */
static bool leaves(const Worker *worker, WorkerState state) {
    for (int spin = 0; spin < SPINS_BETWEEN_YIELDS; spin++) {
        if (atomic_load_explicit(&worker->state, memory_order_acquire) != state)
            return true;
        tn_spin_hint();
    }
    tn_thread_yield();
    return false;
}

static void await_offer(Worker *worker) {
    if (leaves(worker, IDLE))
        return;
    const int64_t bedtime = tn_nanoseconds() + AWAKE_NANOSECONDS;
    while (tn_nanoseconds() < bedtime)
        if (leaves(worker, IDLE))
            return;
    if (change_state(worker, IDLE, ASLEEP))
        tn_thread_sleep(&worker->thread);
}

static void *work(void *argument) {
    Worker *worker = argument;
    for (; worker->state != DISMISSED; await_offer(worker)) {
        if (change_state(worker, OFFERED, WORKING)) {
            run_share(&worker->share);
            atomic_store_explicit(&worker->state, IDLE, memory_order_release);
        }
    }
    return NULL;
}

static void tell(Worker *worker, WorkerState news) {
    if (atomic_exchange(&worker->state, news) == ASLEEP)
        tn_thread_wake(&worker->thread);
}

static void run_tasks(const TnThreads *threads, void (*task)(void *, size_t), void *argument,
                      size_t count) {
    Pool *pool = threads->state;
    if (count <= 1 || atomic_flag_test_and_set_explicit(&pool->in_use, memory_order_acquire)) {
        run_share(&(Share){task, argument, 0, 1, count});
        return;
    }
    const size_t shares = (size_t)tn_min((int64_t)count, threads->count);
    Worker *const end = pool->workers + shares - 1;
    for (Worker *worker = pool->workers; worker < end; worker++) {
        worker->share =
            (Share){task, argument, (size_t)(worker - pool->workers) + 1, shares, count};
        tell(worker, OFFERED);
    }
    run_share(&(Share){task, argument, 0, shares, count});
    for (Worker *worker = pool->workers; worker < end; worker++)
        if (worker->state == OFFERED && change_state(worker, OFFERED, IDLE))
            run_share(&worker->share);
    for (Worker *worker = pool->workers; worker < end; worker++)
        while (!leaves(worker, WORKING))
            continue;
    atomic_flag_clear_explicit(&pool->in_use, memory_order_release);
}

static Pool *create_pool(TnKernelContext *ctx, int count) {
    size_t size = sizeof(Pool) + (size_t)(count - 1) * sizeof(Worker);
    Pool *pool = tn_allocate_from(ctx, ctx->allocator, size, _Alignof(Pool));
    if (pool)
        *pool = (Pool){{run_tasks, pool, 1}, ctx->allocator, ATOMIC_FLAG_INIT};
    return pool;
}

TnThreads *tn_threads_create(TnKernelContext *ctx, int count) {
    if (count < 0 || count > TN_MAX_THREADS)
        tn_fail(ctx, TN_INVALID_ARGUMENT, "expected a thread count from 0 to %d, found %d",
                TN_MAX_THREADS, count);
    count = count ? count : tn_default_thread_count();
    Pool *pool = tn_ok(ctx) ? create_pool(ctx, count) : NULL;
    if (!pool)
        return NULL;
    for (Worker *worker = pool->workers; pool->threads.count < count;
         worker++, pool->threads.count++) {
        atomic_init(&worker->state, IDLE);
        if (!tn_thread_start(&worker->thread, work, worker)) {
            tn_threads_destroy(&pool->threads);
            tn_fail(ctx, TN_OUT_OF_MEMORY,
                    "cannot start %d threads: out of memory, or past the limit on processes",
                    count);
            return NULL;
        }
    }
    return &pool->threads;
}

void tn_threads_destroy(const TnThreads *threads) {
    if (!threads)
        return;
    Pool *pool = threads->state;
    for (int i = 0; i < threads->count - 1; i++)
        tell(&pool->workers[i], DISMISSED);
    for (int i = 0; i < threads->count - 1; i++)
        tn_thread_join(&pool->workers[i].thread);
    tn_release(pool->allocator, pool);
}
