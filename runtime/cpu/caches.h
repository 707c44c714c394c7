/*
 * The caches that blocks are sized for. They are assumed, not asked for: the size of a block can
 * decide how a sum rounds, and results should not differ between CPUs of one instruction set.
 */
#ifndef TENON_RUNTIME_CPU_CACHES_H
#define TENON_RUNTIME_CPU_CACHES_H

/* In bytes. */
enum {
    TN_CACHE_LINE = 64,
    TN_L1_SIZE = 32 << 10,
    TN_L2_SIZE = 512 << 10, /* what one core can count on */
    TN_L3_SHARE = 4 << 20   /* what one core can count on of the shared cache */
};

#endif
