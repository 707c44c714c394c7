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

void TN_LOOP(bands)(const TnTile *whole, const TnBand *bands, int count, int64_t rows, bool joins) {
    const TnTile matrix = *whole;
    for (int64_t row = 0; row < rows; row++) {
        Elem *line = (Elem *)matrix.data + row * matrix.row_stride;
        for (const TnBand *band = bands; band < bands + count; band++) {
            Elem *place = line + band->start;
            Elem *part = (Elem *)band->tile.data + row * band->tile.row_stride;
            prefetch(part, STREAM_AHEAD / 2);
            prefetch(place, STREAM_AHEAD);
            copy_run(joins ? place : part, joins ? part : place, band->tile.col_stride, band->cols);
        }
    }
}
