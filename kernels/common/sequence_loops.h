/* Loops that write or check runs of numbers. They are compiled once for each instruction set. */
#ifndef TENON_KERNELS_COMMON_SEQUENCE_LOOPS_H
#define TENON_KERNELS_COMMON_SEQUENCE_LOOPS_H

#include "runtime/tile.h"

typedef struct TnSequenceLoops {
    /* to[i] = start + step * (first + i). Integers wrap. */
    void (*integers)(int64_t *to, int64_t start, int64_t step, int64_t first, int count);
    void (*reals)(double *to, double start, double step, int64_t first, int count);
    /* Whether every int64 of a tile lies in [low, high), where low <= high. */
    bool (*all_within)(const TnTile *tile, int64_t rows, int64_t cols, int64_t low, int64_t high);
} TnSequenceLoops;

#endif
