/* Collects times through an observer, and prints them as a table, as JSON or as a trace. */
#include "cli/profile.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/text.h"
#include "tenon/inspect.h"

typedef struct Total {
    const TnKernel *kernel;
    size_t calls;
    int64_t duration;
} Total;

typedef struct Event {
    const TnKernel *kernel;
    size_t step;
    int64_t start;
    int64_t duration;
} Event;

/* A trace keeps the first events only. Loops can take more than one for a step. */
enum { MOST_EVENTS = 1000000, EVENTS_FOR_LOOPS = 10000 };

int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static void before_step(void *state, size_t step) {
    (void)step;
    ((Profile *)state)->step_start = now();
}

static void after_step(void *state, size_t step, const TnKernel *kernel, const TnValue *args) {
    (void)args;
    Profile *profile = state;
    int64_t duration = now() - profile->step_start;
    Total *total = &profile->totals[step];
    *total = (Total){kernel, total->calls + 1, total->duration + duration};
    if (profile->event_count < profile->event_capacity)
        profile->events[profile->event_count++] =
            (Event){kernel, step, profile->step_start, duration};
}

bool start_profile(TnKernelContext *ctx, Profile *profile, const TnMethod *method,
                   size_t traced_runs) {
    size_t steps = tn_method_step_count(method);
    uint64_t events = traced_runs ? (uint64_t)steps * traced_runs + EVENTS_FOR_LOOPS : 0;
    *profile = (Profile){.observer = {before_step, after_step, profile},
                         .method = method,
                         .total_count = steps,
                         .event_capacity = events < MOST_EVENTS ? (size_t)events : MOST_EVENTS};
    profile->totals = tn_allocate(ctx, steps, sizeof(Total));
    profile->events = tn_allocate(ctx, profile->event_capacity, sizeof(Event));
    return tn_ok(ctx);
}

void release_profile(TnKernelContext *ctx, Profile *profile) {
    tn_release(ctx->allocator, profile->events);
    tn_release(ctx->allocator, profile->totals);
}

void begin_profiled_run(Profile *profile, size_t run) {
    if (run == 1)
        memset(profile->totals, 0, profile->total_count * sizeof(Total));
    profile->runs = run ? run : 1;
}

static int slowest_first(const void *a, const void *b) {
    int64_t difference = ((const Total *)b)->duration - ((const Total *)a)->duration;
    return (difference > 0) - (difference < 0);
}

void summarise_profile(Profile *profile) {
    Total *totals = profile->totals;
    size_t count = 0;
    for (size_t step = 0; step < profile->total_count; step++) {
        Total own = totals[step];
        size_t row = 0;
        while (row < count && totals[row].kernel != own.kernel)
            row++;
        if (row < count) {
            totals[row].calls += own.calls;
            totals[row].duration += own.duration;
        } else if (own.calls) {
            totals[count++] = own;
        }
    }
    profile->total_count = count;
    qsort(totals, count, sizeof *totals, slowest_first);
}

void print_profile(const Profile *profile) {
    const Total *end = profile->totals + profile->total_count;
    int64_t duration = 1;
    for (const Total *total = profile->totals; total < end; total++)
        duration += total->duration;
    printf("\n%10s %6s %6s  %-46s %s\n", "ms a run", "%", "calls", "operator", "kernel");
    for (const Total *total = profile->totals; total < end; total++)
        printf("%10.4f %6.1f %6zu  %-46s %s\n",
               (double)total->duration * 1e-6 / (double)profile->runs,
               100 * (double)total->duration / (double)duration, total->calls / profile->runs,
               total->kernel->schema->name, total->kernel->name);
}

void print_profile_json(const Profile *profile) {
    putchar('[');
    for (size_t i = 0; i < profile->total_count; i++) {
        const Total *total = &profile->totals[i];
        printf("%s\n    {\"operator\": ", i ? "," : "");
        print_json_string(stdout, total->kernel->schema->name);
        fputs(", \"kernel\": ", stdout);
        print_json_string(stdout, total->kernel->name);
        printf(", \"calls\": %zu, \"ms\": %.6f}", total->calls / profile->runs,
               (double)total->duration * 1e-6 / (double)profile->runs);
    }
    putchar(']');
}

bool write_trace(TnKernelContext *ctx, FILE *stream, const void *content) {
    (void)ctx;
    const Profile *profile = content;
    fputs("{\"displayTimeUnit\": \"ns\", \"traceEvents\": [", stream);
    for (size_t i = 0; i < profile->event_count; i++) {
        const Event *event = &profile->events[i];
        char call[TN_MESSAGE_SIZE];
        tn_method_step_text(profile->method, event->step, call, sizeof call);
        fprintf(stream, "%s\n{\"name\": ", i ? "," : "");
        print_json_string(stream, event->kernel->schema->name);
        fprintf(stream, ", \"ph\": \"X\", \"pid\": 1, \"tid\": 1, \"ts\": %.3f, \"dur\": %.3f",
                (double)(event->start - profile->events[0].start) * 1e-3,
                (double)event->duration * 1e-3);
        fprintf(stream, ", \"args\": {\"step\": %zu, \"kernel\": ", event->step);
        print_json_string(stream, event->kernel->name);
        fputs(", \"call\": ", stream);
        print_json_string(stream, call);
        fputs("}}", stream);
    }
    fputs("\n]}\n", stream);
    return true;
}
