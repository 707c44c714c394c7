/* Running for a while. Systems without a clock leave this out. */
#include "interpreter/instance.h"
#include "runtime/os/clock.h"

bool tn_run_continue(TnKernelContext *ctx, TnInstance *instance, double seconds, bool *finished) {
    *finished = false;
    TN_TRY(tn_ok(ctx));
    TN_CHECK(ctx, instance->next_step != TN_NOT_RUNNING, "there is no run to continue");
    const int64_t start = tn_nanoseconds();
    do {
        TN_TRY(tn_run_steps(ctx, instance, 1));
        *finished = instance->next_step == instance->code->step_count;
    } while (!*finished && (double)(tn_nanoseconds() - start) < seconds * 1e9);
    return true;
}
