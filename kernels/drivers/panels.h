/*
 * Panels: the right-hand matrix of a product, as the microkernels read it.
 *
 * A panel is a few vectors' worth of columns, stored row after row. A packed matrix is its panels
 * end to end; the last may be narrower, and is padded with zeros to whole vectors.
 */
#ifndef TENON_KERNELS_DRIVERS_PANELS_H
#define TENON_KERNELS_DRIVERS_PANELS_H

#include "kernels/loops/product.h"
#include "runtime/arithmetic.h"

/* The microkernels for one instruction set and factor dtype, and the shape of their panels. */
typedef struct TnPanels {
    TnIsa isa;
    TnDtype factor_dtype, sum_dtype;
    const TnProductLoops *loops;
    TnStripLoop *multiply;
    int64_t lanes, width;
    int64_t lane_size; /* bytes in a sum, and in a column of one row of a panel */
    bool pairs;        /* a row of a panel holds two rows of the matrix */
} TnPanels;

/* What `dtype` is multiplied as: its compute type, or bfloat16 where the CPU can. */
TnDtype tn_factor_dtype(TnIsa isa, TnDtype dtype);

void tn_choose_panels(TnPanels *panels, TnIsa isa, TnDtype factor_dtype);

/* Whether the loops that pack, and those for few rows, can read `dtype`. */
static inline bool tn_loops_read(const TnPanels *panels, TnDtype dtype) {
    return dtype == panels->sum_dtype || (tn_is_half(dtype) && panels->sum_dtype == TN_FLOAT32);
}

/* Whether the microkernels can read `addend` where it lies. */
static inline bool tn_reads_addend(const TnPanels *panels, TnTile addend) {
    return addend.dtype == panels->sum_dtype && (addend.col_stride == 0 || addend.col_stride == 1);
}

/* Rows of a panel that `depth` rows of the matrix take. */
static inline int64_t tn_panel_rows(const TnPanels *panels, int64_t depth) {
    return panels->pairs ? depth - depth / 2 : depth;
}

/* `cols`, rounded up to whole vectors. */
static inline int64_t tn_padded_cols(const TnPanels *panels, int64_t cols) {
    return (cols + panels->lanes - 1) & -panels->lanes;
}

/* Of the panel that begins at `col`, in a packed matrix of `cols` columns. */
static inline int64_t tn_panel_width(const TnPanels *panels, int64_t cols, int64_t col) {
    return tn_min(panels->width, tn_padded_cols(panels, cols - col));
}

/* Where row `k` starts in the panel that begins at `col`, in a packed matrix of `depth` x `cols`.
 */
static inline char *tn_panel_at(const TnPanels *panels, const void *packed, int64_t depth,
                                int64_t cols, int64_t k, int64_t col) {
    int64_t width = tn_panel_width(panels, cols, col);
    int64_t lanes = col * tn_panel_rows(panels, depth) + tn_panel_rows(panels, k) * width;
    return (char *)packed + lanes * panels->lane_size;
}

/* Packs one panel, of any width, from any real dtype and strides. */
void tn_pack_panel(const TnPanels *panels, void *panel, TnTile from, int64_t depth, int64_t cols);

/* Packs a whole matrix. */
void tn_pack_panels(const TnPanels *panels, void *packed, TnTile from, int64_t depth, int64_t cols);

#endif
