/* Complex Fourier transforms of any length, in O(n log n), on signals that lie side by side. */
#ifndef TENON_KERNELS_FFT_FFT_H
#define TENON_KERNELS_FFT_FFT_H

#include "kernels/fft/fft_loops.h"
#include "tenon/kernel.h"

typedef struct TnFft {
    TnIsa isa;
    TnDtype dtype; /* float32 or float64 */
    const TnFftLoops *loops;
    int64_t length;
    int64_t padded; /* what the passes transform: `length`, or a longer one with small factors */
    int64_t split;  /* a lone signal is transformed as a matrix of this many rows; else 1 */
    TnComplexRows roots, twiddles, chirp, filter;
} TnFft;

/* `alone` says that the width will be 1. */
TnFft tn_describe_fft(TnIsa isa, TnDtype dtype, int64_t length, bool alone);

/* Elements of `dtype` in the tables. */
int64_t tn_fft_table_size(const TnFft *fft);

/* Fills the tables. Each of `work` has at least `padded` + 1 rows. */
void tn_prepare_fft(TnFft *fft, char *tables, TnComplexRows work[2]);

/* Transforms `work[0]`, unnormalised. The two are exchanged so that it holds the result too. */
void tn_run_fft(const TnFft *fft, TnComplexRows work[2], int64_t width, bool inverse);

static inline void tn_exchange_rows(TnComplexRows work[2]) {
    TnComplexRows first = work[0];
    work[0] = work[1];
    work[1] = first;
}

static inline TnComplexRows tn_rows_from(const TnFft *fft, TnComplexRows rows, int64_t element) {
    size_t offset = (size_t)element * tn_dtype_size(fft->dtype);
    return (TnComplexRows){rows.re + offset, rows.im + offset};
}

#endif
