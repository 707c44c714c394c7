/*
 * Deciding when a pool's caller is better off alone.
 *
 * pthreadpool ends a call only once every worker has seen it, and waits by spinning. A worker that
 * has no core to itself therefore costs each call a whole slice of the system's scheduler.
 */
#ifndef TENON_RUNTIME_BACKOFF_H
#define TENON_RUNTIME_BACKOFF_H

#include <stdatomic.h>

#include "runtime/arithmetic.h"

/*
 * Workers may lose a sixteenth of the time that passes, besides what they save. Unspent, that
 * builds up to excuse a few stalls in a row. Times are nanoseconds on a monotonic clock.
 */
enum {
    TN_TIME_PER_LOSS = 16,
    TN_MOST_EXCUSED = 32 * 1000 * 1000,
    TN_LONGEST_ALONE = 200 * 1000 * 1000
};

/* Starts at zero. Callers that share a pool may lose an update. */
typedef struct TnBackoff {
    _Atomic int64_t alone_until;
} TnBackoff;

static inline bool tn_backs_off(const TnBackoff *backoff, int64_t now) {
    return now < backoff->alone_until;
}

/* For a call that lasted from `start` to `end`, and whose tasks together took `work`. */
static inline void tn_note_call(TnBackoff *backoff, int64_t start, int64_t end, int64_t work) {
    int64_t until =
        tn_max(backoff->alone_until, start - (int64_t)TN_MOST_EXCUSED * TN_TIME_PER_LOSS);
    until += (end - start - work) * TN_TIME_PER_LOSS;
    atomic_store_explicit(&backoff->alone_until, tn_min(until, end + TN_LONGEST_ALONE),
                          memory_order_relaxed);
}

#endif
