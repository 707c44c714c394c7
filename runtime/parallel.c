/* Splitting a range over the context's threads. */
#include "runtime/arithmetic.h"
#include "runtime/cpu/control.h"
#include "tenon/threads.h"

typedef struct Split {
    TnRangeTask *task;
    void *argument;
    int64_t share;     /* items that every worker gets */
    int64_t remainder; /* the first this many workers get one more */
    TnFloatMode mode;  /* the caller's, or the bits would depend on who did the work */
} Split;

static void run_share(void *argument, size_t index) {
    const Split *split = argument;
    int64_t worker = (int64_t)index;
    int64_t begin = worker * split->share + tn_min(worker, split->remainder);
    const TnFloatMode own_mode = tn_float_mode();
    if (own_mode != split->mode)
        tn_set_float_mode(split->mode);
    split->task(split->argument, begin, begin + split->share + (worker < split->remainder),
                (int)worker);
    if (own_mode != split->mode)
        tn_set_float_mode(own_mode);
}

void tn_parallel_for(const TnKernelContext *ctx, int64_t count, int64_t grain, TnRangeTask *task,
                     void *argument) {
    int64_t workers = tn_thread_count(ctx);
    if (workers > 1)
        workers = tn_min(workers, count / tn_max(grain, 1));
    if (workers > 1) {
        Split split = {task, argument, count / workers, count % workers, tn_float_mode()};
        ctx->threads->parallel_for(ctx->threads, run_share, &split, (size_t)workers);
    } else if (count > 0) {
        task(argument, 0, count, 0);
    }
}
