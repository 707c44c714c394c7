/*
 * Replays the recorded calls on a build with TINY=1. Each must run or be refused for its
 * dtype; one that reached a loop that the build lacks would crash.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tenon/tenon.h"
#include "tests/conformance/recorded.h"

typedef struct Tally {
    int ran, refused, wrong;
} Tally;

static void replay_next(Recording *recording, const TnRegistry *registry, Tally *tally) {
    TnFixture fixture;
    RecordedCase call;
    tn_fixture_init(&fixture);
    recording_read(recording, &fixture, &call);
    bool is_valid = call.outcome == AS_PYTORCH || call.outcome == AS_BASELINE;
    const TnKernel *kernel = tn_registry_find(registry, call.name);
    if (tn_call(&fixture.ctx, kernel, call.args, call.arg_count, NULL)) {
        tally->ran++;
    } else if (strstr(fixture.ctx.message, "this build has only float32")) {
        tally->refused++;
    } else if (is_valid) {
        tally->wrong++;
        puts(fixture.ctx.message);
    }
    tally->wrong += !tn_fixture_release(&fixture);
}

int main(void) {
    TnKernelContext ctx;
    tn_context_init(&ctx, tn_heap_allocator());
    TnRegistry *registry = tn_registry_create(&ctx);
    Recording recording;
    if (!tn_register_ops(&ctx, registry) || !recording_open(&recording, RECORDED_PATH))
        return EXIT_FAILURE;
    Tally tally = {0};
    while (recording.cases_left)
        replay_next(&recording, registry, &tally);
    printf("%d calls ran, and %d were refused for their dtype\n", tally.ran, tally.refused);
    return tally.ran && tally.refused && !tally.wrong ? EXIT_SUCCESS : EXIT_FAILURE;
}
