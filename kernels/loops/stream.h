/* Storing past the caches, which spares them reading the lines that are to be overwritten. */
#ifndef TENON_KERNELS_LOOPS_STREAM_H
#define TENON_KERNELS_LOOPS_STREAM_H

#include "tenon/allocator.h"

typedef struct TnStreamLoops {
    /* Both pointers and the size are multiples of TN_ALIGNMENT. */
    void (*copy)(char *to, const char *from, size_t size);
    /* Must follow a thread's copies before another thread may read them. */
    void (*fence)(void);
} TnStreamLoops;

#endif
