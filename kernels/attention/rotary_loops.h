/* The loops under rotary embedding. */
#ifndef TENON_KERNELS_ATTENTION_ROTARY_LOOPS_H
#define TENON_KERNELS_ATTENTION_ROTARY_LOOPS_H

#include "tenon/base.h"

/* Turns the `pairs` pairs of one contiguous line. `out` may be any of the others. */
typedef void TnRotateLoop(float *out, const float *input, const float *cosines, const float *sines,
                          int64_t pairs);

typedef struct TnRotaryLoops {
    TnRotateLoop *pairs;  /* of neighbours, with a cosine and a sine for each pair */
    TnRotateLoop *halves; /* of elements half a line apart, with those for each element */
} TnRotaryLoops;

#endif
