/* The clock of POSIX. */
#include "runtime/os/clock.h"

#include <time.h>

int64_t tn_nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}
