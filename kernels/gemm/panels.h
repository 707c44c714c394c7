/*
 * The table of matrix kernels, and panels: the right-hand matrix of a product as they read it.
 *
 * A panel is NR columns, stored row after row. A packed matrix is its panels end to end; the last
 * may be narrower, and is padded with zeros to whole vectors.
 */
#ifndef TENON_KERNELS_GEMM_PANELS_H
#define TENON_KERNELS_GEMM_PANELS_H

#include "kernels/gemm/matrix_kernel.h"
#include "runtime/arithmetic.h"

/*
 * Goes through the kernels that this CPU has for factors of `dtype`, the best first: gives the one
 * after `previous`, the first for NULL, or NULL after the last. The last is the plain one.
 */
const TnMatrixKernel *tn_next_matrix_kernel(TnIsa isa, TnDtype dtype,
                                            const TnMatrixKernel *previous);

static inline const TnMatrixKernel *tn_best_matrix_kernel(TnIsa isa, TnDtype dtype) {
    return tn_next_matrix_kernel(isa, dtype, NULL);
}

/* The kernel that multiplies and adds in the compute type of `dtype`. */
const TnMatrixKernel *tn_plain_matrix_kernel(TnIsa isa, TnDtype dtype);

/* Goes likewise through the kernels for float32 or int8 times narrow weights of a format. */
const TnMatrixKernel *tn_next_narrow_kernel(TnIsa isa, TnDtype factor_dtype, TnDtype panel_dtype,
                                            const TnMatrixKernel *previous);

static inline bool tn_is_narrow(const TnMatrixKernel *kernel) {
    return !kernel->pack;
}

static inline bool tn_is_integer_kernel(const TnMatrixKernel *kernel) {
    return kernel->integer.stage;
}

/* Whether the microkernels can read `addend` where it lies. */
static inline bool tn_reads_addend(const TnMatrixKernel *kernel, TnTile addend) {
    return addend.dtype == kernel->sum_dtype && (addend.col_stride == 0 || addend.col_stride == 1);
}

/* Rows of a panel that `depth` rows of the matrix take. */
static inline int64_t tn_panel_rows(const TnMatrixKernel *kernel, int64_t depth) {
    return (int64_t)(((uint64_t)depth + (uint64_t)kernel->kr - 1) >>
                     __builtin_ctz((unsigned)kernel->kr));
}

/* `cols`, rounded up to whole vectors. */
static inline int64_t tn_padded_cols(const TnMatrixKernel *kernel, int64_t cols) {
    return (cols + kernel->lanes - 1) & -kernel->lanes;
}

/* Elements of the factor dtype in a packed matrix of `depth` x `cols`. */
static inline int64_t tn_packed_size(const TnMatrixKernel *kernel, int64_t depth, int64_t cols) {
    return tn_panel_rows(kernel, depth) * tn_padded_cols(kernel, cols) * kernel->kr;
}

/* A packed matrix. */
typedef struct TnPanels {
    const TnMatrixKernel *kernel;
    char *data;
    int64_t depth, cols;
    TnScaleFormat scales; /* of narrow weights */
} TnPanels;

/* The panel that begins at `col`, from row `k` of the matrix on. Its elements are lanes. */
static inline TnTile tn_panel_at(const TnPanels *panels, int64_t k, int64_t col) {
    const TnMatrixKernel *kernel = panels->kernel;
    const int64_t width = tn_min(kernel->nr, tn_padded_cols(kernel, panels->cols - col));
    const int64_t lanes =
        col * tn_panel_rows(kernel, panels->depth) + tn_panel_rows(kernel, k) * width;
    return tn_dense_tile(panels->data + lanes * kernel->lane_size, kernel->sum_dtype, width);
}

/*
 * Narrow panels are followed by a row with each column's total, as TnRequantizing wants it. Then
 * come the scales of each panel in turn, with a row for each group.
 */
static inline char *tn_totals_at(const TnPanels *panels, int64_t col) {
    const TnMatrixKernel *kernel = panels->kernel;
    const int64_t lanes =
        tn_panel_rows(kernel, panels->depth) * tn_padded_cols(kernel, panels->cols);
    return panels->data + (lanes + col) * kernel->lane_size;
}

static inline int64_t tn_scale_groups(const TnPanels *panels) {
    const int64_t depth = panels->scales.group_depth;
    return depth == 0 ? 0 : depth >= panels->depth ? 1 : panels->depth / depth;
}

/* The scales from row `k` and column `col` to the end of their panel, for weights with scales. */
TnStripScales tn_scales_at(const TnPanels *panels, int64_t k, int64_t col);

/* Packs one panel, of any width, from any real dtype and strides. */
void tn_pack_panel(const TnMatrixKernel *kernel, void *panel, TnTile from, int64_t depth,
                   int64_t cols);

/* Packs a whole matrix. */
void tn_pack_panels(const TnPanels *panels, TnTile from);

/* Runs one of a kernel's loops and finishes the epilogue. Every product goes through this. */
static inline void tn_multiply_strip(TnStripLoop *loop, const TnStrip *strip) {
    loop(strip);
    tn_activate(&strip->epilogue, strip->out, strip->out_stride, strip->rows, strip->cols);
}

/*
 * For drivers that do their own blocking and threading: computes `strip`, which may be of any width
 * and lacks only its b, with the first columns of `panels`. It changes the strip's columns, out,
 * addend and bias.
 */
void tn_multiply_panels(const TnPanels *panels, TnStrip *strip);

#endif
