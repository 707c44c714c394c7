/* Going through a matrix in the order of memory, though its bands lie apart. */
#include "kernels/loops/bands.h"

#include "runtime/simd/bytes.h"

TN_INLINE void copy_run(Elem *to, const Elem *from, int64_t step, int64_t count) {
    if (count == 1) {
        *to = *from;
    } else if (step == 1) {
        copy_elements(to, from, (size_t)count);
    } else if (step == 0) {
        fill_elements(to, *from, (size_t)count);
    } else {
        TN_NO_UNROLL
        for (int64_t i = 0; i < count; i++) {
            to[i] = from[i * step];
            keep_as_written();
        }
    }
}

/* Asks for every line or for none: to ask for some only would throw the hardware off. */
TN_INLINE void prefetch_run(const Elem *part, const Elem *place, int64_t count) {
    size_t bytes = (size_t)count * sizeof(Elem);
    if (bytes < TN_ALIGNMENT / 2 || bytes > STREAM_AHEAD)
        return;
    for (size_t at = 0; at < bytes; at += TN_ALIGNMENT) {
        prefetch(part, STREAM_AHEAD + at);
        prefetch(place, STREAM_AHEAD + at);
    }
}

void TN_LOOP(bands)(const TnBanded *given, int64_t rows) {
    const TnBanded all = *given;
    for (int64_t row = 0; row < rows; row++) {
        Elem *line = (Elem *)all.whole.data + row * all.whole.row_stride;
        for (const TnBand *band = all.bands; band < all.bands + all.count; band++) {
            Elem *place = line + band->start;
            Elem *part = (Elem *)band->tile.data + row * band->tile.row_stride;
            if (all.prefetches)
                prefetch_run(part, place, band->cols);
            copy_run(all.joins ? place : part, all.joins ? part : place, band->tile.col_stride,
                     band->cols);
        }
    }
}
