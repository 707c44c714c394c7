/* Copying and casting a two-dimensional piece of a tensor: the step under every driver. */
#ifndef TENON_RUNTIME_TILE_H
#define TENON_RUNTIME_TILE_H

#include "runtime/loops.h"
#include "tenon/context.h"
#include "tenon/dtype.h"

/* Elements in a block that drivers convert on the stack. Several fit in the first cache. */
#define TN_BLOCK (TN_SMALL ? 64 : 1024)

/* Room for a block of any real dtype, or half a block of complex128. */
typedef struct TnBlock {
    _Alignas(TN_ALIGNMENT) char bytes[TN_BLOCK * sizeof(double)];
} TnBlock;

typedef struct TnTile {
    char *data;
    TnDtype dtype;
    int64_t col_stride, row_stride; /* in elements */
} TnTile;

static inline TnTile tn_dense_tile(const void *data, TnDtype dtype, int64_t cols) {
    return (TnTile){(char *)data, dtype, 1, cols};
}

static inline TnTile tn_tile_at(TnTile tile, int64_t row, int64_t col) {
    tile.data +=
        (row * tile.row_stride + col * tile.col_stride) * (int64_t)tn_dtype_size(tile.dtype);
    return tile;
}

/* The real (0) or imaginary (1) parts. A real tile's imaginary parts are zeros. */
TnTile tn_tile_part(TnTile tile, int part);

static inline TnTile tn_transposed_tile(TnTile tile) {
    return (TnTile){tile.data, tile.dtype, tile.row_stride, tile.col_stride};
}

/* Casts `count` contiguous elements between real dtypes. The two must not overlap. */
void tn_cast(TnIsa isa, void *to, TnDtype to_dtype, const void *from, TnDtype from_dtype,
             int64_t count);

/* Copies between any dtypes and strides, rounding once. The two must not overlap. */
void tn_copy_tile(TnIsa isa, TnTile to, TnTile from, int64_t rows, int64_t cols);

/*
 * The same for a tile that is not empty, with the bits of PyTorch's casts, which take float64 to a
 * half by way of float32.
 */
void tn_convert_tile(TnIsa isa, const TnTile *to, const TnTile *from, int64_t rows, int64_t cols);

/* Chooses blocks of at most `limit` elements that keep both rows and columns in cache lines. */
void tn_block_shape(int64_t rows, int64_t cols, bool transposes, int64_t limit, int64_t *block_rows,
                    int64_t *block_cols);

/* Steps through such blocks of a tile that is not empty: call tn_next_block() before each. */
typedef struct TnBlocks {
    int64_t row, col, rows, cols; /* the current block */
    int64_t tile_rows, tile_cols, block_rows, block_cols;
} TnBlocks;

TnBlocks tn_blocks(int64_t rows, int64_t cols, bool transposes, int64_t limit);
bool tn_next_block(TnBlocks *blocks);

/* Whether a tile's elements lie closer together down its columns than along its rows. */
static inline bool tn_is_transposed(TnTile tile) {
    return tile.row_stride == 1 && tile.col_stride > 1;
}

/* The loops that do the work. */
typedef void TnMoveLoop(const TnTile *to, const TnTile *from, int64_t rows, int64_t cols);

typedef struct TnCastLoops {
    /* From any real dtype to the compute type. */
    void (*widen)(void *to, const void *from, TnDtype from_dtype, size_t count);
    /* From the compute type to bool or to a dtype that it computes for; float64 also to halves. */
    void (*narrow)(void *to, TnDtype to_dtype, const void *from, size_t count);
} TnCastLoops;

#endif
