/* How many cores this process may use. */
#define _GNU_SOURCE /* for sched_getaffinity */
#include "runtime/os/cores.h"

#include "runtime/arithmetic.h"
#include "tenon/threads.h"

#ifdef __linux__
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads up to two numbers from a group's file. What is absent or "max" reads as 0. */
static void read_numbers(const char *group, const char *name, int64_t numbers[2]) {
    char path[PATH_MAX], line[64], *rest = line;
    int length = snprintf(path, sizeof path, "%s/%s", group, name);
    FILE *file = length < PATH_MAX ? fopen(path, "re") : NULL;
    if (!file || !fgets(line, sizeof line, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    numbers[0] = strtoll(rest, &rest, 10);
    numbers[1] = strtoll(rest, &rest, 10);
}

static int64_t group_cores(const char *group) {
    int64_t quota[2], period[2];
    read_numbers(group, "cpu.max", quota);
    period[0] = quota[1];
    if (quota[0] <= 0) { /* version 1 keeps the two apart */
        read_numbers(group, "cpu.cfs_quota_us", quota);
        read_numbers(group, "cpu.cfs_period_us", period);
    }
    return quota[0] > 0 && period[0] > 0 ? tn_ceil_div(quota[0], period[0]) : TN_MAX_THREADS;
}

int tn_quota_cores(const char *membership, const char *root) {
    int64_t cores = TN_MAX_THREADS;
    char line[PATH_MAX / 2], group[PATH_MAX];
    FILE *file = fopen(membership, "re");
    while (file && fgets(line, sizeof line, file)) {
        /* "id:controllers:path", where version 2 names no controllers. */
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        if (!path || (*controllers && !strstr(controllers, "cpu")))
            continue;
        snprintf(group, sizeof group, "%s/%s%s", root, controllers, path);
        for (char *end = strchr(group, '\0'); end > group + strlen(root);
             end = strrchr(group, '/')) {
            *end = '\0';
            cores = tn_min(cores, group_cores(group));
        }
    }
    if (file)
        fclose(file);
    return (int)cores;
}

int tn_default_thread_count(void) {
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return (int)tn_min(cores, tn_quota_cores("/proc/self/cgroup", "/sys/fs/cgroup"));
}
#else
int tn_default_thread_count(void) {
    return 1;
}
#endif
