/*
 * The matrix driver, under every product and convolution. It blocks for the caches, casts and packs
 * what the microkernels cannot read where it lies, and splits the out between threads.
 */
#ifndef TENON_KERNELS_GEMM_MATRIX_H
#define TENON_KERNELS_GEMM_MATRIX_H

#include "kernels/common/split.h"
#include "kernels/common/working.h"
#include "kernels/gemm/panels.h"
#include "tenon/shape.h"

/* Fills `to` with a block of a matrix that is stored nowhere. It runs on any thread. */
typedef void TnGather(const void *source, const int64_t batch[2], TnTile to, int64_t row,
                      int64_t col, int64_t rows, int64_t cols);

typedef struct TnMatrix {
    TnTile tile; /* any real dtype and strides */
    int64_t batch_strides[2];
    TnGather *gather; /* if set, it takes the place of the tile */
    const void *source;
    bool transposes; /* the gather writes columns, and not rows, contiguously */
} TnMatrix;

/*
 * out = epilogue(alpha * a b + beta * addend), for each of a grid of batches. Narrow weights are
 * packed. An integer kernel takes no alpha or beta, and an addend and an out with contiguous rows.
 */
typedef struct TnProduct {
    int64_t batches[2];
    int64_t rows, cols, depth;
    const TnMatrixKernel *kernel;
    bool packed; /* b's data is the panels, packed for that kernel */
    TnMatrix a, b, out;
    TnMatrix addend;          /* may have no data, or be the out */
    const void *alpha, *beta; /* of the sum type; NULL for 1 */
    TnEpilogue epilogue;      /* its bias goes on through the inner batches */
    TnScaleFormat scales;     /* of narrow weights */
} TnProduct;

/* Fails only for want of scratch. May transpose `product`, and choose the plain kernel if that
 * is faster for so few rows. */
bool tn_multiply(TnKernelContext *ctx, TnProduct *product);

/* The scratch that tn_multiply() takes for these sizes or smaller ones, whatever the strides. */
void tn_plan_product(const TnKernelContext *ctx, TnPlan *plan, TnDtype dtype, int64_t rows,
                     int64_t cols, int64_t depth);

/* The same with any kernel. With one for integers, only the rows may be fewer. */
void tn_plan_product_with(const TnKernelContext *ctx, TnPlan *plan, const TnMatrixKernel *kernel,
                          int64_t rows, int64_t cols, int64_t depth);

/* A matrix of a tensor's last two dimensions. A third is the inner batch. */
static inline TnMatrix tn_matrix_of(const TnTensor *tensor) {
    const int64_t *last = &tensor->strides[tensor->rank - 1];
    return (TnMatrix){{tensor->data, tensor->dtype, last[0], last[-1]},
                      {0, tensor->rank > 2 ? last[-2] : 0}};
}

#endif
