/* Depthwise convolution of one channels-last row, a few pixels and one vector at a time. */
#include "kernels/conv/pixels.h"

/* Seven sums and seven taps fit sixteen registers, and rows are often multiples of seven. */
enum { PIXELS = 7, MOST_TAPS = 7 };

/* Loads each input pixel once, for all the sums that it falls in. */
TN_INLINE void slide_taps(Vec *sums, const TnDepthwiseRow *row, const Elem *input,
                          const Elem *weights, int64_t x, int tap_count) {
    const int64_t stride = row->input_stride, width = row->axis.in;
    Vec taps[MOST_TAPS];
    TN_UNROLL
    for (int tap = 0; tap < tap_count; tap++)
        taps[tap] = vec_load(weights + tap * row->weight_stride);
    TN_UNROLL
    for (int i = 0; i < PIXELS - 1 + tap_count; i++) {
        Vec pixel = {0};
        if (is_inside(x + i, width))
            pixel = vec_load(input + (x + i) * stride);
        TN_UNROLL
        for (int p = 0; p < PIXELS; p++)
            if (i >= p && i < p + tap_count)
                sums[p] = vec_fma(pixel, taps[i - p], sums[p]);
    }
}

TN_INLINE void add_any_taps(Vec *sums, const TnDepthwiseRow *row, const Elem *input,
                            const Elem *weights, int64_t x, size_t count) {
    const int64_t stride = row->input_stride, width = row->axis.in, step = row->axis.stride;
    for (int64_t tap = 0; tap < row->axis.taps; tap++, x += row->axis.dilation) {
        Vec weight = vec_load_upto(weights + tap * row->weight_stride, count);
        TN_UNROLL
        for (int p = 0; p < PIXELS; p++)
            if (is_inside(x + p * step, width))
                sums[p] =
                    vec_fma(vec_load_upto(input + (x + p * step) * stride, count), weight, sums[p]);
    }
}

/* `tap_count` is a constant for a stride and a dilation of 1, or else 0. */
TN_INLINE void convolve_pixels(const TnDepthwiseRow *row, int64_t first, int64_t channel,
                               size_t count, int tap_count) {
    const Finish finish = start_finish(&row->to, channel, count);
    const int64_t x = first * row->axis.stride - row->axis.padding;
    Vec sums[PIXELS];
    TN_UNROLL
    for (int p = 0; p < PIXELS; p++)
        sums[p] = finish.bias;
    for (int64_t z = 0; z < row->counts[0]; z++) {
        const Elem *input = (const Elem *)row->input + z * row->input_steps[0] + channel;
        const Elem *weights = (const Elem *)row->weights + z * row->weight_steps[0] + channel;
        for (int64_t y = row->counts[1]; y > 0; y--) {
            if (tap_count)
                slide_taps(sums, row, input, weights, x, tap_count);
            else
                add_any_taps(sums, row, input, weights, x, count);
            input += row->input_steps[1];
            weights += row->weight_steps[1];
        }
    }
    TN_UNROLL
    for (int p = 0; p < PIXELS; p++)
        if (first + p < row->axis.out)
            finish_pixel(&finish, sums[p], (first + p) * row->to.out_stride,
                         (first + p) * row->to.residual_stride);
}

#if ELEM_IS_FLOAT32 && defined(HAS_FMA) && !TN_SMALL
/* Returns how many channels it did. A last vector overlaps the one before. */
TN_INLINE int64_t convolve_vectors(const TnDepthwiseRow *shared, int tap_count) {
    /* Stores cannot change a copy, so its fields need not be read again. */
    const TnDepthwiseRow row = *shared;
    const int64_t channels = row.channels >= LANES ? row.channels : 0;
    for (int64_t first = 0; first < row.axis.out; first += PIXELS)
        for (int64_t channel = 0; channel < channels; channel += LANES)
            convolve_pixels(&row, first, tn_min(channel, channels - LANES), LANES, tap_count);
    return channels;
}

static int64_t convolve_common_forms(const TnDepthwiseRow *row) {
    int64_t taps = row->axis.dilation == 1 && row->axis.stride == 1 ? row->axis.taps : 0;
    if (taps == 3)
        return convolve_vectors(row, 3);
    if (taps == 5)
        return convolve_vectors(row, 5);
    if (taps == 7)
        return convolve_vectors(row, 7);
    return 0;
}
#else
static int64_t convolve_common_forms(const TnDepthwiseRow *row) {
    (void)row;
    return 0;
}
#endif

void TN_LOOP(depthwise)(const TnDepthwiseRow *row) {
    int64_t done = convolve_common_forms(row);
    for (int64_t first = 0; first < row->axis.out && done < row->channels; first += PIXELS)
        for (int64_t channel = done; channel < row->channels; channel += LANES)
            convolve_pixels(row, first, channel, (size_t)tn_min(row->channels - channel, LANES), 0);
}
