/*
 * Depthwise convolution with small square kernels. One vector of channels walks along a band of
 * rows with its taps in registers, and each input pixel is loaded once for all the sums under way.
 */
#include "kernels/loops/pixels.h"

#if IS_TUNED && defined(HAS_FMA)
enum { ROWS = TN_BAND_ROWS, MOST_SIDE = 7, MOST_LINES = MOST_SIDE + ROWS };

typedef struct Form {
    int side, stride;
} Form;

/* The input rows under a band. One that is padding stays on a vector of zeros. */
typedef struct Lines {
    const float *at[MOST_LINES];
    int64_t steps[MOST_LINES];
} Lines;

/* In each row, sum 0 is the next to be finished, and sum 1 is its right-hand neighbour. */
typedef Vec Sums[ROWS][MOST_SIDE];

TN_INLINE int line_count(Form form) {
    return (ROWS - 1) * form.stride + form.side;
}

TN_INLINE int sums_under_way(Form form) {
    return (form.side + form.stride - 1) / form.stride;
}

TN_INLINE Lines find_lines(const TnDepthwiseBand *band, int64_t channel, int64_t x, Form form) {
    static const float zeros[LANES];
    Lines lines;
    TN_UNROLL
    for (int i = 0; i < line_count(form); i++) {
        int64_t y = band->first_row * form.stride - band->axes[0].padding + i;
        bool inside = is_inside(y, band->axes[0].in) && x < band->axes[1].in;
        lines.at[i] =
            inside ? band->image + y * band->row_stride + x * band->pixel_stride + channel : zeros;
        lines.steps[i] = inside ? band->pixel_stride : 0;
    }
    return lines;
}

/* Adds the next column of pixels, which lies under column `tap` of sum 0's kernel. */
TN_INLINE void add_column(Sums sums, Lines *lines, const Vec *taps, int tap, Form form) {
    TN_UNROLL
    for (int i = 0; i < line_count(form); i++) {
        Vec pixel = vec_load(lines->at[i]);
        lines->at[i] += lines->steps[i];
        TN_UNROLL
        for (int row = 0; row < ROWS; row++) {
            const int y = i - row * form.stride;
            TN_UNROLL
            for (int n = 0; n < sums_under_way(form); n++)
                if (y >= 0 && y < form.side && tap >= n * form.stride)
                    sums[row][n] =
                        vec_fma(pixel, taps[y * form.side + tap - n * form.stride], sums[row][n]);
        }
    }
}

/*
 * Memory is fastest in order, so the next band's is asked for in order, at the pace that this one's
 * is used. Addresses are integers, as they may run past the memory's end.
 */
typedef struct Ahead {
    uintptr_t input, out;
} Ahead;

TN_INLINE Ahead find_next_band(const TnDepthwiseBand *band, Form form) {
    int64_t y = band->first_row * form.stride - band->axes[0].padding + line_count(form);
    return (Ahead){
        (uintptr_t)band->image + (uintptr_t)y * (uintptr_t)band->row_stride * sizeof(float),
        (uintptr_t)band->to.out + (uintptr_t)band->out_row_stride * ROWS * sizeof(float)};
}

TN_INLINE void prefetch_vectors(uintptr_t *address, int count) {
    TN_UNROLL
    for (int offset = 0; offset < count * VECTOR_BYTES; offset += TN_ALIGNMENT)
        __builtin_prefetch((const void *)(*address + offset), 0,
                           2); /* NOLINT(performance-no-int-to-ptr) */
    *address += (uintptr_t)count * VECTOR_BYTES;
}

TN_INLINE void walk(const TnDepthwiseBand *band, int64_t channel, Ahead *ahead, Form form) {
    const TnKernelAxis axis = band->axes[1];
    const Finish finish = start_finish(&band->to, channel, LANES);
    const int under_way = sums_under_way(form), shared_columns = form.side - form.stride;
    Vec taps[MOST_SIDE * MOST_SIDE];
    TN_UNROLL
    for (int i = 0; i < form.side * form.side; i++)
        taps[i] = vec_load(band->weights + i * band->weight_stride + channel);
    Sums sums;
    TN_UNROLL
    for (int i = 0; i < ROWS * under_way; i++)
        sums[i / under_way][i % under_way] = finish.bias;

    int64_t x = (1 - under_way) * form.stride + shared_columns - axis.padding;
    Lines lines = find_lines(band, channel, tn_max(x, 0), form);
    for (int64_t out = 1 - under_way; out < axis.out; out++) {
        if (band->prefetches) {
            prefetch_vectors(&ahead->input, ROWS * form.stride * form.stride);
            prefetch_vectors(&ahead->out, ROWS);
        }
        TN_UNROLL
        for (int tap = shared_columns; tap < form.side; tap++)
            if (__builtin_expect(is_inside(x++, axis.in), true))
                add_column(sums, &lines, taps, tap, form);
        TN_UNROLL
        for (int row = 0; row < ROWS; row++) {
            if (out >= 0 && (row == 0 || row < band->rows))
                finish_pixel(&finish, sums[row][0],
                             row * band->out_row_stride + out * band->to.out_stride,
                             row * band->residual_row_stride + out * band->to.residual_stride);
            TN_UNROLL
            for (int n = 0; n < under_way; n++)
                sums[row][n] = n + 1 < under_way ? sums[row][n + 1] : finish.bias;
        }
    }
}

/* The last vector overlaps the one before. */
TN_INLINE void convolve(const TnDepthwiseBand *shared, Form form) {
    /* Stores cannot change a copy, so its fields need not be read again. */
    const TnDepthwiseBand band = *shared;
    Ahead ahead = find_next_band(&band, form);
    for (int64_t channel = 0; channel < band.channels; channel += LANES)
        walk(&band, tn_min(channel, band.channels - LANES), &ahead, form);
}

static void convolve_3(const TnDepthwiseBand *band) {
    convolve(band, (Form){3, 1});
}

static void convolve_3_by_twos(const TnDepthwiseBand *band) {
    convolve(band, (Form){3, 2});
}

static void convolve_5(const TnDepthwiseBand *band) {
    convolve(band, (Form){5, 1});
}

static void convolve_5_by_twos(const TnDepthwiseBand *band) {
    convolve(band, (Form){5, 2});
}

static void convolve_7(const TnDepthwiseBand *band) {
    convolve(band, (Form){7, 1});
}

TnBandLoop *TN_LOOP(depthwise_band)(int64_t side, int64_t stride) {
    static TnBandLoop *const loops[MOST_SIDE + 1][3] = {
        [3] = {NULL, convolve_3, convolve_3_by_twos},
        [5] = {NULL, convolve_5, convolve_5_by_twos},
        [7] = {NULL, convolve_7}};
    return side <= MOST_SIDE && stride <= 2 ? loops[side][stride] : NULL;
}
#else
TnBandLoop *TN_LOOP(depthwise_band)(int64_t side, int64_t stride) {
    (void)side, (void)stride;
    return NULL;
}
#endif
