/*
 * The contract between the matrix driver and its microkernels.
 *
 * A microkernel computes a strip: any rows and columns of the product, at one go through k.
 *
 *     out[r][c] = clamp(alpha * sum(a[r][k] * b[k][c]) + bias[c] + beta * addend[r][c])
 *
 * It goes down each panel's width a tile at a time, with the tile's sums in registers. Each sum is
 * built in the order of k whatever tile it falls in, so any split of rows or columns gives the same
 * bits. Everything is of the compute type, and aligned only to its elements.
 */
#ifndef TENON_KERNELS_LOOPS_PRODUCT_H
#define TENON_KERNELS_LOOPS_PRODUCT_H

#include "kernels/loops/epilogue.h"
#include "runtime/tile.h"

/* The height of a full tile, on every instruction set. */
#define TN_TILE_ROWS 6

/* Memory to draw into the cache meanwhile: `runs` runs of `bytes` bytes, `stride` bytes apart. */
typedef struct TnUpcoming {
    const char *data;
    int64_t runs, bytes, stride;
} TnUpcoming;

/* Where `depth` steps of k start: at an element of a, and at a row of b. */
typedef struct TnSegment {
    int64_t a, b;
} TnSegment;

/* Builds for size alone do without segments. */
#ifdef TN_BASELINE_ONLY
#define TN_HAS_SEGMENTS 0
#else
#define TN_HAS_SEGMENTS 1
#endif

typedef struct TnStrip {
    int64_t rows, cols, depth; /* only `depth` may be 0 */
    TnTile a;                  /* any strides */
    const void *b;             /* contiguous rows, which are read in whole vectors */
    int64_t b_stride;
    TnDtype b_dtype; /* for the loops for few rows, which in float32 also read halves */
    bool b_is_bare;  /* a microkernel that masks b must read nothing beyond `cols` */
    void *out;
    int64_t out_stride;
    const void *alpha, *beta; /* NULL for 1 */
    const void *bias;         /* or NULL; float32 only */
    TnTile addend;            /* no data, or a column stride of 0 or 1; it may be the out */
    const TnClamp *clamp;     /* or NULL; float32 only */
    TnUpcoming upcoming;
    const TnSegment *segments; /* for `multiply`: if there are any, k goes through each in turn */
    int64_t segment_count;
} TnStrip;

typedef void TnStripLoop(const TnStrip *strip);

/* Copies `from` into rows that are `width` apart, and fills their last vector with zeros. */
typedef void TnPackLoop(void *panel, int64_t width, const TnTile *from, int64_t depth,
                        int64_t cols);

typedef struct TnProductLoops {
    int lanes, panel_width;
    bool masks_b;
    TnStripLoop *multiply;
    /*
     * For few rows, in floats: `b` holds columns instead of rows, `b_stride` apart. Those and the
     * rows of `a` are contiguous, and nothing is read beyond them.
     */
    TnStripLoop *multiply_columns;
    /* For one row: it runs along a few rows of `b` at a time, and reads nothing beyond them. */
    TnStripLoop *multiply_row;
    /* One stride must be 1. Takes the compute type, and float32 also takes halves. */
    TnPackLoop *pack;
} TnProductLoops;

/*
 * For CPUs that multiply pairs of bfloat16 into float32 sums. `a` holds bfloat16 with a column
 * stride of 1, each 32 bits of `b` hold two steps of k, and `depth` counts such pairs. Panels are
 * as wide as float32's.
 */
typedef struct TnPairLoops {
    bool (*available)(void); /* the others may be NULL unless this holds */
    TnStripLoop *multiply;
    TnPackLoop *pack; /* from bfloat16 with a column stride of 1; `depth` counts single steps */
} TnPairLoops;

#endif
