/* Random bits, and the distributions that are made of them. */
#ifndef TENON_KERNELS_RANDOM_RANDOM_LOOPS_H
#define TENON_KERNELS_RANDOM_RANDOM_LOOPS_H

#include "tenon/base.h"

/* These loops work in whole groups of this many 64-bit draws or elements, whatever the vectors. */
#define TN_RANDOM_GROUP 64

/* Writes the draws numbered from `first` of a seed's stream. Each depends on its number alone. */
typedef void TnDrawLoop(uint64_t *draws, uint64_t seed, uint64_t first, size_t count);

/* Each turns `count` elements' worth of random bits into values, in place. */
typedef struct TnDistributionLoops {
    /* Multiples of 2^-precision in [0, 1). */
    void (*uniform)(void *bits, size_t count, int precision);
    void (*normal)(void *bits, size_t count);
    /* Positive, with a mean of 1 / rate. */
    void (*exponential)(void *bits, size_t count, double rate);
    /* Drops each of `input` with chance `p`, and scales the rest. `count` may be any. */
    void (*dropout)(void *bits, size_t count, double p, const void *input, uint8_t *kept);
} TnDistributionLoops;

#endif
