/* Moving a tile of same-sized elements between any strides. */
#include "runtime/arithmetic.h"
#include "runtime/simd/transpose.h"
#include "runtime/tile.h"

static void copy_rows(Elem *to, int64_t to_stride, const Elem *from, int64_t from_stride,
                      int64_t rows, int64_t cols) {
    for (int64_t row = 0; row < rows; row++) {
        if (cols <= LANES)
            vec_store_part(to + row * to_stride,
                           vec_load_part(from + row * from_stride, (size_t)cols), (size_t)cols);
        else
            memcpy(to + row * to_stride, from + row * from_stride, (size_t)cols * sizeof(Elem));
    }
}

static void fill_rows(Elem *to, int64_t to_stride, const Elem *from, int64_t from_stride,
                      int64_t rows, int64_t cols) {
    for (int64_t row = 0; row < rows; row++) {
        Vec value = vec_splat(from[row * from_stride]);
        int64_t col = 0;
        for (; col + LANES <= cols; col += LANES)
            vec_store(to + row * to_stride + col, value);
        if (col < cols)
            vec_store_part(to + row * to_stride + col, value, (size_t)(cols - col));
    }
}

static void move_each(const TnTile *to, const TnTile *from, int64_t rows, int64_t cols) {
    int64_t to_step = to->col_stride, from_step = from->col_stride;
    for (int64_t row = 0; row < rows; row++) {
        Elem *target = (Elem *)to->data + row * to->row_stride;
        const Elem *source = (const Elem *)from->data + row * from->row_stride;
        for (int64_t col = 0; col < cols; col++)
            target[col * to_step] = source[col * from_step];
    }
}

#if LANES <= 16
TN_INLINE void transpose_square(Elem *to, int64_t to_stride, const Elem *from, int64_t from_stride,
                                int rows, int cols) {
    Vec square[LANES];
    TN_UNROLL
    for (int i = 0; i < LANES; i++)
        square[i] = i < cols ? vec_load_upto(from + i * from_stride, (size_t)rows) : (Vec){0};
    vec_interleave(square, LANES);
    TN_UNROLL
    for (int i = 0; i < LANES; i++)
        if (i < rows)
            vec_store_upto(to + i * to_stride, square[i], (size_t)cols);
}

/* to[row][col] = from[col][row] */
static void transpose(Elem *to, int64_t to_stride, const Elem *from, int64_t from_stride,
                      int64_t rows, int64_t cols) {
    for (int64_t row = 0; row < rows; row += LANES) {
        for (int64_t col = 0; col < cols; col += LANES) {
            Elem *target = to + row * to_stride + col;
            const Elem *source = from + col * from_stride + row;
            if (row + LANES <= rows && col + LANES <= cols)
                transpose_square(target, to_stride, source, from_stride, LANES, LANES);
            else
                transpose_square(target, to_stride, source, from_stride,
                                 (int)tn_min(LANES, rows - row), (int)tn_min(LANES, cols - col));
        }
    }
}
#endif

void TN_LOOP(move)(const TnTile *to, const TnTile *from, int64_t rows, int64_t cols) {
    Elem *target = (Elem *)to->data;
    const Elem *source = (const Elem *)from->data;
    if (to->col_stride == 1 && from->col_stride == 1)
        copy_rows(target, to->row_stride, source, from->row_stride, rows, cols);
    else if (to->col_stride == 1 && from->col_stride == 0)
        fill_rows(target, to->row_stride, source, from->row_stride, rows, cols);
#if LANES <= 16
    else if (to->col_stride == 1 && from->row_stride == 1 && rows > 1)
        transpose(target, to->row_stride, source, from->col_stride, rows, cols);
    else if (to->row_stride == 1 && from->col_stride == 1 && rows > 1)
        transpose(target, to->col_stride, source, from->row_stride, cols, rows);
#endif
    else
        move_each(to, from, rows, cols);
}
