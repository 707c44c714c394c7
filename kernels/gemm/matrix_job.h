/* Between the matrix driver's two halves: matrix.c decides, and matrix_block.c computes. */
#ifndef TENON_KERNELS_GEMM_MATRIX_JOB_H
#define TENON_KERNELS_GEMM_MATRIX_JOB_H

#include "kernels/gemm/matrix.h"

/* How b reaches the microkernel. */
typedef enum TnMatrixMethod {
    TN_B_PACKED,   /* it is in panels already */
    TN_B_PACKING,  /* a slab is packed or gathered just before its use */
    TN_B_IN_PLACE, /* its rows are read where they lie */
    TN_B_ONE_ROW,  /* the same, by the loop for one row */
    TN_B_COLUMNS   /* as dot products with its columns */
} TnMatrixMethod;

/* Bytes of a thread's buffers. The second half of b's is for a gather that must then be packed. */
typedef struct TnMatrixRoom {
    size_t a, b, sums, staged;
} TnMatrixRoom;

/*
 * The out is cut into blocks. A block's sums grow by layers of `block_depth` steps, and a layer is
 * computed in slabs of `slab_cols` columns, one call of the microkernel each. If one layer is all,
 * sums that must be copied out are kept for only `sum_cols` columns at a time.
 */
typedef struct TnMatrixJob {
    const TnProduct *product;
    TnMatrixMethod method;
    bool copies_a, copies_out;
    bool streams;        /* narrow weights meet so few rows that reading them takes the time */
    bool widens;         /* narrow weights meet enough rows to be widened beforehand */
    bool prefetches;     /* b is too large to be in the cache */
    bool prefetches_out; /* or else the out is, and is written by a copy */
    int64_t block_rows, block_cols, block_depth, slab_cols, sum_cols;
    int64_t row_parts, col_parts; /* of each batch, for threads */
    TnMatrixRoom room;
    char *scratch;
} TnMatrixJob;

/* A part of one batch of the out, and the buffers of the thread that computes it. */
typedef struct TnMatrixBlock {
    int64_t batch[2];
    int64_t row, col, rows, cols;
    char *a_buffer, *b_buffer, *sum_buffer, *staged_buffer;
} TnMatrixBlock;

void tn_multiply_block(const TnMatrixJob *job, const TnMatrixBlock *block);

/* For a job whose every product is one slab that needs no buffer: inner batches [begin, end). */
void tn_multiply_slabs(const TnMatrixJob *job, int64_t begin, int64_t end);

#endif
