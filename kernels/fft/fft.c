/*
 * Complex Fourier transforms. Lengths with small factors take Stockham's passes; any other becomes
 * a convolution of such a length, by Bluestein's method.
 */
#include "kernels/fft/fft.h"

#include <string.h>

#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "runtime/tile.h"

TN_FLOAT_LOOPS(const TnFftLoops, fft);

/* The radix of the next pass over `length`, or 0 if there is none small enough. */
static int radix_of(int64_t length) {
    if (length % 4 == 0)
        return length % 8 == 0 && length % 32 != 16 ? 8 : 4;
    for (int radix = 2; radix <= TN_LARGEST_RADIX; radix++)
        if (length % radix == 0)
            return radix;
    return 0;
}

static bool has_small_factors(int64_t length) {
    while (length > 1 && radix_of(length))
        length /= radix_of(length);
    return length == 1;
}

/* The least of 4, 5 and 6 times a power of two that reaches `least`. */
static int64_t smooth_length(int64_t least) {
    int64_t unit = 1;
    while (6 * unit < least)
        unit *= 2;
    return tn_max(tn_ceil_div(least, unit), 4) * unit;
}

TnFft tn_describe_fft(TnIsa isa, TnDtype dtype, int64_t length, bool alone) {
    TnFft fft = {isa, dtype, TN_PICK(fft_loops, isa, dtype), length, length, 1};
    if (!has_small_factors(length))
        fft.padded = smooth_length(2 * length - 1);
    while (alone && fft.split < TN_WIDEST_VECTOR && fft.split * fft.split * 2 < fft.padded)
        fft.split *= radix_of(fft.padded / fft.split);
    return fft;
}

int64_t tn_fft_table_size(const TnFft *fft) {
    int64_t for_convolution = fft->padded > fft->length ? fft->length + fft->padded : 0;
    return 2 * (fft->padded + (fft->split > 1 ? fft->padded : 0) + for_convolution);
}

static void run_passes(const TnFft *fft, TnComplexRows work[2], int64_t length, int64_t width) {
    while (length > 1) {
        int radix = radix_of(length);
        fft->loops->pass(&(TnFftPass){work[1], work[0], fft->roots, length / radix, width,
                                      fft->padded / length, radix});
        tn_exchange_rows(work);
        length /= radix;
        width *= radix;
    }
}

static void copy_rows(const TnFft *fft, TnComplexRows to, TnComplexRows from, int64_t row_stride,
                      int64_t col_stride, int64_t rows, int64_t cols) {
    tn_copy_tile(fft->isa, tn_dense_tile(to.re, fft->dtype, cols),
                 (TnTile){from.re, fft->dtype, col_stride, row_stride}, rows, cols);
    tn_copy_tile(fft->isa, tn_dense_tile(to.im, fft->dtype, cols),
                 (TnTile){from.im, fft->dtype, col_stride, row_stride}, rows, cols);
}

/*
 * A single signal cannot fill vectors, so it is folded into a matrix: transform the columns,
 * multiply by twiddles, transpose, and transform the columns again.
 */
static void transform_padded(const TnFft *fft, TnComplexRows work[2], int64_t width) {
    int64_t cols = fft->padded / fft->split;
    if (fft->split > 1) {
        run_passes(fft, work, fft->split, cols);
        fft->loops->multiply(work[0], fft->twiddles, fft->padded, 1);
        copy_rows(fft, work[1], work[0], 1, cols, cols, fft->split);
        tn_exchange_rows(work);
    }
    run_passes(fft, work, cols, fft->split * width);
}

static void clear(const TnFft *fft, TnComplexRows rows, int64_t begin, int64_t end) {
    rows = tn_rows_from(fft, rows, begin);
    memset(rows.re, 0, (size_t)(end - begin) * tn_dtype_size(fft->dtype));
    memset(rows.im, 0, (size_t)(end - begin) * tn_dtype_size(fft->dtype));
}

static TnComplexRows take_table(const TnFft *fft, char **tables, int64_t count) {
    size_t size = (size_t)count * tn_dtype_size(fft->dtype);
    *tables += 2 * size;
    return (TnComplexRows){*tables - 2 * size, *tables - size};
}

/* The chirp is exp(-pi i k^2 / n), and the filter the spectrum of its conjugate, wrapped around. */
static void prepare_convolution(TnFft *fft, char *tables, TnComplexRows work[2]) {
    int64_t length = fft->length, padded = fft->padded;
    fft->chirp = take_table(fft, &tables, length);
    fft->filter = take_table(fft, &tables, padded);
    fft->loops->roots(work[0], 2 * length, 2 * length);
    fft->loops->select(fft->chirp, work[0], 2 * length, length, 0, 1);

    clear(fft, work[0], length, padded);
    copy_rows(fft, work[0], fft->chirp, 0, 1, 1, length);
    copy_rows(fft, tn_rows_from(fft, work[0], padded - length + 1),
              tn_rows_from(fft, fft->chirp, length - 1), 0, -1, 1, length - 1);
    fft->loops->scale(work[0].re, padded, 1 / (double)padded);
    fft->loops->scale(work[0].im, padded, -1 / (double)padded);
    transform_padded(fft, work, 1);
    copy_rows(fft, fft->filter, work[0], 0, 1, 1, padded);
}

void tn_prepare_fft(TnFft *fft, char *tables, TnComplexRows work[2]) {
    fft->roots = take_table(fft, &tables, fft->padded);
    fft->loops->roots(fft->roots, fft->padded, fft->padded);
    if (fft->split > 1) {
        int64_t cols = fft->padded / fft->split;
        fft->twiddles = take_table(fft, &tables, fft->padded);
        for (int64_t row = 0; row < fft->split; row++)
            fft->loops->select(tn_rows_from(fft, fft->twiddles, row * cols), fft->roots,
                               fft->padded, cols, row, 0);
    }
    if (fft->padded > fft->length)
        prepare_convolution(fft, tables, work);
}

/* Exchanging real and imaginary parts, before and after, reverses a transform's direction. */
static void exchange_parts(TnComplexRows work[2]) {
    for (int i = 0; i < 2; i++)
        work[i] = (TnComplexRows){work[i].im, work[i].re};
}

static void convolve(const TnFft *fft, TnComplexRows work[2], int64_t width) {
    fft->loops->multiply(work[0], fft->chirp, fft->length, width);
    clear(fft, work[0], fft->length * width, fft->padded * width);
    transform_padded(fft, work, width);
    fft->loops->multiply(work[0], fft->filter, fft->padded, width);
    exchange_parts(work);
    transform_padded(fft, work, width);
    exchange_parts(work);
    fft->loops->multiply(work[0], fft->chirp, fft->length, width);
}

void tn_run_fft(const TnFft *fft, TnComplexRows work[2], int64_t width, bool inverse) {
    if (inverse)
        exchange_parts(work);
    if (fft->padded > fft->length)
        convolve(fft, work, width);
    else
        transform_padded(fft, work, width);
    if (inverse)
        exchange_parts(work);
}
