/* Going through a matrix in the order of memory, though its bands lie apart. */
#include "kernels/copy/bands_loops.h"

#include "runtime/simd/bytes.h"
#include "runtime/simd/rows.h"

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

void TN_LOOP(bands)(const TnBanded *given, int64_t rows) {
    const TnBanded all = *given;
    for (int64_t row = 0; row < rows; row++) {
        Elem *line = (Elem *)all.whole.data + row * all.whole.row_stride;
        for (const TnBand *band = all.bands; band < all.bands + all.count; band++) {
            Elem *place = line + band->start;
            Elem *part = (Elem *)band->tile.data + row * band->tile.row_stride;
            if (all.prefetches)
                prefetch_rows(part, place, (size_t)band->cols * sizeof(Elem));
            copy_run(all.joins ? place : part, all.joins ? part : place, band->tile.col_stride,
                     band->cols);
        }
    }
}
