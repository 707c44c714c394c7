/* The timed loops, in C so that Python's overhead is no part of a figure. */
#include <string.h>

#include "runtime/loops.h"
#include "tenon/call.h"
#include "tenon/threads.h"

typedef double PeakLoop(int64_t rounds);
TN_SINGLE_LOOPS(PeakLoop, peak);

TN_API bool repeat_call(TnKernelContext *ctx, const TnKernel *kernel, const TnValue *args,
                        size_t count, int64_t repeats) {
    while (repeats-- > 0)
        TN_TRY(tn_call(ctx, kernel, args, count, NULL));
    return true;
}

TN_API double repeat_fma(const TnKernelContext *ctx, int64_t rounds) {
    return TN_PICK(peak_loops, ctx->isa, TN_FLOAT32)(rounds);
}

static void copy_range(void *buffers, int64_t begin, int64_t end, int worker) {
    (void)worker;
    char **to_and_from = buffers;
    memcpy(to_and_from[0] + begin, to_and_from[1] + begin, (size_t)(end - begin));
}

TN_API void repeat_copy(const TnKernelContext *ctx, char *to, char *from, int64_t bytes,
                        int64_t repeats) {
    while (repeats-- > 0)
        tn_parallel_for(ctx, bytes, 1 << 15, copy_range, (char *[]){to, from});
}
