/* The parallel-for hook, the pool, and the default number of threads. */
#define _GNU_SOURCE /* for sched_setaffinity and pthread_setattr_default_np */
#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/cpu/control.h"
#include "runtime/os/cores.h"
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
    int expected = 3, status;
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
    ck_assert_int_eq(ctx->status, TN_OUT_OF_MEMORY);
    tn_context_clear(ctx);
    tn_threads_destroy(pool);
}
END_TEST

typedef struct Meeting {
    _Atomic int arrivals;
    float halves[3];
} Meeting;

/* Each task waits for the others, so that no thread takes two. */
static void halve_smallest_normal(void *argument, int64_t begin, int64_t end, int worker) {
    (void)begin, (void)end;
    Meeting *meeting = argument;
    for (meeting->arrivals++; meeting->arrivals < 3;)
        sched_yield();
    volatile float smallest = 0x1p-126F;
    meeting->halves[worker] = smallest / 2;
}

static int count_flushed(void) {
    Meeting meeting = {0};
    tn_parallel_for(ctx, 3, 1, halve_smallest_normal, &meeting);
    int flushed = 0;
    for (int i = 0; i < 3; i++)
        flushed += memcmp(&meeting.halves[i], &(uint32_t){0}, sizeof(float)) == 0; /* NOLINT */
    return flushed;
}

START_TEST(workers_have_their_callers_floating_point_mode) {
#ifdef __x86_64__
    const TnFloatMode flush_to_zero = 1 << 15;
#else
    const TnFloatMode flush_to_zero = 1 << 24;
#endif
    ctx->threads = test_threads();
    const TnFloatMode usual = tn_float_mode();
    ck_assert_int_eq(count_flushed(), 0);
    tn_set_float_mode(usual | flush_to_zero);
    int flushed = count_flushed();
    tn_set_float_mode(usual);
    ck_assert_int_eq(flushed, 3);
    ck_assert_int_eq(count_flushed(), 0);
}
END_TEST

static int count_running_threads(void) {
    int running = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks));) {
        char path[300], state = 0;
        snprintf(path, sizeof path, "/proc/self/task/%s/stat", task->d_name);
        FILE *file = *task->d_name == '.' ? NULL : fopen(path, "r");
        running += file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1 && state == 'R';
        if (file)
            fclose(file);
    }
    ck_assert(tasks && closedir(tasks) == 0);
    return running;
}

/* A worker that spins or yields is runnable, however little of a core it gets. */
START_TEST(idle_workers_go_to_sleep_and_wake_again) {
    ctx->threads = test_threads();
    for (int round = 0; round < 3; round++) {
        ck_assert_int_eq(count_flushed(), 0);
        for (int tries = 0; count_running_threads() > 1; tries++) {
            ck_assert_int_lt(tries, 10000);
            usleep(1000);
        }
    }
}
END_TEST

static void count_workers(void *counts, int64_t begin, int64_t end, int worker) {
    (void)begin, (void)end;
    ((int *)counts)[worker] = workers_used(1);
}

START_TEST(a_task_may_use_its_own_pool) {
    int counts[3];
    ctx->threads = test_threads();
    tn_parallel_for(ctx, 3, 1, count_workers, counts);
    ck_assert(counts[0] == 3 && counts[1] == 3 && counts[2] == 3);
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
         workers_have_their_callers_floating_point_mode, idle_workers_go_to_sleep_and_wake_again,
         a_task_may_use_its_own_pool, the_default_count_respects_affinity,
         the_default_count_respects_quotas)
