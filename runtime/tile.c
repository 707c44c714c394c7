/* Copying and casting a two-dimensional piece of a tensor. */
#include "runtime/tile.h"

#include <string.h>

#include "runtime/arithmetic.h"
#include "runtime/loops.h"
#include "tenon/value.h"

TN_ALL_NUMBER_LOOPS(const TnCastLoops, cast);
TN_ALL_SIZED_LOOPS(TnMoveLoop, move);

typedef void DoublesToHalves(uint16_t *to, TnDtype to_dtype, const double *from, size_t count);
TN_SINGLE_LOOPS(DoublesToHalves, doubles_to_halves);

/* Rows at least this long are worth a call each. */
enum { LONG_ROW = 64 };

/* The compute type that a cast passes through, chosen so that it rounds once. */
static TnDtype cast_through(TnDtype to, TnDtype from) {
    bool from_source = to == TN_BOOL || (from == TN_FLOAT64 && tn_is_half(to));
    return tn_compute_dtype(from_source ? from : to);
}

/* Apart from tn_cast(), so that direct casts do not pay for the block on the stack. */
__attribute__((noinline)) static void cast_in_blocks(const TnCastLoops *loops, char *to,
                                                     TnDtype to_dtype, const char *from,
                                                     TnDtype from_dtype, size_t count) {
    TnBlock block;
    for (size_t done = 0; done < count; done += TN_BLOCK) {
        size_t length = count - done < TN_BLOCK ? count - done : TN_BLOCK;
        loops->widen(&block, from + done * tn_dtype_size(from_dtype), from_dtype, length);
        loops->narrow(to + done * tn_dtype_size(to_dtype), to_dtype, &block, length);
    }
}

void tn_cast(TnIsa isa, void *to, TnDtype to_dtype, const void *from, TnDtype from_dtype,
             int64_t count) {
    if (count == 0)
        return;
    /* Between single bytes, a sign changes no bit. */
    if (!TN_SMALL && tn_dtype_size(to_dtype) + tn_dtype_size(from_dtype) == 2 &&
        to_dtype != from_dtype) {
        from_dtype = TN_UINT8;
        to_dtype = to_dtype == TN_BOOL ? TN_BOOL : TN_UINT8;
    }
    TnDtype through = cast_through(to_dtype, from_dtype);
    const TnCastLoops *loops = TN_PICK(cast_loops, isa, through);
    if (to_dtype == from_dtype)
        memcpy(to, from, (size_t)count * tn_dtype_size(to_dtype));
    else if (to_dtype == through)
        loops->widen(to, from, from_dtype, (size_t)count);
    else if (from_dtype == through)
        loops->narrow(to, to_dtype, from, (size_t)count);
    else
        cast_in_blocks(loops, to, to_dtype, from, from_dtype, (size_t)count);
}

void tn_block_shape(int64_t rows, int64_t cols, bool transposes, int64_t limit, int64_t *block_rows,
                    int64_t *block_cols) {
    int64_t least_rows = transposes && rows > 1 ? (rows > 8 ? 16 : rows > 4 ? 8 : 4) : 1;
    *block_cols = tn_min(cols, limit / least_rows);
    *block_rows = limit / *block_cols / least_rows * least_rows;
}

TnBlocks tn_blocks(int64_t rows, int64_t cols, bool transposes, int64_t limit) {
    TnBlocks blocks = {.tile_rows = rows, .tile_cols = cols};
    tn_block_shape(rows, cols, transposes, limit, &blocks.block_rows, &blocks.block_cols);
    return blocks;
}

bool tn_next_block(TnBlocks *blocks) {
    blocks->col += blocks->cols;
    if (blocks->col == blocks->tile_cols) {
        blocks->row += blocks->rows;
        blocks->col = 0;
    }
    blocks->rows = tn_min(blocks->block_rows, blocks->tile_rows - blocks->row);
    blocks->cols = tn_min(blocks->block_cols, blocks->tile_cols - blocks->col);
    return blocks->rows > 0;
}

static bool is_dense(TnTile tile, int64_t rows, int64_t cols) {
    return tile.col_stride == 1 && (rows == 1 || tile.row_stride == cols);
}

static void move(TnIsa isa, const TnTile *to, const TnTile *from, int64_t rows, int64_t cols) {
    TN_PICK_SIZED(move_loops, isa, tn_dtype_size(to->dtype))(to, from, rows, cols);
}

/* Gathers, casts and scatters, a block at a time. */
__attribute__((noinline)) static void cast_strided(TnIsa isa, TnTile to, TnTile from, int64_t rows,
                                                   int64_t cols) {
    TnBlock gathered, converted;
    bool transposes = tn_is_transposed(to) || tn_is_transposed(from);
    for (TnBlocks at = tn_blocks(rows, cols, transposes, TN_BLOCK); tn_next_block(&at);) {
        TnTile source = tn_tile_at(from, at.row, at.col), target = tn_tile_at(to, at.row, at.col);
        bool gathers = !is_dense(source, at.rows, at.cols);
        bool scatters = !is_dense(target, at.rows, at.cols);
        if (gathers)
            move(isa, &(TnTile){gathered.bytes, from.dtype, 1, at.cols}, &source, at.rows, at.cols);
        tn_cast(isa, scatters ? converted.bytes : target.data, to.dtype,
                gathers ? gathered.bytes : source.data, from.dtype, at.rows * at.cols);
        if (scatters)
            move(isa, &target, &(TnTile){converted.bytes, to.dtype, 1, at.cols}, at.rows, at.cols);
    }
}

static void copy_real(TnIsa isa, TnTile to, TnTile from, int64_t rows, int64_t cols) {
    if (to.dtype == from.dtype) {
        move(isa, &to, &from, rows, cols);
    } else if (to.col_stride == 1 && from.col_stride == 1 && (rows == 1 || cols >= LONG_ROW)) {
        for (int64_t row = 0; row < rows; row++)
            tn_cast(isa, tn_tile_at(to, row, 0).data, to.dtype, tn_tile_at(from, row, 0).data,
                    from.dtype, cols);
    } else {
        cast_strided(isa, to, from, rows, cols);
    }
}

TnTile tn_tile_part(TnTile tile, int part) {
    static const uint8_t zero;
    if (!tn_is_complex(tile.dtype))
        return part == 0 ? tile : (TnTile){(char *)&zero, TN_UINT8, 0, 0};
    TnDtype real = tn_real_dtype(tile.dtype);
    return (TnTile){tile.data + (size_t)part * tn_dtype_size(real), real, 2 * tile.col_stride,
                    2 * tile.row_stride};
}

static void complex_to_bool(TnTile to, TnTile from, int64_t rows, int64_t cols) {
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t col = 0; col < cols; col++) {
            TnTile number = tn_tile_at(from, row, col);
            *tn_tile_at(to, row, col).data =
                (char)(tn_scalar_load(from.dtype, number.data).real != 0 ||
                       tn_scalar_load(from.dtype, tn_tile_part(number, 1).data).real != 0);
        }
    }
}

/* One transpose interleaves the real parts with zeros. */
__attribute__((noinline)) static void real_to_complex(TnIsa isa, TnTile to, TnTile from,
                                                      int64_t count) {
    enum { HALF = TN_BLOCK / 2 };
    double parts[2 * HALF];
    TnTile reals = tn_dense_tile(parts, tn_real_dtype(to.dtype), HALF);
    memset(tn_tile_at(reals, 1, 0).data, 0,
           (size_t)tn_min(count, HALF) * tn_dtype_size(reals.dtype));
    for (int64_t done = 0; done < count; done += HALF) {
        int64_t length = tn_min(count - done, HALF);
        copy_real(isa, reals, tn_tile_at(from, 0, done), 1, length);
        move(isa, &(TnTile){tn_tile_at(to, 0, done).data, reals.dtype, 1, 2},
             &(TnTile){reals.data, reals.dtype, HALF, 1}, length, 2);
    }
}

static void copy_complex(TnIsa isa, TnTile to, TnTile from, int64_t rows, int64_t cols) {
    bool aligned = ((uintptr_t)to.data | (uintptr_t)from.data) % sizeof(uint64_t) == 0;
    if (to.dtype == TN_BOOL) {
        complex_to_bool(to, from, rows, cols);
    } else if (to.dtype == TN_COMPLEX64 && from.dtype == TN_COMPLEX64 && aligned) {
        move(isa, &to, &from, rows, cols);
    } else if (tn_is_complex(to.dtype) && tn_is_complex(from.dtype) && to.col_stride == 1 &&
               from.col_stride == 1) {
        to = tn_tile_part(to, 0);
        from = tn_tile_part(from, 0);
        to.col_stride = from.col_stride = 1;
        copy_real(isa, to, from, rows, 2 * cols);
    } else if (!TN_SMALL && !tn_is_complex(from.dtype) && to.col_stride == 1 && rows == 1) {
        real_to_complex(isa, to, from, cols);
    } else {
        for (int part = 0; part <= tn_is_complex(to.dtype); part++)
            copy_real(isa, tn_tile_part(to, part), tn_tile_part(from, part), rows, cols);
    }
}

void tn_copy_tile(TnIsa isa, TnTile to, TnTile from, int64_t rows, int64_t cols) {
    if (rows == 0 || cols == 0)
        return;
    if (to.dtype == from.dtype && !tn_is_complex(to.dtype)) {
        move(isa, &to, &from, rows, cols);
        return;
    }
    if (cols == 1)
        to.col_stride = to.row_stride, from.col_stride = from.row_stride;
    if (to.row_stride == cols * to.col_stride && from.row_stride == cols * from.col_stride) {
        cols *= rows;
        rows = 1;
    }
    if (tn_is_complex(to.dtype) || tn_is_complex(from.dtype))
        copy_complex(isa, to, from, rows, cols);
    else
        copy_real(isa, to, from, rows, cols);
}

__attribute__((noinline)) static void copy_through_float32(TnIsa isa, TnTile to, TnTile from,
                                                           int64_t rows, int64_t cols) {
    if (!TN_SMALL && rows == 1 && from.dtype == TN_FLOAT64 && to.col_stride == 1 &&
        from.col_stride == 1) {
        TN_PICK(doubles_to_halves_loops, isa, TN_FLOAT32)
        ((uint16_t *)to.data, to.dtype, (const double *)from.data, (size_t)cols);
        return;
    }
    float floats[TN_BLOCK];
    for (TnBlocks at = tn_blocks(rows, cols, tn_is_transposed(from), TN_BLOCK);
         tn_next_block(&at);) {
        TnTile between = tn_dense_tile(floats, TN_FLOAT32, at.cols);
        tn_copy_tile(isa, between, tn_tile_at(from, at.row, at.col), at.rows, at.cols);
        tn_copy_tile(isa, tn_tile_at(to, at.row, at.col), between, at.rows, at.cols);
    }
}

void tn_convert_tile(TnIsa isa, const TnTile *to, const TnTile *from, int64_t rows, int64_t cols) {
    if (to->dtype == from->dtype && !tn_is_complex(to->dtype))
        move(isa, to, from, rows, cols);
    else if (tn_is_half(to->dtype) && tn_real_dtype(from->dtype) == TN_FLOAT64)
        copy_through_float32(isa, *to, *from, rows, cols);
    else
        tn_copy_tile(isa, *to, *from, rows, cols);
}
