/* The parallel-for hook, the pool, and the default number of threads. */
#define _GNU_SOURCE /* for sched_setaffinity and pthread_setattr_default_np */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/backoff.h"
#include "runtime/cores.h"
#include "tests/support/support.h"

enum { ITEMS = 100 };

static void note_worker(void *workers, int64_t begin, int64_t end, int worker) {
    for (int64_t item = begin; item < end; item++)
        ((int *)workers)[item] += worker + 1;
}

/* How many workers shared the items, or 0 unless each item was visited once, in order of worker. */
static int workers_used(int64_t grain) {
    int workers[ITEMS] = {0};
    tn_parallel_for(ctx, ITEMS, grain, note_worker, workers);
    for (int item = 1; item < ITEMS; item++)
        if (workers[0] != 1 || (unsigned)(workers[item] - workers[item - 1]) > 1)
            return 0;
    return workers[ITEMS - 1];
}

static void run_backwards(const TnThreads *threads, void (*task)(void *, size_t), void *argument,
                          size_t count) {
    (void)threads;
    while (count-- > 0)
        task(argument, count);
}

START_TEST(a_hosts_hook_gets_only_as_many_tasks_as_the_grain_allows) {
    ck_assert_int_eq(workers_used(1), 1);
    TnThreads host = {run_backwards, NULL, 7};
    ctx->threads = &host;
    ck_assert_int_eq(workers_used(1), 7);
    ck_assert_int_eq(workers_used(30), 3);
    ck_assert_int_eq(workers_used(51), 1);
}
END_TEST

START_TEST(a_forked_child_can_use_and_destroy_the_pool) {
    TnThreads *pool = tn_threads_create(ctx, 3);
    ctx->threads = pool;
    int expected = TN_HAS_PTHREADPOOL ? 3 : 1, status;
    ck_assert_int_eq(workers_used(1), expected);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        bool right = workers_used(1) == expected;
        tn_threads_destroy(pool);
        _exit(!right);
    }
    ck_assert(waitpid(child, &status, 0) == child && status == 0);
    tn_threads_destroy(pool);
    ASSERT_REFUSED(tn_threads_create(ctx, -1), "thread count from 0 to 1024, found -1");
}
END_TEST

START_TEST(threads_that_the_system_refuses_are_a_failure_and_not_a_hang) {
    pthread_attr_t usual, greedy;
    ck_assert(!pthread_getattr_default_np(&usual) && !pthread_attr_init(&greedy));
    ck_assert(!pthread_attr_setstacksize(&greedy, SIZE_MAX / 4) &&
              !pthread_setattr_default_np(&greedy));
    TnThreads *pool = tn_threads_create(ctx, 3);
    ck_assert(!pthread_setattr_default_np(&usual));
    pthread_attr_destroy(&usual);
    pthread_attr_destroy(&greedy);
    ck_assert_int_eq(ctx->status, TN_HAS_PTHREADPOOL ? TN_OUT_OF_MEMORY : TN_OK);
    tn_context_clear(ctx);
    tn_threads_destroy(pool);
}
END_TEST

START_TEST(a_caller_works_alone_only_while_workers_cost_more_than_they_save) {
    const int64_t ms = 1000000;
    TnBackoff backoff = {0};
    int64_t now = 1000 * ms;
    for (; now < 1032 * ms; now += 8 * ms)
        tn_note_call(&backoff, now, now + 8 * ms, 0);
    ck_assert(!tn_backs_off(&backoff, now));
    tn_note_call(&backoff, now, now + 8 * ms, 16 * ms);
    tn_note_call(&backoff, now + 8 * ms, now + 16 * ms, 0);
    ck_assert(!tn_backs_off(&backoff, now + 16 * ms));
    tn_note_call(&backoff, now + 16 * ms, now + 24 * ms, 0);
    ck_assert(tn_backs_off(&backoff, 1127 * ms) && !tn_backs_off(&backoff, 1128 * ms));
    /* A process that was stopped for a minute does not pay for it afterwards. */
    tn_note_call(&backoff, 2000 * ms, 61000 * ms, 0);
    ck_assert(!tn_backs_off(&backoff, 61200 * ms));
}
END_TEST

START_TEST(the_default_count_respects_affinity) {
    cpu_set_t before, one;
    ck_assert_int_eq(sched_getaffinity(0, sizeof before, &before), 0);
    ck_assert_int_le(tn_default_thread_count(), CPU_COUNT(&before));
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    ck_assert_int_eq(tn_default_thread_count(), 1);
    ck_assert_int_eq(sched_setaffinity(0, sizeof before, &before), 0);
}
END_TEST

START_TEST(the_default_count_respects_quotas) {
    /* A name with no text is a directory. */
    static const char *const tree[][2] = {{"cpu.max", "max 100000\n"},
                                          {"pod"},
                                          {"pod/cpu.max", "250000 100000\n"},
                                          {"pod/job"},
                                          {"pod/job/cpu.max", "800000 100000\n"},
                                          {"cpu,cpuacct"},
                                          {"cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                                          {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                                          {"nested", "0::/pod/job\n"},
                                          {"unlimited", "0::/\n"},
                                          {"version1", "5:memory:/pod\n4:cpu,cpuacct:/docker/1\n"}};
    char root[] = "/tmp/tenon-cgroup-XXXXXX", path[128];
    ck_assert_ptr_nonnull(mkdtemp(root));
    for (size_t i = 0; i < TN_COUNT(tree); i++) {
        snprintf(path, sizeof path, "%s/%s", root, tree[i][0]);
        FILE *file = tree[i][1] ? fopen(path, "w") : NULL;
        ck_assert(file ? fputs(tree[i][1], file) >= 0 && fclose(file) == 0
                       : mkdir(path, 0700) == 0);
    }
    const struct {
        const char *membership;
        int cores;
    } cases[] = {
        {"nested", 3}, {"version1", 1}, {"unlimited", TN_MAX_THREADS}, {"absent", TN_MAX_THREADS}};
    for (size_t i = 0; i < TN_COUNT(cases); i++) {
        snprintf(path, sizeof path, "%s/%s", root, cases[i].membership);
        ck_assert_int_eq(tn_quota_cores(path, root), cases[i].cores);
    }
    for (size_t i = TN_COUNT(tree); i-- > 0;) {
        snprintf(path, sizeof path, "%s/%s", root, tree[i][0]);
        remove(path);
    }
    remove(root);
}
END_TEST

TN_SUITE(threads_that_the_system_refuses_are_a_failure_and_not_a_hang,
         a_hosts_hook_gets_only_as_many_tasks_as_the_grain_allows,
         a_forked_child_can_use_and_destroy_the_pool,
         a_caller_works_alone_only_while_workers_cost_more_than_they_save,
         the_default_count_respects_affinity, the_default_count_respects_quotas)
