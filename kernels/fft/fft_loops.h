/*
 * The steps of Fourier transforms. Signals lie side by side, as rows [length][width] of real parts
 * and the same of imaginary parts, so that vectors run across them. Tables have a width of 1.
 */
#ifndef TENON_KERNELS_FFT_FFT_LOOPS_H
#define TENON_KERNELS_FFT_FFT_LOOPS_H

#include "tenon/base.h"

/* The largest prime that a pass takes. */
#define TN_LARGEST_RADIX 23

typedef struct TnComplexRows {
    char *re, *im;
} TnComplexRows;

/*
 * A pass of Stockham's algorithm, from [radix][count][width] to [count][radix][width]. It leaves
 * radix * width signals of length `count`. roots[i * root_step] is exp(-2 pi i / (radix * count)).
 */
typedef struct TnFftPass {
    TnComplexRows to, from, roots;
    int64_t count, width, root_step;
    int radix; /* 4, 8 or a prime */
} TnFftPass;

typedef struct TnFftLoops {
    void (*pass)(const TnFftPass *pass);

    /* Multiplies each row by its item of `factors`. */
    void (*multiply)(TnComplexRows rows, TnComplexRows factors, int64_t count, int64_t width);

    void (*scale)(void *values, int64_t count, double factor);

    /*
     * Between the spectrum of 2 * half real numbers and that of the same numbers taken in pairs as
     * complex ones. Both have half + 1 rows, and `roots` as many of the 2 * half roots of unity.
     */
    void (*untangle)(TnComplexRows to, TnComplexRows from, TnComplexRows roots, int64_t half,
                     int64_t width, bool inverse, double factor);

    /* Writes rows of complex numbers, `stride` real numbers apart. */
    void (*interleave)(void *to, int64_t stride, TnComplexRows from, int64_t rows, int64_t width);

    /* The first `count` powers of exp(-2 pi i / n). */
    void (*roots)(TnComplexRows to, int64_t n, int64_t count);

    /* Item i is item (i * step + i * i * curve) mod n of `from`. No step may exceed n. */
    void (*select)(TnComplexRows to, TnComplexRows from, int64_t n, int64_t count, int64_t step,
                   int64_t curve);
} TnFftLoops;

#endif
