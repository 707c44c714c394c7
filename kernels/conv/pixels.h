/* Reading and finishing a vector of channels of a channels-last pixel. */
#ifndef TENON_KERNELS_CONV_PIXELS_H
#define TENON_KERNELS_CONV_PIXELS_H

#include "kernels/conv/convolution_loops.h"
#include "runtime/simd/vector.h"

TN_INLINE bool is_inside(int64_t x, int64_t width) {
    return (uint64_t)x < (uint64_t)width;
}

/* What is added to the sums of `count` channels and how they are clamped, held in registers. */
typedef struct Finish {
    Elem *out;
    const Elem *residual;
    Vec bias, min, max;
    size_t count;
} Finish;

TN_INLINE Finish start_finish(const TnPixelsOut *to, int64_t channel, size_t count) {
    return (Finish){.out = (Elem *)to->out + channel,
                    .residual = to->residual ? (const Elem *)to->residual + channel : NULL,
                    .bias = to->bias ? vec_load_upto((const Elem *)to->bias + channel, count)
                                     : (Vec){0},
                    .min = vec_splat(to->clamp ? to->clamp->min : ELEM_LOWEST),
                    .max = vec_splat(to->clamp ? to->clamp->max : ELEM_HIGHEST),
                    .count = count};
}

/* `sum` includes the bias. */
TN_INLINE void finish_pixel(const Finish *finish, Vec sum, int64_t out_offset,
                            int64_t residual_offset) {
    if (finish->residual)
        sum += vec_load_upto(finish->residual + residual_offset, finish->count);
    vec_store_upto(finish->out + out_offset, vec_min(finish->max, vec_max(finish->min, sum)),
                   finish->count);
}

#endif
