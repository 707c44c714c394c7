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

/* In nanoseconds. All zeros to begin with. Callers that share a pool may lose an update. */
typedef struct TnBackoff {
    _Atomic int64_t saved; /* by the workers of late, which excuses an odd stall */
    _Atomic int64_t alone_until;
} TnBackoff;

enum {
    TN_MOST_SAVED = 20 * 1000 * 1000,
    TN_LONGEST_ALONE = 200 * 1000 * 1000,
    TN_ALONE_PER_LOSS = 16 /* so that trying again wastes about a sixteenth of the time */
};

static inline bool tn_backs_off(const TnBackoff *backoff, int64_t now) {
    return now < atomic_load_explicit(&backoff->alone_until, memory_order_relaxed);
}

/* For a call that lasted from `start` to `end`, and whose tasks together took `work`. */
static inline void tn_note_call(TnBackoff *backoff, int64_t start, int64_t end, int64_t work) {
    int64_t saved =
        atomic_load_explicit(&backoff->saved, memory_order_relaxed) + work - (end - start);
    if (saved < 0)
        backoff->alone_until = end + tn_min(-saved * TN_ALONE_PER_LOSS, TN_LONGEST_ALONE);
    atomic_store_explicit(&backoff->saved, tn_min(tn_max(saved, 0), TN_MOST_SAVED),
                          memory_order_relaxed);
}

#endif
