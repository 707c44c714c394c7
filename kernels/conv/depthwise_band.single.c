/*
 * Depthwise convolution with small square kernels. One vector of channels walks along a band of
 * rows with its taps in registers, and each input pixel is loaded once for all the sums under way.
 */
#include "kernels/conv/pixels.h"
#include "runtime/simd/stored.h"
#include "runtime/simd/words.h"

#if defined(HAS_FMA) && !TN_SMALL
enum { ROWS = TN_BAND_ROWS, MOST_SIDE = 7, MOST_LINES = MOST_SIDE + ROWS };

typedef struct Form {
    int side, stride;
    Storage storage;
    bool reads_codes; /* and writes float32 */
} Form;

/* The input rows under a band. One that is padding stays on a vector of zeros. */
typedef struct Lines {
    const char *at[MOST_LINES];
    int64_t steps[MOST_LINES];
    Words zero_point;
} Lines;

/* In each row, sum 0 is the next to be finished, and sum 1 is its right-hand neighbour. */
typedef Vec Sums[ROWS][MOST_SIDE];

TN_INLINE int64_t element_size(Form form) {
    return (int64_t)stored_size(form.storage);
}

TN_INLINE int64_t input_size(Form form) {
    return form.reads_codes ? 1 : element_size(form);
}

TN_INLINE int line_count(Form form) {
    return (ROWS - 1) * form.stride + form.side;
}

TN_INLINE int sums_under_way(Form form) {
    return (form.side + form.stride - 1) / form.stride;
}

TN_INLINE Lines find_lines(const TnDepthwiseBand *band, const Bits *zeros, int64_t channel,
                           int64_t x, Form form) {
    Lines lines;
    lines.zero_point = band->zero_point + (Words){0};
    TN_UNROLL
    for (int i = 0; i < line_count(form); i++) {
        int64_t y = band->first_row * form.stride - band->axes[0].padding + i;
        bool inside = is_inside(y, band->axes[0].in) && x < band->axes[1].in;
        lines.at[i] = inside ? (const char *)band->image +
                                   (y * band->row_stride + x * band->pixel_stride + channel) *
                                       input_size(form)
                             : (const char *)zeros;
        lines.steps[i] = inside ? band->pixel_stride * input_size(form) : 0;
    }
    return lines;
}

/* Adds the next column of pixels, which lies under column `tap` of sum 0's kernel. */
TN_INLINE void add_column(Sums sums, Lines *lines, const Vec *taps, int tap, Form form) {
    TN_UNROLL
    for (int i = 0; i < line_count(form); i++) {
        Vec pixel = form.reads_codes
                        ? __builtin_convertvector(
                              words_load_bytes(lines->at[i], LANES) - lines->zero_point, Vec)
                        : vec_load_stored(lines->at[i], form.storage, LANES);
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
    return (Ahead){(uintptr_t)band->image +
                       (uintptr_t)y * (uintptr_t)band->row_stride * (uintptr_t)element_size(form),
                   (uintptr_t)band->to.out +
                       (uintptr_t)band->out_row_stride * ROWS * (uintptr_t)element_size(form)};
}

TN_INLINE void prefetch_vectors(uintptr_t *address, int count, Form form) {
    const uintptr_t size = (uintptr_t)(count * LANES * element_size(form));
    TN_UNROLL
    for (uintptr_t offset = 0; offset < size; offset += TN_ALIGNMENT)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        __builtin_prefetch((const void *)(*address + offset), 0, 2);
    *address += size;
}

/* `at` is the row within the band, the pixel and the channel. */
TN_INLINE void store_sum(const TnDepthwiseBand *band, const Finish *finish, Vec sum,
                         const int64_t at[3], Form form) {
    const int64_t offset = at[0] * band->out_row_stride + at[1] * band->to.out_stride;
    if (form.storage == STORED_PLAIN)
        finish_pixel(finish, sum, offset,
                     at[0] * band->residual_row_stride + at[1] * band->to.residual_stride);
    else
        vec_store_stored((char *)band->to.out + (offset + at[2]) * element_size(form), form.storage,
                         sum, LANES);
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
    const Bits zeros = form.reads_codes ? vec_repeat_bytes(&band->zero_point, 1) : (Bits){0};
    Lines lines = find_lines(band, &zeros, channel, tn_max(x, 0), form);
    for (int64_t out = 1 - under_way; out < axis.out; out++) {
        if (!form.reads_codes && band->prefetches) {
            prefetch_vectors(&ahead->input, ROWS * form.stride * form.stride, form);
            prefetch_vectors(&ahead->out, ROWS, form);
        }
        TN_UNROLL
        for (int tap = shared_columns; tap < form.side; tap++)
            if (__builtin_expect(is_inside(x++, axis.in), true))
                add_column(sums, &lines, taps, tap, form);
        TN_UNROLL
        for (int row = 0; row < ROWS; row++) {
            if (out >= 0 && (row == 0 || row < band->rows))
                store_sum(band, &finish, sums[row][0], (int64_t[]){row, out, channel}, form);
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

/* Larger kernels take long enough to be worth a copy of halves in float32. */
TN_INLINE void convolve_any_dtype(const TnDepthwiseBand *band, int side, int stride) {
    if (band->dtype == TN_INT8)
        convolve(band, (Form){side, stride, STORED_PLAIN, .reads_codes = true});
    else if (band->dtype == TN_FLOAT32 || side > 3)
        convolve(band, (Form){side, stride, STORED_PLAIN});
    else if (band->dtype == TN_FLOAT16)
        convolve(band, (Form){side, stride, STORED_NARROW});
    else
        convolve(band, (Form){side, stride, STORED_OTHER_NARROW});
}

static void convolve_3(const TnDepthwiseBand *band) {
    convolve_any_dtype(band, 3, 1);
}

static void convolve_3_by_twos(const TnDepthwiseBand *band) {
    convolve_any_dtype(band, 3, 2);
}

static void convolve_5(const TnDepthwiseBand *band) {
    convolve_any_dtype(band, 5, 1);
}

static void convolve_5_by_twos(const TnDepthwiseBand *band) {
    convolve_any_dtype(band, 5, 2);
}

static void convolve_7(const TnDepthwiseBand *band) {
    convolve(band, (Form){7, 1});
}

TnBandLoop *TN_LOOP(depthwise_band)(TnDtype dtype, int64_t side, int64_t stride) {
    static TnBandLoop *const loops[MOST_SIDE + 1][3] = {
        [3] = {NULL, convolve_3, convolve_3_by_twos},
        [5] = {NULL, convolve_5, convolve_5_by_twos},
        [7] = {NULL, convolve_7}};
    bool reads_dtype =
        dtype == TN_FLOAT32 || (side == 3 && tn_is_half(dtype)) || (side <= 5 && dtype == TN_INT8);
    return reads_dtype && side <= MOST_SIDE && stride <= 2 ? loops[side][stride] : NULL;
}
#else
TnBandLoop *TN_LOOP(depthwise_band)(TnDtype dtype, int64_t side, int64_t stride) {
    (void)dtype, (void)side, (void)stride;
    return NULL;
}
#endif
