/* Gathering and scattering elements of one size. */
#include "kernels/index/picks_loops.h"
#include "runtime/simd/bytes.h"

/* Picked rows lie anywhere, so the hardware cannot guess the next one. */
enum { ROWS_AHEAD = 8 };

TN_INLINE void move_rows(TnPickTiles tiles, int64_t rows, int64_t cols, bool gathers) {
    const int64_t *index = (const int64_t *)tiles.index.data;
    for (int64_t row = 0; row < rows; row++) {
        Elem *plain = (Elem *)tiles.plain.data + row * tiles.plain.row_stride;
        Elem *base = (Elem *)tiles.base.data + row * tiles.base.row_stride;
        Elem *picked = base + tn_picked_offset(&tiles, index[row * tiles.index.row_stride]);
        if (row + ROWS_AHEAD < rows)
            __builtin_prefetch(
                base +
                tn_picked_offset(&tiles, index[(row + ROWS_AHEAD) * tiles.index.row_stride]));
        copy_elements(gathers ? plain : picked, gathers ? picked : plain, (size_t)cols);
    }
}

TN_INLINE void move_each(TnPickTiles tiles, int64_t rows, int64_t cols, bool gathers) {
    for (int64_t row = 0; row < rows; row++) {
        Elem *plain = (Elem *)tiles.plain.data + row * tiles.plain.row_stride;
        Elem *base = (Elem *)tiles.base.data + row * tiles.base.row_stride;
        const int64_t *index = (const int64_t *)tiles.index.data + row * tiles.index.row_stride;
        TN_UNROLL_BY_4
        for (int64_t col = 0; col < cols; col++) {
            Elem *picked = base + col * tiles.base.col_stride +
                           tn_picked_offset(&tiles, index[col * tiles.index.col_stride]);
            if (gathers)
                plain[col * tiles.plain.col_stride] = *picked;
            else
                *picked = plain[col * tiles.plain.col_stride];
            keep_as_written();
        }
    }
}

TN_INLINE void move(const TnPickTiles *tiles, int64_t rows, int64_t cols, bool gathers) {
    if (tn_picks_rows(tiles))
        move_rows(*tiles, rows, cols, gathers);
    else if (tn_picks_within_rows(tiles) && (!gathers || tiles->plain.col_stride == 1))
        move_each(tn_within_rows(*tiles, gathers), rows, cols, gathers);
    else
        move_each(*tiles, rows, cols, gathers);
}

static void gather(const TnPickTiles *tiles, int64_t rows, int64_t cols) {
    move(tiles, rows, cols, true);
}

static void scatter(const TnPickTiles *tiles, int64_t rows, int64_t cols) {
    move(tiles, rows, cols, false);
}

const TnPickMoves TN_LOOP(pick_moves) = {gather, scatter};
