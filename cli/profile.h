/* Times each step of a method's runs, for --profile and --trace. */
#ifndef TENON_CLI_PROFILE_H
#define TENON_CLI_PROFILE_H

#include <stdio.h>

#include "tenon/program.h"

typedef struct Profile {
    TnObserver observer;
    const TnMethod *method;
    struct Total *totals; /* one a step, until summarise_profile() makes them one a kernel */
    size_t total_count;
    size_t runs; /* that the totals cover */
    struct Event *events;
    size_t event_count;
    size_t event_capacity;
    int64_t step_start;
} Profile;

/* Nanoseconds of a clock that never goes back. */
int64_t now(void);

/* A profile must not be moved. Release it even after a failure. */
bool start_profile(TnKernelContext *ctx, Profile *profile, const TnMethod *method,
                   size_t traced_runs);
void release_profile(TnKernelContext *ctx, Profile *profile);

/* Before each run. The first pays for touching fresh memory, so it counts only if it is alone. */
void begin_profiled_run(Profile *profile, size_t run);

/* After the last run and before printing: adds up by kernel, and puts the slowest first. */
void summarise_profile(Profile *profile);
void print_profile(const Profile *profile);
void print_profile_json(const Profile *profile);

/* A FileWriter of a Profile, in Chrome's trace event format. */
bool write_trace(TnKernelContext *ctx, FILE *stream, const void *profile);

#endif
