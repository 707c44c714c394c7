/*
 * A matrix kernel, as data: its types, its tile, its packing and its loops. panels.c has the table.
 *
 * A microkernel computes a strip: any rows and columns of the product, at one go through k.
 *
 *     out[r][c] = epilogue(alpha * sum(a[r][k] * b[k][c]) + beta * addend[r][c])
 *
 * It goes down each panel's width a tile at a time, with the tile's sums in registers. Each sum is
 * built in the order of k whatever tile it falls in, so any split of rows or columns gives the same
 * bits. Everything but a and b is of the sum type, and aligned only to its elements.
 */
#ifndef TENON_KERNELS_GEMM_MATRIX_KERNEL_H
#define TENON_KERNELS_GEMM_MATRIX_KERNEL_H

#include "kernels/gemm/epilogue.h"
#include "runtime/cpu/features.h"
#include "runtime/tile.h"

/* The rows of a full tile, in every kernel. */
#define TN_MR 6

/* Two formats of packed weights go by the name of another dtype. */
#define TN_WIDENED_BFLOAT16 TN_UINT16 /* where TN_BFLOAT16 would have the input rounded too */
/* 4-bit codes plus 8. A lane's low nibbles are its first four steps of k, and its high the rest. */
#define TN_NIBBLES TN_UINT8

/* Memory to draw into the cache meanwhile: `runs` runs of `bytes` bytes, `stride` bytes apart. */
typedef struct TnUpcoming {
    const char *data;
    int64_t runs, bytes, stride;
} TnUpcoming;

/* Where `depth` steps of k start: at an element of a, and at a row of b. */
typedef struct TnSegment {
    int64_t a, b;
} TnSegment;

/* How narrow weights are scaled: each column has a factor for each group of steps of k. */
typedef struct TnScaleFormat {
    int64_t group_depth; /* 0 for other weights, and a multiple of 8 unless there is one group */
    TnDtype dtype;       /* float32, or with several groups bfloat16 */
} TnScaleFormat;

typedef struct TnStripScales {
    const char *data; /* a row for each group, as wide as the panel; or NULL */
    TnDtype dtype;
    int64_t first_rows, rows; /* of the panel: those left in the first group, and in each other */
    int64_t panel_stride;     /* in elements */
} TnStripScales;

typedef struct TnStrip {
    int64_t rows, cols, depth; /* only `depth` may be 0. It counts rows of a panel. */
    TnTile a;                  /* any strides */
    const void *b;             /* contiguous rows, which are read in whole vectors */
    int64_t b_stride;
    TnDtype b_dtype; /* for the loops for few rows, which in float32 also read halves */
    bool b_is_bare;  /* a microkernel that masks b must read nothing beyond `cols` */
    void *out;
    int64_t out_stride;
    const void *alpha, *beta; /* NULL for 1 */
    TnTile addend;            /* no data, or a column stride of 0 or 1; it may be the out */
    TnEpilogue epilogue;
    TnUpcoming upcoming;
    const TnSegment *segments; /* for `multiply`: if there are any, k goes through each in turn */
    int64_t segment_count;
    /* For narrow weights. A strip lies within one panel or, for few rows, is several whole ones. */
    int64_t panel_stride;
    TnStripScales scales;
    void *widened; /* room in which to widen b before many rows use it; NULL for few rows */
} TnStrip;

typedef void TnStripLoop(const TnStrip *strip);

/*
 * Copies `depth` rows of `from` into a panel whose rows are `width` lanes apart, and fills their
 * last vector with zeros. Returns false if it cannot read that dtype with those strides. It can
 * always read contiguous rows of the factor dtype.
 */
typedef bool TnPackLoop(void *panel, int64_t width, const TnTile *from, int64_t depth,
                        int64_t cols);

/* Puts `count` codes, a multiple of 4, in the form that a kernel multiplies, each xor `flip`. */
typedef void TnStageLoop(void *to, const void *codes, int64_t count, uint8_t flip);

/*
 * What a kernel for integer factors adds. Its strips have contiguous rows of staged codes and no
 * epilogue, go through all of k at once, and write whole vectors.
 */
typedef struct TnIntegerLoops {
    TnStageLoop *stage;
    int64_t staged_size; /* bytes for each code, and for each widened weight */
    bool is_unsigned;    /* whether it multiplies the input as uint8 */
    TnRequantizeLoop *requantize;
} TnIntegerLoops;

typedef struct TnMatrixKernel {
    const char *name;
    TnIsa isa;
    TnCpuFeature needs; /* beyond the instruction set */
    TnDtype factor_dtype, sum_dtype;
    TnDtype panel_dtype; /* of a packed weight, whose format it names */
    int64_t lanes;       /* sums in a vector */
    int64_t lane_size;   /* bytes in a sum, and in one lane of a panel */
    int64_t nr;          /* columns of a tile, and so of a panel. Its rows are TN_MR. */
    /*
     * Steps of k that share one lane of a panel, a power of two. If that is more than one, the rows
     * of a must be contiguous, and padded with zeros to a multiple of it.
     */
    int64_t kr;
    bool masks_b;
    TnDtypeSet row_dtypes; /* of b, for the two loops for few rows */
    TnStripLoop *multiply; /* NULL if the instruction set has no such kernel */
    /*
     * For few rows, or NULL: `b` holds columns instead of rows, `b_stride` apart. Those and the
     * rows of `a` are contiguous, and nothing is read beyond them.
     */
    TnStripLoop *multiply_columns;
    /* For one row: it runs along a few rows of `b` at a time, and reads nothing beyond them. */
    TnStripLoop *multiply_row;
    TnPackLoop *pack; /* NULL for narrow weights, which are only packed ahead of time */
    /* Fills a strip's `widened`, or is NULL if b is multiplied as it is. */
    TnStripLoop *widen;
    TnIntegerLoops integer; /* all zeros for other kernels */
} TnMatrixKernel;

/* The kernels of one loop file, the best first. The last has no `multiply`. */
typedef struct TnMatrixKernels {
    TnMatrixKernel items[7];
} TnMatrixKernels;

#endif
